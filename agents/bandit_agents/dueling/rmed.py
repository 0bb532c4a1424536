"""Relative minimum empirical divergence (Komiyama et al. 2015)."""

import math
from typing import Any

import numpy as np

from bandit_agents.dueling.base import DuelAgent
from bandit_agents.dueling.pairs import divergence_from_half
from bandit_envs.core import checks
from bandit_envs.core.kernels import outlined
from bandit_envs.core.special import log_whole

_GRAIN = 2.0**-20  # divergences are multiples of this, so that their running sums never drift
_LEAST_REGRET = 0.01  # of an estimated duel, which could be negative; as in the authors' code


class RelativeMinimumEmpiricalDivergence(DuelAgent):
    """RMED1. Plays each pair once, then sweeps over the arms that could still be the winner.

    Parameters
    ----------
    env : env, str or KnownDuels
    seed : int, optional
    """

    def __init__(self, env: Any, seed: int | None = None) -> None:
        super().__init__(env, seed)
        n = self.n
        self.allowance = 0.3 * n**1.01
        self.t = self.first = self.second = self.place = self.n_current = self.n_next = 0
        self.likelihoods = np.zeros(n)  # minus each arm's empirical divergence
        self.order = np.zeros(n, np.int64)  # `first` and `second` are places in it
        self.current, self.next = np.zeros(n, np.int64), np.zeros(n, np.int64)
        self.queued = np.zeros(n, np.bool_)  # still to play in this sweep, or listed for the next
        self.threats = np.zeros((n, n))  # the column's win rate against the row
        self.wins, self.divergences = np.zeros((n, n), np.int64), np.zeros((n, n))

    def start(self) -> None:
        self.clear()

    def clear(self) -> None:
        """Forget all duels, and shuffle the arms."""
        self.t, self.first, self.second = 0, 0, 0
        self.place, self.n_current, self.n_next = 0, self.n, 0
        self.stream.permute(self.order)
        for place in range(self.n):
            self.current[place] = self.order[place]
        self.queued.fill(True)
        self.likelihoods.fill(0)
        self.threats.fill(0)
        self.wins.fill(0)
        self.divergences.fill(0)

    def choose(self) -> int:
        if self.explores():
            return self.order[self.first] * self.n + self.order[self.second]
        leader = self.stream.argmax(self.likelihoods, 0.0)
        if self.place:
            self.list_plausible(leader)
        arm = self.current[self.place]
        self.queued[arm], self.place = False, self.place + 1
        return arm * self.n + self.opponent(arm, leader)

    def explores(self) -> bool:
        """Whether a pair must be played before the sweeps go on. `first` and `second` point to it."""
        return self.next_pair()

    def next_pair(self) -> bool:
        """Move `first` and `second` on, unless they are at the last pair."""
        if self.first == self.n - 2 and self.second == self.n - 1:
            return False
        self.second += 1
        if self.second == self.n:
            self.first += 1
            self.second = self.first + 1
        return True

    def opponent(self, arm: int, leader: int) -> int:
        """Whom the arm meets in its turn."""
        return self.leader_or_worst(arm, leader)

    def leader_or_worst(self, arm: int, leader: int) -> int:
        """The leader, unless the arm is ahead of it but not of all: then its worst opponent."""
        threats = self.threats[arm]
        if threats[leader] >= 0.5:
            return leader
        dangers = 0
        for rival in range(self.n):
            dangers += threats[rival] >= 0.5
        return self.stream.argmax(threats, 0.0) if dangers else leader

    def list_plausible(self, leader: int) -> None:
        """List the arms nearly as likely as the leader for the next sweep, and start it if due."""
        floor = self.likelihoods[leader] - log_whole(self.t) - self.allowance
        likelihoods, queued = self.likelihoods, self.queued
        for arm in range(self.n):
            if not queued[arm] and likelihoods[arm] >= floor:
                queued[arm], self.next[self.n_next] = True, arm
                self.n_next += 1
        if self.place == self.n_current:
            for place in range(self.n_next):
                self.current[place] = self.next[place]
            self.place, self.n_current, self.n_next = 0, self.n_next, 0

    def observe(self, winner: int, loser: int) -> None:
        self.t += 1
        if winner != loser:
            self.wins[winner, loser] += 1
            self.assess(winner, loser)

    def assess(self, arm: int, rival: int) -> None:
        """Bring a pair's rates and its part in the two likelihoods up to date with its wins."""
        won, lost = self.wins[arm, rival], self.wins[rival, arm]
        games = won + lost
        self.threats[rival, arm], self.threats[arm, rival] = won / games, lost / games
        nats = (
            won * log_whole(won) + lost * log_whole(lost) + games * (math.log(2) - log_whole(games))
        )
        nats = np.floor(nats / _GRAIN + 0.5) * _GRAIN
        self.charge(arm, rival, nats * (won < lost))
        self.charge(rival, arm, nats * (lost < won))

    def charge(self, arm: int, rival: int, nats: float) -> None:
        """Set the evidence that a rival gives against the arm."""
        self.likelihoods[arm] += self.divergences[arm, rival] - nats
        self.divergences[arm, rival] = nats


class RelativeMinimumEmpiricalDivergence2(RelativeMinimumEmpiricalDivergence):
    """RMED2 (Komiyama et al. 2015). An arm meets the rival that should rule it out most cheaply.

    Parameters
    ----------
    env : env, str or KnownDuels
    alpha : float, default 3
        Every pair is first brought to `alpha` ln ln t duels, and at least one.
    seed : int, optional
    """

    def __init__(self, env: Any, alpha: float = 3.0, seed: int | None = None) -> None:
        super().__init__(env, seed)
        self.alpha = checks.number("alpha", alpha, 0, 1000, "(]")
        self.quota, self.quota_lasts_until, self.all_have_quota = 0, 0.0, False
        self.efforts = np.zeros((self.n, self.n))  # duels for a nat against the row; 0 if it leads
        self.thrifts = np.zeros(self.n)  # minus each rival's regret for a nat

    def start(self) -> None:
        self.clear()
        self.raise_quota()

    def explores(self) -> bool:
        if self.t > self.quota_lasts_until:
            self.raise_quota()
        while not self.all_have_quota:
            if self.games(self.order[self.first], self.order[self.second]) < self.quota:
                return True
            if not self.next_pair():
                self.end_exploration()
        return False

    @outlined
    def raise_quota(self) -> None:
        """Work out the duels that each pair is due, and go back to the first pair."""
        self.quota = max(math.ceil(self.alpha * self.log_log_t()), 1)
        self.quota_lasts_until = math.exp(math.exp(min(self.quota / self.alpha, 4.0)))
        self.first, self.second, self.all_have_quota = 0, 1, False

    @outlined
    def end_exploration(self) -> None:
        """Assess every pair, now that each has had its quota."""
        self.all_have_quota = True
        for arm in range(self.n):
            for rival in range(arm):
                self.assess_with_efforts(arm, rival)

    def opponent(self, arm: int, leader: int) -> int:
        rival = self.cheapest_rival(arm, leader)
        if rival < 0:
            return self.leader_or_worst(arm, leader)
        if rival == leader or self.threats[arm, leader] < 0.5:
            return rival
        neglects_leader = self.games(arm, leader) * self.log_log_t() <= self.games(arm, rival)
        return leader if neglects_leader else rival

    def cheapest_rival(self, arm: int, leader: int) -> int:
        """Of those ahead of the arm, the one with the least regret for a nat; -1 if there is none."""
        if self.likelihoods[arm] == 0:
            return -1
        efforts, own_gap = self.efforts[arm], self.gap(arm, leader)
        for rival in range(self.n):
            regret = max(own_gap + self.gap(rival, leader), _LEAST_REGRET)
            self.thrifts[rival] = -regret * efforts[rival] if efforts[rival] else -math.inf
        return self.stream.argmax(self.thrifts, 0.0)

    def gap(self, arm: int, leader: int) -> float:
        """The leader's win rate against the arm, less 1/2."""
        return 0.0 if arm == leader else 0.5 - self.threats[leader, arm]

    def games(self, arm: int, rival: int) -> int:
        """How often a pair has met."""
        row, column = np.uint64(arm), np.uint64(rival)
        return self.wins[row, column] + self.wins[column, row]

    def log_log_t(self) -> float:
        """ln ln t, from t = 3 on, where it is positive."""
        return math.log(log_whole(max(self.t, 3)))

    def observe(self, winner: int, loser: int) -> None:
        self.t += 1
        if winner == loser:
            return
        self.wins[np.uint64(winner), np.uint64(loser)] += 1
        if self.all_have_quota:  # until then no choice depends on who won
            self.assess_with_efforts(winner, loser)

    def assess_with_efforts(self, arm: int, rival: int) -> None:
        """As `assess`, and also update how many of the pair's duels give a nat."""
        self.assess(arm, rival)
        rate = self.threats[arm, rival]
        effort = 1 / divergence_from_half(max(rate, self.threats[rival, arm]))
        self.efforts[arm, rival] = effort * (rate > 0.5)
        self.efforts[rival, arm] = effort * (rate < 0.5)
