"""lil'UCB (Jamieson, Malloy, Nowak and Bubeck 2014), with the constants that its proof covers."""

import math
from typing import Any

import numpy as np

from bandit_agents.best_arm.base import ArmAgent
from bandit_agents.best_arm.optimism import assumed_variance
from bandit_envs.best_arm.families import Bernoulli, Gaussian

EPSILON, BETA, LAMBDA = 0.01, 1.0, 9.0
_WIDTH = (1 + BETA) * (1 + math.sqrt(EPSILON)) * math.sqrt(2 * (1 + EPSILON))
_C_EPSILON = (2 + EPSILON) / EPSILON / math.log(1 + EPSILON) ** (1 + EPSILON)


class LilUCB(ArmAgent):
    """Pulls the arm of highest upper bound, by the law of the iterated logarithm.

    Under `stopping="agent"` it names an arm that has over nine times the pulls of all the others.
    That is proved for Bernoulli arms, and Gaussian ones of one `sigma`. For others, or with a
    tolerance, it stops by the likelihood ratio test.

    Parameters
    ----------
    env : env, str or KnownArms
    seed : int, optional
    """

    tries_all = True
    relies_on = ("delta",)

    def __init__(self, env: Any, seed: int | None = None) -> None:
        super().__init__(env, seed)
        known = self.known_in(env)
        root = known.delta / (math.sqrt(1 + known.delta) + 1)  # sqrt(1 + delta) - 1
        self.log_risk = 2 * math.log(root) - math.log(4 * _C_EPSILON)
        self.stops_by_pulls = type(known.family) in (Bernoulli, Gaussian) and not known.tolerance
        self.widths, self.indices = np.zeros(self.n), np.zeros(self.n)

    def observe(self, arm: int, outcome: float) -> None:
        level = math.log(math.log((1 + EPSILON) * self.evidence.counts[arm])) - self.log_risk
        self.widths[arm] = _WIDTH * math.sqrt(level / self.evidence.mass(arm))

    def pick(self) -> int:
        sigma = math.sqrt(assumed_variance(self.evidence))
        for arm in range(self.n):
            self.indices[arm] = self.evidence.means[arm] + sigma * self.widths[arm]
        return self.stream.argmax(self.indices, 0.0)

    def stop_or_pull(self, arm: int) -> int:
        if not self.stops_by_pulls:
            return self.test_or_pull(arm)
        for candidate in range(self.n):
            pulls = self.evidence.counts[candidate]
            if pulls >= 1 + LAMBDA * (self.evidence.pulls - pulls):
                return self.n + candidate
        return arm
