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
from bandit_envs.reservoir.rules import NEW_ARM, Reservoir

NEVER = 2**62


class Threshold(Agent):
    """Keeps an arm at its k-th failure if it has at least `thresholds[k - 1]` successes.

    Past the last threshold it drops the arm. `expected_plays` is exact.
    """

    plays = (Reservoir,)

    def __init__(self, env: Any, thresholds: Sequence[int], seed: int | None = None) -> None:
        super().__init__(env, seed)
        problem = self.problem_in(env)
        if isinstance(thresholds, str):
            raise InputError(f"thresholds must be a list such as [21, 50], not {thresholds!r}.")
        listed = np.atleast_1d(np.asarray(thresholds, object))
        self.thresholds = tuple(checks.integer("A threshold", m, 0, NEVER) for m in listed)
        self.expected_plays = expected_plays(problem.belief, self.thresholds)
        self.keep_at = shared([0, *self.thresholds, NEVER], np.int64)
        self.by_streak = problem.by_streak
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
    return Lattice(belief, len(thresholds)).value(thresholds)


class ZeroFailure(Threshold):
    """Drops an arm at its first failure."""

    def __init__(self, env: Any, seed: int | None = None) -> None:
        super().__init__(env, (), seed)


class NFailure(Threshold):
    """The best of the policies that drop an arm at failure n + 1."""

    def __init__(self, env: Any, n: int = 4, seed: int | None = None) -> None:
        super().__init__(env, _best(self.problem_in(env).belief, n)[1], seed)


class ImprovedNFailure(Threshold):
    """Corollary 22: n thresholds, each added by looking one failure ahead."""

    def __init__(self, env: Any, n: int = 4, seed: int | None = None) -> None:
        belief, thresholds = self.problem_in(env).belief, ()
        for _ in range(checks.integer("n", n, 0, 200)):
            thresholds = _one_more(belief, thresholds)
        super().__init__(env, thresholds, seed)


class OneChance(Threshold):
    """Definition 18: the best n-failure policy, and one more failure for an arm that merits it."""

    def __init__(self, env: Any, n: int = 0, seed: int | None = None) -> None:
        belief = self.problem_in(env).belief
        super().__init__(env, _one_more(belief, _best(belief, n)[1]), seed)


class Lookahead(Threshold):
    """Definition 19: as `OneChance`, but the arm may earn another chance at every failure.

    Its endless thresholds are cut where more of them no longer change its value.
    """

    def __init__(self, env: Any, n: int = 0, seed: int | None = None) -> None:
        super().__init__(
            env, _lookahead(self.problem_in(env).belief, checks.integer("n", n, 0, 10**4)), seed
        )


class Optimal(Threshold):
    """The policy of least expected plays; where the bounds do not meet, the best one found."""

    def __init__(self, env: Any, seed: int | None = None) -> None:
        super().__init__(env, optimum_for(self.problem_in(env).belief).thresholds, seed)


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
