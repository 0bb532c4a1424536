"""Game results, from a file, a DataFrame, a list of games or a matrix of wins."""

import os
import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from bandit_agents.data import outcomes
from bandit_agents.data.columns import assign_roles
from bandit_agents.data.squares import holds_preferences, read_square
from bandit_agents.data.tables import Sheet, Table
from bandit_envs.core import checks
from bandit_envs.errors import InputError

MAX_PLAYERS = 500_000
_READERS = {
    "first_score": outcomes.from_scores,
    "result": outcomes.from_result,
    "first_wins": outcomes.from_win_counts,
}


@dataclass(frozen=True)
class Games:
    """Rows of results between players by number. A draw is half a win for each."""

    players: pd.Index
    first: np.ndarray
    second: np.ndarray
    first_wins: np.ndarray
    second_wins: np.ndarray
    #: Whether the first player was at home; None if the data do not say.
    at_home: np.ndarray | None = None
    #: What the user should know of how the data were read.
    notes: tuple[str, ...] = ()


def read_games(
    source: Any, columns: Mapping[str, str] | None = None, encoding: str = "utf-8-sig"
) -> Games:
    """`columns` names those that are not recognised, as in {"winner": "W", "loser": "L"}."""
    columns = columns or {}
    if isinstance(source, Games):
        return source
    if isinstance(source, str | os.PathLike):
        found = games_or_square(Sheet(source, encoding), columns)
        return found if isinstance(found, Games) else from_square(found)
    if isinstance(source, pd.DataFrame):
        if not columns and sorted(map(str, source.index)) == sorted(map(str, source.columns)):
            return from_square(source.rename(columns=str)[list(map(str, source.index))])
        roles = assign_roles(list(map(str, source.columns)), columns)
        if roles is None:
            raise _unrecognised("The DataFrame", list(map(str, source.columns)), columns)
        return _from_table(Table(source, "The DataFrame", "row"), roles)
    if sparse.issparse(source):
        return _from_matrix(sparse.coo_array(source), pd.RangeIndex(source.shape[0]))
    if not isinstance(source, list | tuple | np.ndarray) or len(source) == 0:
        raise InputError(
            "Games must be a path, a DataFrame, a matrix of wins, or (winner, loser) pairs."
        )
    if np.ndim(source[0]) == 1 and len(source[0]) == 2 and not _is_two_by_two(source):
        return _from_pairs(source)
    return from_square(pd.DataFrame(checks.floats("A matrix of wins", source, 2)))


def games_or_square(sheet: Sheet, columns: Mapping[str, str]) -> Games | pd.DataFrame:
    table = sheet.table(lambda row: assign_roles(row, columns))
    if table is not None:
        return _from_table(table, assign_roles(table.header, columns) or {})
    square = None if columns else read_square(sheet)
    if square is None:
        raise _unrecognised(sheet.source, sheet.likely_header(), columns)
    return square


def from_square(square: pd.DataFrame) -> Games:
    """Row beats column so many times."""
    values = checks.floats("A matrix of wins", square, 2)
    if values.shape[0] != values.shape[1]:
        raise InputError(f"A matrix of wins must be square, not of shape {values.shape}.")
    if (np.diag(values) == 0.5).all() and holds_preferences(square):
        raise InputError("This table holds win probabilities, but ranking needs counts of wins.")
    for row, column in np.argwhere(np.isnan(values) & (values.T > 0))[:1]:
        raise InputError(
            f"The wins of {square.index[row]!r} over {square.index[column]!r} are missing, though "
            "the reverse is given. Write 0 if there were none."
        )
    return _from_matrix(sparse.coo_array(np.where(np.isnan(values), 0, values)), square.index)


def _from_matrix(wins: Any, players: pd.Index) -> Games:
    if wins.shape[0] != wins.shape[1] or players.has_duplicates:
        raise InputError("A matrix of wins must be square, with a different name for each player.")
    bad = ~(np.isfinite(wins.data) & (wins.data >= 0)) | ((wins.row == wins.col) & (wins.data != 0))
    for cell in np.flatnonzero(bad)[:1]:
        winner, loser = players[wins.row[cell]], players[wins.col[cell]]
        raise InputError(f"{winner!r} cannot have {wins.data[cell]:g} wins over {loser!r}.")
    return Games(players, wins.row, wins.col, wins.data.astype(float), np.zeros(len(wins.data)))


def _is_two_by_two(source: Any) -> bool:
    return (
        len(source) == 2
        and not isinstance(source[0], tuple)
        and np.asarray(source).dtype.kind in "iuf"
    )


def _from_pairs(pairs: Any) -> Games:
    try:
        if set(map(len, pairs)) != {2}:
            raise TypeError
        columns = {
            name: np.fromiter(map(itemgetter(side), pairs), object, len(pairs))
            for side, name in enumerate(("winner", "loser"))
        }
    except TypeError:
        raise InputError("Each game in a list must be a pair: (winner, loser).") from None
    cells = pd.DataFrame(columns, dtype=object, copy=False)
    return _from_table(Table(cells, "The list of games", "game"), {"winner": 0, "loser": 1})


def _from_table(table: Table, roles: dict[str, int]) -> Games:
    readings = [read(table, roles) for role, read in _READERS.items() if role in roles]
    sides = ("first", "second") if readings else ("winner", "loser")
    wins = readings[0] if readings else np.broadcast_to([1.0, 0.0], (len(table.cells), 2))
    for other in readings[1:]:
        table.refuse(
            ~np.isclose(wins, other, equal_nan=True).all(1),
            lambda row: (
                "its columns can be read two ways, with different results; name those to "
                "use, as in result=... or first_score=..."
            ),
        )
    if "draws" in roles and not readings:
        wins = np.where(outcomes.flags(table, roles["draws"])[:, None], 0.5, wins)
    if "count" in roles and "first_wins" not in roles:
        times = outcomes.counts(table, roles["count"])
        table.refuse(np.isnan(times) & ~np.isnan(wins[:, 0]), lambda row: "its count is missing")
        wins = wins * times[:, None]
    played = ~np.isnan(wins[:, 0])
    notes = [f"{(~played).sum():,} unplayed fixtures, with no result, were left out."] * (
        not played.all()
    )
    if notes:
        table, wins = Table(table.cells[played], table.source, table.unit), wins[played]
    if not len(wins):
        raise InputError(f"{table.source} has no played games.")

    players, first, second = _number_players(table, roles[sides[0]], roles[sides[1]])
    if table.unit == "line":
        players, first, second = _merge_spellings(players, first, second, notes)
    table.refuse(first == second, lambda row: f"{players[first[row]]!r} is both players")
    at_home = None
    if "home" in roles and readings:
        at_home = (
            ~outcomes.flags(table, roles["neutral"])
            if "neutral" in roles
            else np.ones(len(wins), bool)
        )
    return Games(players, first, second, wins[:, 0], wins[:, 1], at_home, tuple(notes))


def _number_players(table: Table, *columns: int) -> tuple[pd.Index, np.ndarray, np.ndarray]:
    (first, names), (second, other_names) = (pd.factorize(table.column(index)) for index in columns)
    players = pd.Index(list(dict.fromkeys([*names, *other_names])), tupleize_cols=False)
    checks.integer("The number of players", len(players), 1, MAX_PLAYERS)
    missing = (first < 0) | (second < 0)
    second = np.append(players.get_indexer(other_names), -1)[second]
    if "" in players:
        missing |= (first == players.get_loc("")) | (second == players.get_loc(""))
    table.refuse(missing, lambda row: "a player's name is missing")
    return players, first, second


def _merge_spellings(
    players: pd.Index, first: np.ndarray, second: np.ndarray, notes: list[str]
) -> tuple[pd.Index, np.ndarray, np.ndarray]:
    """Names that differ only in case, width, spacing or a last dot are one player, unless they ever meet."""
    groups = pd.factorize(np.array([_loosely(name) for name in players], object))[0]
    rivals = groups[first[(groups[first] == groups[second]) & (first != second)]]
    groups = pd.factorize(np.where(np.isin(groups, rivals), -1 - np.arange(len(players)), groups))[
        0
    ]
    uses = np.bincount(np.append(first, second))
    usual = pd.Series(uses).groupby(groups).idxmax().to_numpy()
    merged = [
        f"{name!r} as {players[usual[group]]!r}"
        for name, group in zip(players, groups, strict=True)
        if name != players[usual[group]]
    ]
    if merged:
        notes.append(
            f"Read {', '.join(merged[:5])}{f' and {len(merged) - 5} more' * (len(merged) > 5)}."
        )
    return players[usual], groups[first], groups[second]


def _loosely(name: str) -> str:
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split()).rstrip(".\0")


def _unrecognised(source: str, header: list[str], columns: Mapping[str, str]) -> InputError:
    said = f" with {', '.join(f'{role}={name}' for role, name in columns.items())}" * bool(columns)
    return InputError(
        f"{source}: cannot tell who won from the columns {header[:20]}{said}. Name them: winner and "
        "loser; or first and second, with result, with first_score and second_score, or with "
        "first_wins and second_wins. A square table needs the same names on rows and columns."
    )
