"""`fit`: one way in to every estimator."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.special import logsumexp

from bandit_agents.bradley_terry.chains import sample_posterior
from bandit_agents.bradley_terry.estimate import Estimate
from bandit_agents.bradley_terry.likelihood import maximum_likelihood
from bandit_agents.bradley_terry.ranking import Ranking
from bandit_agents.bradley_terry.schedule import Schedule
from bandit_agents.bradley_terry.weighted import PROPOSALS, weighted_estimate
from bandit_agents.data.games import read_games
from bandit_envs.core import checks
from bandit_envs.core.random import seed_key

METHODS = ("gibbs", "mm", *PROPOSALS)


def fit(
    games: Any,
    method: str = "gibbs",
    seed: int | None = None,
    *,
    draws: int | None = None,
    effective_sample: float | None = None,
    home_advantage: bool = False,
    columns: Mapping[str, str] | None = None,
    encoding: str = "utf-8-sig",
) -> Ranking:
    """Estimate Bradley-Terry strengths. A drawn game is half a win for each side.

    `games` is a path, a DataFrame of games, a list of (winner, loser) tuples, or a matrix whose row
    beats its column so many times. Sampling methods run exactly `draws` draws, or else go on until
    every player has an `effective_sample` of at least 400.
    """
    method = checks.choice("method", method, METHODS)
    if method == "mm":
        checks.absent(
            "for mm, which does not sample", draws=draws, effective_sample=effective_sample
        )
    if draws is not None:
        checks.absent("together with draws", effective_sample=effective_sample)
        draws = checks.integer("draws", draws, 1, 10**10)
    target = 400 if effective_sample is None else effective_sample
    target = checks.number("effective_sample", target, 10, 1e6, "[]")
    rng = np.random.default_rng(seed_key(seed))
    games = read_games(games, columns, encoding)
    schedule = Schedule(games, checks.flag("home_advantage", home_advantage))
    if method == "mm":
        logs = maximum_likelihood(schedule)
        logs[: schedule.n] -= logsumexp(logs[: schedule.n])
        estimate = Estimate(np.exp(logs), logs[None])
    elif method == "gibbs":
        estimate = sample_posterior(schedule, rng, draws, target)
    else:
        estimate = weighted_estimate(schedule, method, rng, draws, target)
    return Ranking(schedule, method, estimate, games.notes)
