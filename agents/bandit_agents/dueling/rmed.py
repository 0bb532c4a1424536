"""Relative minimum empirical divergence (Komiyama et al. 2015)."""

import math
from typing import Any

import numpy as np

from bandit_agents.dueling.base import DuelAgent
from bandit_envs.core.special import log_whole

_GRAIN = 2.0**-20  # divergences are multiples of this, so that their running sums never drift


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
        self.current, self.next = np.zeros(n, np.int64), np.zeros(n, np.int64)
        self.queued = np.zeros(n, np.bool_)  # still to play in this sweep, or listed for the next
        self.threats = np.zeros((n, n))  # the column's win rate against the row
        self.wins, self.divergences = np.zeros((n, n), np.int64), np.zeros((n, n))

    def start(self) -> None:
        self.t, self.first, self.second = 0, 0, 0
        self.place, self.n_current, self.n_next = 0, self.n, 0
        self.stream.permute(self.current)
        self.queued.fill(True)
        self.likelihoods.fill(0)
        self.threats.fill(0)
        self.wins.fill(0)
        self.divergences.fill(0)

    def choose(self) -> int:
        n, current = self.n, self.current
        if self.first < n - 2 or self.second < n - 1:
            self.second += 1
            if self.second == n:
                self.first += 1
                self.second = self.first + 1
            return current[self.first] * n + current[self.second]
        leader = self.stream.argmax(self.likelihoods, 0.0)
        if self.place:
            self.list_plausible(leader)
        arm = current[self.place]
        self.queued[arm], self.place = False, self.place + 1
        threats = self.threats[arm]
        if threats[leader] >= 0.5:
            return arm * n + leader
        dangers = 0
        for rival in range(n):
            dangers += threats[rival] >= 0.5
        return arm * n + (self.stream.argmax(threats, 0.0) if dangers else leader)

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
        if winner == loser:
            return
        self.wins[winner, loser] += 1
        won, lost = self.wins[winner, loser], self.wins[loser, winner]
        games = won + lost
        self.threats[loser, winner], self.threats[winner, loser] = won / games, lost / games
        nats = (
            won * log_whole(won) + lost * log_whole(lost) + games * (math.log(2) - log_whole(games))
        )
        nats = np.floor(nats / _GRAIN + 0.5) * _GRAIN
        behind, ahead = (loser, winner) if won > lost else (winner, loser)
        self.likelihoods[behind] += self.divergences[behind, ahead] - nats
        self.divergences[behind, ahead] = nats
