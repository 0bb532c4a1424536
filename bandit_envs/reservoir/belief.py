"""When an arm's successes and failures are enough to accept it."""

import functools
import math
from typing import Any

import numpy as np
import scipy

from bandit_envs.core import checks
from bandit_envs.core.kernels import Batch, call, outlined, shared
from bandit_envs.core.priors import as_distribution, spelling
from bandit_envs.core.special import log_beta_tails
from bandit_envs.errors import InputError
from bandit_envs.rendering.text import printable
from bandit_envs.reservoir.posterior import Posterior

MOST_SUCCESSES = 10**6
MOST_PLAYS = 1e11
_TIE = 1e-9  # a posterior probability this close to 1 - beta reaches it


class Belief(Posterior):
    """The posterior of an arm's mean, and the test that accepts the arm.

    An arm is good if its mean is at least 1 - alpha, and accepted once that has posterior
    probability 1 - beta.
    """

    def __init__(self, alpha: float, beta: float, prior: Any) -> None:
        super().__init__(prior, 1 - alpha)
        self.alpha, self.beta = alpha, beta

        setting = (
            f"With the prior {printable(spelling(prior), 80)}, alpha={alpha:g} and beta={beta:g}"
        )
        if self.means[-1] < self.target:
            raise InputError(
                f"{setting}, no arm can ever be accepted: none has a mean of {1 - alpha:g} or more."
            )
        accept_at = self.acceptance_thresholds(1024)
        if accept_at[0] > MOST_SUCCESSES:
            raise InputError(
                f"{setting}, acceptance takes {accept_at[0]:,} successes in a row, "
                f"over the limit of {MOST_SUCCESSES:,}. Raise alpha or beta."
            )
        first_failure, rough = self._simple_policies(accept_at)
        if rough > MOST_PLAYS:
            raise InputError(
                f"{setting}, finding an arm takes about {rough:.0e} plays, "
                f"over the limit of {MOST_PLAYS:.0e}. Raise alpha, or use a more hopeful prior."
            )
        self.accept_at = shared(accept_at)
        self.first_failure_plays, self.rough_plays = first_failure, rough

    @outlined
    def summary(self, successes: int, failures: int) -> tuple[float, float]:
        """The posterior mean and the chance that the arm is good, to float32's accuracy."""
        if self.beta_a == 0:
            failing, bad = self.weigh(successes, failures)
            return 1 - failing, max(1 - bad, 0.0)
        a, b = self.beta_a + successes, self.beta_b + failures
        mean = self.mean(successes, failures)
        if mean < self.target and 2 * (a + b + 1) * (self.target - mean) ** 2 > 25:
            return mean, 0.0  # a Beta distribution is sub-Gaussian
        return mean, math.exp(log_beta_tails(a, b, math.log(self.target / self.alpha))[1])

    @outlined
    def successes_needed(self, failures: int, at_least: int) -> int:
        """s_k for k failures, given that it is no less than `at_least`."""
        limit = self.beta + _TIE * min(self.beta, 1 - self.beta)
        too_few, stride = at_least - 1, 1
        while stride < 2**50 and self.weigh(too_few + stride, failures)[1] > limit:
            too_few, stride = too_few + stride, 2 * stride
        while stride > 1:
            stride //= 2
            if self.weigh(too_few + stride, failures)[1] > limit:
                too_few += stride
        return too_few + 1

    def accepted_at(self, failures: int, at_least: int) -> int:
        """The same, from the table where that reaches."""
        if failures < len(self.accept_at):
            return self.accept_at[failures]
        return self.successes_needed(failures, at_least)

    def acceptance_thresholds(self, count: int) -> np.ndarray:
        """s_0, s_1, ...: the successes at which an arm with that many failures is accepted."""
        thresholds = np.zeros(count, np.int64)
        call(_fill_thresholds, Batch(self), thresholds)
        return thresholds

    def _simple_policies(self, accept_at: np.ndarray) -> tuple[float, float]:
        """Upper bounds on the plays of "drop an arm at its n-th failure": for n = 1, and the best."""
        if accept_at[0] == 0:
            return 0.0, 0.0
        allowed = 2 ** np.arange(11)[:, None]
        needed = accept_at[allowed - 1]
        with np.errstate(divide="ignore", over="ignore"):
            plays = np.minimum(allowed / (1 - self.means), needed + allowed) @ self.weights
            costs = plays / (scipy.special.betainc(needed, allowed, self.means) @ self.weights)
        return float(costs[0]), float(costs.min())


def _fill_thresholds(belief: Belief, thresholds: np.ndarray) -> None:
    needed = 0
    for failures in range(len(thresholds)):
        thresholds[failures] = needed = belief.successes_needed(failures, needed)


def belief_for(alpha: float = 0.05, beta: float = 0.05, prior: Any = None) -> Belief:
    """The belief for a user's settings. Envs with plain settings share one."""
    alpha, beta = checks.number("alpha", alpha, 0, 1), checks.number("beta", beta, 0, 1)
    if prior is None or isinstance(prior, str):
        return _remembered(alpha, beta, "uniform" if prior is None else prior)
    return Belief(alpha, beta, as_distribution(prior))


@functools.lru_cache(32)
def _remembered(alpha: float, beta: float, prior: str) -> Belief:
    return Belief(alpha, beta, as_distribution(prior))
