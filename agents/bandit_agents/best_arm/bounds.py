"""Confidence bounds on the arms' means, by the family's Kullback-Leibler divergence."""

import math

import numpy as np

from bandit_envs.best_arm.record import Record
from bandit_envs.core.kernels import helper, outlined
from bandit_envs.core.random import Stream

UPPER, LOWER = 1, -1


@helper
@outlined
def bound(seen: Record, arm: int, level: float, side: int) -> float:
    """The mean, above or below the empirical one, at which N d(empirical, mean) = level."""
    family, mean = seen.family, seen.means[arm]
    target = level / seen.mass(arm)
    inner, outer = 0.0, abs((family.high if side > 0 else family.low) - mean)
    if outer == 0:
        return mean
    reach = math.sqrt(2 * family.variance(mean) * target) or target
    for _ in range(100):  # Newton's method, within a bracket
        if not inner < reach < outer:
            reach = (inner + outer) / 2 if outer < math.inf else 2 * inner
        excess = family.divergence(mean, mean + side * reach) - target
        if abs(excess) < 1e-8 * target or outer - inner < 1e-13 * reach:
            break
        inner, outer = (reach, outer) if excess < 0 else (inner, reach)
        reach -= excess * family.variance(mean + side * reach) / reach
    return mean + side * min(reach, outer)


@helper
def furthest_bound(
    seen: Record, stream: Stream, level: float, side: int, likely: int, is_left_out: np.ndarray
) -> tuple[int, float]:
    """The arm whose bound reaches furthest on one side, and that bound.

    The search starts at the `likely` arm, and solves only for those that pass the best so far.
    """
    means, family, n_arms = seen.means, seen.family, len(seen.means)
    while is_left_out[likely]:
        likely = (likely + 1) % n_arms
    end = family.high if side > 0 else family.low
    found, reach, equals = likely, bound(seen, likely, level, side), 1
    for arm in range(n_arms):
        if is_left_out[arm] or arm == likely:
            continue
        if means[arm] == means[found] and (seen.mass(arm) == seen.mass(found) or reach == end):
            equals += 1
            found = arm if stream.below(equals) == 0 else found
        elif (
            side * (means[arm] - reach) >= 0
            or seen.mass(arm) * family.divergence(means[arm], reach) < level
        ):
            found, reach, equals = arm, bound(seen, arm, level, side), 1
    return found, reach
