"""Turns any prior on [0, 1] into weighted points, so that one set of kernels serves them all."""

from typing import Any

import numpy as np

from bandit_envs.core.priors import is_discrete, parameters, spelling
from bandit_envs.errors import InputError

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(12)
_MOST_PANELS = 400


def weighted_points(prior: Any, target: float | None) -> tuple[np.ndarray, np.ndarray]:
    """Increasing means and their positive weights; the atoms themselves for a discrete prior.

    The posteriors that decide acceptance gather at `target`, ever more tightly as an arm is
    played, so a continuous prior gets Gauss-Legendre panels that shrink towards it. With no
    target they shrink towards the highest mean, since the arms that are played longest lie there.
    """
    low, high = map(float, prior.support())
    if low < 0 or high > 1:
        raise InputError(f"The prior must lie in [0, 1]; {spelling(prior)} spans {low} to {high}.")
    if hasattr(prior.dist, "xk"):
        means, weights = prior.dist.xk + parameters(prior)["loc"], prior.dist.pk
    elif is_discrete(prior):
        means = np.unique([low, high])
        weights = prior.pmf(means)
    else:
        means, weights = _panels(prior, low, high, target)
    return means[weights > 0].astype(float), weights[weights > 0] / weights.sum()


def _panels(
    prior: Any, low: float, high: float, target: float | None
) -> tuple[np.ndarray, np.ndarray]:
    from bandit_envs.core.distributions import mass_between

    if target is None:
        target, scale, tolerance = high, (high - low) / 1024, 1e-14
    else:
        scale = min(target, (high if high > target else 1) - target)
        tolerance = 1e-12 * max(float(prior.sf(target)), 1e-30)
    steps = scale * 2.0 ** np.arange(-13, 40)
    edges = np.concatenate([np.linspace(low, high, 13), target - steps, [target], target + steps])
    edges = np.unique(edges.clip(low, high))
    while True:
        widths = np.diff(edges)
        means = edges[:-1, None] + widths[:, None] * (_NODES + 1) / 2
        weights = np.nan_to_num(prior.pdf(means), posinf=0) * widths[:, None] * _WEIGHTS / 2
        masses = mass_between(prior, edges[:-1], edges[1:]).clip(0)
        # Each panel is given its exact mass, so an error matters only as far as the panel is wide.
        errors = abs(weights.sum(1) - masses) * np.minimum(widths / scale, 1)
        rough = (errors > tolerance + 1e-11 * masses) & (widths > 1e-12)
        if not rough.any() or len(edges) > _MOST_PANELS:
            break
        edges = np.union1d(edges, (edges[:-1] + widths / 2)[rough])
    weights[weights.sum(1) == 0] = 1
    return means.ravel(), (weights * (masses / weights.sum(1))[:, None]).ravel()
