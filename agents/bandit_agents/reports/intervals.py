"""95% intervals for a mean, which hold when a few rare episodes carry most of the cost."""

import math
from typing import NamedTuple, Self

import numpy as np
import scipy

from bandit_agents.reports.blocks import COUNT, CUBES, LEAST, MOST, SQUARES, TOTAL

#: With fewer episodes than this, no interval can be trusted.
FEWEST_EPISODES = 30


class Sample(NamedTuple):
    """All that an interval needs to know of some numbers."""

    size: float
    mean: float
    #: The sums of the squared and of the cubed distances from the mean.
    squares: float
    cubes: float
    least: float
    most: float

    @classmethod
    def of(cls, values: np.ndarray) -> Self:
        """From the numbers themselves."""
        distances = values - values.mean()
        squares = distances * distances
        moments = values.mean(), squares.sum(), (squares * distances).sum()
        return cls(len(values), *map(float, (*moments, values.min(), values.max())))

    @classmethod
    def of_sums(cls, row: np.ndarray) -> Self:
        """From a row of `Block.curve`."""
        size, mean = row[COUNT], row[TOTAL] / row[COUNT]
        squares = max(row[SQUARES] - row[TOTAL] ** 2 / size, 0.0)
        cubes = row[CUBES] - 3 * mean * squares - size * mean**3
        bound = squares**1.5  # rounding can carry the cubes past what any numbers could give
        return cls(size, mean, squares, np.clip(cubes, -bound, bound), row[LEAST], row[MOST])

    @property
    def std_error(self) -> float:
        """Of the mean."""
        return math.sqrt(self.squares / (self.size - 1) / self.size) if self.size > 1 else math.nan

    @property
    def skewness(self) -> float:
        """The third moment, in standard deviations."""
        if not self.squares > 0:
            return 0.0
        return self.cubes / self.size / (self.squares / (self.size - 1)) ** 1.5

    def interval(self) -> tuple[float, float]:
        """Student's interval with Hall's (1992) correction for skew, and room for an unseen tail.

        A heavy tail's worst episodes are usually missing from a sample, and no correction can see
        them. So each end is found as if there had been one more number on its side, twice as far
        from the mean as the farthest seen. For well-behaved numbers that matters little.
        """
        if self.size < 2:
            return math.nan, math.nan
        if math.isnan(self.cubes):  # a curve saved in format 1 has no third moment
            reach = float(scipy.special.stdtrit(self.size - 1, 0.975)) * self.std_error
            return self.mean - reach, self.mean + reach
        low = self.with_one_more(2 * self.least - self.mean).corrected_end(0.975)
        high = self.with_one_more(2 * self.most - self.mean).corrected_end(0.025)
        return low, high

    def cost_interval(self) -> tuple[float, float]:
        """The interval, kept from going below 0 if no number does."""
        low, high = self.interval()
        return (max(low, 0.0) if self.least >= 0 else low), high

    def is_too_small(self, enough: int) -> bool:
        """Whether it is tiny; or short of `enough`, and too skewed by Cochran's rule.

        Numbers that are all the same may only have missed a rare exception, so they count as skewed.
        """
        wanted = 25 * self.skewness**2 if self.most > self.least else math.inf
        return self.size < max(FEWEST_EPISODES, min(enough, wanted))

    def with_one_more(self, value: float) -> "Sample":
        """The sample with one more number."""
        size, distance = self.size + 1, value - self.mean
        shift = distance / size
        squares = self.squares + distance * shift * self.size
        cubes = self.cubes + distance * shift**2 * self.size * (size - 2) - 3 * shift * self.squares
        return Sample(size, self.mean + shift, squares, cubes, self.least, self.most)

    def corrected_end(self, chance: float) -> float:
        """The mean at which the skew-corrected t statistic is at this quantile."""
        t = float(scipy.special.stdtrit(self.size - 1, chance))
        lean = self.skewness / (6 * math.sqrt(self.size))
        root = math.cbrt(1 + 6 * lean * (t - lean))
        # This is (root - 1) / (2 lean), in a form that holds with no skew too.
        corrected = 3 * (t - lean) / (root * root + root + 1)
        return self.mean - corrected * self.std_error


def accuracy_interval(right: int, count: int) -> tuple[float, float]:
    """Clopper and Pearson's exact 95% interval."""
    low, high = scipy.stats.binomtest(right, count).proportion_ci()
    return float(low), float(high)
