"""The action masks of a batch of episodes, for every driver."""

from collections.abc import Callable

import numpy as np

from bandit_envs.core.kernels import Batch, nth
from bandit_envs.core.problem import Problem


def _mask(first: Problem, start: int, allowed: np.ndarray) -> None:
    for row in range(len(allowed)):
        nth(first, start + row).mask_actions(allowed[row])


class Masker:
    """Gives a row of bools for each of `count` episodes from `start` on: true where allowed."""

    def __init__(self, batch: Batch[Problem]) -> None:
        self._n_actions = batch.template.n_actions
        self._batch = batch
        self._mask: Callable[..., None] | None = None

    def __call__(self, start: int, count: int) -> np.ndarray:
        allowed = np.ones((count, self._n_actions), bool)
        if self._mask is None:  # compiled only for those who use masks
            self._mask = self._batch.bind(_mask, 0, allowed)
        self._mask(start, allowed)
        return allowed
