"""A random tournament, in which each pair's winner is drawn with a chance of its own.

The arms stand in a circle. Each hosts the arms that follow it, up to halfway round, so the pairs fill
a rectangle: a row for each distance, and a column for each host. Whole rows then go by SIMD.
"""

import math

import numpy as np

from bandit_envs.core.kernels import Kernel, helper, outlined, vectorised
from bandit_envs.core.random import Stream

U32 = np.uint32
_STRIDE = U32(0x9E3779B1)  # between the counters of neighbouring cells
_EVEN, _SURE = 2**31, 2**32 - 1
_LANES = 32  # rows are padded to a multiple of this
_FEW = 16  # under this share of the arms, it is quicker to count each one's wins by itself


@helper
def _random_bits(counter: np.uint32, salt: np.uint32) -> np.uint32:
    """A hash of two rounds, with the constants that Wellons's search found.

    Numba's own operators would widen each result to 64 bits, and halve the speed.
    """
    bits = np.multiply(_folded(counter, 16), U32(0x21F0AAAD))
    bits = np.multiply(_folded(np.add(bits, salt), 15), U32(0x735A2D97))
    return _folded(bits, 15)


@helper
def _folded(bits: np.uint32, shift: int) -> np.uint32:
    return np.bitwise_xor(bits, np.right_shift(bits, U32(shift)))


class Tournament(Kernel):
    """Results are worked out from two random numbers when they are asked for."""

    def __init__(self, n: int) -> None:
        self.n, self.width = n, math.ceil(n / _LANES) * _LANES
        self.origin, self.salt, self.is_counted = 0, 0, False
        # The host wins if the pair's bits are under its cut. Cells that hold no pair have 0.
        self.cuts = np.zeros(n // 2 * self.width, np.uint32)
        self.wins = np.zeros(self.width, np.uint16)
        self.away_losses = np.zeros(self.width + n, np.uint16)  # twice round the circle

    def clear(self) -> None:
        """Make every pair even."""
        for distance in range(1, self.n // 2 + 1):
            for host in range(distance if 2 * distance == self.n else self.n):
                self.cuts[(distance - 1) * self.width + host] = _EVEN

    def cell(self, arm: int, rival: int) -> tuple[int, bool]:
        """A pair's place in `cuts`, and whether the first arm is its host."""
        ahead = rival - arm + self.n * (rival < arm)
        is_host = 2 * ahead < self.n + (arm < rival)
        if is_host:
            return (ahead - 1) * self.width + arm, True
        return (self.n - ahead - 1) * self.width + rival, False

    def set_chance(self, arm: int, rival: int, chance: float) -> None:
        """Set the chance that the arm beats the rival."""
        cell, is_host = self.cell(arm, rival)
        self.cuts[cell] = min(int((chance if is_host else 1 - chance) * 2.0**32), _SURE)

    def draw(self, stream: Stream, n_asked: int) -> None:
        """Begin a new tournament, in which so many arms' wins will be asked for."""
        self.origin, self.salt = stream.below(2**32), stream.below(2**32)
        self.is_counted = False
        if _FEW * n_asked > self.n:
            self.count_all()

    def beats(self, arm: int, rival: int) -> bool:
        """Whether the arm beats the rival."""
        cell, is_host = self.cell(arm, rival)
        return (_random_bits(self.counter(cell), U32(self.salt)) < self.cuts[U32(cell)]) == is_host

    def counter(self, cell: int) -> np.uint32:
        """What is hashed for a cell."""
        return np.add(U32(self.origin), np.multiply(U32(cell), _STRIDE))

    def wins_of(self, arm: int) -> int:
        """How many rivals the arm beats."""
        return int(self.wins[U32(arm)]) if self.is_counted else self.count_one(arm)

    @outlined
    def count_one(self, arm: int) -> int:
        """The same, pair by pair."""
        wins = 0
        for rival in range(self.n):
            wins += rival != arm and self.beats(arm, rival)
        return wins

    @vectorised
    def count_all(self) -> None:
        """Set `wins`, with one draw for each pair."""
        salt, width, wins = U32(self.salt), self.width, self.wins
        wins.fill(0)
        self.away_losses.fill(0)
        for distance in range(1, self.n // 2 + 1):
            first = (distance - 1) * width
            cuts, losses, counter = (
                self.cuts[first:],
                self.away_losses[distance:],
                self.counter(first),
            )
            for host in range(width):
                has_won = U32(_random_bits(counter, salt) < cuts[host])
                counter = np.add(counter, _STRIDE)
                wins[host] += has_won
                losses[host] += has_won
        for arm in range(self.n):
            visits = (self.n - (2 * arm < self.n)) // 2
            wins[arm] += visits - self.away_losses[arm] - self.away_losses[U32(arm + self.n)]
        self.is_counted = True
