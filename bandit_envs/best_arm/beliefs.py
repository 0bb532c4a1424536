"""The arms' independent conjugate posteriors."""

import numpy as np

from bandit_envs.best_arm.family import Family
from bandit_envs.core.kernels import Kernel


class Beliefs(Kernel):
    """Totals and counts with the prior's included, and each posterior's log normaliser."""

    def __init__(self, family: Family, n_arms: int) -> None:
        self.totals, self.counts = np.zeros(n_arms), np.zeros(n_arms)
        self.norms = np.zeros(n_arms)
        self.n_improper = 0  # the arms that have no posterior yet
        self.family = family

    def clear(self) -> None:
        """Go back to the prior."""
        total, count = self.family.prior_total, self.family.prior_count
        self.totals.fill(total)
        self.counts.fill(count)
        if self.family.is_improper:
            self.n_improper = len(self.counts)
        else:
            self.norms.fill(self.family.log_normaliser(total, count))

    def add(self, arm: int, total: float, count: float) -> None:
        """Take in `count` pulls of an arm, whose standard outcomes sum to `total`."""
        if self.counts[arm] == 0:
            self.n_improper -= 1
        weight = self.family.weight(arm)
        self.put(arm, self.totals[arm] + total * weight, self.counts[arm] + count * weight)

    def put(self, arm: int, total: float, count: float) -> None:
        """Set an arm's posterior."""
        self.totals[arm], self.counts[arm] = total, count
        self.norms[arm] = self.family.log_normaliser(total, count)

    def shape(self, arm: int, terms: tuple[float, ...]) -> tuple[float, float, float]:
        """At a position with these terms: the log density, its slope, and its downward bend."""
        u, v, du, dv, ddu, ddv = terms
        total, count = self.totals[arm], self.counts[arm]
        log_density = total * u - count * v - self.norms[arm]
        return log_density, total * du - count * dv, count * ddv - total * ddu

    def mode(self, arm: int) -> float:
        """The position at which the arm's posterior peaks."""
        return self.family.position(self.totals[arm], self.counts[arm])

    def spread(self, arm: int) -> float:
        """About one standard deviation, in positions, and never more than 1."""
        return 1 / np.sqrt(1 + self.shape(arm, self.family.terms(self.mode(arm)))[2])
