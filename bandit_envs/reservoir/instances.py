"""The hidden side of a reservoir: the means of the arms as they are drawn."""

import functools

import numpy as np

from bandit_envs.core.kernels import Kernel, shared
from bandit_envs.core.random import Stream
from bandit_envs.reservoir.posterior import Posterior


class Urn(Kernel):
    """Draws an arm in constant time, by Walker's alias method.

    An arm is its mean, and the scale of the exponential whose whole part is its next streak.
    """

    def __init__(self, means: np.ndarray, weights: np.ndarray) -> None:
        bits = len(weights).bit_length()  # a word's top bits pick the slot, and the rest its half
        means, weights = (np.pad(array, (0, 2**bits - len(array))) for array in (means, weights))
        shares, alias = (weights * len(weights)).tolist(), list(range(len(weights)))
        short = [i for i, share in enumerate(shares) if share < 1]
        tall = [i for i, share in enumerate(shares) if share >= 1]
        while short and tall:
            taker, giver = short.pop(), tall[-1]
            alias[taker] = giver
            shares[giver] -= 1 - shares[taker]
            if shares[giver] < 1:
                short.append(tall.pop())
        scales = 1 / np.maximum(-np.log(np.maximum(means, 1e-300)), 1e-30)
        self.arms = shared(np.column_stack([means, scales, means[alias], scales[alias]]).ravel())
        self.shift = 63 - bits
        starts = np.arange(2**bits, dtype=np.int64) << self.shift
        self.cuts = shared(
            starts + (np.clip(shares, 0, 1 - 1e-15) * 2**self.shift).astype(np.int64)
        )

    def draw(self, stream: Stream) -> tuple[float, float]:
        """An arm's mean, and its streaks' scale."""
        ticket = np.int64(stream.word() >> np.uint64(1))
        slot = np.uint32(ticket >> self.shift)
        place = 4 * slot + 2 * (ticket >= self.cuts[slot])
        return self.arms[place], self.arms[place + 1]


class DrawnArms(Kernel):
    """The present arm's true mean, and the highest one of the episode so far."""

    def __init__(self, posterior: Posterior) -> None:
        self.mean = self.streak_scale = self.best_mean = 0.0
        self.urn = _urn_for(posterior)

    def clear(self) -> None:
        """Forget the arms of the last episode."""
        self.best_mean = -1.0

    def replace_arm(self, stream: Stream) -> bool:
        """Draw the next arm. Returns whether it is the best so far."""
        mean, self.streak_scale = self.urn.draw(stream)
        is_best = mean > self.best_mean
        self.mean, self.best_mean = mean, max(mean, self.best_mean)
        return is_best

    def succeeds(self, stream: Stream) -> bool:
        """The result of one play."""
        return stream.uniform() < self.mean

    def streak(self, stream: Stream) -> int:
        """The successes before the next failure."""
        return int(min(stream.exponential() * self.streak_scale, 2.0**52))


@functools.lru_cache(32)
def _urn_for(posterior: Posterior) -> Urn:
    return Urn(posterior.means, posterior.weights)
