"""Instances of the dueling problems, from a file of preferences or of games."""

import logging
from collections.abc import Mapping
from os import PathLike

import numpy as np
import pandas as pd

from bandit_agents.bradley_terry.fitting import fit
from bandit_agents.data.games import from_square, games_or_square
from bandit_agents.data.squares import holds_preferences
from bandit_agents.data.tables import Sheet
from bandit_envs.core import checks
from bandit_envs.core.arms import Arms
from bandit_envs.dueling.instances import MAX_ARMS, checked_preferences

_LOG = logging.getLogger("bandit_envs")


def read_duels(
    path: str | PathLike[str], columns: Mapping[str, str] | None, encoding: str
) -> pd.DataFrame | pd.Series:
    """A file's preference matrix, or the posterior mean strengths of its games."""
    found = games_or_square(Sheet(path, encoding), columns or {})
    if isinstance(found, pd.DataFrame) and holds_preferences(found):
        return found.mask(np.eye(len(found), dtype=bool) & found.isna(), 0.5)
    ranking = fit(from_square(found) if isinstance(found, pd.DataFrame) else found, seed=0)
    for note in ranking.notes:
        _LOG.warning(note)
    return ranking.table.strength


def as_strengths(instance: pd.DataFrame | pd.Series) -> pd.Series:
    """Strengths as they are, or those that fit a preference matrix best."""
    if isinstance(instance, pd.Series):
        return instance
    _LOG.warning(
        "Using the strengths that fit these preferences best; CondorcetDuel takes them as they are."
    )
    arms = Arms(None, instance, None, None, default=0, limit=MAX_ARMS)
    wins = checked_preferences(instance, arms) * (1 - np.eye(arms.count))
    return fit(pd.DataFrame(wins, instance.index, instance.index), "mm").strengths


def as_preferences(instance: pd.DataFrame | pd.Series) -> pd.DataFrame:
    """A preference matrix as it is, or the one that strengths imply."""
    if isinstance(instance, pd.DataFrame):
        return instance
    checks.integer("The number of arms", len(instance), 2, MAX_ARMS)
    values = instance.to_numpy()
    chances = values[:, None] / np.add.outer(values, values)
    return pd.DataFrame(chances, instance.index, instance.index)
