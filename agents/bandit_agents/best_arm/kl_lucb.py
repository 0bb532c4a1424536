"""KL-LUCB (Kaufmann and Kalyanakrishnan 2013), and its use on a pool from a reservoir."""

import math
from typing import Any

import gymnasium as gym

from bandit_agents.best_arm.base import ArmAgent
from bandit_envs import full_id
from bandit_envs.core import checks
from bandit_envs.core.kernels import outlined


class KullbackLeiblerLUCB(ArmAgent):
    """Each round pulls the best empirical arm, then its rival of highest upper confidence bound.

    Under `stopping="agent"` it stops when their bounds overlap by less than the tolerance.

    Parameters
    ----------
    env : env, str or KnownArms
    seed : int, optional
    """

    tries_all = True
    relies_on = ("delta",)

    def __init__(self, env: Any, seed: int | None = None) -> None:
        super().__init__(env, seed)
        self.log_scale = math.log(405.5 * self.n / self.known_in(env).delta)
        self.round = self.rival = 0
        self.rival_is_due = self.is_sure = False

    def clear(self) -> None:
        self.round = self.rival = 0
        self.rival_is_due = self.is_sure = False

    def pick(self) -> int:
        self.rival_is_due = not self.rival_is_due
        if not self.rival_is_due:
            return self.rival
        self.round += 1
        level = self.log_scale + 1.1 * math.log(self.round)
        level += math.log(level)
        leader = self.stream.argmax(self.evidence.means, 0.0)
        upper = self.find_rival(leader, level)
        if self.names_answer:
            self.is_sure = upper - self.bound(leader, level, -1) < self.evidence.tolerance
        return leader

    def stop_or_pull(self, arm: int) -> int:
        return self.n + arm if self.is_sure and self.rival_is_due else arm

    def find_rival(self, leader: int, level: float) -> float:
        """Set `rival` and return its bound. Only arms that pass the best so far are solved for."""
        means, counts, family = self.evidence.means, self.evidence.counts, self.evidence.family
        rival = self.rival if self.rival != leader else (leader + 1) % self.n
        first, upper, equals = rival, self.bound(rival, level, 1), 1
        for arm in range(self.n):
            if arm in (leader, first):
                continue
            if means[arm] == means[rival] and (
                counts[arm] == counts[rival] or upper == family.high
            ):
                equals += 1
                rival = arm if self.stream.below(equals) == 0 else rival
            elif means[arm] >= upper or counts[arm] * family.divergence(means[arm], upper) < level:
                rival, upper, equals = arm, self.bound(arm, level, 1), 1
        self.rival = rival
        return upper

    @outlined
    def bound(self, arm: int, level: float, side: int) -> float:
        """The mean, above or below the empirical one, at which N d(empirical, mean) = level."""
        family, mean = self.evidence.family, self.evidence.means[arm]
        target = level / self.evidence.counts[arm]
        inner, outer = 0.0, abs((family.high if side > 0 else family.low) - mean)
        if outer == 0:
            return mean
        reach = math.sqrt(2 * family.variance(mean) * target) or target
        for _ in range(100):  # Newton's method, within a bracket
            if not inner < reach < outer:
                reach = (inner + outer) / 2 if outer < math.inf else 2 * inner
            excess = family.divergence(mean, mean + side * reach) - target
            if abs(excess) < 1e-8 * target or outer - inner < 1e-13 * reach:
                break
            inner, outer = (reach, outer) if excess < 0 else (inner, reach)
            reach -= excess * family.variance(mean + side * reach) / reach
        return mean + side * min(reach, outer)


def make_pool_env(
    prior: Any = None, quantile: float = 0.05, tolerance: float = 0.01, delta: float = 0.05
) -> gym.Env:
    """The first stage of Aziz et al. 2018: a pool from a reservoir, for `kl-lucb` to search.

    Parameters
    ----------
    prior : distribution or str, default "beta(1, 1)"
        Of the reservoir's means.
    quantile, tolerance, delta : float
        With probability 1 - `delta`, the answer is within `tolerance` of the prior's top `quantile`.

    Returns
    -------
    gymnasium.Env
        A `BestArm-v0` in which the agent stops.
    """
    quantile, delta = checks.number("quantile", quantile, 0, 1), checks.number("delta", delta, 0, 1)
    return gym.make(
        full_id("BestArm"),
        n_arms=max(math.ceil(math.log(2 / delta) / quantile), 2),
        prior=prior,
        min_gap=0,
        delta=delta / 2,
        stopping="agent",
        tolerance=checks.number("tolerance", tolerance, 0, 1),
    )
