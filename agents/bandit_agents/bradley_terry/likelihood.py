"""The maximum of the likelihood, or of the posterior, in log strengths."""

import math

import numpy as np
from scipy import sparse
from scipy.sparse import linalg
from scipy.special import expit, log_expit

from bandit_agents.bradley_terry.priors import Prior, StudentPrior
from bandit_agents.bradley_terry.schedule import Schedule
from bandit_envs.core.kernels import call, vectorised
from bandit_envs.errors import InputError

_SWEEPS = 100


def maximum_likelihood(schedule: Schedule) -> np.ndarray:
    """Log strengths, then any log home advantage, for players who are all linked by wins.

    Hunter's (2004) iteration settles in a few sweeps on a well-mixed schedule. On a chain it does
    not, and Newton's method takes over.
    """
    if schedule.n_hosted:
        _check_venues(schedule)
    elif (logs := _iterate(schedule)) is not None:
        return logs
    logs, settled = _newton(schedule, StudentPrior(math.inf), tolerance=1e-8)
    if not settled or abs(logs[schedule.n :]).sum() > 15:
        raise InputError(
            "No maximum-likelihood estimate exists: a growing home advantage, or disadvantage, "
            'explains these results ever better. Use method="gibbs".'
        )
    return logs


def posterior_mode(schedule: Schedule, prior: Prior) -> np.ndarray:
    """Where chains start. It need not be exact, and gives the home advantage the same prior."""
    return _newton(schedule, prior, tolerance=1e-3)[0]


def solve_curvature(
    schedule: Schedule,
    information: np.ndarray,
    ridge: np.ndarray | float,
    right: np.ndarray,
    tolerance: float = 1e-9,
) -> np.ndarray:
    """x with H x = `right`, where H is the pairs' `information` plus the prior's `ridge`."""
    design, transposed, ridge = schedule.design, schedule.design.T, ridge + 1e-12
    hessian = linalg.LinearOperator(
        (len(right), len(right)),
        lambda x: transposed @ (information * (design @ x)) + ridge * x,
        dtype=float,
    )
    scaling = sparse.diags_array(1 / (abs(transposed) @ information + ridge))
    return linalg.cg(hessian, right, rtol=tolerance, maxiter=3 * schedule.n + 100, M=scaling)[0]


def _iterate(schedule: Schedule) -> np.ndarray | None:
    """Log strengths by Hunter's iteration; None as soon as it slows down."""
    strengths, sums, before = schedule.wins / schedule.losses, np.empty((schedule.n, 2)), math.inf
    starts = np.searchsorted(schedule.first, np.arange(schedule.n + 1, dtype=np.uint32))
    pairs = starts, schedule.second, schedule.games, schedule.wins
    for sweep in range(_SWEEPS):
        change = call(_minorise_maximise, *pairs, strengths, sums)
        if change < 1e-8:
            return np.log(strengths)
        if sweep > 8 and not change < 0.7 * before:
            break
        before = change
    return None


@vectorised
def _minorise_maximise(
    starts: np.ndarray,
    second: np.ndarray,
    games: np.ndarray,
    wins: np.ndarray,
    strengths: np.ndarray,
    sums: np.ndarray,
) -> float:
    """One sweep; returns the largest change in a log strength.

    The pairs in which a player is first run from its place in `starts` to the next.
    The plain update multiplies a strength by its wins over its expected wins, which is too timid for
    a player who mostly wins. So each step is lengthened to suit that player's own curvature.
    """
    sums.fill(0)
    for player in range(len(wins)):
        start, end, own = starts[player], starts[player + 1], strengths[player]
        opponents, played = second[start:end], games[start:end]
        expected = variance = 0.0
        for pair in range(len(played)):
            other = opponents[pair]
            chance = own / (own + strengths[other])
            won = played[pair] * chance
            expected += won
            variance += won * (1 - chance)
            sums[other, 0] += played[pair] - won
            sums[other, 1] += won * (1 - chance)
        sums[player, 0] += expected
        sums[player, 1] += variance
    change = 0.0
    for player in range(len(wins)):
        expected, curvature = sums[player, 0], sums[player, 1]
        step = min(max(math.log(wins[player] / expected) * expected / curvature, -1.0), 1.0)
        strengths[player] *= math.exp(step)
        change = max(change, abs(step))
    return change


def _newton(schedule: Schedule, prior: Prior, tolerance: float) -> tuple[np.ndarray, bool]:
    """The maximum under `prior`, and whether the steps settled there."""
    design, won, lost = schedule.design, schedule.first_wins, schedule.games - schedule.first_wins

    def height_at(logs: np.ndarray) -> float:
        odds = design @ logs
        with np.errstate(over="ignore"):  # a step that is too long, and will be halved
            from_prior = prior.log_density(logs).sum()
        return won @ log_expit(odds) + lost @ log_expit(-odds) + from_prior

    logs = np.zeros(design.shape[1])
    height = height_at(logs)
    for _ in range(200):
        odds = design @ logs
        chances, against = expit(odds), expit(-odds)
        slope = design.T @ (won * against - lost * chances) + prior.slope(logs)
        information = schedule.games * chances * against
        ridge = np.zeros(len(logs)) + prior.curvature(logs)
        is_flat = not ridge.any()
        if is_flat:  # pin down the scale, of which games say nothing
            ridge[schedule.wins.argmax()] = information.sum()
        step = solve_curvature(schedule, information, ridge, slope, tolerance / 10)
        longest = abs(step).max()
        if longest < tolerance or (is_flat and slope @ step < 1e-18 and longest < 1e-5):
            return logs + step, True
        if not math.isfinite(longest):
            break
        floor = height - 1e-13 * abs(height)
        while not (height := height_at(logs + step)) >= floor:
            step /= 2
        logs = logs + step
    return logs, False


def _check_venues(schedule: Schedule) -> None:
    at_home = (np.arange(len(schedule.games)) < schedule.n_hosted).astype(float)
    unexplained = linalg.lsqr(schedule.design[:, :-1], at_home, atol=1e-12, btol=1e-12)[3]
    if unexplained < 1e-6:
        raise InputError(
            "These games cannot tell a home advantage from the hosts' strength, since venues are "
            'never reversed. Use method="gibbs", or no home advantage.'
        )
