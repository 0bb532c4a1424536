"""From a user's file to the settings of a problem."""

import logging
from collections.abc import Mapping
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd

from bandit_agents.bradley_terry import fit
from bandit_agents.catalog import BEST_ARMS, BEST_DUELER, DUELS
from bandit_agents.data.games import from_square, games_or_square
from bandit_agents.data.means import read_means
from bandit_agents.data.squares import holds_preferences
from bandit_agents.data.tables import Sheet
from bandit_envs.core import checks
from bandit_envs.core.arms import Arms
from bandit_envs.dueling.instances import MAX_ARMS, checked_preferences
from bandit_envs.errors import InputError
from bandit_envs.registry import full_id, short_name

_LOG = logging.getLogger("bandit_envs")


def read_instance(
    id: str,
    path: str | PathLike[str],
    columns: Mapping[str, str] | None = None,
    encoding: str = "utf-8-sig",
) -> dict[str, Any]:
    """Settings that make a problem play the instance in a file.

    Best-arm problems take means. Dueling ones take a preference matrix, or game results through
    their posterior mean strengths.
    """
    problem = short_name(full_id(id))
    if problem in BEST_ARMS:
        return {"means": read_means(path, columns, encoding)}
    if problem not in DUELS + BEST_DUELER:
        raise InputError(f"{problem} has no instance to read from a file. Set its prior instead.")
    found = games_or_square(Sheet(path, encoding), columns or {})
    if isinstance(found, pd.DataFrame) and holds_preferences(found):
        preferences = found.mask(np.eye(len(found), dtype=bool) & found.isna(), 0.5)
        if problem != "BradleyTerryDuel":
            return {"preferences": preferences}
        _LOG.warning(
            "Using the strengths that fit these preferences best; CondorcetDuel takes them as they are."
        )
        arms = Arms(None, preferences, None, None, default=0, limit=MAX_ARMS)
        wins = checked_preferences(preferences, arms) * (1 - np.eye(arms.count))
        return {"strengths": fit(pd.DataFrame(wins, found.index, found.index), "mm").strengths}
    ranking = fit(from_square(found) if isinstance(found, pd.DataFrame) else found, seed=0)
    for note in ranking.notes:
        _LOG.warning(note)
    strengths = ranking.table.strength
    if problem != "CondorcetDuel":
        return {"strengths": strengths}
    checks.integer("The number of arms", len(strengths), 2, MAX_ARMS)
    values = strengths.to_numpy()
    return {
        "preferences": pd.DataFrame(
            values[:, None] / np.add.outer(values, values), strengths.index, strengths.index
        )
    }
