"""The thesis's estimators (section 5.3): independent draws, weighted by the likelihood."""

import functools
import itertools
import math
from collections.abc import Iterator

import numpy as np
from scipy.special import logsumexp, softmax

from bandit_agents.bradley_terry.estimate import Posterior
from bandit_agents.bradley_terry.schedule import Schedule
from bandit_envs.errors import InputError

MAX_STRATIFIED = 9
MAX_WORK = 1e9  # logarithms, of which a core takes about 3e8 a second
_KEPT = 2000  # draws, resampled by weight for the intervals

#: Strengths with a column for each draw, and the log of each one's prior over proposal density.
Draws = Iterator[tuple[np.ndarray, np.ndarray | float]]


def _raw(schedule: Schedule, rng: np.random.Generator, size: int) -> Draws:
    while True:
        yield rng.standard_exponential((schedule.n, size)), 0.0


def _stratified(schedule: Schedule, rng: np.random.Generator, size: int) -> Draws:
    """One draw for each ordering in turn. They are shuffled, so that part of a round is fair too."""
    while True:
        orderings = _orderings(schedule.n)
        rounds = np.tile(np.arange(len(orderings)), max(size // len(orderings), 1))
        order = rng.permuted(rounds.reshape(-1, len(orderings)), axis=1).ravel()
        for start in range(0, len(order), size):
            ranks = orderings[order[start : start + size]].T
            gaps = rng.standard_exponential(ranks.shape) / np.arange(schedule.n, 0, -1)[:, None]
            yield np.take_along_axis(gaps.cumsum(0), ranks, 0), 0.0


def _importance(schedule: Schedule, rng: np.random.Generator, size: int) -> Draws:
    """Means in proportion to wins; plus one, which the thesis lacks, for a player with none."""
    means = schedule.n * (schedule.wins + 1)[:, None] / (schedule.wins + 1).sum()
    while True:
        standard = rng.standard_exponential((schedule.n, size))
        yield standard * means, (standard * (1 - means)).sum(0)


PROPOSALS = {"raw": _raw, "stratified": _stratified, "importance": _importance}


@functools.cache
def _orderings(n: int) -> np.ndarray:
    return np.array(list(itertools.permutations(range(n))), np.int8)


def weighted_estimate(
    schedule: Schedule,
    ranked: np.ndarray,
    method: str,
    rng: np.random.Generator,
    draws: int | None,
    target: float,
) -> Posterior:
    """Exactly `draws` draws; or as many as give an effective sample of `target`."""
    n, instead = schedule.n, 'Use method="gibbs".'
    if schedule.n_hosted:
        raise InputError(f"The {method} estimator has no home advantage. {instead}")
    if method == "stratified" and n > MAX_STRATIFIED:
        raise InputError(
            f"The stratified estimator needs a draw for each of the {n}! orderings, so it takes at "
            f"most {MAX_STRATIFIED} players. {instead}"
        )
    work = (len(schedule.games) + 3 * n) * (n + 1 if method == "raw" else 1)
    if work * (draws / 1000 if draws else target) > MAX_WORK:
        raise InputError(
            f"That many draws of the {method} estimator are over the limit on work. {instead}"
        )
    whole_round = math.factorial(n) if method == "stratified" else 1
    sums, size = _Sums(ranked, rng), max(2**17 // (len(schedule.games) + n), 1)
    for strengths, correction in PROPOSALS[method](schedule, rng, size):
        log_weights = _log_likelihood(schedule, strengths) + correction
        if draws is not None:
            wanted = draws - sums.count
            strengths, log_weights = strengths[:, :wanted], log_weights[:wanted]
        if method == "raw":
            log_best = _best_by_swapping(schedule, np.flatnonzero(ranked), strengths)
        else:
            best, weights = strengths[ranked].argmax(0), np.exp(log_weights - log_weights.max())
            log_best = np.log(np.bincount(best, weights, ranked.sum()) + 1e-300) + log_weights.max()
        sums.add(strengths, log_weights, log_best)
        if draws is not None:
            if sums.count == draws:
                break
        elif sums.effective() >= target and sums.count >= 50_000 and sums.count % whole_round == 0:
            break
        elif sums.count * work > MAX_WORK:
            raise InputError(
                f"After {sums.count:,} draws the {method} estimator has an effective sample of "
                f"{sums.effective():.0f}, short of {target:.0f}: a few draws hold all the weight. {instead}"
            )
    return sums.estimate()


def _log_likelihood(schedule: Schedule, strengths: np.ndarray) -> np.ndarray:
    together = strengths[schedule.first] + strengths[schedule.second]
    return schedule.wins @ np.log(strengths) - schedule.games @ np.log(together)


def _best_by_swapping(schedule: Schedule, ranked: np.ndarray, strengths: np.ndarray) -> np.ndarray:
    """Section 5.3.2: each player's log weight when the largest strength is swapped into its place."""
    largest, draws = ranked[strengths[ranked].argmax(0)], np.arange(strengths.shape[1])
    weights = []
    for player in ranked:
        swapped = strengths.copy()
        swapped[largest, draws], swapped[player] = strengths[player], strengths[largest, draws]
        weights.append(_log_likelihood(schedule, swapped))
    return logsumexp(weights, 1)


class _Sums:
    """Running weighted sums, scaled by the largest weight so far, and a resample for intervals."""

    def __init__(self, ranked: np.ndarray, rng: np.random.Generator) -> None:
        n = int(ranked.sum())
        self.ranked, self.rng, self.count, self.peak = ranked, rng, 0, -math.inf
        self.linear, self.squared = np.zeros(n), np.zeros((3, n))
        self.log_best, self.kept = np.full(n, -math.inf), np.zeros((_KEPT, n))

    def add(self, strengths: np.ndarray, log_weights: np.ndarray, log_best: np.ndarray) -> None:
        peak = max(self.peak, log_weights.max())
        fading, self.peak = math.exp(self.peak - peak), peak
        # Weighting strengths, as the thesis does, is weighting shares by their total too.
        weights = np.exp(log_weights - peak) * strengths.sum(0)
        shares = strengths[self.ranked] / strengths[self.ranked].sum(0)
        self.linear = fading * self.linear + shares @ weights
        self.squared = fading**2 * self.squared + [
            power @ weights**2 for power in (np.ones_like(shares), shares, shares**2)
        ]
        self.log_best = np.logaddexp(self.log_best, log_best)
        self.count += len(weights)
        running = weights.cumsum()
        tickets = self.rng.random(_KEPT) * self.linear.sum()
        replaced = np.flatnonzero(tickets < running[-1])
        self.kept[replaced] = shares[:, running.searchsorted(tickets[replaced])].T

    def effective(self) -> float:
        """Kish's effective sample size."""
        return float(self.linear.sum() ** 2 / self.squared[0, 0])

    def estimate(self) -> Posterior:
        means = self.linear / self.linear.sum()
        scatter = self.squared[2] - 2 * means * self.squared[1] + means**2 * self.squared[0]
        error = np.sqrt(scatter.clip(0)) / self.linear.sum()
        effective = np.full(len(means), self.effective())
        logs, p_best = np.log(self.kept), softmax(self.log_best)
        return Posterior(len(means), means, logs, p_best, error, effective, self.count)
