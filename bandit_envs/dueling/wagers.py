"""Bets against each arm being the winner by a known margin. The proof is in docs/agents.md."""

import numpy as np

from bandit_envs.core.kernels import Kernel

_RANGE = 1e100  # weights stay within it and its inverse; the guarantee holds for any weights


class Wagers(Kernel):
    """Each arm's `weights` as the winner, and its `risks`, which start at delta and rule it out at 1."""

    def __init__(self, n_arms: int, epsilon: float, delta: float) -> None:
        self.delta = delta
        self.epsilon = min(epsilon, 0.499)  # a smaller margin is a safe one to assume
        self.weights, self.risks = np.zeros(n_arms), np.zeros(n_arms)

    def clear(self) -> None:
        """Forget all duels."""
        self.weights.fill(1)
        self.risks.fill(self.delta)

    def is_out(self, arm: int) -> bool:
        """Whether an arm is ruled out. It stays so."""
        return self.risks[arm] >= 1 - 1e-12

    def settle(self, winner: int, loser: int, bystanders: float) -> None:
        """Take in a duel, given the summed weights of the survivors that were not in it."""
        p, q, weights, risks = 0.5 + self.epsilon, 0.5 - self.epsilon, self.weights, self.risks
        if not self.is_out(winner):
            risks[winner] *= (1 - q * self.stake(winner, loser, bystanders)) / p
        risks[loser] *= self.stake(loser, winner, bystanders)
        weights[winner] = min(weights[winner] * 2 * p, _RANGE)
        weights[loser] = max(weights[loser] * 2 * q, 1 / _RANGE)

    def stake(self, arm: int, opponent: int, bystanders: float) -> float:
        """The factor on the arm's risk if it loses."""
        suspicion = self.weights[opponent] / (self.weights[opponent] + bystanders)
        return min((0.5 + self.epsilon * suspicion) / (0.5 - self.epsilon), 1 / self.risks[arm])
