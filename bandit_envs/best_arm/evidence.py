"""The generalised likelihood ratio test that says when to stop."""

import numpy as np

from bandit_envs.best_arm.family import Family
from bandit_envs.best_arm.record import Ranking, Record
from bandit_envs.best_arm.thresholds import Threshold
from bandit_envs.core.kernels import outlined


class Evidence(Record):
    """A record, and the test of whether `leader`, an arm of best empirical mean, is truly best."""

    def __init__(self, family: Family, n_arms: int, threshold: Threshold, tolerance: float) -> None:
        super().__init__(family, n_arms)
        self.leader = self.last_arm = 0
        self.doubter = 0  # the rival that last kept the test from passing, and so is tried first
        self.bar = 0.0  # the threshold as last computed; it only rises
        self.tolerance = tolerance / family.unit
        self.peaks = np.zeros(n_arms)
        self.threshold = threshold

    def clear_more(self) -> None:
        self.leader = self.doubter = 0
        self.bar = 0.0
        self.peaks.fill(0)
        self.clear_leaders()

    def follow(self, arm: int, before: float) -> None:
        self.peaks[arm] = self.family.peak(
            self.totals[arm] * self.family.weight(arm), self.mass(arm)
        )
        self.last_arm = arm
        self.follow_leaders(arm, before)

    def clear_leaders(self) -> None:
        """Forget what a subclass keeps of the order."""

    def follow_leaders(self, arm: int, before: float) -> None:
        """Keep up with which arms lead."""
        means = self.means
        if means[arm] > means[self.leader]:
            self.leader = arm
        elif arm == self.leader and means[arm] < before:
            leader, top = arm, means[arm]
            for rival in range(len(means)):
                if means[rival] > top:
                    leader, top = rival, means[rival]
            self.leader = leader

    def leads(self, arm: int) -> bool:
        """Whether the arm is in the answer that the test is of."""
        return arm == self.leader

    def leading(self, place: int) -> int:
        """The arms of that answer, best first. For an answer of several, the rest follow."""
        return self.leader

    def doubted(self) -> int:
        """The leading arm that `doubter` was not yet clearly behind."""
        return self.leader

    def against(self, leader: int, rival: int) -> float:
        """Z: the log likelihood ratio for a leading arm being better than the rival."""
        if self.counts[rival] == 0:
            return 0.0
        family, totals = self.family, self.totals
        total = totals[leader] * family.weight(leader) + totals[rival] * family.weight(rival)
        pooled = family.peak(total, self.mass(leader) + self.mass(rival))
        return max(self.peaks[leader] + self.peaks[rival] - pooled, 0.0)

    @outlined
    def against_tolerance(self, leader: int, rival: int) -> float:
        """The same for the rival being no more than `tolerance` better than the leader."""
        if self.counts[rival] == 0:
            return 0.0
        family, slack = self.family, self.tolerance
        ahead, behind = self.means[leader], self.means[rival]
        pulls_ahead, pulls_behind = self.mass(leader), self.mass(rival)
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

    def is_ruled_out(self, leader: int, rival: int) -> bool:
        """Whether the evidence against a rival of a leading arm has passed the threshold."""
        is_lenient = self.tolerance > 0
        evidence = (
            self.against_tolerance(leader, rival) if is_lenient else self.against(leader, rival)
        )
        if evidence > self.bar:
            self.bar = self.threshold.at(float(self.pulls))
        return evidence > self.bar

    def is_decisive(self) -> bool:
        """Whether every rival is ruled out."""
        for _ in range(len(self.counts)):
            if self.doubter != self.leader and not self.is_ruled_out(self.leader, self.doubter):
                return False
            self.doubter = self.doubter + 1 if self.doubter + 1 < len(self.counts) else 0
        return True

    def is_settled(self, arm: int) -> bool:
        """After `is_decisive` has failed: whether it needs no more pulls of this arm for now."""
        return arm != self.leader and self.is_ruled_out(self.leader, arm)


class TopEvidence(Evidence):
    """The test of whether the `top` arms of best empirical mean are truly the best.

    Each of them must rule out each of the others.
    """

    def __init__(
        self, family: Family, n_arms: int, threshold: Threshold, tolerance: float, top: int
    ) -> None:
        super().__init__(family, n_arms, threshold, tolerance)
        self.top = top
        self.pair = 0  # counts through the pairs of a leading place and another
        self.ranking = Ranking(n_arms)

    def clear_leaders(self) -> None:
        self.pair = 0
        self.ranking.clear()

    def follow_leaders(self, arm: int, before: float) -> None:
        self.ranking.move(arm, self.means)
        self.leader = self.ranking.order[0]

    def leads(self, arm: int) -> bool:
        return self.ranking.places[arm] < self.top

    def leading(self, place: int) -> int:
        return self.ranking.order[place]

    def doubted(self) -> int:
        return self.leading(self.pair % self.top)

    def is_decisive(self) -> bool:
        n_pairs = self.top * (len(self.counts) - self.top)
        for _ in range(n_pairs):
            self.doubter = self.ranking.order[self.top + self.pair // self.top]
            if not self.is_ruled_out(self.doubted(), self.doubter):
                return False
            self.pair = (self.pair + 1) % n_pairs
        return True

    def is_settled(self, arm: int) -> bool:
        return arm != self.doubter and arm != self.doubted()
