"""From a user's file to the settings of a problem."""

from collections.abc import Mapping
from os import PathLike
from typing import Any

from bandit_agents.bradley_terry.instances import as_preferences, as_strengths, read_duels
from bandit_agents.catalog import BEST_ARMS, BEST_DUELER, DUELS
from bandit_agents.data.means import read_means
from bandit_envs.errors import InputError
from bandit_envs.registry import full_id, short_name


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
    instance = read_duels(path, columns, encoding)
    if problem == "CondorcetDuel" or (problem == "BestDueler" and instance.ndim == 2):
        return {"preferences": as_preferences(instance)}
    return {"strengths": as_strengths(instance)}
