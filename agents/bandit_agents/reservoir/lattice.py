"""Exact values of threshold policies, by backward passes over an arm's successes and failures.

A policy's value is X / P: one arm's expected plays, over its chance of being accepted.
"""

import functools
import math
from collections.abc import Sequence

import numpy as np

from bandit_envs.core.kernels import Batch, Kernel, compiled, shared
from bandit_envs.errors import InputError
from bandit_envs.reservoir.belief import Belief

MOST_CELLS = 10**8
MOST_WIDTH = 3 * 10**6

# How a pass decides whether to keep an arm at a failure.
GIVEN, BEST, ONE_MORE, OPTIMISTIC = range(4)


class _Rows(Kernel):
    """One row of the lattice at a time: the chance of failure, and X and P for playing on."""

    def __init__(self, belief: Belief, accept_at: np.ndarray) -> None:
        self.belief, self.accept_at = belief, shared(accept_at)
        width = accept_at[-1] + 1
        self.top_row = np.full(width, -1.0)
        self.failing, self.plays, self.chance = np.zeros(width), np.zeros(width), np.zeros(width)

    def sweep(self, rule: int, restart: float, keep_at: np.ndarray) -> float:
        """The value of `keep_at`, which every rule but GIVEN sets by the test X < restart * P."""
        accept_at, failing, plays, chance = self.accept_at, self.failing, self.plays, self.chance
        beyond = len(accept_at) - 1
        for successes in range(len(failing)):
            if self.top_row[successes] < 0:
                self.top_row[successes] = self.belief.weigh(successes, beyond)[0]
            failing[successes] = self.top_row[successes]
            to_go = accept_at[beyond] - successes
            hopeful = rule == OPTIMISTIC and to_go < restart
            plays[successes], chance[successes] = (float(to_go), 1.0) if hopeful else (0.0, 0.0)
        for failures in range(beyond - 1, 0, -1):
            self.step_back(failures)
            least = keep_at[failures] if rule == GIVEN else accept_at[failures]
            for successes in range(accept_at[failures] - 1, -1, -1):
                worthwhile = rule != GIVEN and plays[successes] < restart * chance[successes]
                if worthwhile and least == successes + 1:
                    least = successes
                keeps = worthwhile if rule == OPTIMISTIC else successes >= least
                if rule == ONE_MORE or not keeps:
                    plays[successes] = chance[successes] = 0.0
            keep_at[failures] = least
        self.step_back(0)
        return plays[0] / chance[0]

    def step_back(self, failures: int) -> None:
        """Replace the row for one more failure by this one."""
        failing, plays, chance = self.failing, self.plays, self.chance
        end = self.accept_at[failures]
        fail, x, p = self.belief.weigh(end, failures)[0], 0.0, 1.0
        failing[end] = fail
        for successes in range(end - 1, -1, -1):
            # The order of a success and a failure does not change their joint probability.
            succeeding = 1 - failing[successes]
            if succeeding > 1e-4:
                fail /= succeeding + fail
            else:  # the subtraction has lost its digits, as when some arms never succeed
                fail = self.belief.weigh(successes, failures)[0]
            x = 1 + (1 - fail) * x + fail * plays[successes]
            p = (1 - fail) * p + fail * chance[successes]
            p = p if p > 1e-290 else 0.0  # subnormal numbers are slow
            failing[successes], plays[successes], chance[successes] = fail, x, p


class Lattice:
    """The policies that drop every arm at failure `cut + 1`. Thresholds are m_1, ..., m_cut."""

    def __init__(self, belief: Belief, cut: int) -> None:
        if not fits(belief, cut):
            raise InputError(
                f"Allowing {cut:,} failures needs a lattice past the limit of {MOST_CELLS:.0e} "
                "cells. Allow fewer, or raise alpha."
            )
        self.cut = cut
        self._rows = Batch(_Rows(belief, _accept_at(belief, cut)))

    def value(self, thresholds: Sequence[int]) -> float:
        """A policy's expected plays."""
        return self._sweep(GIVEN, 0.0, thresholds)[0]

    def worth_one_more(self, restart: float) -> tuple[int, ...]:
        """At each failure, the least successes with which playing to the next beats restarting."""
        return self._sweep(ONE_MORE, restart)[1]

    def best(self, guess: float, optimistic: bool = False) -> tuple[float, tuple[int, ...]]:
        """The least value and its thresholds, by Dinkelbach's iteration.

        If `optimistic`, an arm at the cut is credited with an unbroken run to acceptance, which
        gives a lower bound for policies with no cut.
        """
        rule = OPTIMISTIC if optimistic else BEST
        value, thresholds = self._sweep(rule, guess)
        while True:
            better, their_thresholds = self._sweep(rule, value)
            if not better < value * (1 - 1e-13):
                return (better, their_thresholds) if better <= value else (value, thresholds)
            value, thresholds = better, their_thresholds

    def _sweep(
        self, rule: int, restart: float, thresholds: Sequence[int] = ()
    ) -> tuple[float, tuple[int, ...]]:
        keep_at = np.full(self.cut + 1, 2**62, np.int64)
        keep_at[1 : 1 + len(thresholds)] = thresholds
        args = self._rows, rule, float(restart), keep_at
        value = compiled(_Rows.sweep, *args)(*args)
        return value if value > 0 else math.inf, tuple(keep_at[1:].tolist())


def fits(belief: Belief, cut: int) -> bool:
    """Whether the lattice for this cut is within the limits."""
    if cut > 10**4:
        return False
    accept_at = _accept_at(belief, cut)
    return bool(accept_at[-1] <= MOST_WIDTH and accept_at.sum(dtype=float) <= MOST_CELLS)


def cuts(belief: Belief, least: int = 0) -> list[int]:
    """Doubling cuts, as far as their lattices fit."""
    found = [least]
    while fits(belief, cut := max(2 * found[-1], 1)):
        found.append(cut)
    return found


@functools.lru_cache(64)
def _accept_at(belief: Belief, cut: int) -> np.ndarray:
    known = belief.accept_at
    return known[: cut + 2] if cut + 2 <= len(known) else belief.acceptance_thresholds(cut + 2)
