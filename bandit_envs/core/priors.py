"""Priors as users give them: frozen SciPy distributions, or plain spellings of them."""

import ast
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import scipy  # loads `stats` on first use

from bandit_envs.core.kernels import Kernel, shared
from bandit_envs.core.random import Stream
from bandit_envs.errors import InputError

_EXAMPLES = '"beta(1, 2)", "truncated_beta(1, 2, high=0.95)" or "discrete([0.4, 0.6], [0.9, 0.1])"'
_ALIASES = {"normal": "norm", "gaussian": "norm", "exponential": "expon"}


def as_distribution(prior: Any) -> Any:
    """A frozen SciPy distribution, from whatever a user gave as a prior.

    Parameters
    ----------
    prior : distribution, str, list or mapping
        A SciPy distribution, or a spelling: "beta(1, 2)", ["beta", 1, 2], or
        {"name": "beta", "a": 1, "b": 2}.

    Returns
    -------
    distribution
    """
    try:
        frozen = _freeze(prior)
        valid = np.ndim(frozen.support()[0]) == 0 and not np.isnan(frozen.support()).any()
    except InputError:
        raise
    except AttributeError, IndexError, KeyError, SyntaxError, TypeError, ValueError:
        raise InputError(
            f"Cannot read the prior {prior!r}. Give a frozen scipy.stats distribution, or its "
            f"name and parameters, such as {_EXAMPLES}."
        ) from None
    if not valid:
        raise InputError(f"The prior {spelling(frozen)} has parameters outside their range.")
    return frozen


def _freeze(prior: Any) -> Any:
    if isinstance(prior, scipy.stats.rv_continuous | scipy.stats.rv_discrete):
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
        from bandit_envs.core import distributions

        return getattr(distributions, name)(*args, **keywords)
    return getattr(scipy.stats, name).freeze(*args, **keywords)


def parameters(frozen: Any) -> dict[str, float]:
    """A frozen distribution's shapes, `loc` and `scale`, by name."""
    names = [*(frozen.dist.shapes or "").replace(",", " ").split(), "loc", "scale"]
    given = {"loc": 0, "scale": 1} | dict(zip(names, frozen.args, strict=False)) | frozen.kwds
    return {name: float(given[name]) for name in names}


def is_discrete(frozen: Any) -> bool:
    """Whether a frozen distribution is discrete."""
    return isinstance(frozen.dist, scipy.stats.rv_discrete)


def spelling(frozen: Any) -> str:
    """The text that `as_distribution` reads back, for SciPy's own distributions and ours."""
    if hasattr(frozen.dist, "xk"):
        values = frozen.dist.xk + parameters(frozen)["loc"]
        return f"discrete({values.tolist()}, {frozen.dist.pk.tolist()})"
    args = [repr(np.asarray(arg).tolist()) for arg in frozen.args]
    args += [f"{name}={np.asarray(value).tolist()!r}" for name, value in frozen.kwds.items()]
    if not hasattr(scipy.stats, frozen.dist.name) and frozen.dist.name != "truncated_beta":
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
        """One draw."""
        chance = stream.uniform()
        place = (math.log(chance / (1 - chance)) / self.REACH + 1) / 2 * (self.KNOTS - 1)
        place = min(max(place, 0.0), self.KNOTS - 1.000001)
        knot = int(place)
        return self.table[knot] + (place - knot) * (self.table[knot + 1] - self.table[knot])
