"""The index that rules of upper confidence share."""

import math

import numpy as np

from bandit_envs.best_arm.record import Record
from bandit_envs.core.kernels import helper


@helper
def assumed_variance(seen: Record) -> float:
    """The variance of a standard outcome, as bounds take it: 1/4 for Bernoulli arms."""
    top = -math.inf
    for mean in seen.means:
        top = max(top, mean)
    return seen.family.most_variance(top)


@helper
def fill_optimistic(indices: np.ndarray, seen: Record, exploration: float) -> None:
    """Each arm's mean plus sqrt(exploration / N), scaled from outcomes in [0, 1] to the family's."""
    spread = 4 * assumed_variance(seen) * exploration
    for arm in range(len(indices)):
        indices[arm] = seen.means[arm] + math.sqrt(spread / seen.mass(arm))
