"""Bets against each arm being the winner. The proof is in docs/agents.md."""

from typing import Any

import numpy as np

from bandit_agents.best_dueler.base import MarginAgent
from bandit_envs.dueling.known import split

_RANGE = 1e100  # weights stay within it and its inverse; the guarantee holds for any weights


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
        self.n, self.delta = known.n_arms, known.delta
        self.epsilon = min(known.epsilon, 0.499)  # a smaller margin is a safe one to assume
        self.weights, self.risks = np.zeros(self.n), np.zeros(self.n)
        self.ranking = np.zeros(self.n, np.int64)  # the survivors, by falling weight
        self.survivors = 0

    def start(self) -> None:
        self.weights.fill(1)
        self.risks.fill(self.delta)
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
        weights, risks, ranking = self.weights, self.risks, self.ranking
        bystanders = 0.0
        for place in range(2, self.survivors):
            bystanders += weights[np.uint64(ranking[place])]
        p, q = 0.5 + self.epsilon, 0.5 - self.epsilon
        risks[winner] *= (1 - q * self.stake(winner, loser, bystanders)) / p
        risks[loser] *= self.stake(loser, winner, bystanders)
        weights[winner] = min(weights[winner] * 2 * p, _RANGE)
        weights[loser] = max(weights[loser] * 2 * q, 1 / _RANGE)
        is_out = risks[loser] >= 1 - 1e-12
        ranking[0], place = winner, 1
        while place + 1 < self.survivors and (
            is_out or weights[ranking[place + 1]] > weights[loser]
        ):
            ranking[place] = ranking[place + 1]
            place += 1
        ranking[place] = loser
        self.survivors -= is_out

    def stake(self, arm: int, opponent: int, bystanders: float) -> float:
        """The factor on the arm's risk if it loses."""
        suspicion = self.weights[opponent] / (self.weights[opponent] + bystanders)
        return min((0.5 + self.epsilon * suspicion) / (0.5 - self.epsilon), 1 / self.risks[arm])
