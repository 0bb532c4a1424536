"""What the methods hand back, and the columns of a leaderboard that follow from it.

Values by column are for the `n` ranked players, then for the home advantage if there is one.
"""

import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import linalg
from scipy.special import expit, logsumexp, ndtri

from bandit_agents.bradley_terry.schedule import Schedule

#: On the Elo scale, a lead of 400 points is odds of ten to one.
MEAN_RATING, ELO_PER_LOG = 1500, 400 / math.log(10)
#: The intervals of maximum likelihood need a dense matrix with a row for each player.
MAX_WALD_PLAYERS = 5000
_ENDS = np.array([0.025, 0.975])
_RANK_DRAWS = 2000


@dataclass(frozen=True)
class Posterior:
    """A sample from the posterior."""

    n: int
    #: Of the shares of strength.
    means: np.ndarray
    #: Their logarithms, in rows of equal weight.
    log_draws: np.ndarray
    p_best: np.ndarray
    mc_error: np.ndarray
    effective_sample: np.ndarray
    n_draws: int

    def columns(self) -> dict[str, Any]:
        """Ratings, shares and ranks with their credible intervals, and the sample's quality."""
        logs = self.log_draws[:, : self.n]
        centres = logs.mean(1, dtype=float)
        return {
            "rating": _as_rating(logs.mean(0, dtype=float) - centres.mean()),
            "rating_interval": _pairs(_as_rating(_quantiles(logs, centres))),
            "rank_interval": _rank_intervals(logs[:: -(-len(logs) // _RANK_DRAWS)]),
            "interval": _pairs(np.exp(_quantiles(logs))),
            "p_best": self.p_best,
            "mc_error": self.mc_error[: self.n],
            "effective_sample": self.effective_sample[: self.n],
        }

    def advantage_interval(self) -> tuple[float, float] | None:
        """The home advantage's credible interval."""
        return _pairs(np.exp(_quantiles(self.log_draws[:, self.n :])))[0]


class Maximum:
    """The maximum of the likelihood. Its intervals come from the curvature there (Wald's)."""

    n_draws = 0

    def __init__(
        self, schedule: Schedule, ranked: np.ndarray, logs: np.ndarray, rng: np.random.Generator
    ) -> None:
        self._schedule, self._logs, self._rng = schedule, logs, rng
        self._kept = np.append(np.flatnonzero(ranked), np.arange(schedule.n, len(logs)))
        self.n, self.has_intervals = int(ranked.sum()), schedule.n <= MAX_WALD_PLAYERS
        self.log_draws = logs[None, self._kept]
        self.log_draws[0, : self.n] -= logsumexp(self.log_draws[0, : self.n])
        self.means = np.exp(self.log_draws[0])

    def columns(self) -> dict[str, Any]:
        """Ratings, shares and ranks with their confidence intervals."""
        logs = self.log_draws[0, : self.n]
        centred = logs - logs.mean()
        if not self.has_intervals:
            return {"rating": _as_rating(centred)}
        root, scores = self._covariance_root[: self.n], ndtri(_ENDS)[:, None]
        rating_errors = linalg.norm(root - root.mean(0), axis=1)
        # A share's interval is symmetric in its log odds against all the others together.
        others, other_roots = _without_each(logs, root)
        odds_ends = logs - others + scores * linalg.norm(root - other_roots, axis=1)
        # Draws from the normal approximation, some at a time.
        draws = np.empty((_RANK_DRAWS, self.n), np.float32)
        for part in np.split(draws, 16):
            part[:] = centred + self._rng.standard_normal((len(part), root.shape[1])) @ root.T
        return {
            "rating": _as_rating(centred),
            "rating_interval": _pairs(_as_rating(centred + scores * rating_errors)),
            "rank_interval": _rank_intervals(draws),
            "interval": _pairs(expit(odds_ends)),
        }

    def advantage_interval(self) -> tuple[float, float] | None:
        """The home advantage's confidence interval."""
        if not self.has_intervals:
            return None
        error = linalg.norm(self._covariance_root[-1])
        return _pairs(np.exp(self._logs[-1] + ndtri(_ENDS)[:, None] * error))[0]

    @functools.cached_property
    def _covariance_root(self) -> np.ndarray:
        """R such that R R' is the covariance of the logs, give or take a shift of all strengths."""
        schedule, n = self._schedule, self._schedule.n
        information = schedule.information(self._logs)
        precision = np.zeros((len(self._logs), len(self._logs)))
        np.subtract.at(precision, (schedule.first, schedule.second), information)
        precision += precision.T
        np.fill_diagonal(precision, -precision.sum(axis=1))
        if schedule.n_hosted:
            information[schedule.n_hosted :] = 0
            precision[n] = precision[:, n] = schedule.design.T @ information
        anchor = precision.diagonal()[:n].argmax()
        precision[anchor, anchor] *= 2  # pins down the scale, of which games say nothing
        upper = linalg.cholesky(precision.T, overwrite_a=True)
        return linalg.lapack.dtrtri(upper, overwrite_c=True)[0][self._kept]


def _without_each(logs: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each player: the log of the others' total share, and their rows' mean by share."""
    shares, leader = np.exp(logs), logs.argmax()
    rest = np.arange(len(logs)) != leader
    totals = np.where(rest, 1 - shares, 1)
    means = (shares @ rows - shares[:, None] * rows) / totals[:, None]
    log_totals = np.log(totals)
    # The leader may hold so nearly everything that subtracting its share would leave no digits.
    log_totals[leader] = logsumexp(logs[rest])
    means[leader] = np.exp(logs[rest] - log_totals[leader]) @ rows[rest]
    return log_totals, means


def _as_rating(centred_logs: np.ndarray) -> np.ndarray:
    return MEAN_RATING + ELO_PER_LOG * centred_logs


def _quantiles(draws: np.ndarray, centres: np.ndarray | float = 0.0) -> np.ndarray:
    """The two ends for each column of `draws`, less each row's centre. In parts, to save memory."""
    parts = (draws[:, start : start + 256].T for start in range(0, draws.shape[1], 256))
    ends = [np.quantile(np.subtract(part, centres, order="C"), _ENDS, axis=1) for part in parts]
    return np.hstack(ends, dtype=float)


def _rank_intervals(draws: np.ndarray) -> list[tuple[Any, Any]]:
    n = draws.shape[1]
    ranks = np.empty(draws.shape, np.min_scalar_type(n))
    for row, draw in zip(ranks, draws, strict=True):
        row[draw.argsort()] = np.arange(n, 0, -1)
    return _pairs(np.quantile(ranks, _ENDS, axis=0, method="inverted_cdf", overwrite_input=True))


def _pairs(ends: np.ndarray) -> list[tuple[Any, Any]]:
    return list(zip(*ends.tolist(), strict=True))
