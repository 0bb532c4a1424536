"""The arms' true means: given by the user, or drawn from the prior."""

from typing import Any

import numpy as np

from bandit_envs.best_arm.families import Exponential, Family, Gaussian
from bandit_envs.core import checks
from bandit_envs.core.arms import Arms
from bandit_envs.core.kernels import Kernel, outlined, shared
from bandit_envs.core.priors import Quantiles
from bandit_envs.core.random import Stream
from bandit_envs.errors import InputError

_LARGEST = 1e6  # in units of sigma, or counts; past it float32 outcomes lose the noise


class Means(Kernel):
    """The hidden means. Drawn ones are drawn again until the best leads by `min_gap`."""

    def __init__(self, family: Family, arms: Arms, given: Any, min_gap: float) -> None:
        self.values = np.zeros(arms.count)
        self.given = shared([] if given is None else checked_means(given, family, arms))
        self.min_gap = min_gap
        drawn_by_table = given is None and not family.is_conjugate
        self.prior = Quantiles(family.prior if drawn_by_table else None)
        if given is None:
            _check_prior(family, arms.count, min_gap)

    @outlined
    def start(self, family: Family, arms: Arms, stream: Stream) -> int:
        """Set the means for an episode, and return the best arm."""
        arms.start(stream)
        values = self.values
        while True:
            best, top, runner_up = 0, -np.inf, -np.inf
            for arm in range(arms.count):
                values[arm] = (
                    self.given[arms.order[arm]] if arms.given else self.draw(family, stream)
                )
                best = arm if values[arm] > top else best
                top, runner_up = max(top, values[arm]), max(runner_up, min(top, values[arm]))
            if top - runner_up >= self.min_gap:
                return best

    def draw(self, family: Family, stream: Stream) -> float:
        """One arm's mean, from the prior."""
        if len(self.prior.table):
            return family.mean_from(self.prior.draw(stream))
        level = family.draw_level(stream, family.prior_total, family.prior_count)
        return family.level_to_mean(level)


def checked_means(given: Any, family: Family, arms: Arms) -> np.ndarray:
    """A user's means as an array, if the family allows them."""
    means = checks.floats("means", given, 1)
    low, high = _usable_range(family)
    is_usable = (means >= low) & (means <= high)
    if not is_usable.all():
        arm = int(is_usable.argmin())
        raise InputError(
            f"The means of {family.name} arms must lie in [{low:g}, {high:g}], "
            f"but {arms.mention(arm)} has {means[arm]:g}."
        )
    return means


def refuse_tie(means: np.ndarray, arms: Arms, remedy: str) -> None:
    """Raise if two arms tie for best; `remedy` ends the message."""
    best = np.flatnonzero(means == means.max())
    if len(best) > 1:
        raise InputError(
            f"{arms.mention(best[0])} and {arms.mention(best[1])} tie for best{remedy}"
        )


def top_means(family: Family, n_arms: int, chances: np.ndarray) -> np.ndarray:
    """Quantiles of the best of `n_arms` means from the prior."""
    below = chances ** (1 / n_arms)
    return family.mean_from(
        family.prior.ppf(1 - below if isinstance(family, Exponential) else below)
    )


def _usable_range(family: Family) -> tuple[float, float]:
    if isinstance(family, Exponential):
        return 1e-15, 1e15
    reach = _LARGEST * family.unit
    return (-reach, reach) if isinstance(family, Gaussian) else (0, min(family.high, reach))


def _check_prior(family: Family, n_arms: int, min_gap: float) -> None:
    best = top_means(family, n_arms, (np.arange(200) + 0.5) / 200)
    low, high = _usable_range(family)
    if not low <= best.min() <= best.max() <= high:
        raise InputError(f"The prior draws means outside [{low:g}, {high:g}], the usable range.")
    if min_gap > 0:
        below = family.prior.sf if isinstance(family, Exponential) else family.prior.cdf
        clear = below(family.mean_from(np.maximum(best - min_gap, family.low + 1e-300)))
        if np.mean((clear / below(family.mean_from(best))) ** (n_arms - 1)) < 1e-3:
            raise InputError(
                f"Fewer than 1 in 1000 draws of {n_arms} arms from the prior have the best "
                f"min_gap={min_gap:g} ahead. Lower min_gap."
            )
