"""The arms' records, and the generalised likelihood ratio test that says when to stop."""

import math

import numpy as np

from bandit_envs.best_arm.families import Family, Gaussian
from bandit_envs.best_arm.thresholds import Threshold
from bandit_envs.core.kernels import Kernel, outlined


class Evidence(Kernel):
    """Totals and counts of standard outcomes. `leader` is an arm of best empirical mean."""

    def __init__(self, family: Family, n_arms: int, threshold: Threshold, tolerance: float) -> None:
        self.pulls = self.leader = 0
        self.doubter = 0  # the arm that last kept the test from passing, and so is tried first
        self.bar = 0.0  # the threshold as last computed; it only rises
        self.tolerance = tolerance / family.unit
        # Gaussian arms with no prior have no natural zero, so outcomes count from the first one.
        self.origin = family.centre
        self.finds_origin = isinstance(family, Gaussian) and family.is_improper
        self.counts, self.totals = np.zeros(n_arms), np.zeros(n_arms)
        self.means, self.peaks = np.zeros(n_arms), np.zeros(n_arms)
        self.threshold = threshold
        self.family = family

    def clear(self) -> None:
        """Forget all pulls."""
        self.pulls = self.leader = self.doubter = 0
        self.bar = 0.0
        self.counts.fill(0)
        self.totals.fill(0)
        self.peaks.fill(0)
        self.means.fill(-math.inf)

    def standard(self, outcome: float) -> float:
        """An outcome in the units of `totals`."""
        return (outcome - self.origin) / self.family.unit

    def add(self, arm: int, outcome: float) -> None:
        """Count a pull, whose outcome is in the user's units."""
        if self.pulls == 0 and self.finds_origin:
            self.origin = outcome
        means, before = self.means, self.means[arm]
        self.pulls += 1
        self.counts[arm] = count = self.counts[arm] + 1
        self.totals[arm] = total = self.totals[arm] + self.standard(outcome)
        means[arm], self.peaks[arm] = total / count, self.family.peak(total, count)
        if means[arm] > means[self.leader]:
            self.leader = arm
        elif arm == self.leader and means[arm] < before:
            leader, top = arm, means[arm]
            for rival in range(len(means)):
                if means[rival] > top:
                    leader, top = rival, means[rival]
            self.leader = leader

    def against(self, leader: int, rival: int) -> float:
        """Z: the log likelihood ratio for the leader being better than the rival."""
        if self.counts[rival] == 0:
            return 0.0
        total = self.totals[leader] + self.totals[rival]
        pooled = self.family.peak(total, self.counts[leader] + self.counts[rival])
        return max(self.peaks[leader] + self.peaks[rival] - pooled, 0.0)

    @outlined
    def against_tolerance(self, rival: int) -> float:
        """The same for the rival being no more than `tolerance` better than the leader."""
        if self.counts[rival] == 0:
            return 0.0
        family, slack = self.family, self.tolerance
        ahead, behind = self.means[self.leader], self.means[rival]
        pulls_ahead, pulls_behind = self.counts[self.leader], self.counts[rival]
        low, high = max(behind - slack, family.low), min(ahead, family.high - slack)
        x = (low + high) / 2
        for _ in range(24):  # for the leader's likeliest mean x, with the rival's at x + slack
            pull_down = pulls_behind * (x + slack - behind) * family.variance(x)
            if pull_down > pulls_ahead * (ahead - x) * family.variance(x + slack):
                high = x
            else:
                low = x
            x = (low + high) / 2
        return pulls_ahead * family.divergence(ahead, x) + pulls_behind * family.divergence(
            behind, x + slack
        )

    def is_ruled_out(self, rival: int) -> bool:
        """Whether the evidence against a rival of the leader has passed the threshold."""
        is_lenient = self.tolerance > 0
        evidence = self.against_tolerance(rival) if is_lenient else self.against(self.leader, rival)
        if evidence > self.bar:
            self.bar = self.threshold.at(float(self.pulls))
        return evidence > self.bar

    def is_decisive(self) -> bool:
        """Whether every rival of the leader is ruled out."""
        for _ in range(len(self.counts)):
            if self.doubter != self.leader and not self.is_ruled_out(self.doubter):
                return False
            self.doubter = (self.doubter + 1) % len(self.counts)
        return True
