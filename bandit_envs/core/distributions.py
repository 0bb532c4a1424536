"""The distributions that SciPy lacks. Import this late: it loads `scipy.stats`, which is slow."""

from typing import Any

import numpy as np
from scipy import stats

from bandit_envs.core import checks
from bandit_envs.errors import InputError


class _TruncatedBeta(stats.rv_continuous):
    """A Beta(a, b) distribution conditioned on lying between `low` and `high`."""

    def _argcheck(self, a: Any, b: Any, low: Any, high: Any) -> Any:
        return (a > 0) & (b > 0) & (low >= 0) & (low < high) & (high <= 1)

    def _get_support(self, a: Any, b: Any, low: Any, high: Any) -> Any:
        return low, high

    def _pdf(self, x: Any, a: Any, b: Any, low: Any, high: Any) -> Any:
        return stats.beta.pdf(x, a, b) / _beta_mass(low, high, a, b)

    def _cdf(self, x: Any, a: Any, b: Any, low: Any, high: Any) -> Any:
        return _beta_mass(low, x, a, b) / _beta_mass(low, high, a, b)

    def _sf(self, x: Any, a: Any, b: Any, low: Any, high: Any) -> Any:
        return _beta_mass(x, high, a, b) / _beta_mass(low, high, a, b)

    def _ppf(self, q: Any, a: Any, b: Any, low: Any, high: Any) -> Any:
        return stats.beta.ppf(stats.beta.cdf(low, a, b) + q * _beta_mass(low, high, a, b), a, b)


def _beta_mass(low: Any, high: Any, a: Any, b: Any) -> np.ndarray:
    return mass_between(stats.beta, low, high, a, b)


def mass_between(distribution: Any, low: Any, high: Any, *shapes: Any) -> np.ndarray:
    """The probability of an interval, from the nearer tail so that small ones stay accurate."""
    below = distribution.cdf(low, *shapes)
    from_above = distribution.sf(low, *shapes) - distribution.sf(high, *shapes)
    return np.where(below > 0.5, from_above, distribution.cdf(high, *shapes) - below)


def truncated_beta(a: float, b: float, low: float = 0.0, high: float = 1.0) -> Any:
    """A frozen Beta(a, b) distribution conditioned on lying between `low` and `high`."""
    return _TruncatedBeta(name="truncated_beta")(a, b, low, high)


def discrete(values: Any, weights: Any = None) -> Any:
    """A distribution on a few values, equally likely unless `weights` says otherwise."""
    values = checks.floats("A discrete prior's values", values, 1)
    weights = np.ones(len(values)) if weights is None else checks.floats("weights", weights, 1)
    if weights.shape != values.shape or not (np.all(weights >= 0) and 0 < weights.sum() < np.inf):
        raise InputError("A discrete prior needs a weight of 0 or more for each value, not all 0.")
    distinct, places = np.unique(values, return_inverse=True)
    return stats.rv_discrete(values=(distinct, np.bincount(places, weights) / weights.sum()))()
