"""KL-LUCB (Kaufmann and Kalyanakrishnan 2013), and its use on a pool from a reservoir."""

import math
from typing import Any

import gymnasium as gym
import numpy as np

from bandit_agents.best_arm.base import ArmAgent
from bandit_agents.best_arm.bounds import LOWER, UPPER, bound, furthest_bound
from bandit_envs import full_id
from bandit_envs.best_arm.families import Bernoulli
from bandit_envs.core import checks


class KullbackLeiblerLUCB(ArmAgent):
    """Each round pulls the best empirical arm, then its rival of highest upper confidence bound.

    For the `top` arms, the first is the one of lowest lower bound among those that lead.
    Under `stopping="agent"` it stops when their bounds overlap by less than the tolerance. If
    they part while the problem's own test goes on, it pulls the pair that this test still doubts.

    Parameters
    ----------
    env : env, str or KnownArms
    seed : int, optional
    """

    tries_all = finds_several = True
    relies_on = ("delta",)

    def __init__(self, env: Any, seed: int | None = None) -> None:
        super().__init__(env, seed)
        known = self.known_in(env)
        self.log_scale = math.log(405.5 * self.n / known.delta)
        # The test for Bernoulli arms always passes before the bounds part.
        ends_by_test = not (known.agent_stops or known.budget)
        self.awaits_test = ends_by_test and not isinstance(known.family, Bernoulli)
        self.round = self.rival = 0
        self.rival_is_due = self.is_sure = False
        self.is_left_out = np.zeros(self.n, np.bool_)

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
        leader, lower = self.weakest_leader(level)
        self.rival, upper = furthest_bound(
            self.evidence, self.stream, level, UPPER, self.rival, self.is_left_out
        )
        self.is_sure = upper - lower < self.evidence.tolerance
        if self.is_sure and self.awaits_test and not self.evidence.is_decisive():
            leader, self.rival = self.evidence.doubted(), self.evidence.doubter
        return leader

    def weakest_leader(self, level: float) -> tuple[int, float]:
        """The leading arm of lowest lower bound, and that bound. Marks all leaders as left out."""
        evidence, is_left_out = self.evidence, self.is_left_out
        if self.n_wanted == 1:
            leader = self.stream.argmax(evidence.means, 0.0)
            is_left_out.fill(False)
            is_left_out[leader] = True
            is_needed = self.names_answer or self.awaits_test
            return leader, bound(evidence, leader, level, LOWER) if is_needed else -math.inf
        for arm in range(self.n):
            is_left_out[arm] = not evidence.leads(arm)
        last = np.int64(evidence.leading(self.n_wanted - 1))
        weakest = furthest_bound(evidence, self.stream, level, LOWER, last, is_left_out)  # type: ignore[arg-type]
        for arm in range(self.n):
            is_left_out[arm] = evidence.leads(arm)
        return weakest

    def stop_or_pull(self, arm: int) -> int:
        if not (self.is_sure and self.rival_is_due):
            return arm
        return self.n + arm if self.n_wanted == 1 else self.answer()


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
