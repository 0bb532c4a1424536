"""The logarithm of one arm's chance of being best, however small: the slow and sure way.

The integrand, the arm's density times its rivals' distribution functions, is log-concave. So its
peak is found by bisection, and panels are laid outwards from there until it has died away.
"""

import math

import numpy as np

from bandit_envs.best_arm.beliefs import Beliefs
from bandit_envs.core.kernels import helper, outlined

NODES, WEIGHTS = np.polynomial.legendre.leggauss(8)
NODES, WEIGHTS = (NODES + 1) / 2, WEIGHTS / 2
_NEGLIGIBLE = 30.0


@helper
@outlined
def _integrand(beliefs: Beliefs, arm: int, as_value: bool, y: float) -> tuple[float, float, float]:
    """Its logarithm, that logarithm's slope, and the sharpest bend among the factors in play."""
    family = beliefs.family
    terms = family.terms(y)
    height, slope, sharpest = beliefs.shape(arm, terms)
    if as_value:  # (1 - F) d mean, in place of the density
        above = family.log_tails(beliefs.totals[arm], beliefs.counts[arm], y)[1]
        stretch, stretch_slope = family.log_stretch(y)
        height, slope = above + stretch, stretch_slope - math.exp(height - above)
    for rival in range(len(beliefs.counts)):
        density, rival_slope, bend = beliefs.shape(rival, terms)
        if rival == arm or (rival_slope < 0 and density < -_NEGLIGIBLE):
            continue
        below = family.log_tails(beliefs.totals[rival], beliefs.counts[rival], y)[0]
        height += below
        slope += math.exp(density - below)
        sharpest = max(sharpest, bend)
    return height, slope, sharpest


@helper
def _peak(beliefs: Beliefs, arm: int, as_value: bool) -> float:
    y, stride = beliefs.mode(arm), beliefs.spread(arm)
    direction = math.copysign(1.0, _integrand(beliefs, arm, as_value, y)[1])
    while (
        stride < 1e9
        and direction * _integrand(beliefs, arm, as_value, y + direction * stride)[1] > 0
    ):
        y, stride = y + direction * stride, 2 * stride
    for _ in range(60):
        stride /= 2
        _, slope, bend = _integrand(beliefs, arm, as_value, y + direction * stride)
        if direction * slope > 0:
            y += direction * stride
            if stride * (abs(slope) + math.sqrt(bend)) < 0.3:
                break
    return y


@helper
@outlined
def log_chance(beliefs: Beliefs, arm: int, as_value: bool) -> float:
    """ln a_i; or, if `as_value`, ln V_i, the expected gain over the best of the other arms."""
    centre = _peak(beliefs, arm, as_value)
    top, centre_slope, centre_bend = _integrand(beliefs, arm, as_value, centre)
    total = 0.0
    for direction in (-1.0, 1.0):
        y, height, slope, bend, width = centre, top, centre_slope, centre_bend, 1.0
        for _ in range(10_000):
            end = _integrand(beliefs, arm, as_value, y + direction * width)
            sharpness = math.sqrt(max(bend, end[2])) / 2 + max(abs(slope), abs(end[1])) / 4
            strain = width * (sharpness + 1 / (2 + abs(y) / 4))
            if not strain <= 1:
                width *= max(0.9 / strain, 0.25) if strain < math.inf else 0.25
                continue
            for node in range(8):
                place = y + direction * width * NODES[node]
                value = _integrand(beliefs, arm, as_value, place)[0]
                total += width * WEIGHTS[node] * math.exp(value - top)
            y, (height, slope, bend) = y + direction * width, end
            width *= min(0.9 / strain, 2.0)
            if height < top - _NEGLIGIBLE + 6:
                break
    return top + math.log(total)
