"""Threshold policies (Zhang 2021, sections 3.2 to 3.4), which differ only in their thresholds."""

import functools
from collections.abc import Sequence
from typing import Any

import numpy as np

from bandit_agents.agent import Agent
from bandit_agents.reservoir.lattice import Lattice, cuts
from bandit_agents.reservoir.optimum import PRECISION, optimum_for
from bandit_envs.core import checks
from bandit_envs.core.kernels import shared
from bandit_envs.errors import InputError
from bandit_envs.reservoir.belief import Belief
from bandit_envs.reservoir.known import NEW_ARM, KnownReservoir

NEVER = 2**62


class Threshold(Agent):
    """Keeps an arm at its k-th failure if it has at least `thresholds[k - 1]` successes.

    The attribute `expected_plays` is its exact value.

    Parameters
    ----------
    env : env, str or KnownReservoir
    thresholds : list of int
        Past the last one it drops the arm.
    seed : int, optional
    """

    needs = KnownReservoir

    def __init__(self, env: Any, thresholds: Sequence[int], seed: int | None = None) -> None:
        super().__init__(env, seed)
        known = self.known_in(env)
        if isinstance(thresholds, str):
            raise InputError(f"thresholds must be a list such as [21, 50], not {thresholds!r}.")
        listed = np.atleast_1d(np.asarray(thresholds, object))
        self.thresholds = tuple(checks.integer("A threshold", m, 0, NEVER) for m in listed)
        self.expected_plays = expected_plays(known.belief, self.thresholds)
        self.keep_at = shared([0, *self.thresholds, NEVER], np.int64)
        self.by_streak = known.by_streak
        self.successes = self.failures = 0

    def start(self) -> None:
        self.successes = self.failures = 0

    def choose(self) -> int:
        row = min(self.failures, len(self.keep_at) - 1)
        return NEW_ARM * (self.successes < self.keep_at[np.uint64(row)])

    def learn(self, action: int, outcome: float) -> None:
        if action == NEW_ARM:
            self.successes = self.failures = 0
        self.successes += int(outcome)
        self.failures += self.by_streak | (outcome == 0)


@functools.lru_cache(256)
def expected_plays(belief: Belief, thresholds: tuple[int, ...]) -> float:
    """The exact value of a threshold policy."""
    return Lattice(belief, len(thresholds)).value(thresholds)


class ZeroFailure(Threshold):
    """Drops an arm at its first failure.

    Parameters
    ----------
    env : env, str or KnownReservoir
    seed : int, optional
    """

    def __init__(self, env: Any, seed: int | None = None) -> None:
        super().__init__(env, (), seed)


class SolvedThreshold(Threshold):
    """A policy whose thresholds are worked out for one reservoir, and suit no other."""

    relies_on = ("alpha", "beta", "prior")


class NFailure(SolvedThreshold):
    """The best of the policies that drop an arm at failure n + 1.

    Parameters
    ----------
    env : env, str or KnownReservoir
    n : int, default 4
    seed : int, optional
    """

    def __init__(self, env: Any, n: int = 4, seed: int | None = None) -> None:
        super().__init__(env, _best(self.known_in(env).belief, n)[1], seed)
        self.n = n


class ImprovedNFailure(SolvedThreshold):
    """Corollary 22: thresholds added one at a time, each by looking one failure ahead.

    Parameters
    ----------
    env : env, str or KnownReservoir
    n : int, default 4
        The number of thresholds.
    seed : int, optional
    """

    def __init__(self, env: Any, n: int = 4, seed: int | None = None) -> None:
        belief, thresholds = self.known_in(env).belief, ()
        for _ in range(checks.integer("n", n, 0, 200)):
            thresholds = _one_more(belief, thresholds)
        super().__init__(env, thresholds, seed)
        self.n = n


class OneChance(SolvedThreshold):
    """Definition 18: the best n-failure policy, and one more failure for an arm that merits it.

    Parameters
    ----------
    env : env, str or KnownReservoir
    n : int, default 0
    seed : int, optional
    """

    def __init__(self, env: Any, n: int = 0, seed: int | None = None) -> None:
        belief = self.known_in(env).belief
        super().__init__(env, _one_more(belief, _best(belief, n)[1]), seed)
        self.n = n


class Lookahead(SolvedThreshold):
    """Definition 19: as `OneChance`, but the arm may earn another chance at every failure.

    Its endless thresholds are cut where more of them no longer change its value.

    Parameters
    ----------
    env : env, str or KnownReservoir
    n : int, default 0
    seed : int, optional
    """

    def __init__(self, env: Any, n: int = 0, seed: int | None = None) -> None:
        super().__init__(
            env, _lookahead(self.known_in(env).belief, checks.integer("n", n, 0, 10**4)), seed
        )
        self.n = n


class Optimal(SolvedThreshold):
    """The policy of least expected plays; where the bounds do not meet, the best one found.

    Parameters
    ----------
    env : env, str or KnownReservoir
    seed : int, optional
    """

    def __init__(self, env: Any, seed: int | None = None) -> None:
        super().__init__(env, optimum_for(self.known_in(env).belief).thresholds, seed)


def _best(belief: Belief, n: int) -> tuple[float, tuple[int, ...]]:
    return Lattice(belief, checks.integer("n", n, 0, 10**4)).best(belief.rough_plays)


def _one_more(belief: Belief, thresholds: tuple[int, ...]) -> Any:
    lattice = Lattice(belief, len(thresholds) + 1)
    return (*thresholds, lattice.worth_one_more(expected_plays(belief, thresholds))[-1])


@functools.lru_cache(32)
def _lookahead(belief: Belief, n: int) -> tuple[int, ...]:
    restart, base = _best(belief, n)
    value, thresholds = restart, base
    for cut in cuts(belief, n)[1:]:
        lattice = Lattice(belief, cut)
        thresholds = base + lattice.worth_one_more(restart)[n:]
        value, before = lattice.value(thresholds), value
        if cut >= 16 and before - value <= PRECISION * value:
            break
    return thresholds
