"""Each arm's posterior probability of being best, for a record that the user gives."""

from typing import Any

import numpy as np

from bandit_envs.best_arm.beliefs import Beliefs
from bandit_envs.best_arm.exact import log_chance
from bandit_envs.best_arm.families import Bernoulli, Exponential
from bandit_envs.best_arm.family import Family
from bandit_envs.best_arm.panels import MARGIN
from bandit_envs.best_arm.posterior import Posterior
from bandit_envs.best_arm.settings import MAX_ARMS, make_family, prior_or_default
from bandit_envs.core import checks
from bandit_envs.core.kernels import Batch, call
from bandit_envs.errors import InputError


def best_probabilities(
    totals: Any,
    counts: Any,
    family: str = "bernoulli",
    prior: Any = None,
    sigma: Any = None,
) -> np.ndarray:
    """Each arm's posterior probability of being best, to 1e-6.

    Parameters
    ----------
    totals, counts : list of float
        Each arm's total outcome, and its pulls.
    family : {"bernoulli", "gaussian", "poisson", "exponential"}, default "bernoulli"
    prior : distribution or str, optional
        A conjugate one; by default the one that the family's arms are drawn from.
    sigma : float or list of float, default 1
        The noise of Gaussian arms, or of each.

    Returns
    -------
    numpy.ndarray
    """
    model, totals, counts = _checked(totals, counts, family, prior, sigma)
    posterior = Batch(Posterior(model, len(counts), deepest=MARGIN))
    call(_update_from, posterior, totals, counts)
    return posterior.field("chances")[0].copy()


def log_best_probabilities(
    totals: Any,
    counts: Any,
    family: str = "bernoulli",
    prior: Any = None,
    sigma: Any = None,
) -> np.ndarray:
    """The logarithms of `best_probabilities`, right however tiny. Time grows as arms squared.

    Parameters
    ----------
    totals, counts, family, prior, sigma
        As for `best_probabilities`.

    Returns
    -------
    numpy.ndarray
    """
    model, totals, counts = _checked(totals, counts, family, prior, sigma)
    beliefs = Batch(Beliefs(model, len(counts)))
    logs = np.array([call(_log_from, beliefs, totals, counts, arm) for arm in range(len(counts))])
    leader = logs.argmax()
    if logs[leader] > -0.5:
        logs[leader] = np.log1p(-np.exp(np.delete(logs, leader)).sum())
    return logs


def _update_from(posterior: Posterior, totals: np.ndarray, counts: np.ndarray) -> None:
    posterior.clear()
    for arm in range(len(counts)):
        posterior.beliefs.add(arm, totals[arm], counts[arm])
    posterior.update()


def _log_from(beliefs: Beliefs, totals: np.ndarray, counts: np.ndarray, wanted: int) -> float:
    beliefs.clear()
    for arm in range(len(counts)):
        beliefs.add(arm, totals[arm], counts[arm])
    return log_chance(beliefs, wanted, False)


def _checked(
    totals: Any, counts: Any, family: str, prior: Any, sigma: Any
) -> tuple[Family, np.ndarray, np.ndarray]:
    totals, counts = checks.floats("totals", totals, 1), checks.floats("counts", counts, 1)
    checks.integer("The number of arms", len(counts), 2, MAX_ARMS)
    model = make_family(family, len(counts), prior_or_default(family, prior), sigma)
    model.require_conjugate()
    if totals.shape != counts.shape:
        raise InputError(f"There are {len(totals)} totals for {len(counts)} counts.")
    possible = (
        (counts >= 0) & (counts <= 1e10) & (abs(totals) <= 1e15 * counts) & (totals >= model.low)
    )
    if isinstance(model, Bernoulli):
        possible &= totals <= counts
    if isinstance(model, Exponential):
        possible &= (totals > 0) | (counts == 0)
    if not possible.all():
        arm = int(possible.argmin())
        raise InputError(
            f"Arm {arm} has a total of {totals[arm]:g} in {counts[arm]:g} pulls, which is not "
            f"possible for {model.name} arms, or is past 1e10 pulls."
        )
    return model, (totals - model.centre * counts) / model.unit, counts
