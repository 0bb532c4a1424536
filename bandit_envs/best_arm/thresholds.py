"""How much evidence the likelihood ratio test needs."""

import math

import scipy

from bandit_envs.best_arm.families import Bernoulli, Gaussian
from bandit_envs.best_arm.family import Family
from bandit_envs.core import checks
from bandit_envs.core.kernels import Kernel
from bandit_envs.core.special import log_whole


class Threshold(Kernel):
    """After t pulls: `constant`, plus `log_weight` ln t or `loglog_weight` ln(offset + ln(t / unit)).

    A wrong answer needs one of `n_pairs` pairs, of a truly leading arm and another, to pass the test
    the wrong way round. Each pair gets an equal part of `delta`.
    """

    def __init__(self, kind: str, family: Family, n_pairs: int, delta: float) -> None:
        self.kind = checks.choice("threshold", kind, ("proven", "heuristic"))
        self.log_weight = self.loglog_weight = 0.0
        self.offset = self.unit = 1.0
        rivals = math.log(n_pairs / delta)
        if self.kind == "heuristic":
            self.constant, self.loglog_weight = -math.log(delta), 1.0
        elif isinstance(family, Bernoulli):  # Garivier and Kaufmann 2016
            self.constant, self.log_weight = math.log(2) + rivals, 1.0
        elif isinstance(family, Gaussian):  # Kaufmann and Koolen 2021, for Gaussian arms
            self.constant = 2 * _gaussian_calibration(rivals / 2)
            self.loglog_weight, self.offset, self.unit = 4.0, 4.0, 2.0
        else:  # the same paper, for any one-parameter exponential family
            self.constant = 2 * _general_calibration(rivals / 2)
            self.loglog_weight, self.unit = 6.0, 2.0

    def at(self, pulls: float) -> float:
        """The evidence needed after so many pulls."""
        pulls = max(pulls, 2.0)
        if self.log_weight > 0:
            return self.constant + self.log_weight * log_whole(int(min(pulls, 1e18)))
        return self.constant + self.loglog_weight * math.log(
            self.offset + math.log(pulls / self.unit)
        )


def _gaussian_calibration(x: float) -> float:
    """The paper's C_G. Every tilt gives a valid bound, so an inexact minimum is still safe."""

    def bound(tilt: float) -> float:
        log_zeta = math.log(scipy.special.zeta(2 * tilt))
        mixing = 2 * tilt - 2 * tilt * math.log(4 * tilt) + log_zeta - math.log(1 - tilt) / 2
        return (x + mixing) / tilt

    return float(scipy.optimize.minimize_scalar(bound, bounds=(0.5, 1), method="bounded").fun)


def _general_calibration(x: float) -> float:
    """The paper's C_exp."""

    def invert(value: float) -> float:  # u - ln u, on u >= 1
        return -scipy.special.lambertw(-math.exp(-value), -1).real

    middle = (invert(1 + x) + math.log(math.pi**2 / 3)) / 2
    root = invert(middle)
    if root >= 1 / math.log(1.5):
        return 2 * root * math.exp(1 / root)
    return 3 * (middle - math.log(math.log(1.5)))
