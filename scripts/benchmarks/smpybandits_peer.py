"""Times SMPyBandits. It runs in that peer's own environment, so it imports nothing of the project."""

import json
import sys
import time

import numpy as np
from scipy import special


def pulls_a_second(agent: str, means: list[float], horizon: int) -> float:
    """The best of three runs of whole episodes, each a second or more.

    The loop is the least that plays its policies. Its own evaluator also keeps records.
    """
    vars(special).update(btdtri=special.betaincinv)  # the name that SciPy has dropped
    from SMPyBandits.Arms import Bernoulli
    from SMPyBandits.Policies import UCB, Thompson, klUCB

    policy = {"ucb1": UCB, "kl-ucb": klUCB, "thompson": Thompson}[agent](len(means))
    arms = [Bernoulli(mean) for mean in means]
    np.random.seed(0)  # noqa: NPY002

    def run() -> float:
        pulls, started = 0, time.perf_counter()
        while time.perf_counter() - started < 1:
            policy.startGame()
            for _ in range(horizon):
                arm = policy.choice()
                policy.getReward(arm, arms[arm].draw())
            pulls += horizon
        return pulls / (time.perf_counter() - started)

    with np.errstate(invalid="ignore"):  # it divides 0 by 0 for an arm with no pulls
        return max(run() for _ in range(3))


if __name__ == "__main__":
    _, *arguments = json.loads(sys.argv[1])
    print(json.dumps(pulls_a_second(*arguments)))
