"""How hard an instance is: the best error exponent, and the shares of pulls that reach it."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from bandit_envs.best_arm.family import Family
from bandit_envs.best_arm.instances import checked_means, refuse_tie
from bandit_envs.best_arm.settings import MAX_ARMS, make_family
from bandit_envs.core import checks
from bandit_envs.core.arms import Arms
from bandit_envs.core.kernels import Batch, Kernel, call, outlined

FREE = 0.0  # in place of beta: the best arm's share is not fixed


class Allocator(Kernel):
    """Solves for the optimal shares by Newton's method, from its last solution.

    With x_j a rival's pulls for each of the best arm's, every rival is held to the same evidence
    y = d(best, m_j) + x_j d(rival, m_j), where m_j is their pooled mean. The optimum has
    sum d(best, m_j) / d(rival, m_j) = 1 (Garivier and Kaufmann 2016); a fixed beta has
    sum x_j = (1 - beta) / beta. Where pulls have unequal weights, x_j counts standard pulls, and each
    term of both sums is multiplied by the best arm's weight over the rival's.
    """

    def __init__(self, family: Family, n_arms: int) -> None:
        self.family = family
        self.ratios, self.shares = np.zeros(n_arms), np.zeros(n_arms)
        self.evidence = 0.0

    def clear(self) -> None:
        """Forget the last solution."""
        self.ratios.fill(1.0)
        self.evidence = 0.0

    def inside(self, mean: float) -> float:
        """A mean, moved off the ends of its range, where divergences are infinite."""
        return min(max(mean, self.family.low + 1e-18), self.family.high - 1e-12)

    @outlined
    def solve(self, means: np.ndarray, beta: float, precision: float) -> float:
        """Fill `shares` and return the exponent. Arms that tie for best share equally."""
        best, top, runner_up = 0, -math.inf, -math.inf
        for arm in range(len(means)):
            best = arm if means[arm] > top else best
            top, runner_up = max(top, means[arm]), max(runner_up, min(top, means[arm]))
        low, high = 0.0, self.family.divergence(self.inside(top), self.inside(runner_up))
        if high < 1e-14:
            for arm in range(len(means)):
                self.shares[arm] = means[arm] >= runner_up
            self.normalise()
            return 0.0
        y = self.evidence if 0 < self.evidence < high else high / 2
        for _ in range(100):
            value, slope = self.balance(means, best, y, beta, precision)
            if abs(value - 1) < precision or high - low < 1e-14 * high:
                break
            low, high = (y, high) if value < 1 else (low, y)
            y -= value * math.log(value) / slope
            y = y if low < y < high else (low + high) / 2
        self.evidence = y
        for arm in range(len(means)):
            self.shares[arm] = (1.0 if arm == best else self.ratios[arm]) / self.family.weight(arm)
        self.normalise()
        return y * self.shares[best] * self.family.weight(best)

    def balance(
        self, means: np.ndarray, best: int, y: float, beta: float, precision: float
    ) -> tuple[float, float]:
        """Set each x_j for evidence y. Returns the sum that must be 1, and its derivative."""
        family, top = self.family, self.inside(means[best])
        value = slope = 0.0
        for arm in range(len(means)):
            if arm == best:
                continue
            mean, x = self.inside(means[arm]), self.ratios[arm]
            pooled = ahead = behind = 0.0
            for _ in range(200):
                pooled = (top + x * mean) / (1 + x)
                ahead = family.divergence(top, pooled)
                behind = max(family.divergence(mean, pooled), 1e-300)
                x, last = min(max((y - ahead) / behind, x / 8), 8 * x + 1, 1e12), x
                if abs(x - last) <= precision * x:
                    break
            self.ratios[arm] = x = max(x, 1e-200)
            price = family.weight(best) / family.weight(arm)
            if beta == FREE:
                bend = ((top - pooled) * behind + (pooled - mean) * ahead) / family.variance(pooled)
                value += price * ahead / behind
                slope += price * bend * (pooled - mean) / ((1 + x) * behind**3)
            else:
                value += price * x * beta / (1 - beta)
                slope += price * beta / (1 - beta) / behind
        return value, slope

    def normalise(self) -> None:
        """Scale the shares to sum to 1."""
        shares, total = self.shares, 0.0
        for arm in range(len(shares)):
            total += shares[arm]
        for arm in range(len(shares)):
            shares[arm] /= total


@dataclass(frozen=True)
class Complexity:
    """The posterior's error falls at best like exp(-gamma * pulls)."""

    gamma: float  #: Gamma*
    allocation: np.ndarray  #: the shares of pulls that reach Gamma*
    beta: float
    gamma_beta: float  #: Gamma*_beta, the best exponent when the best arm's share is beta
    allocation_beta: np.ndarray
    gamma_uniform: float  #: the exponent of equal shares
    lower_bound: float  #: expected pulls of any rule that errs at most delta on every instance


def complexity(
    means: Any,
    family: str = "bernoulli",
    delta: float = 0.05,
    beta: float = 0.5,
    sigma: Any = None,
) -> Complexity:
    """How hard an instance is: the best error exponents, their shares, and the least pulls.

    Parameters
    ----------
    means : list of float
        With one best.
    family : {"bernoulli", "gaussian", "poisson", "exponential"}, default "bernoulli"
    delta : float, default 0.05
        The error rate, for the lower bound.
    beta : float, default 0.5
        The best arm's share, for Gamma*_beta.
    sigma : float or list of float, default 1
        The noise of Gaussian arms, or of each.

    Returns
    -------
    Complexity
    """
    arms = Arms(None, [] if means is None else means, None, None, default=0, limit=MAX_ARMS)
    model = make_family(family, arms.count, sigma=sigma)
    means = checked_means(means, model, arms)
    refuse_tie(means[None], arms, ", so no number of pulls is enough.")
    delta, beta = checks.number("delta", delta, 0, 1), checks.number("beta", beta, 0, 1)
    means, allocator = means / model.unit, Batch(Allocator(model, arms.count))
    solutions = []
    for share in (FREE, beta):
        call(Allocator.clear, allocator)
        gamma = call(Allocator.solve, allocator, means, share, 1e-11)
        solutions.append((gamma, allocator.field("shares")[0].copy()))
    needed = max(1 - 2 * delta, 0) * math.log((1 - delta) / delta)
    bound = needed / solutions[0][0] if solutions[0][0] else math.inf
    best = int(means.argmax())
    pairs = [
        pair_evidence(model, float(means[best]), mean, model.weight(best), model.weight(arm))
        for arm, mean in enumerate(means.tolist())
        if arm != best
    ]
    uniform = float(min(pairs)) / arms.count
    return Complexity(*solutions[0], beta, *solutions[1], uniform, bound)


def pair_evidence(
    family: Family, mean: float, other: float, weight: float = 1.0, other_weight: float = 1.0
) -> float:
    """The evidence that one pull of each of two arms gives, for standard means."""
    middle = (weight * mean + other_weight * other) / (weight + other_weight)
    return weight * family.divergence(mean, middle) + other_weight * family.divergence(
        other, middle
    )


def least_regret_rate(family: Family, means: np.ndarray) -> float:
    """Lai and Robbins's C: a rule that does well on every instance has regret of C ln t or more."""
    best, rate = means.max(), 0.0
    for arm in np.flatnonzero(means < best).tolist():
        with np.errstate(divide="ignore"):  # a best arm that never fails costs nothing to trust
            divergence = family.divergence(means[arm] / family.unit, best / family.unit)
        # Means so close that their divergence is lost in rounding would only add to the bound.
        if divergence > 1e-14:
            rate += (best - means[arm]) / (family.weight(arm) * divergence)
    return float(rate)
