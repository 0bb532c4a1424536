"""Priors as users give them: frozen SciPy distributions, or plain spellings of them."""

import ast
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy import stats

from bandit_envs.core import checks
from bandit_envs.core.kernels import Kernel, shared
from bandit_envs.core.random import Stream
from bandit_envs.errors import InputError

_EXAMPLES = '"beta(1, 2)", "truncated_beta(1, 2, high=0.95)" or "discrete([0.4, 0.6], [0.9, 0.1])"'
_ALIASES = {"normal": "norm", "gaussian": "norm", "exponential": "expon"}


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


def as_distribution(prior: Any) -> Any:
    """A frozen SciPy distribution, from one or from a spelling such as "beta(1, 2)".

    A spelling may also be a list, ["beta", 1, 2], or a mapping, {"name": "beta", "a": 1, "b": 2}.
    """
    try:
        frozen = _freeze(prior)
        valid = np.ndim(frozen.support()[0]) == 0 and not np.isnan(frozen.support()).any()
    except InputError:
        raise
    except (AttributeError, IndexError, KeyError, SyntaxError, TypeError, ValueError):
        raise InputError(
            f"Cannot read the prior {prior!r}. Give a frozen scipy.stats distribution, or its "
            f"name and parameters, such as {_EXAMPLES}."
        ) from None
    if not valid:
        raise InputError(f"The prior {spelling(frozen)} has parameters outside their range.")
    return frozen


def _freeze(prior: Any) -> Any:
    if isinstance(prior, stats.rv_continuous | stats.rv_discrete):
        return prior()
    if isinstance(prior, str):
        node = ast.parse(prior.strip(), mode="eval").body
        call: Any = node if isinstance(node, ast.Call) else ast.Call(node, [], [])
        name, args = call.func.id, [ast.literal_eval(arg) for arg in call.args]
        keywords = {keyword.arg: ast.literal_eval(keyword.value) for keyword in call.keywords}
    elif isinstance(prior, Mapping):
        keywords = dict(prior)
        name, args = keywords.pop("name"), []
    elif isinstance(prior, list | tuple):
        name, args, keywords = prior[0], list(prior[1:]), {}
    else:
        return prior.dist.freeze(*prior.args, **prior.kwds)
    name = _ALIASES.get(name.lower(), name.lower())
    if name in ("truncated_beta", "discrete"):
        return (truncated_beta if name == "truncated_beta" else discrete)(*args, **keywords)
    return getattr(stats, name).freeze(*args, **keywords)


def parameters(frozen: Any) -> dict[str, float]:
    """A frozen distribution's shapes, `loc` and `scale`, by name."""
    names = [*(frozen.dist.shapes or "").replace(",", " ").split(), "loc", "scale"]
    given = {"loc": 0, "scale": 1} | dict(zip(names, frozen.args, strict=False)) | frozen.kwds
    return {name: float(given[name]) for name in names}


def is_discrete(frozen: Any) -> bool:
    return isinstance(frozen.dist, stats.rv_discrete)


def spelling(frozen: Any) -> str:
    """The text that `as_distribution` reads back, for SciPy's own distributions and ours."""
    if hasattr(frozen.dist, "xk"):
        values = frozen.dist.xk + parameters(frozen)["loc"]
        return f"discrete({values.tolist()}, {frozen.dist.pk.tolist()})"
    args = [repr(np.asarray(arg).tolist()) for arg in frozen.args]
    args += [f"{name}={np.asarray(value).tolist()!r}" for name, value in frozen.kwds.items()]
    if not hasattr(stats, frozen.dist.name) and frozen.dist.name != "truncated_beta":
        args.append(f"deciles={frozen.ppf(np.linspace(0.1, 0.9, 9)).tolist()}")
    return f"{frozen.dist.name}({', '.join(args)})"


class Quantiles(Kernel):
    """Draws from any continuous distribution, by interpolating its quantiles in log odds."""

    REACH = 20.0
    KNOTS = 4001

    def __init__(self, frozen: Any = None) -> None:
        odds = np.linspace(-self.REACH, self.REACH, self.KNOTS)
        self.table = shared([] if frozen is None else frozen.ppf(1 / (1 + np.exp(-odds))), float)
        if frozen is not None and (is_discrete(frozen) or not np.isfinite(self.table).all()):
            raise InputError(f"The prior {spelling(frozen)} must be continuous, or arms could tie.")

    def draw(self, stream: Stream) -> float:
        chance = stream.uniform()
        place = (math.log(chance / (1 - chance)) / self.REACH + 1) / 2 * (self.KNOTS - 1)
        place = min(max(place, 0.0), self.KNOTS - 1.000001)
        knot = int(place)
        return self.table[knot] + (place - knot) * (self.table[knot + 1] - self.table[knot])
