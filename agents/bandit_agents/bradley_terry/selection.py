"""Who is fitted and who is ranked, and what the user is told about the rest."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from bandit_agents.bradley_terry.schedule import Schedule
from bandit_agents.data.tables import some_of
from bandit_envs.errors import InputError

UNCONNECTED = "not connected to the main group"


class Selection(NamedTuple):
    """Masks over all players, of whom the ranked are among the fitted; and why the rest are not."""

    fitted: np.ndarray
    ranked: np.ndarray
    left_out: pd.Series


def select_players(
    schedule: Schedule, needs_maximum: bool, largest_group: bool, min_games: float
) -> Selection:
    """Players with under `min_games` are not ranked, but their games inform those who are."""
    by_wins = needs_maximum or largest_group
    fitted = schedule.linked_by_wins if by_wins else schedule.linked_by_games
    if fitted.sum() < 2:
        fitted = np.zeros(schedule.n, bool)
    few_games = schedule.wins + schedule.losses < min_games
    ranked = fitted & ~few_games
    reasons = np.full(schedule.n, "", object)
    if not ranked.all():
        rules = {
            f"fewer than {min_games:,} games": few_games,
            UNCONNECTED: ~schedule.linked_by_games,
            "never won": schedule.wins == 0,
            "never lost": schedule.losses == 0,
            "in a group that never beat, or never lost to, the rest": ~fitted,
        }
        reasons = np.select(list(rules.values()), list(rules), "")
    left_out = pd.Series(reasons, schedule.players.rename("player"), object, "reason")[~ranked]

    at_fault = left_out[~few_games[~ranked]]
    if by_wins and len(at_fault) and not (largest_group and fitted.any()):
        advice = 'Use method="gibbs" without largest_group, which ranks all who are connected'
        if fitted.any():
            advice = (
                f"Fit the {fitted.sum():,} players for whom it does with largest_group=True "
                '(--largest-group), or use method="gibbs"'
            )
        raise InputError(
            f"No maximum-likelihood estimate exists: {_by_reason(at_fault)}. {advice}."
        )
    if ranked.sum() < 2:
        raise InputError(f"min_games={min_games} leaves fewer than two players to rank.")
    return Selection(fitted, ranked, left_out)


def describe_left_out(left_out: pd.Series) -> str:
    """A note that names some of those who are not ranked, for each reason."""
    return f"Not ranked: {_by_reason(left_out)}."


def _by_reason(reasons: pd.Series) -> str:
    return "; ".join(
        f"{some_of(reasons.index[reasons == reason].tolist())} ({reason})"
        for reason in reasons.unique()
    )
