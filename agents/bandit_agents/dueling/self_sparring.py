"""Self-sparring with independent arms (Sui et al. 2017)."""

from typing import Any

import numpy as np

from bandit_agents.dueling.base import DuelAgent
from bandit_envs.core import checks
from bandit_envs.core.kernels import outlined


class SelfSparring(DuelAgent):
    """Picks each of its two arms by Thompson sampling from Beta(wins + 1, losses + 1).

    An arm that meets itself both wins and loses.

    Parameters
    ----------
    env : env, str or KnownDuels
    eta : float, default 3.5
        A duel counts as this many (Sui et al. 2017).
    seed : int, optional
    """

    takes_late_outcomes = spreads_trials = True

    def __init__(self, env: Any, eta: float = 3.5, seed: int | None = None) -> None:
        super().__init__(env, seed)
        self.eta = checks.number("eta", eta, 0, 1e6, "(]")
        self.wins, self.losses = np.zeros(self.n), np.zeros(self.n)

    def start(self) -> None:
        self.wins.fill(0)
        self.losses.fill(0)

    def choose(self) -> int:
        first = self.sampled_best()
        return first * self.n + self.sampled_best()

    @outlined
    def sampled_best(self) -> int:
        """The arm whose posterior draw is the largest."""
        best, top = 0, 0.0
        for arm in range(self.n):
            sample = self.stream.beta(self.wins[arm] + 1, self.losses[arm] + 1)
            if sample > top:
                best, top = arm, sample
        return best

    def observe(self, winner: int, loser: int) -> None:
        self.wins[winner] += self.eta
        self.losses[loser] += self.eta
