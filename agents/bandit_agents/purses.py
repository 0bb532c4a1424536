"""What `race` does alike for arms and for duels: its purses, and the size of its stakes.

The rule and its proofs are in docs/race.md.
"""

import math

import numpy as np

from bandit_envs.core.kernels import Kernel, helper, outlined

#: About one trial in this many goes to any arm at all, so that one ruled out wrongly can come back.
ROLL_CALL = 100

_LARGEST_GAP = 0.65  # the proof for duels needs it no larger
_N_GAPS = 5
_POOLING = 0.7


@helper
def gap_to_bet_on(gap: float, usual_gap: float, error: float) -> float:
    """A cautious guess at the leader's lead over a rival, in standard deviations of an outcome.

    Parameters
    ----------
    gap, error : float
        The lead seen so far, and its standard error.
    usual_gap : float
        The lead over rivals in general.

    Returns
    -------
    float
        The posterior mean among a few gaps, each half the last. Smaller ones open as the error
        falls, so that no true gap is too small to be won.
    """
    gap += min(max(_POOLING * (usual_gap - gap), -error), error)
    candidate = min(max(gap, 2 ** (_N_GAPS - 1) * error), _LARGEST_GAP)
    gap = min(max(gap, 0.0), candidate)  # so that the weights cannot all underflow
    total = total_weight = 0.0
    for _ in range(_N_GAPS):
        weight = math.exp(-0.5 * ((candidate - gap) / error) ** 2)
        total, total_weight = total + weight * candidate, total_weight + weight
        candidate /= 2
    return total / total_weight


class Purses(Kernel):
    """For each arm, what has been won by betting that it is not the best.

    A purse starts at delta, and at 1 its arm is ruled out. The `credits` that a tolerance earns
    count only until the leader changes. The first `n_rivals` of `rivals` still stand in its way.
    """

    def __init__(self, n_arms: int, delta: float) -> None:
        self.log_start = math.log(delta)
        self.leader = self.n_rivals = 0
        self.logs, self.credits = np.zeros(n_arms), np.zeros(n_arms)
        self.rivals, self.places = np.zeros(n_arms, np.int64), np.zeros(n_arms, np.int64)

    def start(self, leader: int) -> None:
        """Put every purse back to where it starts."""
        self.logs.fill(self.log_start)
        self.crown(leader)

    def evidence(self, arm: int) -> float:
        """The logarithm of an arm's purse, with its credit. From 0 up, it is no rival."""
        return self.logs[arm] + self.credits[arm]

    def is_rival(self, arm: int) -> bool:
        """Whether the arm still keeps the leader from being named."""
        return arm != self.leader and self.evidence(arm) < 0

    @outlined
    def crown(self, leader: int) -> None:
        """Change the leader, which may be an arm that was ruled out."""
        self.leader, self.n_rivals = leader, 0
        self.credits.fill(0)
        for arm in range(len(self.rivals)):
            if self.is_rival(arm):
                self.rivals[self.n_rivals], self.places[arm] = arm, self.n_rivals
                self.n_rivals += 1

    def settle(self, backed: int, arm: int, log_factor: float, credit: float) -> None:
        """Take in the result of a bet on `backed` against `arm`."""
        was_rival = self.is_rival(arm)
        self.pay(backed, arm, log_factor, credit)
        if was_rival and not self.is_rival(arm):
            self.n_rivals -= 1
            last, place = self.rivals[self.n_rivals], self.places[arm]
            self.rivals[place], self.places[last] = last, place

    def pay(self, backed: int, arm: int, log_factor: float, credit: float) -> None:
        """Change a purse, unless it has reached 1."""
        if self.evidence(arm) < 0:
            self.logs[arm] += log_factor
            self.credits[arm] += credit


class PairPurses(Purses):
    """A purse for each possible leader against each arm, for duels with a tolerance.

    An arm that one leader has beaten may still beat the next by any margin.
    """

    def __init__(self, n_arms: int, delta: float) -> None:
        super().__init__(n_arms, delta / (n_arms - 1))  # shared among the possible wrong answers
        self.logs = np.zeros((n_arms, n_arms))

    def evidence(self, arm: int) -> float:
        return self.logs[self.leader, arm]

    def pay(self, backed: int, arm: int, log_factor: float, credit: float) -> None:
        if self.logs[backed, arm] < 0:
            self.logs[backed, arm] += log_factor + credit
