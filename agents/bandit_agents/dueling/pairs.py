"""What the results of each pair imply. A duel changes one pair, so only that is updated."""

import math

import numpy as np

from bandit_envs.core import checks
from bandit_envs.core.kernels import Kernel, helper, outlined
from bandit_envs.core.random import Stream
from bandit_envs.core.special import log_beta, log_whole, xlogx


@helper
def divergence_from_half(chance: float) -> float:
    """The Kullback-Leibler divergence of a coin from a fair one. It is never quite 0."""
    return max(math.log(2) + xlogx(chance) + xlogx(1 - chance), 1e-16)


class Bounds(Kernel):
    """Confidence bounds: the win rate, give or take sqrt(alpha ln t / N).

    Arm i may still beat j, U_ij >= 1/2, once ln t reaches `needs[i, j]`. `hopes[i]` counts those j.
    """

    def __init__(self, n: int, alpha: float) -> None:
        self.alpha = checks.number("alpha", alpha, 0, math.inf)
        self.t, self.log_t, self.next_change = 1, 0.0, math.inf
        self.hopes = np.zeros(n, np.int64)
        self.next_changes = np.zeros(n)  # no hope of the arm's returns before this ln t
        self.wins, self.needs = np.zeros((n, n)), np.zeros((n, n))

    def clear(self) -> None:
        """Forget all duels."""
        self.t, self.log_t, self.next_change = 1, 0.0, math.inf
        self.hopes.fill(len(self.hopes) - 1)
        self.next_changes.fill(math.inf)
        self.wins.fill(0)
        self.needs.fill(0)

    def add(self, winner: int, loser: int) -> None:
        """Count a duel, and move on one step in time."""
        if winner != loser:
            self.wins[winner, loser] += 1
            won, lost = self.wins[winner, loser], self.wins[loser, winner]
            need = (won - lost) ** 2 / (4 * self.alpha * (won + lost))
            behind, ahead = (loser, winner) if won > lost else (winner, loser)
            had_hope, has_hope = self.needs[behind, ahead] <= self.log_t, need <= self.log_t
            self.hopes[behind] += int(has_hope) - int(had_hope)
            self.needs[behind, ahead] = need
            if need > self.log_t:
                self.next_changes[behind] = min(self.next_changes[behind], need)
                self.next_change = min(self.next_change, need)
        self.t += 1
        self.log_t = log_whole(self.t)
        if self.log_t >= self.next_change:
            self.recount()

    @outlined
    def recount(self) -> None:
        """Update the hopes of the arms whose bounds may have widened past 1/2."""
        self.next_change, log_t = math.inf, self.log_t
        for arm in range(len(self.hopes)):
            if self.next_changes[arm] <= log_t:
                hopes, soonest = -1, math.inf
                for need in self.needs[arm]:
                    hopes += need <= log_t
                    soonest = min(soonest, need if need > log_t else math.inf)
                self.hopes[arm], self.next_changes[arm] = hopes, soonest
            self.next_change = min(self.next_change, self.next_changes[arm])


class Threats(Kernel):
    """Finds the arm with the highest upper bound against a champion, which itself counts 1/2.

    An unplayed pair's bound is 1, as in Komiyama's code. Wu's makes it infinite.
    """

    def __init__(self, n: int) -> None:
        self.rates, self.radii = np.zeros((n, n)), np.zeros((n, n))  # of the column against the row
        self.uppers = np.zeros(n)

    def clear(self) -> None:
        """Forget all duels."""
        self.rates.fill(1)
        self.radii.fill(0)
        for arm in range(len(self.uppers)):
            self.rates[arm, arm] = 0.5

    def update(self, bounds: Bounds, first: int, second: int) -> None:
        """Call this after `bounds` has counted a duel of the pair."""
        won, lost = bounds.wins[first, second], bounds.wins[second, first]
        self.rates[second, first], self.rates[first, second] = (
            won / (won + lost),
            lost / (won + lost),
        )
        self.radii[first, second] = self.radii[second, first] = 1 / math.sqrt(won + lost)

    def greatest(self, bounds: Bounds, champion: int, stream: Stream) -> int:
        """The arm of highest upper bound, with ties broken at random."""
        self.measure(bounds, champion)
        return stream.argmax(self.uppers, 0.0)

    def measure(self, bounds: Bounds, champion: int) -> None:
        """Set `uppers` to each arm's upper bound against the champion."""
        rates, radii, uppers = self.rates[champion], self.radii[champion], self.uppers
        reach = math.sqrt(bounds.alpha * bounds.log_t)
        for arm in range(len(uppers)):
            uppers[arm] = rates[arm] + reach * radii[arm]


class Odds(Kernel):
    """`beats[i, j]`: the chance that a draw from Beta(W_ij + 1, W_ji + 1) exceeds 1/2."""

    def __init__(self, n: int) -> None:
        self.beats = np.zeros((n, n))
        self.steps = np.zeros((n, n))  # 2^-(a + b) / B(a, b), for the recurrence; i < j only

    def clear(self) -> None:
        """Forget all duels."""
        self.beats.fill(0.5)
        self.steps.fill(0.25)
        for arm in range(len(self.beats)):
            self.beats[arm, arm] = 1.0

    def update(self, bounds: Bounds, winner: int, loser: int) -> None:
        """Call this after `bounds` has counted the win."""
        a, b = bounds.wins[winner, loser], bounds.wins[loser, winner] + 1
        low, high = min(winner, loser), max(winner, loser)
        step = self.steps[low, high]
        if step < 1e-280:
            step = math.exp(-(a + b) * math.log(2) - log_beta(a, b))
        self.beats[winner, loser] = chance = min(self.beats[winner, loser] + step / a, 1.0)
        self.beats[loser, winner] = 1 - chance
        self.steps[low, high] = step * (a + b) / (2 * a)
