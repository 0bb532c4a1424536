"""The mathematics of the four families of rewards. `family.py` says what each function is."""

import math
from typing import Any

import numpy as np
import scipy

from bandit_envs.best_arm.family import Family, Terms
from bandit_envs.core import special
from bandit_envs.core.kernels import shared
from bandit_envs.core.priors import parameters
from bandit_envs.core.random import Stream
from bandit_envs.core.special import xlogx


class Bernoulli(Family):
    """Outcomes 0 and 1, with a Beta prior. Positions are log odds."""

    name, default_prior, low, high = "bernoulli", "beta(1, 1)", 0.0, 1.0
    vague_record = 1.0, 2.0

    def prior_record(self, name: str, given: dict[str, float]) -> tuple[float, float] | None:
        if name not in ("beta", "uniform") or (given["loc"], given["scale"]) != (0, 1):
            return None
        return given.get("a", 1.0), given.get("a", 1.0) + given.get("b", 1.0)

    def posterior(self, total: Any, count: Any) -> Any:
        return scipy.stats.beta(total, count - total)

    def draw(self, stream: Stream, mean: float) -> float:
        return 1.0 * (stream.uniform() < mean)

    def variance(self, mean: float) -> float:
        return mean * (1 - mean)

    def most_variance(self, top: float) -> float:
        return 0.25

    def divergence(self, mean: float, other: float) -> float:
        up = mean * math.log(mean / other) if mean > 0 else 0.0
        return up + ((1 - mean) * math.log((1 - mean) / (1 - other)) if mean < 1 else 0.0)

    def peak(self, total: float, count: float) -> float:
        return xlogx(total) + xlogx(count - total) - xlogx(count)

    def position(self, total: float, count: float) -> float:
        return math.log(total / (count - total))

    def terms(self, y: float) -> Terms:
        odds = math.exp(-abs(y))
        likelier = 1 / (1 + odds)
        mean = likelier if y > 0 else odds * likelier
        return y, max(y, 0.0) + math.log1p(odds), 1.0, mean, 0.0, odds * likelier * likelier

    def log_stretch(self, y: float) -> tuple[float, float]:
        return y - 2 * special.softplus(y), -math.tanh(y / 2)

    def log_normaliser(self, total: float, count: float) -> float:
        return special.log_beta(total, count - total)

    def log_tails(self, total: float, count: float, y: float) -> tuple[float, float]:
        return special.log_beta_tails(total, count - total, y)

    def draw_level(self, stream: Stream, total: float, count: float) -> float:
        return stream.gamma(total) / stream.gamma(count - total)

    def safe_tilt(self, tilt: float, giver: float, taker: float, taker_count: float) -> float:
        room = min(giver, taker_count - taker)
        return min(tilt, max(room - 0.5, room / 2))

    def level_to_u(self, level: float) -> float:
        return math.log(level)

    def level_to_mean(self, level: float) -> float:
        return 1 / (1 + 1 / level)


class Gaussian(Family):
    """Normal outcomes of known standard deviation, with a normal prior. Positions are means."""

    name, default_prior, low, high = "gaussian", "norm(0, 1)", -math.inf, math.inf
    vague_record = 0.0, 0.0

    def __init__(self, prior: Any = None, sigma: float = 1.0) -> None:
        super().__init__(prior, sigma)
        if self.is_conjugate:
            self.centre = parameters(self.prior)["loc"]

    def prior_record(self, name: str, given: dict[str, float]) -> tuple[float, float] | None:
        return (0.0, (self.unit / given["scale"]) ** 2) if name == "norm" else None

    @property
    def sigma(self) -> float | list[float]:
        return self.unit

    def posterior(self, total: Any, count: Any) -> Any:
        return scipy.stats.norm(self.centre + self.unit * total / count, self.unit / count**0.5)

    def draw(self, stream: Stream, mean: float) -> float:
        return mean + self.unit * stream.normal()

    def variance(self, mean: float) -> float:
        return 1.0

    def divergence(self, mean: float, other: float) -> float:
        return (mean - other) ** 2 / 2

    def peak(self, total: float, count: float) -> float:
        return total * total / (2 * count)

    def position(self, total: float, count: float) -> float:
        return total / count

    def terms(self, y: float) -> Terms:
        return y, y * y / 2, 1.0, y, 0.0, 1.0

    def log_stretch(self, y: float) -> tuple[float, float]:
        return 0.0, 0.0

    def log_normaliser(self, total: float, count: float) -> float:
        return self.peak(total, count) + math.log(2 * math.pi / count) / 2

    def log_tails(self, total: float, count: float, y: float) -> tuple[float, float]:
        return special.log_normal_tails((y - total / count) * math.sqrt(count))

    def draw_level(self, stream: Stream, total: float, count: float) -> float:
        return (total + stream.normal() * math.sqrt(count)) / count

    def position_to_level(self, y: float) -> float:
        return y

    def level_to_mean(self, level: float) -> float:
        return self.centre + self.unit * level


class UnequalGaussian(Gaussian):
    """Each arm has its own noise. The largest is the unit, so a quieter arm's pull counts as many."""

    has_unequal_noise = True

    def __init__(self, prior: Any, sigmas: np.ndarray) -> None:
        super().__init__(prior, float(sigmas.max()))
        self.sigmas, self.weights = shared(sigmas), shared((self.unit / sigmas) ** 2)

    @property
    def sigma(self) -> list[float]:
        return self.sigmas.tolist()

    def weight(self, arm: int) -> float:
        return self.weights[arm]

    def draw_for(self, stream: Stream, arm: int, mean: float) -> float:
        return mean + self.sigmas[arm] * stream.normal()


def _gamma_shape_and_rate(name: str, given: dict[str, float]) -> tuple[float, float] | None:
    conjugate = name in ("gamma", "expon") and given["loc"] == 0
    return (given.get("a", 1.0), 1 / given["scale"]) if conjugate else None


class Poisson(Family):
    """Counts, with a Gamma prior on the mean. Positions are log means."""

    name, default_prior, low, high = "poisson", "gamma(1)", 0.0, math.inf
    vague_record = 0.5, 0.0

    def prior_record(self, name: str, given: dict[str, float]) -> tuple[float, float] | None:
        return _gamma_shape_and_rate(name, given)

    def posterior(self, total: Any, count: Any) -> Any:
        return scipy.stats.gamma(total, scale=1 / count)

    def draw(self, stream: Stream, mean: float) -> float:
        return float(stream.poisson(mean))

    def variance(self, mean: float) -> float:
        return mean

    def divergence(self, mean: float, other: float) -> float:
        return other - mean + (mean * math.log(mean / other) if mean > 0 else 0.0)

    def peak(self, total: float, count: float) -> float:
        return total * (math.log(total / count) - 1) if total > 0 else 0.0

    def position(self, total: float, count: float) -> float:
        return math.log(total / count)

    def terms(self, y: float) -> Terms:
        mean = math.exp(min(y, 600.0))
        return y, mean, 1.0, mean, 0.0, mean

    def log_normaliser(self, total: float, count: float) -> float:
        return special.log_gamma(total) - total * math.log(count)

    def log_tails(self, total: float, count: float, y: float) -> tuple[float, float]:
        return special.log_gamma_tails(total, y + math.log(count))

    def draw_level(self, stream: Stream, total: float, count: float) -> float:
        return stream.gamma(total) / count

    def safe_tilt(self, tilt: float, giver: float, taker: float, taker_count: float) -> float:
        return min(tilt, max(giver - 0.5, giver / 2))

    def level_to_u(self, level: float) -> float:
        return math.log(level)


class Exponential(Family):
    """Waiting times, with a Gamma prior on the rate, 1 / mean. Positions are log means."""

    name, default_prior, low, high = "exponential", "gamma(2)", 0.0, math.inf
    vague_record = 0.0, 0.0

    def prior_record(self, name: str, given: dict[str, float]) -> tuple[float, float] | None:
        record = _gamma_shape_and_rate(name, given)
        return record and (record[1], record[0])

    def posterior(self, total: Any, count: Any) -> Any:
        return scipy.stats.invgamma(count, scale=total)

    @property
    def has_finite_mean(self) -> bool:
        return self.is_improper or self.prior_count > 1

    def mean_from(self, parameter: Any) -> Any:
        return 1 / parameter

    def draw(self, stream: Stream, mean: float) -> float:
        return min(max(mean * stream.exponential(), 1e-30), 1e30)  # within float32

    def variance(self, mean: float) -> float:
        return mean * mean

    def divergence(self, mean: float, other: float) -> float:
        return mean / other - 1 - math.log(mean / other)

    def peak(self, total: float, count: float) -> float:
        return -count * (1 + math.log(total / count))

    def position(self, total: float, count: float) -> float:
        return math.log(total / count)

    def terms(self, y: float) -> Terms:
        rate = math.exp(min(-y, 600.0))
        return -rate, y, rate, 1.0, -rate, 0.0

    def log_normaliser(self, total: float, count: float) -> float:
        return special.log_gamma(count) - count * math.log(total)

    def log_tails(self, total: float, count: float, y: float) -> tuple[float, float]:
        slower, faster = special.log_gamma_tails(count, math.log(total) - y)
        return faster, slower

    def draw_level(self, stream: Stream, total: float, count: float) -> float:
        return -stream.gamma(count) / total

    def level_to_position(self, level: float) -> float:
        return -math.log(-level)

    def position_to_level(self, y: float) -> float:
        return -math.exp(-y)

    def level_to_mean(self, level: float) -> float:
        return -1 / level


FAMILIES = {family.name: family for family in (Bernoulli, Gaussian, Poisson, Exponential)}
