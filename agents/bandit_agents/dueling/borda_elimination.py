"""Successive elimination for the Borda winner (Jamieson et al. 2015)."""

import math
from typing import Any

import numpy as np

from bandit_agents.dueling.base import MatchAgent, error_rate
from bandit_envs.core import checks
from bandit_envs.core.kernels import outlined
from bandit_envs.dueling.known import MAX_HORIZON


class BordaElimination(MatchAgent):
    """In each round every survivor meets a random rival, so that its win rate is its Borda score.

    After round t, those more than sqrt(2 ln(4 n t^2 / delta) / t) below the best rate go. The last
    arm plays itself. This is the Borda reduction of Jamieson et al. (2015), without their test for
    sparse matrices.

    Parameters
    ----------
    env : env, str or KnownDuels
    delta : float, optional
        The chance allowed of dropping a winner by that test. By default it is 1 / horizon.
    rounds : int, optional
        After this many only the leader is kept, or arms that tie for best would be tested for ever.
        The paper has no such limit. By default it is (T / n)^(2/3) (ln T)^(1/3) for a horizon T,
        which balances the regret of testing against that of a wrong leader.
    seed : int, optional
    """

    def __init__(
        self,
        env: Any,
        delta: float | None = None,
        rounds: int | None = None,
        seed: int | None = None,
    ) -> None:
        super().__init__(env, seed)
        known = self.known_in(env)
        self.delta = error_rate("borda-elimination", delta, known)
        if rounds is None:
            rounds = MAX_HORIZON if known.horizon is None else tuned_rounds(known.horizon, self.n)
        self.rounds = checks.integer("rounds", rounds, 1, MAX_HORIZON)
        self.n_survivors = self.place = self.round = 0
        self.margin = 0.0  # the wins by which an arm may trail, as last worked out; it only grows
        self.survivors = np.zeros(self.n, np.int64)
        self.wins = np.zeros(self.n, np.int64)  # by place among the survivors

    def start(self) -> None:
        self.stream.permute(self.survivors)
        self.n_survivors, self.place, self.round, self.margin = self.n, 0, 1, 0.0
        self.wins.fill(0)
        self.invite()

    def after_game(self) -> None:
        if self.n_survivors == 1:
            return
        self.wins[np.uint64(self.place)] += self.host_wins
        self.place += 1
        if self.place == self.n_survivors:
            if self.spread() > self.margin or self.round == self.rounds:
                self.eliminate()
            self.place, self.round = 0, self.round + 1
        self.invite()

    def spread(self) -> int:
        """The most wins among the survivors, less the fewest."""
        fewest, most = self.round, 0
        for place in range(self.n_survivors):
            fewest, most = min(fewest, self.wins[place]), max(most, self.wins[place])
        return most - fewest

    @outlined
    def eliminate(self) -> None:
        """Drop the arms that are clearly behind, or all but the leader after the last round."""
        survivors, wins, t = self.survivors, self.wins, float(self.round)
        leader, kept = 0, 0
        for place in range(self.n_survivors):
            leader = place if wins[place] > wins[leader] else leader
        if self.round == self.rounds:
            survivors[0], self.n_survivors = survivors[leader], 1
            return
        self.margin = math.sqrt(2 * t * math.log(4 * self.n * t * t / self.delta))
        least = wins[leader] - self.margin
        for place in range(self.n_survivors):
            if wins[place] >= least:
                survivors[kept], wins[kept] = survivors[place], wins[place]
                kept += 1
        self.n_survivors = kept

    def invite(self) -> None:
        """Open the next survivor's duel with any other arm, dropped or not."""
        host = self.survivors[np.uint64(self.place)]
        rival = self.stream.below(self.n - 1)
        self.open_match(host, rival + (rival >= host) if self.n_survivors > 1 else host)


def tuned_rounds(horizon: int, n_arms: int) -> int:
    """The rounds that keep the worst regret to the order of T^(2/3) (n ln T)^(1/3)."""
    return max(math.ceil((horizon / n_arms) ** (2 / 3) * math.log(horizon) ** (1 / 3)), 1)
