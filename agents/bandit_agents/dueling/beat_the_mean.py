"""Beat the Mean (Yue and Joachims 2011)."""

import math
from typing import Any

import numpy as np

from bandit_agents.dueling.base import MatchAgent, error_rate
from bandit_envs.core import checks
from bandit_envs.core.kernels import outlined


class BeatTheMean(MatchAgent):
    """The survivor that has hosted least meets another at random; only the host's record counts.

    The worst record goes once it is clearly below the best, and every duel against that arm is
    forgotten. The last arm plays itself. Yue and Joachims (2011) assume a total order.

    Parameters
    ----------
    env : env, str or KnownDuels
    gamma : float, default 1
        How far transitivity is relaxed. Confidence bounds have the radius
        3 gamma^2 sqrt(ln(1 / delta) / N), for the least number N of duels hosted.
    delta : float, optional
        By default it is 1 / (2 n horizon).
    tight : bool, default False
        Leave out the factor 3, as Komiyama's code does.
    seed : int, optional
    """

    def __init__(
        self,
        env: Any,
        gamma: float = 1.0,
        delta: float | None = None,
        tight: bool = False,
        seed: int | None = None,
    ) -> None:
        super().__init__(env, seed)
        n = self.n
        self.gamma = checks.number("gamma", gamma, 1, 1000, "[]")
        self.delta = error_rate("beat-the-mean", delta, self.known_in(env), 2 * n)
        self.tight = checks.flag("tight", tight)
        self.reach = (1 if tight else 3) * self.gamma**2 * math.sqrt(-math.log(self.delta))
        self.n_survivors, self.n_due, self.radius = 0, 0, 1.0
        self.survivors, self.due = np.zeros(n, np.int64), np.zeros(n, np.int64)
        self.games, self.wins, self.rates = np.zeros(n), np.zeros(n), np.zeros(n)
        self.pair_games, self.pair_wins = np.zeros((n, n)), np.zeros((n, n))  # of the row as host

    def start(self) -> None:
        self.stream.permute(self.survivors)
        self.n_survivors = self.n
        self.games.fill(0)
        self.wins.fill(0)
        self.rates.fill(0.5)
        self.pair_games.fill(0)
        self.pair_wins.fill(0)
        self.list_due()
        self.invite()

    def after_game(self) -> None:
        if self.n_survivors == 1:
            return
        host, guest = self.host, self.guest
        self.pair_games[host, guest] += 1
        self.pair_wins[host, guest] += self.host_wins
        self.add_to_record(host, 1.0, 1.0 * self.host_wins)
        if self.n_due == 0:
            self.list_due()
        self.drop_the_worst_if_clear()
        self.invite()

    def add_to_record(self, arm: int, games: float, wins: float) -> None:
        """Count duels that an arm hosted, or forget them if the counts are negative."""
        self.games[arm] += games
        self.wins[arm] += wins
        self.rates[arm] = self.wins[arm] / self.games[arm] if self.games[arm] else 0.5

    def list_due(self) -> None:
        """List, by their places, the survivors that have hosted least."""
        least, count = math.inf, 0
        for place in range(self.n_survivors):
            games = self.games[self.survivors[place]]
            if games < least:
                least, count = games, 0
            self.due[count] = place
            count += games == least
        self.n_due = count
        self.radius = self.reach / math.sqrt(least) if least else 1.0

    def drop_the_worst_if_clear(self) -> None:
        """Drop the worst survivor if its upper bound is no more than the best one's lower bound."""
        lowest, highest = 1.0, 0.0
        for place in range(self.n_survivors):
            rate = self.rates[np.uint64(self.survivors[place])]
            lowest, highest = min(lowest, rate), max(highest, rate)
        if lowest + self.radius <= highest - self.radius:
            self.drop(lowest)

    @outlined
    def drop(self, rate: float) -> None:
        """Drop a survivor that has this rate, and forget the duels against it."""
        survivors, place = self.survivors, 0
        while self.rates[survivors[place]] != rate:
            place += 1
        self.n_survivors -= 1
        worst, survivors[place] = survivors[place], survivors[self.n_survivors]
        for place in range(self.n_survivors):
            arm = survivors[place]
            self.add_to_record(arm, -self.pair_games[arm, worst], -self.pair_wins[arm, worst])
        self.list_due()

    def invite(self) -> None:
        """Open a duel between a survivor that is due and any other."""
        pick, count = self.stream.below(self.n_due), self.n_survivors
        self.n_due -= 1
        place, self.due[pick] = self.due[pick], self.due[self.n_due]
        other = place + 1 + self.stream.below(count - 1)
        other = other - count if other >= count else other
        self.open_match(self.survivors[place], self.survivors[other])
