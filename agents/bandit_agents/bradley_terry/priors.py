"""Priors on a log strength. Their densities take arrays in Python and numbers in kernels."""

import math
from typing import Any

import numpy as np

from bandit_envs.core.kernels import Kernel, helper, outlined
from bandit_envs.core.random import Stream

#: Bounds on the learned spread. Under the least, 87 Elo points, near-equal players are pulled
#: together so hard that the best one's interval often misses. The most binds only where games have
#: no upsets, and would otherwise let it grow for ever.
LEAST_SPREAD, MOST_SPREAD = 0.5, 8.0
#: The spread's excess over the least has an exponential prior with this mean.
_MEAN_EXCESS = 1.5
#: The degrees of freedom of the learned prior.
DEGREES = 6


class ExponentialPrior(Kernel):
    """Strengths are Exp(1), as in the thesis."""

    #: No log strength goes further from 0, so that the ratio of two is still a float.
    LIMIT = 640.0

    def log_density(self, log: Any) -> Any:
        """The log density of a log strength, up to a constant."""
        return log - np.exp(log)

    def slope(self, log: Any) -> Any:
        """The derivative of `log_density`."""
        return 1 - np.exp(log)

    def curvature(self, log: Any) -> Any:
        """Minus the derivative of `slope`."""
        return np.exp(log)


class StudentPrior(Kernel):
    """Log strengths follow Student's t about 0, with scale `spread`. An infinite one is flat.

    Its tails are heavier than the normal's, so a player who stands out is pulled in less.
    """

    LIMIT = 340.0

    def __init__(self, spread: float) -> None:
        self.spread = spread

    def log_density(self, log: Any) -> Any:
        """The log density of a log strength, up to a constant."""
        return _student_log_density(log / self.spread)

    def slope(self, log: Any) -> Any:
        """The derivative of `log_density`."""
        return -log * self.curvature(log)

    def curvature(self, log: Any) -> Any:
        """That of the normal density with the same slope: unlike the true one, it is positive."""
        return (DEGREES + 1) / (DEGREES * self.spread**2 + log * log)

    def gain_of_scaling(self, log_factor: float) -> float:
        """What the log spread's own log density gains if it grows by `log_factor`."""
        spread = self.spread * math.exp(log_factor)
        if not LEAST_SPREAD <= spread <= MOST_SPREAD:
            return -math.inf
        return log_factor - (spread - self.spread) / _MEAN_EXCESS

    @outlined
    def draw_spread(self, logs: np.ndarray, stream: Stream) -> None:
        """A Metropolis step for the spread, given the log strengths."""
        log_factor = 2 * stream.normal() / math.sqrt(len(logs))
        spread, gain = self.spread * math.exp(log_factor), self.gain_of_scaling(log_factor)
        for log in logs:
            gain += _student_log_density(log / spread) - self.log_density(log) - log_factor
        if gain > -stream.exponential():
            self.spread = spread


@helper
def _student_log_density(standardised: Any) -> Any:
    return -(DEGREES + 1) / 2 * np.log(1 + standardised * standardised / DEGREES)


Prior = ExponentialPrior | StudentPrior
