"""Copeland and Borda scores, which rank the arms of any preference matrix."""

from typing import Any

import numpy as np

from bandit_envs.core.arms import Arms
from bandit_envs.core.kernels import Kernel, helper, shared
from bandit_envs.dueling.instances import Instance

_TIED = 1e-12  # the same chances, added in another order, can differ by rounding


@helper
def points(chance: Any, is_borda: bool) -> Any:
    """What an arm earns from a rival that it beats with this chance, or from each of an array."""
    return chance if is_borda else 1.0 * (chance > 0.5)


class Scores(Kernel):
    """`values` holds each arm's mean points over its rivals, and `top` the largest of them."""

    def __init__(self, n_arms: int, winner: str, matrix: np.ndarray | None) -> None:
        self.top = 0.0
        self.values = np.zeros(n_arms)
        self.is_borda = winner == "borda"
        self.given = shared([] if matrix is None else _scores_of(matrix, self.is_borda))

    def start(self, instance: Instance, arms: Arms) -> int:
        """Score the arms of an episode. Returns the first of the best."""
        values, best = self.values, 0
        if arms.given:
            for arm in range(arms.count):
                values[arm] = self.given[arms.order[arm]]
        else:
            self.add_up(instance, arms)
        for arm in range(1, arms.count):
            best = arm if values[arm] > values[best] else best
        self.top = values[best]
        return best

    def add_up(self, instance: Instance, arms: Arms) -> None:
        """Score a drawn instance, looking at each pair once."""
        values = self.values
        values.fill(0)
        for arm in range(arms.count):
            for rival in range(arm + 1, arms.count):
                chance = instance.chance(arms, arm, rival)
                values[arm] += points(chance, self.is_borda)
                values[rival] += points(1 - chance, self.is_borda)
            values[arm] /= arms.count - 1


def _scores_of(matrix: np.ndarray, is_borda: bool) -> np.ndarray:
    is_rival = ~np.eye(len(matrix), dtype=bool)
    scores = points(matrix, is_borda).mean(1, where=is_rival)
    return np.where(scores > scores.max() - _TIED, scores.max(), scores)
