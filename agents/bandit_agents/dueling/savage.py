"""Sensitivity analysis of variables for generic exploration (Urvoy et al. 2013)."""

import math
from typing import Any

import numpy as np

from bandit_agents.dueling.base import MatchAgent, error_rate
from bandit_envs.dueling.known import MAX_HORIZON, split


class Savage(MatchAgent):
    """SAVAGE for a Copeland winner (Urvoy et al. 2013). Plays in turn the pairs that still matter.

    A pair stops mattering once its order is clear, or neither arm can hope for more wins than some
    arm is sure of. When none is left, the arm that is sure of the most plays itself.

    Parameters
    ----------
    env : env, str or KnownDuels
    delta : float, optional
        After t duels of a pair, its bounds have the radius sqrt(ln(n (n - 1) T / delta) / (2 t)),
        for the horizon T, or the longest allowed if none is known. By default it is 1 / T.
    seed : int, optional
    """

    def __init__(self, env: Any, delta: float | None = None, seed: int | None = None) -> None:
        super().__init__(env, seed)
        n, known = self.n, self.known_in(env)
        self.delta = error_rate("savage", delta, known)
        self.evidence = 2 * math.log(n * (n - 1) * (known.horizon or MAX_HORIZON) / self.delta)
        self.n_pairs = self.n_kept = self.place = self.round = self.leader = 0
        self.order = np.zeros(n, np.int64)
        self.sure_wins, self.possible_wins = np.zeros(n, np.int64), np.zeros(n, np.int64)
        # Each pair as an action, and its host's lead. Those kept for the next round overwrite the front.
        self.pairs, self.leads = (np.zeros(n * (n - 1) // 2, np.int64) for _ in range(2))

    def start(self) -> None:
        n, order, count = self.n, self.order, 0
        self.stream.permute(order)
        for first in range(n):
            for second in range(first + 1, n):
                self.pairs[count] = order[first] * n + order[second]
                count += 1
        self.leads.fill(0)
        self.sure_wins.fill(0)
        self.possible_wins.fill(n - 1)
        self.n_pairs, self.n_kept, self.place, self.round, self.leader = count, 0, 0, 1, order[0]
        self.invite()

    def after_game(self) -> None:
        if self.n_pairs == 0:
            return
        lead = self.leads[self.place] + self.host_wins - self.guest_wins
        if abs(lead) > math.sqrt(self.evidence * self.round):
            winner = self.host if lead > 0 else self.guest
            self.sure_wins[winner] += 1
            self.possible_wins[self.host + self.guest - winner] -= 1
            if self.sure_wins[winner] > self.sure_wins[self.leader]:
                self.leader = winner
        else:
            self.pairs[self.n_kept], self.leads[self.n_kept] = self.pairs[self.place], lead
            self.n_kept += 1
        self.place += 1
        self.invite()

    def invite(self) -> None:
        """Open a duel of the next pair that matters, or of the leader with itself."""
        to_beat = self.sure_wins[self.leader]
        while self.n_pairs:
            if self.place == self.n_pairs:
                self.n_pairs, self.n_kept, self.place = self.n_kept, 0, 0
                self.round += 1
                continue
            host, guest = split(self.pairs[self.place], self.n)
            if max(self.possible_wins[host], self.possible_wins[guest]) > to_beat:
                self.open_match(host, guest)
                return
            self.place += 1
        self.open_match(self.leader, self.leader)
