"""Whether the posterior is sure of the best arm, with no integration while it cannot be.

Bhattacharyya's coefficient, the integral of sqrt(p q), measures the overlap of two distributions.
Asking only whether one arm is best can only raise it. So for the error to fall from e to delta,
the overlap of the two posteriors must fall to sqrt(e delta) + sqrt((1 - e) (1 - delta)). For
conjugate posteriors that overlap has a closed form, with one factor for each arm.
"""

import math

import numpy as np

from bandit_envs.best_arm.beliefs import Beliefs
from bandit_envs.best_arm.family import Family
from bandit_envs.best_arm.posterior import Posterior
from bandit_envs.core.kernels import Kernel, outlined

_SLACK = 1e-6  # keeps rounding from deciding an exact tie with delta
_ROUNDING = 1e-4  # far more than integration's relative error


class Certainty(Kernel):
    """The test of whether the `posterior`'s error is under delta. `refresh` it before reading that."""

    def __init__(self, family: Family, n_arms: int, delta: float) -> None:
        self.delta, self.is_fresh = delta, False
        # The logarithms of the overlap with `tested`, and of that at which to test again.
        self.overlap = self.least_overlap = 0.0
        self.overlaps = np.zeros(n_arms)
        self.tested = Beliefs(family, n_arms)
        self.posterior = Posterior(family, n_arms, deepest=1 - math.log(delta))

    def clear(self) -> None:
        """Go back to the prior."""
        self.posterior.clear()
        self.is_fresh, self.least_overlap = False, math.inf

    def is_sure_after(self, arm: int, outcome: float) -> bool:
        """Take in a standard outcome, and say whether the error is now under delta."""
        self.posterior.add(arm, outcome)
        self.is_fresh = False
        if self.least_overlap < 0:
            own = self.log_overlap(arm)
            self.overlap += own - self.overlaps[arm]
            self.overlaps[arm] = own
            if self.overlap > self.least_overlap:
                return False
        return self.test()

    def refresh(self) -> None:
        """Bring the posterior's results up to date."""
        if not self.is_fresh:
            self.posterior.update()
            self.is_fresh = True

    def log_overlap(self, arm: int) -> float:
        """Of an arm's present posterior with the one last tested, rounded down."""
        now, then = self.posterior.beliefs, self.tested
        total, count = now.totals[arm] + then.totals[arm], now.counts[arm] + then.counts[arm]
        ends = (now.norms[arm] + then.norms[arm]) / 2
        rounding = 1e-9 + 1e-12 * (abs(ends) + abs(total) + count)
        return now.family.log_normaliser(total / 2, count / 2) - ends - rounding

    @outlined
    def test(self) -> bool:
        """Integrate, and work out how far the posterior may move before the next test."""
        posterior, now, then = self.posterior, self.posterior.beliefs, self.tested
        self.refresh()
        if abs(posterior.error / self.delta - 1) < _ROUNDING:
            # The last digits depend on when the panels were laid, and so on who was watching.
            posterior.panels.count = 0
            posterior.update()
        for arm in range(len(self.overlaps)):
            then.totals[arm], then.counts[arm] = now.totals[arm], now.counts[arm]
            then.norms[arm], self.overlaps[arm] = now.norms[arm], 0.0
        error, delta = posterior.error * (1 - _ROUNDING), self.delta
        self.overlap, self.least_overlap = 0.0, math.inf
        if error > delta and not now.n_improper:
            overlap = math.sqrt(error * delta) + math.sqrt((1 - error) * (1 - delta))
            self.least_overlap = math.log(overlap)
        return posterior.error < delta * (1 - _SLACK)
