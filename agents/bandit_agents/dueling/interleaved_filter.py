"""Interleaved Filter (Yue et al. 2012)."""

import math
from typing import Any

import numpy as np

from bandit_agents.dueling.base import MatchAgent, error_rate
from bandit_envs.core.kernels import outlined


class InterleavedFilter(MatchAgent):
    """A candidate meets each survivor in turn, and drops those that it clearly beats.

    One that clearly beats the candidate replaces it, and all who trail the old candidate go with it.
    The last arm plays itself. Yue et al. (2012) call this IF2, and assume a total order.

    Parameters
    ----------
    env : env, str or KnownDuels
    delta : float, optional
        After t rounds, confidence bounds have the radius sqrt(4 ln(1 / delta) / t). By default it is
        1 / (n^2 horizon).
    seed : int, optional
    """

    def __init__(self, env: Any, delta: float | None = None, seed: int | None = None) -> None:
        super().__init__(env, seed)
        self.delta = error_rate("interleaved-filter", delta, self.known_in(env), self.n**2)
        self.clear_lead = 4 * math.sqrt(-math.log(self.delta))  # times the root of the rounds
        self.n_rivals = self.place = self.rounds = 0
        self.rivals = np.zeros(self.n, np.int64)
        self.leads = np.zeros(self.n, np.int64)  # the candidate's wins less its losses, by place

    def start(self) -> None:
        self.stream.permute(self.rivals)
        self.n_rivals, self.place, self.rounds = self.n - 1, 0, 0
        self.leads.fill(0)
        self.open_match(self.rivals[self.n - 1], self.rivals[0])

    def after_game(self) -> None:
        if self.n_rivals == 0:
            return
        self.leads[self.place] += self.host_wins - self.guest_wins
        self.place += 1
        if self.place == self.n_rivals:
            self.end_round()
        self.open_match(self.host, self.rivals[self.place] if self.n_rivals else self.host)

    def end_round(self) -> None:
        """Act on the comparisons that have become clear."""
        self.place, self.rounds = 0, self.rounds + 1
        clear, widest = self.clear_lead * math.sqrt(self.rounds), 0
        for place in range(self.n_rivals):
            widest = max(widest, abs(self.leads[place]))
        if widest > clear:
            self.filter(clear)

    @outlined
    def filter(self, clear: float) -> None:
        """Drop the beaten rivals, and replace the candidate if it is beaten itself."""
        rivals, leads, successor, kept = self.rivals, self.leads, -1, 0
        for place in range(self.n_rivals):
            if successor < 0 and leads[place] < -clear:
                successor = rivals[place]
        most = clear if successor < 0 else 0.0
        for place in range(self.n_rivals):
            if leads[place] <= most and rivals[place] != successor:
                rivals[kept], leads[kept] = rivals[place], leads[place]
                kept += 1
        self.n_rivals = kept
        if successor >= 0:
            self.host, self.rounds = successor, 0
            leads.fill(0)
