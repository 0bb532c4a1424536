"""Rules that hold an arm to targets of successes, and their exact values."""

import functools
import math
from typing import Any

import numpy as np

from bandit_agents.agent import Agent
from bandit_envs.core import checks
from bandit_envs.core.kernels import helper
from bandit_envs.reservoir.known import MAX_HORIZON, NEW_ARM, KnownReservoirRegret
from bandit_envs.reservoir.posterior import Posterior

_OUT_OF_REACH = 2**62


class Targets(Agent):
    """Drops an arm that misses a target. One that has met both is kept for good.

    Parameters
    ----------
    env : env, str or KnownReservoirRegret
    first_target : int
        The successes due by the first failure.
    second_target : int
        Those due by failure number `second_at`.
    second_at : int
    seed : int, optional
    """

    needs = KnownReservoirRegret

    def __init__(
        self, env: Any, first_target: int, second_target: int, second_at: int, seed: int | None
    ) -> None:
        super().__init__(env, seed)
        self.first_target, self.second_target = first_target, second_target
        self.second_at = second_at
        self.successes = self.failures = 0
        self.has_missed = False

    def start(self) -> None:
        self.successes = self.failures = 0
        self.has_missed = False

    def choose(self) -> int:
        return NEW_ARM * self.has_missed

    def learn(self, action: int, outcome: float) -> None:
        if action == NEW_ARM:
            self.start()
        failed = outcome == 0
        self.successes += 1 - failed
        self.failures += failed
        self.has_missed |= _misses(self.successes, self.failures, self.targets())

    def targets(self) -> tuple[int, int, int]:
        """The first target, the second, and the failure at which the second is due."""
        return self.first_target, self.second_target, self.second_at


@helper
def _misses(successes: Any, failures: Any, targets: tuple[int, int, int]) -> Any:
    """Whether a record falls short of the target for its failures. It also takes arrays."""
    first, second, second_at = targets
    misses_first = (failures == 1) & (successes < first)
    return misses_first | ((failures == second_at) & (successes < second))


def expected_failures(rule: Targets, known: KnownReservoirRegret) -> float:
    """A rule's exact value, by following one arm's chances forward and renewing it when dropped."""
    return _expected_failures(known.posterior, known.horizon, rule.targets())


@functools.lru_cache(64)
def _expected_failures(posterior: Posterior, horizon: int, targets: tuple[int, int, int]) -> float:
    failing = posterior.failure_chances(horizon)
    # The chances that an arm fails at each of its plays, and that it is dropped there.
    fails, drops = np.zeros(horizon), np.zeros(horizon)
    kept = np.ones(1)  # by the arm's failures
    for plays in range(horizon):
        failed = kept * failing[plays, : plays + 1]
        before = np.arange(plays + 1)
        dropped = failed * _misses(plays - before, before + 1, targets)
        fails[plays], drops[plays] = failed.sum(), dropped.sum()
        kept = np.append(kept - failed, 0) + np.append(0, failed - dropped)
    begins = np.ones(horizon)  # the chance that an arm is new at each play of the episode
    for now in range(1, horizon):
        begins[now] = drops[:now] @ begins[:now][::-1]
    return float(begins @ fails.cumsum()[::-1])


class KFailure(Targets):
    """Drops an arm at its k-th failure.

    Parameters
    ----------
    env : env, str or KnownReservoirRegret
    k : int, default 1
    seed : int, optional

    References
    ----------
    Berry, Chen, Zame, Heath and Shepp (1997). Bandit problems with infinitely many arms.
    """

    def __init__(self, env: Any, k: int = 1, seed: int | None = None) -> None:
        k = checks.integer("k", k, 1, MAX_HORIZON)
        super().__init__(env, 0, _OUT_OF_REACH, k, seed)
        self.k = k


class MRun(Targets):
    """Drops an arm at its first failure, but keeps for good one that begins with m successes.

    Parameters
    ----------
    env : env, str or KnownReservoirRegret
    m : int, optional
        By default the square root of the horizon, rounded down, which suits a uniform prior.
    seed : int, optional

    References
    ----------
    Berry, Chen, Zame, Heath and Shepp (1997). Bandit problems with infinitely many arms.
    """

    relies_on = ("horizon",)

    def __init__(self, env: Any, m: int | None = None, seed: int | None = None) -> None:
        if m is None:
            m = math.isqrt(self.known_in(env).horizon)
        m = checks.integer("m", m, 1, MAX_HORIZON)
        super().__init__(env, m, 0, 1, seed)
        self.m = m


class TwoTarget(Targets):
    """Keeps for good an arm that meets one target by its first failure, and another by its m-th.

    In n plays the targets are (n / 2)^(1/3) and m (n / 2)^(1/2) successes, both rounded down. They
    suit a uniform prior.

    Parameters
    ----------
    env : env, str or KnownReservoirRegret
    m : int, default 3
    seed : int, optional

    References
    ----------
    Bonald and Proutiere (2013). Two-target algorithms for infinite-armed bandits with Bernoulli
    rewards.
    """

    relies_on = ("horizon",)

    def __init__(self, env: Any, m: int = 3, seed: int | None = None) -> None:
        horizon, m = self.known_in(env).horizon, checks.integer("m", m, 2, MAX_HORIZON)
        super().__init__(env, _cube_root(horizon // 2), math.isqrt(m * m * horizon // 2), m, seed)
        self.m = m


def _cube_root(number: int) -> int:
    """Rounded down, and exactly: in floating point that of 1000 is just below 10."""
    nearest = round(number ** (1 / 3))
    return nearest if nearest**3 <= number else nearest - 1
