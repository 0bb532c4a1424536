"""The rules of `Bandit-v0`."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from bandit_envs.best_arm.instances import make_means
from bandit_envs.best_arm.known import MAX_PULLS, KnownBandit
from bandit_envs.best_arm.pulling import Pulling
from bandit_envs.best_arm.record import Record
from bandit_envs.best_arm.settings import make_arms, prior_for
from bandit_envs.best_arm.views import BanditSummary
from bandit_envs.core import checks


class Bandit(Pulling):
    """Pull arms for as much reward as possible, without knowing their means.

    Parameters
    ----------
    n_arms : int, default 5
    means : list of float, optional
        By default they are drawn from the prior, anew each episode.
    family : {"bernoulli", "gaussian", "poisson", "exponential"}, default "bernoulli"
    prior : distribution or str, optional
        What means are drawn from, and what beliefs start from. Given means have a vague one unless
        it is set.
    sigma : float or list of float, default 1
        The noise of Gaussian arms, or of each.
    horizon : int, default 100
        The number of pulls.
    instances : table or callable, optional
        In place of a prior: a row of means for each instance, or a function that draws them from
        the `numpy.random.Generator` that it is given.
    arm_names : list of str, optional
    shuffle : bool, optional
        Whether given means are renumbered each episode. By default only in `compare` and `train`.

    Notes
    -----
    - Actions: `Discrete(n)`: i pulls arm i.
    - Observations: a `Box` with the posterior `mean`, `log_pulls` and `share` for each arm; then
      `log_steps`, `time_left`, `last_action` and `last_outcome`.
    - Reward: the pull's outcome. The cost, which only the last `info` shows, is the regret: the
      best mean less the pulled arm's.
    - End: it terminates at the horizon.
    """

    cost_name = "regret"
    cost_is_public = False
    known: KnownBandit
    best_arm: int

    def __init__(
        self,
        n_arms: int | None = None,
        means: Any = None,
        family: str = "bernoulli",
        prior: Any = None,
        sigma: Any = None,
        horizon: int = 100,
        instances: Any = None,
        arm_names: Iterable[object] | None = None,
        shuffle: bool | None = None,
    ) -> None:
        arms = make_arms(n_arms, means, instances, sigma, arm_names, shuffle)
        horizon = checks.integer("horizon", horizon, 1, MAX_PULLS)
        known = KnownBandit(arms.count, family, prior_for(arms, family, prior), sigma, horizon)
        super().__init__(
            known,
            arms,
            make_means(known.family, arms, means, instances),
            Record(known.family, arms.count),
            BanditSummary(known.family, horizon),
            typical_steps=horizon,
            max_steps=horizon,
        )
        self.horizon = horizon

    def start(self) -> None:
        self.best_arm = self.start_arms()

    def play(self, action: int) -> float:
        self.pull(action)
        self.terminated = self.steps >= self.horizon
        means = self.instance.values
        return means[np.uint32(self.best_arm)] - means[np.uint32(action)]

    def reward(self, cost: float) -> float:
        return self.outcome

    def describe(self, observation: np.ndarray) -> None:
        self.summary.write(self.seen, self.steps, observation)
