"""Instances of the dueling problems, from a file of preferences or of games."""

import logging
from collections.abc import Mapping
from os import PathLike

import numpy as np
import pandas as pd

from bandit_agents.bradley_terry.fitting import fit
from bandit_agents.bradley_terry.inputs import from_square, games_or_square, holds_preferences
from bandit_agents.data.files import Sheet
from bandit_agents.data.games import Games
from bandit_envs.core import checks
from bandit_envs.core.arms import Arms
from bandit_envs.dueling.instances import checked_preferences, implied_preferences
from bandit_envs.dueling.known import MAX_ARMS
from bandit_envs.rendering.text import printable

_LOG = logging.getLogger("bandit_envs")


def read_duels(
    path: str | PathLike[str], columns: Mapping[str, str] | None, encoding: str
) -> pd.DataFrame | pd.Series:
    """Read a dueling instance, and log how the file was read.

    Parameters
    ----------
    path : path
        A preference matrix, or games in any form that `fit` takes.
    columns : mapping or None
        Columns by role, as for `fit`.
    encoding : str
        That of a text file.

    Returns
    -------
    pandas.DataFrame or pandas.Series
        The preference matrix, or the ranked players' posterior mean strengths, largest first.
    """
    found = games_or_square(Sheet(path, encoding), columns or {})
    if not isinstance(found, Games) and holds_preferences(found):
        _log(f"Read {path} as a square table of win probabilities.", *found.notes)
        return found.cells.mask(np.eye(len(found.cells), dtype=bool) & found.cells.isna(), 0.5)
    ranking = fit(found if isinstance(found, Games) else from_square(found), seed=0)
    _log(ranking.reading, *ranking.notes)
    return ranking.strengths.dropna().sort_values(ascending=False, kind="stable")


def as_strengths(instance: pd.DataFrame | pd.Series) -> pd.Series:
    """Strengths as they are, or those that fit a preference matrix best."""
    if isinstance(instance, pd.Series):
        return instance
    _log(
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
    return pd.DataFrame(implied_preferences(instance.to_numpy()), instance.index, instance.index)


def _log(*lines: str) -> None:
    for line in lines:
        _LOG.warning(printable(line))
