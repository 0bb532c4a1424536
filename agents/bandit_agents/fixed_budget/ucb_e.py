"""UCB-E (Audibert, Bubeck and Munos 2010)."""

import math
from typing import Any

import numpy as np

from bandit_agents.best_arm.base import LAST_RESORT, ArmAgent
from bandit_agents.best_arm.optimism import fill_optimistic
from bandit_envs.best_arm.known import KnownFixedBudget
from bandit_envs.core import checks


class UpperConfidenceExploration(ArmAgent):
    """Pulls the arm of highest mean plus sqrt(a / N), and names the best empirical mean.

    Parameters
    ----------
    env : env, str or KnownFixedBudget
    a : float, optional
        The paper's bound is least at 25 (budget - n) / (36 H), where H sums 1 / gap^2 over the arms.
        A player does not know H, so the default is ln(budget) / 2.
    seed : int, optional
    """

    needs = KnownFixedBudget
    tries_all = True

    def __init__(self, env: Any, a: float | None = None, seed: int | None = None) -> None:
        super().__init__(env, seed)
        self.a = checks.number("a", math.log(self.most_pulls) / 2 if a is None else a, 0, math.inf)
        self.indices = np.zeros(self.n)

    def pick(self) -> int:
        fill_optimistic(self.indices, self.evidence, self.a)
        return self.stream.argmax(self.indices, 0.0)

    def merit(self, arm: int) -> float:
        return max(self.evidence.means[arm], LAST_RESORT)
