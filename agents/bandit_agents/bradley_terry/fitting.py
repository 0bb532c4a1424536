"""`fit`: one way in to every estimator."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from bandit_agents.bradley_terry.estimate import Maximum, Posterior
from bandit_agents.bradley_terry.inputs import read_games
from bandit_agents.bradley_terry.likelihood import maximum_likelihood
from bandit_agents.bradley_terry.ranking import Ranking
from bandit_agents.bradley_terry.sampling import sample_posterior
from bandit_agents.bradley_terry.schedule import MAX_GAMES, schedule_of
from bandit_agents.bradley_terry.selection import select_players
from bandit_agents.bradley_terry.weighted import PROPOSALS, weighted_estimate
from bandit_envs.core import checks
from bandit_envs.core.random import seed_key
from bandit_envs.errors import InputError

METHODS = ("gibbs", "mm", *PROPOSALS)
PRIORS = ("learned", "exponential")


def fit(
    games: Any,
    method: str = "gibbs",
    seed: int | None = None,
    *,
    prior: str | None = None,
    draws: int | None = None,
    effective_sample: float | None = None,
    home_advantage: bool = False,
    min_games: int = 0,
    largest_group: bool = False,
    columns: Mapping[str, str] | None = None,
    encoding: str = "utf-8-sig",
) -> Ranking:
    """Estimate Bradley-Terry strengths. A drawn game is half a win for each side.

    Parameters
    ----------
    games : path, DataFrame, list or matrix
        A file or DataFrame of games, a list of (winner, loser) tuples, or a matrix, dense or
        sparse, whose row beats its column so many times.
    method : {"gibbs", "mm", "raw", "stratified", "importance"}
        The posterior by Markov chains, maximum likelihood, or a weighted estimator of the thesis.
    seed : int, optional
        The same seed gives the same numbers.
    prior : {"learned", "exponential"}, optional
        "learned", the default of "gibbs", takes log strengths to be normal and learns their
        spread. "exponential" is the thesis's Exp(1), the only prior of its weighted estimators.
    draws : int, optional
        Sample exactly this many.
    effective_sample : float, optional
        Otherwise sample until every player has this many effective draws; 400 by default.
    home_advantage : bool
        Also estimate a factor on the home side's strength.
    min_games : int
        Rank only players with this many games. The others' games still count for their opponents.
    largest_group : bool
        Fit only the largest group of players for whom the maximum likelihood exists.
    columns : mapping, optional
        Columns by role, as in {"winner": "Sieger", "ignore": "minutes+crowd"}.
    encoding : str
        That of a text file.

    Returns
    -------
    Ranking
        The leaderboard in `table`, and how the data were read in `reading` and `notes`.

    References
    ----------
    Zhang (2021), Some Bandit Problems, chapter 5. Hunter (2004), MM algorithms for generalized
    Bradley-Terry models. Caron and Doucet (2012), Efficient Bayesian inference for generalized
    Bradley-Terry models.
    """
    method = checks.choice("method", method, METHODS)
    if method == "mm":
        options = {"prior": prior, "draws": draws, "effective_sample": effective_sample}
        checks.absent("for mm, which does not sample a posterior", **options)
    else:
        prior = _checked_prior(prior, method)
    if draws is not None:
        checks.absent("together with draws", effective_sample=effective_sample)
        draws = checks.integer("draws", draws, 1, 10**10)
    target = 400 if effective_sample is None else effective_sample
    target = checks.number("effective_sample", target, 10, 1e6, "[]")
    min_games = checks.integer("min_games", min_games, 0, MAX_GAMES)
    home_advantage = checks.flag("home_advantage", home_advantage)
    largest_group = checks.flag("largest_group", largest_group)
    rng = np.random.default_rng(seed_key(seed))

    games = read_games(games, columns, encoding, venues=home_advantage)
    everyone = schedule_of(games, home_advantage)
    selection = select_players(everyone, method == "mm", largest_group, min_games)
    schedule, ranked = everyone.among(selection.fitted), selection.ranked[selection.fitted]
    if home_advantage and not schedule.n_hosted:
        raise InputError("A home advantage needs games with a home side among the ranked players.")
    estimate: Maximum | Posterior
    if prior is None:
        estimate = Maximum(schedule, ranked, maximum_likelihood(schedule), rng)
    elif method == "gibbs":
        estimate = sample_posterior(schedule, ranked, prior, rng, draws, target)
    else:
        estimate = weighted_estimate(schedule, ranked, method, rng, draws, target)
    return Ranking(games, everyone, selection, estimate, method, prior)


def _checked_prior(prior: str | None, method: str) -> str:
    if prior is None:
        return "learned" if method == "gibbs" else "exponential"
    prior = checks.choice("prior", prior, PRIORS)
    if prior == "learned" and method != "gibbs":
        raise InputError(f'The {method} estimator has only the exponential prior. Use "gibbs".')
    return prior
