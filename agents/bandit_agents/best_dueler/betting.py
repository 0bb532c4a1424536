"""Bets against each arm being the winner. The proof is in docs/agents.md."""

from typing import Any

import numpy as np

from bandit_agents.best_dueler.base import MarginAgent
from bandit_envs.dueling.known import split
from bandit_envs.dueling.wagers import Wagers


class Betting(MarginAgent):
    """Duels the two likeliest survivors, and drops an arm when its risk has grown from delta to 1.

    Parameters
    ----------
    env : env, str or KnownBestDueler
    seed : int, optional
    """

    def __init__(self, env: Any, seed: int | None = None) -> None:
        super().__init__(env, seed)
        known = self.known_in(env)
        self.n, self.wagers = known.n_arms, Wagers(known.n_arms, known.epsilon, known.delta)
        self.ranking = np.zeros(self.n, np.int64)  # the survivors, by falling weight
        self.survivors = 0

    def start(self) -> None:
        self.wagers.clear()
        self.stream.permute(self.ranking)
        self.survivors = self.n

    def choose(self) -> int:
        n, ranking = self.n, self.ranking
        return n * n + ranking[0] if self.survivors == 1 else ranking[0] * n + ranking[1]

    def learn(self, action: int, outcome: float) -> None:
        if self.survivors == 1 or action != self.choose():
            return
        first, second = split(action, self.n)
        winner, loser = (first, second) if outcome > 0.5 else (second, first)
        weights, ranking = self.wagers.weights, self.ranking
        bystanders = 0.0
        for place in range(2, self.survivors):
            bystanders += weights[np.uint64(ranking[place])]
        self.wagers.settle(winner, loser, bystanders)
        is_out = self.wagers.is_out(loser)
        ranking[0], place = winner, 1
        while place + 1 < self.survivors and (
            is_out or weights[ranking[place + 1]] > weights[loser]
        ):
            ranking[place] = ranking[place + 1]
            place += 1
        ranking[place] = loser
        self.survivors -= is_out
