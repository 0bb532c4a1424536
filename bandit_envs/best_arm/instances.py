"""The arms' true means: given by the user, or drawn from a prior, a table or a function."""

import threading
from collections.abc import Callable
from typing import Any

import numpy as np
import scipy

from bandit_envs.best_arm.families import Exponential, Gaussian
from bandit_envs.best_arm.family import Family
from bandit_envs.best_arm.settings import drawing_function
from bandit_envs.core import checks
from bandit_envs.core.arms import Arms
from bandit_envs.core.kernels import Callback, Kernel, call_back, outlined, shared
from bandit_envs.core.priors import Quantiles
from bandit_envs.core.random import Stream
from bandit_envs.errors import InputError

_LARGEST = 1e6  # in units of sigma, or counts; past it float32 outcomes lose the noise
_MOST_CELLS = 10**7
_EXAMPLES = 200


class Means(Kernel):
    """The hidden means. They are drawn again until the `top` best lead the rest by `min_gap`.

    Attributes
    ----------
    values : numpy.ndarray
        By the arms' present numbers.
    leaders : numpy.ndarray
        The best `top + 1` arms, best first.
    """

    def __init__(self, n_arms: int, top: int, min_gap: float) -> None:
        self.values = np.zeros(n_arms)
        self.leaders = np.zeros(top + 1, np.int64)
        self.min_gap = min_gap

    def examples(self) -> np.ndarray:
        """Instances like those that episodes have, a row each. None are listed for a prior."""
        return np.zeros((0, len(self.values)))

    def fill(self, family: Family, arms: Arms, stream: Stream) -> None:
        """Set `values`."""
        raise NotImplementedError

    @outlined
    def start(self, family: Family, arms: Arms, stream: Stream) -> int:
        """Set the means for an episode, and return the best arm."""
        arms.start(stream)
        values, leaders, last = self.values, self.leaders, len(self.leaders) - 1
        while True:
            self.fill(family, arms, stream)
            for arm in range(len(values)):  # an insertion sort, of the first places only
                place = min(arm, last + 1)
                while place > 0 and values[arm] > values[leaders[place - 1]]:
                    place -= 1
                    leaders[min(place + 1, last)] = leaders[place]
                if place <= last:
                    leaders[place] = arm
            if values[leaders[last - 1]] - values[leaders[last]] >= self.min_gap:
                return leaders[0]


class PriorMeans(Means):
    """Independent draws from the family's prior."""

    def __init__(self, family: Family, n_arms: int, top: int, min_gap: float) -> None:
        super().__init__(n_arms, top, min_gap)
        self.prior = Quantiles(None if family.is_conjugate else family.prior)
        _check_prior(family, n_arms, top, min_gap)

    def fill(self, family: Family, arms: Arms, stream: Stream) -> None:
        for arm in range(arms.count):
            if len(self.prior.table):
                self.values[arm] = family.mean_from(self.prior.draw(stream))
            else:
                level = family.draw_level(stream, family.prior_total, family.prior_count)
                self.values[arm] = family.level_to_mean(level)


class TabledMeans(Means):
    """A row of a table, at random. Given means are a table of one row."""

    def __init__(self, table: np.ndarray, top: int, min_gap: float) -> None:
        super().__init__(table.shape[1], top, min_gap)
        self.table = shared(_wide_enough(table, top, min_gap))

    def examples(self) -> np.ndarray:
        return self.table

    def fill(self, family: Family, arms: Arms, stream: Stream) -> None:
        row = stream.below(len(self.table))
        for arm in range(arms.count):
            self.values[arm] = self.table[row, arms.order[arm]]


class CalledMeans(Means):
    """What a user's function returns, given a generator that the episode seeds."""

    def __init__(self, draws: "_Draws", top: int, min_gap: float) -> None:
        super().__init__(draws.arms.count, top, min_gap)
        self.callback = Callback(draws.mean)
        self.handle = self.callback.handle
        examples = np.array([draws.means(key) for key in range(_EXAMPLES)])
        self.drawn = shared(_wide_enough(examples, top, min_gap))

    def examples(self) -> np.ndarray:
        return self.drawn

    def fill(self, family: Family, arms: Arms, stream: Stream) -> None:
        key = np.int64(stream.word() >> np.uint64(1))
        for arm in range(arms.count):
            self.values[arm] = call_back(self.handle, key, arms.order[arm])  # type: ignore[arg-type]


class _Draws:
    """A user's function, asked for one arm's mean at a time."""

    _last = threading.local()  # the instance that each thread is part-way through

    def __init__(
        self, function: Callable[[np.random.Generator], Any], family: Family, arms: Arms
    ) -> None:
        self.function, self.family, self.arms = function, family, arms
        if not np.array_equal(self.means(0), self.means(0)):
            raise InputError(
                "The function of instances must take all its random numbers from the generator "
                "that it is given, or agents would not meet the same instances."
            )

    def means(self, key: int) -> np.ndarray:
        drawn = self.function(np.random.default_rng(key))
        means = checks.floats("What the function of instances returns", drawn, 1)
        if len(means) != self.arms.count:
            raise InputError(
                f"The function of instances returned {len(means)} means for {self.arms.count} arms."
            )
        return checked_means(means, self.family, self.arms)

    def mean(self, key: int, arm: int) -> float:
        if getattr(self._last, "asked", None) != (self, key):
            self._last.means = self.means(key)
            self._last.asked = self, key
        return self._last.means[arm]


def make_means(
    family: Family, arms: Arms, means: Any, instances: Any, top: int = 1, min_gap: float = 0.0
) -> Means:
    """The hidden means that a user's settings describe."""
    if means is None and instances is None:
        return PriorMeans(family, arms.count, top, min_gap)
    family.require_conjugate("with given means" if instances is None else "with instances")
    if instances is None:
        return TabledMeans(checked_means(means, family, arms)[None], top, min_gap)
    if function := drawing_function(instances):
        return CalledMeans(_Draws(function, family, arms), top, min_gap)
    table = checks.floats("instances", instances, 2)
    checks.integer("The number of means in instances", table.size, 1, _MOST_CELLS)
    low, high = _usable_range(family)
    row = int(((table >= low) & (table <= high)).all(1).argmin())  # the first bad one, if any is
    checked_means(table[row], family, arms, f"In row {row} of instances, the")
    return TabledMeans(table, top, min_gap)


def checked_means(given: Any, family: Family, arms: Arms, opening: str = "The") -> np.ndarray:
    """A user's means as an array, if the family allows them."""
    means = checks.floats("means", given, 1)
    low, high = _usable_range(family)
    is_usable = (means >= low) & (means <= high)
    if not is_usable.all():
        arm = int(is_usable.argmin())
        raise InputError(
            f"{opening} means of {family.name} arms must lie in [{low:g}, {high:g}], "
            f"but {arms.mention(arm)} has {means[arm]:g}."
        )
    return means


def gaps(table: np.ndarray, top: int) -> np.ndarray:
    """For each row of means, how far the `top` best lead the rest."""
    ordered = np.sort(table, axis=1)
    return ordered[:, -top] - ordered[:, -top - 1]


def refuse_tie(table: np.ndarray, arms: Arms, remedy: str, top: int = 1) -> None:
    """Raise if, in any row of means, two arms tie for the last place of the answer."""
    is_tied = gaps(table, top) == 0
    if is_tied.any():
        means = table[is_tied.argmax()]
        first, second = np.flatnonzero(means == np.sort(means)[-top])[:2]
        where = f"In the instance that begins {means[:3].tolist()}, " if len(table) > 1 else ""
        place = "best" if top == 1 else f"place {top}"
        raise InputError(
            f"{where}{arms.mention(first)} and {arms.mention(second)} tie for {place}{remedy}"
        )


def top_means(family: Family, n_arms: int, rank: int, chances: np.ndarray) -> np.ndarray:
    """Quantiles of the mean that has this rank among `n_arms` from the prior. Rank 1 is the best."""
    below = scipy.special.betaincinv(n_arms - rank + 1, rank, chances)
    return family.mean_from(
        family.prior.ppf(1 - below if isinstance(family, Exponential) else below)
    )


def _wide_enough(table: np.ndarray, top: int, min_gap: float) -> np.ndarray:
    rows = table[gaps(table, top) >= min_gap]
    if not len(rows):
        raise InputError(f"None of {len(table):,} instances has a gap of min_gap={min_gap:g}.")
    return rows


def _usable_range(family: Family) -> tuple[float, float]:
    if isinstance(family, Exponential):
        return 1e-15, 1e15
    reach = _LARGEST * family.unit
    return (-reach, reach) if isinstance(family, Gaussian) else (0, min(family.high, reach))


def _check_prior(family: Family, n_arms: int, top: int, min_gap: float) -> None:
    chances = (np.arange(200) + 0.5) / 200
    best = top_means(family, n_arms, 1, chances)
    low, high = _usable_range(family)
    if not low <= best.min() <= best.max() <= high:
        raise InputError(f"The prior draws means outside [{low:g}, {high:g}], the usable range.")
    if min_gap > 0:
        below = family.prior.sf if isinstance(family, Exponential) else family.prior.cdf
        last = top_means(family, n_arms, top, chances)
        clear = below(family.mean_from(np.maximum(last - min_gap, family.low + 1e-300)))
        if np.mean((clear / below(family.mean_from(last))) ** (n_arms - top)) < 1e-3:
            raise InputError(
                f"Fewer than 1 in 1000 draws of {n_arms} arms from the prior have the best "
                f"min_gap={min_gap:g} ahead. Lower min_gap."
            )
