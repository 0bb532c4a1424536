"""What each row of a table of games says: the wins of its first player and of its second."""

from typing import Any

import numpy as np
import pandas as pd

from bandit_agents.data.tables import Table, is_missing, words
from bandit_envs.errors import InputError

_FIRST = {"left", "home", "h", "first", "white", "a", "model a", "1 0", "win", "w", "won"}
_SECOND = {"right", "away", "second", "black", "b", "model b", "0 1", "loss", "l", "lost"}
_TIE = {
    "tie",
    "draw",
    "d",
    "x",
    "t",
    "drawn",
    "tied",
    "tie bothbad",
    "both bad",
    "1 2 1 2",
    "½ ½",
    "0 5",
}
_TRUE, _FALSE = {"true", "yes", "y", "t", "1", "1.0"}, {"false", "no", "n", "f", "0", "0.0", ""}


def from_scores(table: Table, roles: dict[str, int]) -> np.ndarray:
    """Two columns, of NaN where a game is unplayed."""
    scores = _both(table, roles["first_score"], roles["second_score"], whole=False)
    first = (np.sign(scores[:, 0] - scores[:, 1]) + 1) / 2
    return np.column_stack([first, 1 - first])


def from_win_counts(table: Table, roles: dict[str, int]) -> np.ndarray:
    wins = _both(table, roles["first_wins"], roles["second_wins"], whole=True)
    if "draws" in roles:
        wins += np.nan_to_num(counts(table, roles["draws"]))[:, None] / 2
    return wins


def from_result(table: Table, roles: dict[str, int]) -> np.ndarray:
    """A result is the winner's name, or a word for a side or a tie."""
    result, header = table.column(roles["result"]), table.header
    codes, values = pd.factorize(result)
    meanings = _meanings(
        [words(value) for value in values],
        words(header[roles["first"]]),
        words(header[roles["second"]]),
    )
    by_word = np.array(
        [*(meanings.get(" ".join(words(value)), np.inf) for value in values), np.nan]
    )
    by_word[[is_missing(value) and str(value).lower() != "none" for value in [*values, ""]]] = (
        np.nan
    )
    by_word = by_word[codes]

    said, first, second = (
        _folded(table.column(roles[role])) for role in ("result", "first", "second")
    )
    by_name = np.where(said == first, 1.0, np.where(said == second, 0.0, np.inf))
    decided = np.isfinite(by_name) | ((by_word != 0.5) & ~np.isnan(by_word))
    all_names, all_words = (np.isfinite(reading[decided]).all() for reading in (by_name, by_word))
    if all_names == all_words:
        table.refuse(
            np.isfinite(by_name) & np.isfinite(by_word) & (by_name != by_word) & (by_word != 0.5),
            lambda row: f"the result {result.iloc[row]!r} could be a player's name or a side",
        )
    first_wins = (
        by_word if all_words and not all_names else np.where(np.isfinite(by_name), by_name, by_word)
    )
    table.refuse(
        np.isinf(first_wins),
        lambda row: (
            f"the result {result.iloc[row]!r} is neither player's name, nor left, right or tie"
            + "; numbers could mean either side" * str(result.iloc[row]).lstrip("-").isdigit()
        ),
    )
    return np.column_stack([first_wins, 1 - first_wins])


def _meanings(
    seen: list[tuple[str, ...]], first: tuple[str, ...], second: tuple[str, ...]
) -> dict[str, float]:
    meanings = dict.fromkeys(_FIRST, 1.0) | dict.fromkeys(_SECOND, 0.0) | dict.fromkeys(_TIE, 0.5)
    spelt = {" ".join(value) for value in seen}
    if "h" in spelt or ("away" in second and "b" not in spelt):
        meanings["a"] = 0.0
    if "0 5" in spelt:  # the first player's points: 1, 0.5 or 0
        meanings |= {"1": 1.0, "0": 0.0, "0 0": 0.0}
    elif spelt & {"2", "x"} and "0" not in spelt:
        meanings |= {"1": 1.0, "2": 0.0}
    return meanings | {" ".join(first): 1.0, " ".join(second): 0.0}


def flags(table: Table, index: int) -> np.ndarray:
    column = table.column(index)
    spelt = _folded(column)
    table.refuse(
        ~np.isin(spelt, [*_TRUE, *_FALSE]),
        lambda row: f"{column.iloc[row]!r} under {table.header[index]!r} is neither true nor false",
    )
    return np.isin(spelt, [*_TRUE])


def counts(table: Table, index: int) -> np.ndarray:
    values = table.numbers(index, whole=True)
    table.refuse(values < 0, lambda row: f"{table.header[index]!r} is negative")
    return values


def _both(table: Table, first: int, second: int, whole: bool) -> np.ndarray:
    if first == second:
        raise InputError(f"The column {table.header[first]!r} cannot serve both players.")
    both = np.column_stack(
        [counts(table, i) if whole else table.numbers(i) for i in (first, second)]
    )
    names = table.header[first], table.header[second]
    table.refuse(
        np.isnan(both).sum(1) == 1,
        lambda row: f"only one of {names[0]!r} and {names[1]!r} is filled in",
    )
    return both


def _folded(column: Any) -> np.ndarray:
    codes, values = pd.factorize(column)
    return np.array([*(" ".join(str(value).casefold().split()) for value in values), ""], object)[
        codes
    ]
