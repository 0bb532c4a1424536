"""What every family of rewards provides, with its conjugate prior.

A record, or a posterior, is a `total` of outcomes and a `count`; the prior adds to both. On the
whole real line, at a position y that rises with the mean, the posterior's log density is
`total * u(y) - count * v(y)` less a constant. It is concave, and peaks at the mean total / count.
"""

import math
from typing import Any, ClassVar

from bandit_envs.core.kernels import Kernel
from bandit_envs.core.priors import as_distribution, parameters, spelling
from bandit_envs.core.random import Stream
from bandit_envs.errors import InputError

Terms = tuple[float, float, float, float, float, float]


class Family(Kernel):
    """A family of rewards, and what is believed of an arm before any pull.

    Kernels work with standard outcomes, (outcome - centre) / unit.

    Parameters
    ----------
    prior : distribution or str, optional
        Beliefs start from it if it is conjugate, and otherwise from the `vague_record`.
    sigma : float, default 1
        The unit of outcomes.
    """

    name: ClassVar[str]
    #: What arms are drawn from, unless the user says.
    default_prior: ClassVar[str]
    #: The total and count of a prior that suits means of any size. With a count of 0 it is
    #: Jeffreys's, which is improper: an arm has no posterior until it has been pulled.
    vague_record: ClassVar[tuple[float, float]]
    #: The range of means.
    low: ClassVar[float]
    high: ClassVar[float]
    has_unequal_noise: ClassVar[bool] = False

    def __init__(self, prior: Any = None, sigma: float = 1.0) -> None:
        self.centre, self.unit = 0.0, sigma
        self.prior: Any = None
        record = None
        if prior is not None:
            self.prior = as_distribution(prior)
            record = self.prior_record(self.prior.dist.name, parameters(self.prior))
        self.is_conjugate = record is not None
        self.prior_total, self.prior_count = record or self.vague_record
        self.is_improper = self.prior_count == 0

    def standard(self, outcome: Any) -> Any:
        """An outcome, or a mean, in standard units."""
        return (outcome - self.centre) / self.unit

    @property
    def has_finite_mean(self) -> bool:
        """Whether an arm's mean has a finite expectation: under an improper prior, after two pulls."""
        return True

    def require_conjugate(self, where: str = "here") -> None:
        """Refuse a prior that beliefs cannot start from."""
        if self.prior is not None and not self.is_conjugate:
            raise InputError(
                f"The prior of {self.name} arms must be conjugate {where}, like "
                f"{self.default_prior}, not {spelling(self.prior)}."
            )

    def prior_record(self, name: str, given: dict[str, float]) -> tuple[float, float] | None:
        """The total and count that a SciPy prior is worth, or None unless it is conjugate."""
        raise NotImplementedError

    def posterior(self, total: Any, count: Any) -> Any:
        """The posterior of the mean, in the user's units, as a SciPy distribution."""
        raise NotImplementedError

    def mean_from(self, parameter: Any) -> Any:
        """The mean for a value of the parameter that the prior is on."""
        return parameter

    @property
    def sigma(self) -> float | list[float] | None:
        """The user's setting, for the families that have one."""
        return None

    def weight(self, arm: int) -> float:
        """How many standard pulls one pull of this arm is worth, in totals and counts."""
        return 1.0

    def draw(self, stream: Stream, mean: float) -> float:
        """An outcome, in the user's units."""
        raise NotImplementedError

    def draw_for(self, stream: Stream, arm: int, mean: float) -> float:
        """An outcome of this arm."""
        return self.draw(stream, mean)

    def most_variance(self, top: float) -> float:
        """The variance that confidence bounds assume, given the highest standard mean."""
        return self.variance(top)

    def variance(self, mean: float) -> float:
        """Of a standard outcome, at this standard mean."""
        raise NotImplementedError

    def divergence(self, mean: float, other: float) -> float:
        """Kullback-Leibler, from the member with `mean` to that with `other`."""
        raise NotImplementedError

    def peak(self, total: float, count: float) -> float:
        """The largest value of total * u - count * v: the maximum log likelihood."""
        raise NotImplementedError

    def position(self, total: float, count: float) -> float:
        """Where that largest value lies."""
        raise NotImplementedError

    def terms(self, y: float) -> Terms:
        """u, v, their first derivatives, and their second."""
        raise NotImplementedError

    def log_stretch(self, y: float) -> tuple[float, float]:
        """ln(d mean / dy), and its derivative."""
        return y, 1.0

    def log_normaliser(self, total: float, count: float) -> float:
        """The constant that the log density leaves out."""
        raise NotImplementedError

    def log_tails(self, total: float, count: float, y: float) -> tuple[float, float]:
        """The logs of the posterior's mass below y and above it."""
        raise NotImplementedError

    def draw_level(self, stream: Stream, total: float, count: float) -> float:
        """A posterior draw, on whichever scale that rises with the mean is cheapest."""
        raise NotImplementedError

    def safe_tilt(self, tilt: float, giver: float, taker: float, taker_count: float) -> float:
        """At most `tilt`, to move between two totals without leaving a near-improper posterior."""
        return tilt

    def level_to_u(self, level: float) -> float:
        """u, at a level from `draw_level`."""
        return level

    def level_to_position(self, level: float) -> float:
        """y, at a level from `draw_level`."""
        return self.level_to_u(level)

    def position_to_level(self, y: float) -> float:
        """The inverse of `level_to_position`."""
        return math.exp(y)

    def level_to_mean(self, level: float) -> float:
        """The mean, in the user's units, at a level from `draw_level`."""
        return level
