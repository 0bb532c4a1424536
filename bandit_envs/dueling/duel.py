"""What all dueling problems share: playing a duel, and keeping its record."""

from typing import Any

import numpy as np

from bandit_envs.core.arms import Arms
from bandit_envs.core.problem import Problem
from bandit_envs.core.views import View
from bandit_envs.dueling.belief_views import belief_view
from bandit_envs.dueling.instances import Instance
from bandit_envs.dueling.record import Record
from bandit_envs.dueling.views import RawDuels
from bandit_envs.errors import InputError


class Duel(Problem):
    """The base of the dueling problems. The outcome is 1 if a duel's first arm wins."""

    best_arm: int

    def __init__(self, arms: Arms, instance: Instance, view: Any, **problem: Any) -> None:
        super().__init__(n_rows=arms.count, per_arm=view.per_arm, overall=view.overall, **problem)
        self.seen = Record(arms.count, by_pair=view.pairwise)
        self.instance = instance
        self.arms = arms
        self.summary = view
        self.masks_self_duels = self.known.needs_distinct_arms or self.has_answer

    def start_duels(self) -> int:
        """Draw an instance and clear the record. Returns the Condorcet winner, if it needs one."""
        self.instance.start(self.arms, self.chance)
        self.seen.clear()
        return self.instance.best

    def duel(self, first: int, second: int) -> None:
        """Draw a duel's outcome, and record it."""
        won = self.luck.uniform() < self.instance.chance(self.arms, first, second)
        self.outcome = 1.0 * won
        self.seen.add(first, second, won)

    def describe(self, observation: np.ndarray) -> None:
        self.summary.write(self.seen, self.steps, observation)

    def mask_actions(self, allowed: np.ndarray) -> None:
        n = self.arms.count
        for arm in range(n if self.masks_self_duels else 0):
            allowed[arm * n + arm] = False
        for nobody in range(n * n + n, len(allowed)):
            allowed[nobody] = False

    def check_view(self, name: str) -> None:
        if name != "summary" and self.summary.pairwise:
            raise InputError(
                f"pairwise adds to the summary, so it cannot go with observation={name!r}."
            )

    def raw_view(self) -> View:
        return RawDuels(self.arms.count, ["first", "second"], self.horizon)

    def belief_view(self) -> View:
        return belief_view(self.known)

    def best_arms(self) -> list[int]:
        """The best arm, and any that tie with it."""
        return [self.best_arm]

    def hidden_instance(self) -> dict[str, Any]:
        return super().hidden_instance() | self.instance.hidden(self.arms)

    def keep_history(self) -> None:
        self.seen = Record(self.arms.count, by_pair=True)
