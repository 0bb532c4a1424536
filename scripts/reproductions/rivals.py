"""Finds the best published rule for a case, and sets another agent beside it."""

from typing import Any

import pandas as pd

from bandit_agents import compare
from bandit_agents.catalog import OWN_AGENTS, agent_names
from reproductions.page import estimate


def published(id: str) -> list[str]:
    return [name for name in agent_names(id) if name not in OWN_AGENTS]


def costs(id: str, agents: list[str], runs: int, settings: dict[str, Any]) -> pd.DataFrame:
    """A column for each agent, and a row for each episode."""
    episodes = compare(id, agents, runs, **settings).episodes
    return episodes.pivot(index="episode", columns="agent", values="cost")


def best_of(id: str, rivals: list[str], runs: int, settings: dict[str, Any]) -> pd.Series:
    """The costs of the best. All play a twentieth of the episodes, four a quarter, and two all."""
    for share, places in ((20, 4), (4, 2)):
        if len(rivals) > places:
            means = costs(id, rivals, max(runs // share, 2), settings).mean().nsmallest(places)
            rivals = list(means.index[means <= 3 * means.min()])
    finals = costs(id, rivals, runs, settings)
    return finals[finals.mean().idxmin()]


def ratio(ours: pd.Series, theirs: pd.Series, places: int = 2) -> str:
    """Of mean costs, on the episodes that both played, with its standard error."""
    ours = ours[theirs.index]
    value = ours.mean() / theirs.mean()
    return estimate(value, (ours - value * theirs).sem() / theirs.mean(), places)
