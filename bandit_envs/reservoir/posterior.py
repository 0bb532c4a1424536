"""What an arm's successes and failures say about its mean, under any prior."""

import functools
from typing import Any

import numpy as np

from bandit_envs.core.kernels import IN_PYTHON, Kernel, outlined, shared, vectorised
from bandit_envs.core.priors import as_distribution, parameters
from bandit_envs.core.special import simd_exp
from bandit_envs.reservoir.quadrature import weighted_points


class Posterior(Kernel):
    """The posterior of an arm's mean, from a prior that is kept as weighted points.

    Parameters
    ----------
    prior : frozen distribution
    target : float, optional
        The mean that makes an arm good, if the problem has one.
    """

    def __init__(self, prior: Any, target: float | None = None) -> None:
        self.prior = prior
        self.target = 0.0 if target is None else target - 1e-15  # 1 - 0.7 is just above 0.3
        means, weights = weighted_points(prior, target)
        self.means, self.weights = shared(means), shared(weights)
        self.log_weights = shared(np.log(weights))
        self.log_success = shared(np.log(np.maximum(means, 1e-300)))
        self.log_failure = shared(np.log(np.maximum(1 - means, 1e-300)))
        self.beta_a, self.beta_b = _beta_shapes(prior)

    @vectorised
    def weigh(self, successes: int, failures: int) -> tuple[float, float]:
        """The posterior chances that the next play fails, and that the arm is not good."""
        means, prior, up, down = self.means, self.log_weights, self.log_success, self.log_failure
        if IN_PYTHON:  # the loops would take minutes over the tables that every env needs
            logs = prior + successes * up + failures * down
            weights = np.exp(np.maximum(logs - logs.max(), -700))
            weights /= weights.sum()
            return weights @ (1 - means), weights @ (means < self.target)
        peak = -1e300
        for i in range(len(means)):
            peak = max(peak, prior[i] + successes * up[i] + failures * down[i])
        total = failing = bad = 0.0
        target = self.target
        for i in range(len(means)):
            weight = simd_exp(min(prior[i] + successes * up[i] + failures * down[i] - peak, 1.0))
            total += weight
            failing += weight * (1 - means[i])
            bad += weight if means[i] < target else 0.0
        return failing / total, bad / total

    @outlined
    def mean(self, successes: int, failures: int) -> float:
        """The posterior mean."""
        if self.beta_a == 0:
            return 1 - self.weigh(successes, failures)[0]
        return (self.beta_a + successes) / (self.beta_a + self.beta_b + successes + failures)

    def failure_chances(self, count: int) -> np.ndarray:
        """The chance that the next play fails, by an arm's plays (below `count`) and failures."""
        # The log probability of one sequence of outcomes, by its failures. A sequence is as likely
        # as its two continuations together, so only the longest ones need a sum over the prior.
        longer = np.array(
            [
                np.logaddexp.reduce(
                    self.log_weights + (count - k) * self.log_success + k * self.log_failure
                )
                for k in range(count + 1)
            ]
        )
        chances = np.zeros((count, count))
        for plays in reversed(range(count)):
            shorter = np.logaddexp(longer[:-1], longer[1:])
            chances[plays, : plays + 1] = np.exp(longer[1:] - shorter)
            longer = shorter
        return chances


def _beta_shapes(prior: Any) -> tuple[float, float]:
    """(a, b) if the prior is a plain Beta distribution, else zeros."""
    if prior.dist.name not in ("beta", "uniform") or prior.support() != (0, 1):
        return 0.0, 0.0
    return parameters(prior).get("a", 1.0), parameters(prior).get("b", 1.0)


def posterior_for(prior: Any = None) -> Posterior:
    """The posterior for a user's prior. Envs that spell it alike share one."""
    if prior is None or isinstance(prior, str):
        return _remembered("uniform" if prior is None else prior)
    return Posterior(as_distribution(prior))


@functools.lru_cache(32)
def _remembered(prior: str) -> Posterior:
    return Posterior(as_distribution(prior))
