"""Game results from a table."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from bandit_agents.data.headings import describe, words
from bandit_agents.data.outcomes import read_outcomes, sides
from bandit_agents.data.shapes import settle_roles
from bandit_agents.data.tables import Table, folded, some_of
from bandit_envs.errors import InputError


class Games(NamedTuple):
    """Rows of results between players by number. A draw is half a win for each."""

    players: pd.Index
    first: np.ndarray
    second: np.ndarray
    first_wins: np.ndarray
    second_wins: np.ndarray
    reading: str  # which column took which role, and how many games there are
    notes: tuple[str, ...] = ()  # what was left out or merged
    at_home: np.ndarray | None = None  # whether the first player was; None unless asked and given


def from_table(table: Table, named: Mapping[str, str], venues: bool, from_file: bool) -> Games:
    """The games in a table whose header has a known shape; with `venues`, also who was at home."""
    settle_roles(table, named, venues)
    outcomes, roles = read_outcomes(table), table.roles
    if (unplayed := np.isnan(outcomes[0])).any():
        table.notes.append(f"Rows with no result, left out as unplayed: {unplayed.sum():,}.")
        table.cells, outcomes = table.cells[~unplayed], outcomes[:, ~unplayed]
    if not len(table.cells):
        raise InputError(f"{table.source} has no played games.")
    games, draws = outcomes.sum(axis=0), outcomes[2]
    is_one_hot = "first_wins" in roles and "wins" not in words(table.name("first_wins"))
    if is_one_hot and "draws" not in roles:
        problem = "nobody won, which could be a draw. Remove the row, or add a column of draws"
        table.refuse((games == 0) & (games.max() == 1), problem)

    (first, names), (second, other_names) = map(table.distinct, sides(table))
    players = pd.Index(list(dict.fromkeys(names[:-1] + other_names[:-1])), tupleize_cols=False)
    first = players.get_indexer(names).astype(np.int32).take(first)
    second = players.get_indexer(other_names).astype(np.int32).take(second)
    check_players(table, players, first, second, games > 0)
    if from_file:
        players, first, second = _merge_spellings(table, players, first, second)
    at_home = None
    if venues and ("home" in named or {"home", "host"} & set(words(table.name("first")).split())):
        neutral = np.nan_to_num(table.numbers("neutral"))
        table.refuse((neutral != 0) & (neutral != 1), "is neither true nor false", "neutral")
        at_home = neutral == 0
    totals = f"{table.source}: {games.sum():,.10g} games, of which {draws.sum():,.10g} drawn."
    outcomes[:2, draws > 0] += draws[draws > 0] / 2
    won, lost, reading = outcomes[0], outcomes[1], f"{totals} {describe(table)}"
    return Games(players, first, second, won, lost, reading, tuple(table.notes), at_home)


def check_players(table: Table, players: pd.Index, first: Any, second: Any, played: Any) -> None:
    """Refuse a blank name, whose number may be -1, and a game against oneself."""
    is_blank = np.append(players.isna() | players.isin([""]), True)
    if is_blank[:-1].any() or min(first.min(), second.min()) < 0:
        table.refuse(is_blank[first] | is_blank[second], "a player's name is missing")
    if (alone := (first == second) & played).any():
        table.refuse(alone, f"{players[first[alone]].tolist()[0]!r} is both players")


def _merge_spellings(table: Table, players: pd.Index, first: Any, second: Any) -> tuple:
    """Names that differ only in case, width, spacing or a last dot are one player, unless they meet."""
    groups, spellings = pd.factorize(players.map(lambda name: folded(name).rstrip(".")))
    if len(spellings) == len(players):
        return players, first, second
    rivals = groups[first[(groups[first] == groups[second]) & (first != second)]]
    groups = pd.factorize(np.where(np.isin(groups, rivals), -1 - np.arange(len(groups)), groups))[0]
    usual = players[pd.Series(np.bincount(np.append(first, second))).groupby(groups).idxmax()]
    if merged := list((players + " as " + usual[groups])[players != usual[groups]]):
        table.notes.append(f"Merged spellings: {some_of(merged, 5)}.")
    return usual, groups[first], groups[second]
