"""What the duels say of each arm's Copeland or Borda score, if pairs are independent."""

import math

import numpy as np

from bandit_envs.core.kernels import Kernel, helper, outlined

#: The wins each way that a pair's Beta prior is worth. It has about the spread of U(0.2, 0.8).
PRIOR_WINS = 3.5


@helper
def expected_points(won: float, lost: float, is_borda: bool) -> tuple[float, float]:
    """The mean and variance of what a pair adds to a score, by a normal approximation for Copeland's."""
    count = won + lost + 2 * PRIOR_WINS
    mean = (won + PRIOR_WINS) / count
    variance = mean * (1 - mean) / (count + 1)
    if is_borda:
        return mean, variance
    upset = math.erfc(abs(mean - 0.5) / math.sqrt(2 * variance)) / 2
    return 1 - upset if mean > 0.5 else upset, upset * (1 - upset)


class ScoreBelief(Kernel):
    """The `means` and `variances` of each arm's points, summed over its rivals.

    A pair's `news` is the variance of how far its next duels would move those means, for each duel.
    The `leader` has the best mean, and the `hopeful` is the other arm with the highest `upper` bound.
    """

    def __init__(self, n_arms: int, is_borda: bool) -> None:
        self.n, self.is_borda = n_arms, is_borda
        self.leader = self.hopeful = 0
        self.first_variance = (n_arms - 1) * expected_points(0.0, 0.0, is_borda)[1]
        self.means, self.variances = np.zeros(n_arms), np.zeros(n_arms)
        self.wins, self.news = np.zeros((n_arms, n_arms)), np.zeros((n_arms, n_arms), np.float32)

    def clear(self) -> None:
        """Forget all duels."""
        self.leader, self.hopeful = 0, 1
        self.means.fill((self.n - 1) / 2)
        self.variances.fill(self.first_variance)
        self.wins.fill(0)
        self.news.fill(self.first_variance / (self.n - 1) / (2 * PRIOR_WINS + 1))
        for arm in range(self.n):
            self.news[arm, arm] = 0.0

    @outlined
    def add(self, arm: int, rival: int, outcome: float) -> None:
        """Take in a duel of two different arms."""
        won, lost = self.wins[arm, rival], self.wins[rival, arm]
        old_mean, old_variance = expected_points(won, lost, self.is_borda)
        won, lost = won + outcome, lost + 1 - outcome
        mean, variance = expected_points(won, lost, self.is_borda)
        self.wins[arm, rival], self.wins[rival, arm] = won, lost
        self.news[arm, rival] = self.news[rival, arm] = variance / (won + lost + 2 * PRIOR_WINS + 1)
        self.means[arm] += mean - old_mean
        self.means[rival] -= mean - old_mean
        for each in (arm, rival):  # rounding must not take a sum of variances below 0
            self.variances[each] = max(self.variances[each] + variance - old_variance, 1e-12)
        self.rank()

    def upper(self, arm: int) -> float:
        """Two standard deviations above the mean."""
        return self.means[arm] + 2 * math.sqrt(self.variances[arm])

    def rank(self) -> None:
        """Find the leader and the hopeful."""
        self.leader, highest = int(self.means.argmax()), -math.inf
        for arm in range(self.n):
            if arm != self.leader and self.upper(arm) > highest:
                self.hopeful, highest = arm, self.upper(arm)
