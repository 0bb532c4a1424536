"""Thompson sampling, which draws in full only the arms that have a real chance."""

import math
from typing import Any

import numpy as np

from bandit_agents.bandit.base import BanditAgent
from bandit_envs.best_arm.beliefs import Beliefs
from bandit_envs.core.kernels import outlined
from bandit_envs.core.problem import NOBODY

_FEW_ARMS = 8  # up to so many, it is quickest to draw them all
_BAR_LASTS = 24  # choices
_IN_FULL = 2.0  # in place of a mass, for an arm that is not worth bounding


class ThompsonSampling(BanditAgent):
    """Thompson 1933. Draws a mean from each arm's posterior, and pulls the highest.

    Parameters
    ----------
    env : env, str or KnownBandit
    seed : int, optional

    Notes
    -----
    Among many arms, it first asks only which draws pass a bar: the lowest of some recent winning
    draws. A log density is concave, so its tangent at the bar lies above it. Most arms have so little
    mass under that tangent that one random number passes them over; otherwise a draw from the
    tangent is accepted or rejected. If none passes, all are drawn below the bar. The choice is
    distributed exactly as if all had been drawn at once.
    """

    tries_all = False
    spreads_trials = True
    relies_on = ("prior",)

    def __init__(self, env: Any, seed: int | None = None) -> None:
        super().__init__(env, seed)
        self.beliefs = Beliefs(self.seen.family, self.n)
        self.bar = self.lowest = 0.0  # levels, as `Family.draw_level` gives them
        self.age = 0
        self.at_bar = np.zeros(7)  # the family's six terms, then the position
        self.masses = np.zeros(self.n)  # under each arm's tangent, above the bar

    def clear(self) -> None:
        self.beliefs.clear()
        self.bar, self.lowest, self.age = -math.inf, math.inf, 0
        self.masses.fill(_IN_FULL)

    def observe(self, arm: int, outcome: float) -> None:
        if self.masses[arm] != _IN_FULL:  # the others can wait until the bar moves
            self.weigh(arm)

    def pick(self) -> int:
        if self.n > _FEW_ARMS:
            return self.pick_among_many()
        best, top = 0, self.level(0)
        for arm in range(1, self.n):
            level = self.level(arm)
            if level > top:
                best, top = arm, level
        return best

    def level(self, arm: int) -> float:
        """A draw from an arm's posterior."""
        total, count = self.seen.belief(arm)
        return self.seen.family.draw_level(self.stream, total, count)

    @outlined
    def pick_among_many(self) -> int:
        """The best of those that pass the bar or, if none does, of all below it."""
        best, top = NOBODY, self.bar
        for arm in range(self.n):
            if self.stream.uniform() < self.masses[arm]:
                level = self.level(arm) if self.masses[arm] == _IN_FULL else self.draw_above(arm)
                if level > top:
                    best, top = arm, level
        if best == NOBODY:
            best, top = self.best_below()
        self.lowest, self.age = min(self.lowest, top), self.age + 1
        if self.age == _BAR_LASTS:
            self.move_bar()
        return best

    @outlined
    def draw_above(self, arm: int) -> float:
        """A draw from under the arm's tangent, or the bar itself if that is rejected."""
        family, (height, slope) = self.seen.family, self.tangent(arm)
        beyond = self.stream.exponential() / -slope
        position = self.at_bar[6] + beyond
        shortfall = height + slope * beyond - self.beliefs.shape(arm, family.terms(position))[0]
        is_accepted = self.stream.exponential() > shortfall
        return family.position_to_level(position) if is_accepted else self.bar

    @outlined
    def best_below(self) -> tuple[int, float]:
        """The best arm and its draw, given that no draw is above the bar."""
        best, top = 0, -math.inf
        for arm in range(self.n):
            level = math.inf
            while level > self.bar:
                level = self.level(arm)
            if level > top:
                best, top = arm, level
        return best, top

    @outlined
    def move_bar(self) -> None:
        """Set the bar at the lowest winning draw since it was last set."""
        self.bar, self.lowest, self.age = self.lowest, math.inf, 0
        at = self.at_bar
        at[6] = self.seen.family.level_to_position(self.bar)
        at[0], at[1], at[2], at[3], at[4], at[5] = self.seen.family.terms(at[6])
        for arm in range(self.n):
            self.weigh(arm)

    def tangent(self, arm: int) -> tuple[float, float]:
        """An arm's log density at the bar, and its slope."""
        at = self.at_bar
        return self.beliefs.shape(arm, (at[0], at[1], at[2], at[3], at[4], at[5]))[:2]

    @outlined
    def weigh(self, arm: int) -> None:
        """Bring an arm's belief and mass up to date."""
        total, count = self.seen.belief(arm)
        if count != self.beliefs.counts[arm]:
            self.beliefs.put(arm, total, count)
        height, slope = self.tangent(arm)
        mass = math.exp(height) / -slope if slope < 0 else _IN_FULL
        self.masses[arm] = mass if mass < 0.8 else _IN_FULL
