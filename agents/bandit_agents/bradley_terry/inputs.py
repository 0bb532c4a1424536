"""What `fit` takes, as games: a file, a DataFrame, a list of pairs or a matrix of wins."""

import array
import collections
import itertools
import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from bandit_agents.data.files import UTF8, Sheet
from bandit_agents.data.games import Games, check_players, from_table
from bandit_agents.data.shapes import find_shape
from bandit_agents.data.squares import read_square
from bandit_agents.data.tables import Table
from bandit_envs.core import checks
from bandit_envs.errors import InputError


def read_games(
    source: Any,
    columns: Mapping[str, str] | None = None,
    encoding: str = UTF8,
    venues: bool = False,
) -> Games:
    """The games in `source`; with `venues`, also who was at home."""
    columns = columns or {}
    if "neutral" in columns and not venues:
        raise InputError("neutral= has no effect without a home advantage.")
    if isinstance(source, str | os.PathLike):
        found = games_or_square(Sheet(source, encoding), columns, venues)
        return found if isinstance(found, Games) else from_square(found)
    if encoding != UTF8:
        raise InputError("encoding goes with a file.")
    if isinstance(source, pd.DataFrame):
        return _from_frame(source, columns, venues)
    if columns:
        raise InputError("columns goes with a file or a DataFrame.")
    if isinstance(source, Games):
        return source
    if sparse.issparse(source):
        return _from_matrix(sparse.coo_array(source), pd.RangeIndex(source.shape[0]), "The matrix")
    if not isinstance(source, list | tuple | np.ndarray) or len(source) == 0:
        raise InputError(
            "Games must be a path, a DataFrame, a matrix of wins, or (winner, loser) pairs."
        )
    if np.ndim(source[0]) == 1 and len(source[0]) == 2 and not _is_two_by_two(source):
        return _from_pairs(source)
    wins = pd.DataFrame(checks.floats("A matrix of wins", source, 2))
    return from_square(Table(wins, "The matrix", "row"))


def games_or_square(
    sheet: Sheet, columns: Mapping[str, str], venues: bool = False
) -> Games | Table:
    """A file's games or, if no row is a header of games, its square table."""
    if table := sheet.find(lambda rows: find_shape(rows[0], columns)[1]):
        return from_table(table, columns, venues, from_file=True)
    if square := read_square(sheet, columns):
        return square
    raise _unrecognised(str(sheet.path), sheet.likely_header(), columns)


def holds_preferences(square: Table) -> bool:
    """Whether its cells are probabilities rather than wins, which come in halves at the finest."""
    cells = np.nan_to_num(square.cells.to_numpy(float))
    return bool((np.diag(cells) == 0.5).all() or (cells.max() <= 1 and (2 * cells % 1).any()))


def from_square(square: Table) -> Games:
    """Row beats column so many times."""
    values, names = checks.floats("A matrix of wins", square.cells, 2), square.cells.index
    if values.shape[0] != values.shape[1]:
        raise InputError(f"A matrix of wins must be square, not of shape {values.shape}.")
    if (np.diag(values) == 0.5).all():
        raise InputError("This table holds win probabilities, but ranking needs counts of wins.")
    if len(gaps := np.argwhere(np.isnan(values) & (values.T > 0))):
        winner, loser = names[gaps[0]].tolist()
        raise InputError(
            f"The wins of {winner!r} over {loser!r} are missing, though the reverse is given. "
            "Write 0 if there were none."
        )
    wins = sparse.coo_array(np.where(np.isnan(values), 0, values))
    return _from_matrix(wins, names, square.source)._replace(notes=tuple(square.notes))


def _from_frame(frame: pd.DataFrame, columns: Mapping[str, str], venues: bool) -> Games:
    header, source = list(map(str, frame.columns)), "The DataFrame"
    if not columns and len(frame) == len(header) and set(map(str, frame.index)) == set(header):
        square = frame.rename(columns=str)[list(map(str, frame.index))]
        return from_square(Table(square, source, "row"))
    if not find_shape(header, columns)[1]:
        raise _unrecognised(source, header[:20], columns)
    return from_table(Table(frame, source, "row"), columns, venues, from_file=False)


def _from_matrix(wins: Any, players: pd.Index, source: str) -> Games:
    if wins.shape[0] != wins.shape[1] or players.has_duplicates:
        raise InputError("A matrix of wins must be square, with a different name for each player.")
    bad = ~(np.isfinite(wins.data) & (wins.data >= 0)) | ((wins.row == wins.col) & (wins.data != 0))
    if bad.any():
        winner, loser = players[[wins.row[bad][0], wins.col[bad][0]]].tolist()
        raise InputError(f"{winner!r} cannot have {wins.data[bad][0]:g} wins over {loser!r}.")
    reading = f"{source}: {wins.sum():,.10g} games in a square table, whose row beats its column."
    return Games(players, wins.row, wins.col, wins.data.astype(float), np.zeros(wins.nnz), reading)


def _is_two_by_two(source: Any) -> bool:
    is_nested = len(source) == 2 and not isinstance(source[0], tuple) and len(source[1]) == 2
    return is_nested and np.asarray(source).dtype.kind in "iuf"


def _from_pairs(pairs: Any) -> Games:
    numbers: dict[Any, int] = collections.defaultdict(itertools.count().__next__)
    try:  # `array` takes in a long list twice as fast as NumPy does
        first = np.asarray(array.array("I", [numbers[winner] for winner, _ in pairs])).view("i4")
        second = np.asarray(array.array("I", [numbers[loser] for _, loser in pairs])).view("i4")
    except TypeError, ValueError:
        raise InputError("Each game in a list must be a pair: (winner, loser).") from None
    players = pd.Index(list(numbers), tupleize_cols=False)
    table = Table(pd.DataFrame(index=range(len(pairs))), "The list of games", "game")
    check_players(table, players, first, second, played=True)
    reading = f"{table.source}: {len(pairs):,} games, each as (winner, loser)."
    return Games(players, first, second, np.ones(len(pairs)), np.zeros(len(pairs)), reading)


def _unrecognised(source: str, header: list[str], columns: Mapping[str, str]) -> InputError:
    said = "".join(f", with {role}={name}" for role, name in columns.items())
    return InputError(
        f"{source}: cannot tell who won from the columns {header}{said}. Name them: winner and "
        "loser; or first and second, with result, with first_score and second_score, or with "
        "first_wins and second_wins. A square table needs the same names on rows and columns."
    )
