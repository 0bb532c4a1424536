"""The maximum of the likelihood, or of the posterior, in log strengths."""

import math
from typing import Any

import numpy as np
from scipy import sparse
from scipy.sparse import linalg
from scipy.special import expit, log_expit

from bandit_agents.bradley_terry.schedule import Schedule
from bandit_envs.core.kernels import call
from bandit_envs.errors import InputError

_SWEEPS = 100


def maximum_likelihood(schedule: Schedule) -> np.ndarray:
    """Log strengths, then the log home advantage if there is one.

    Hunter's (2004) iteration settles in a few sweeps on a well-mixed schedule. On a chain it does
    not, and Newton's method takes over.
    """
    _check_existence(schedule)
    strengths, sums, before = schedule.wins / schedule.losses, np.empty((schedule.n, 2)), math.inf
    pairs = schedule.first, schedule.second, schedule.games, schedule.wins
    for sweep in range(0 if schedule.n_hosted else _SWEEPS):
        change = call(_minorise_maximise, *pairs, strengths, sums)
        if change < 1e-9:
            return np.log(strengths)
        if sweep > 8 and not change < 0.7 * before:
            break
        before = change
    logs = _newton(schedule, np.zeros(schedule.design.shape[1]), prior=0.0)
    if logs is None or abs(logs[schedule.n :]).sum() > 15:
        raise InputError(
            "No maximum-likelihood estimate exists: a growing home advantage, or disadvantage, "
            'explains these results ever better. Use method="gibbs".'
        )
    return logs


def posterior_mode(schedule: Schedule) -> np.ndarray:
    """Where chains start. It need not be exact."""
    start = np.zeros(schedule.design.shape[1])
    logs = _newton(schedule, start, prior=1.0, tolerance=1e-3)
    return start if logs is None else logs


def solve_curvature(
    schedule: Schedule, logs: np.ndarray, prior: float, right: np.ndarray
) -> np.ndarray:
    """x with H x = `right`, for H the negative Hessian at `logs`."""
    design, ridge = schedule.design, prior * np.exp(logs)
    hessian = design.T @ design.multiply(schedule.information(logs)[:, None]).tocsr()
    if not prior:  # pins down the scale, of which games say nothing
        ridge[schedule.wins.argmax()] = hessian.diagonal().max()
    hessian = (hessian + sparse.diags_array(ridge + 1e-12)).tocsr()
    scaling = sparse.diags_array(1 / hessian.diagonal())
    return linalg.cg(hessian, right, rtol=1e-9, maxiter=3 * schedule.n + 100, M=scaling)[0]


def _minorise_maximise(
    first: np.ndarray,
    second: np.ndarray,
    games: np.ndarray,
    wins: np.ndarray,
    strengths: np.ndarray,
    sums: np.ndarray,
) -> float:
    """One sweep; returns the largest change in a log strength.

    The plain update multiplies a strength by its wins over its expected wins, which is too timid for
    a player who mostly wins. So each step is lengthened to suit that player's own curvature.
    """
    sums.fill(0)
    for pair in range(len(games)):
        one, other = first[pair], second[pair]
        chance = strengths[one] / (strengths[one] + strengths[other])
        expected = games[pair] * chance
        sums[one, 0] += expected
        sums[one, 1] += expected * (1 - chance)
        sums[other, 0] += games[pair] - expected
        sums[other, 1] += expected * (1 - chance)
    change = 0.0
    for player in range(len(wins)):
        expected, curvature = sums[player, 0], sums[player, 1]
        step = min(max(math.log(wins[player] / expected) * expected / curvature, -1.0), 1.0)
        strengths[player] *= math.exp(step)
        change = max(change, abs(step))
    return change


def _newton(schedule: Schedule, logs: np.ndarray, prior: float, tolerance: float = 1e-8) -> Any:
    """The maximum, with Exp(1) priors if `prior` is 1; None if the steps never settle."""
    design, won, lost = schedule.design, schedule.first_wins, schedule.games - schedule.first_wins

    def height(at: np.ndarray) -> float:
        odds = design @ at
        return (
            won @ log_expit(odds)
            + lost @ log_expit(-odds)
            + prior * np.sum(at - np.exp(at.clip(max=300)))
        )

    for _ in range(200):
        odds = design @ logs
        slope = design.T @ (won * expit(-odds) - lost * expit(odds)) + prior * (
            1 - np.exp(logs.clip(max=300))
        )
        step = solve_curvature(schedule, logs.clip(max=300) if prior else logs, prior, slope)
        if abs(step).max() < tolerance or (
            not prior and slope @ step < 1e-18 and abs(step).max() < 1e-5
        ):
            return logs + step
        floor = height(logs) - 1e-13 * abs(height(logs))
        while not height(logs + step) >= floor and math.isfinite(step.sum()):
            step /= 2
        logs = logs + step
    return None


def _check_existence(schedule: Schedule) -> None:
    outside = ~schedule.in_main_group(by_wins=True)
    if outside.any():
        losses = schedule.losses
        reasons = {
            "not connected to the rest": ~schedule.in_main_group(),
            "never won": schedule.wins == 0,
            "never lost": losses == 0,
            "in a group that never beat, or never lost to, the rest": outside,
        }
        culprits, left = [], outside | (schedule.wins == 0) | (losses == 0)
        for reason, applies in reasons.items():
            if (left & applies).any():
                culprits.append(f"{schedule.name_some(left & applies)} ({reason})")
            left = left & ~applies
        raise InputError(
            f"No maximum-likelihood estimate exists, because of {'; '.join(culprits)}. "
            'Leave them out, or use method="gibbs", which ranks everyone.'
        )
    if schedule.n_hosted:
        at_home = np.arange(len(schedule.games)) < schedule.n_hosted
        if linalg.lsqr(schedule.design[:, :-1], 1.0 * at_home, atol=1e-12, btol=1e-12)[3] < 1e-6:
            raise InputError(
                "These games cannot tell a home advantage from the hosts' strength, since venues are "
                'never reversed. Use method="gibbs", or no home advantage.'
            )
