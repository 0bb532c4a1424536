"""What each row of a table of games says: the wins of its first player, of its second, and draws."""

import re

import numpy as np
import pandas as pd

from bandit_agents.data.headings import words
from bandit_agents.data.tables import MISSING, Table, folded, parse_numbers

TIE = "tied?|drawn?|(tie )?both ?bad"
SCORE = re.compile(r"([\d½./]+) ?[-\u2013:] ?([\d½./]+)")
_POINTS_BY_WORD = {
    "left|home|h|first|white|a|model a|win|w|won": 1.0,
    "right|away|second|black|b|model b|loss|l|lost": 0.0,
    f"{TIE}|d|x|t": 0.5,
}


def sides(table: Table) -> tuple[str, str]:
    """The roles of the columns that name the players."""
    return ("winner", "loser") if "loser" in table.roles else ("first", "second")


def read_outcomes(table: Table) -> np.ndarray:
    """Three rows, of NaN where a game is unplayed. All the ways to read a game must agree."""
    roles = table.roles
    readings = [_as_outcomes(_points(table, role)) for role in ("result", "score") if role in roles]
    if "first_score" in roles:
        readings.append(_as_outcomes((np.sign(np.subtract(*_both(table, "score"))) + 1) / 2))
    draws = np.fmax(table.counts("draws"), 0)  # an empty cell is none
    if "first_wins" in roles:
        readings.append(np.array([*_both(table, "wins"), draws]))
    outcomes = readings[0] if readings else np.zeros((3, len(draws)))
    for other in readings[1:]:
        problem = "its columns can be read two ways; name those to use, as in result=..."
        table.refuse((abs(outcomes - other) > 0).any(axis=0), problem)
        outcomes = np.where(np.isnan(outcomes[0]), other, outcomes)
    if "loser" in roles:  # the winner is known, so the other columns can only show a draw
        table.refuse((outcomes[1] == 1) & ("score" not in roles), "the loser has the better result")
        outcomes[0], outcomes[1], outcomes[2] = outcomes[2] != 1, 0, outcomes[2] == 1

    # Beside a count, a heading in the plural counts draws. Otherwise it marks the rows that are.
    counts_draws = "count" in roles and words(table.name("draws")).endswith("s")
    if "draws" in roles and "first_wins" not in roles and not counts_draws:
        table.refuse(draws % 1 + (draws > 1), "is neither true nor false; see ignore=", "draws")
        outcomes[:, draws == 1] = [[0], [0], [1]]
    if "count" in roles:
        times = table.counts("count")
        is_expected = ~np.isnan(outcomes[0]) & np.not_equal(*_spellings(table, *sides(table)))
        table.refuse(np.isnan(times) & is_expected, "its count is missing")
        outcomes *= times
    if counts_draws and "first_wins" not in roles:
        outcomes[2] += draws
    return outcomes


def _both(table: Table, what: str) -> list[np.ndarray]:
    both = [table.numbers(f"{side}_{what}", counts=what == "wins") for side in ("first", "second")]
    table.refuse(np.isnan(both).sum(axis=0) == 1, f"only one of the players has a {what} entry")
    return both


def _as_outcomes(points: np.ndarray) -> np.ndarray:
    return np.where(np.isnan(points), np.nan, [points == 1, points == 0, points == 0.5])


def _points(table: Table, role: str) -> np.ndarray:
    """The first player's points, from the winner's name, a word for a side or a tie, or a score."""
    codes, values = table.distinct(role)
    by_word = _points_by_word(list(map(folded, values)), *map(table.name, sides(table)))[codes]
    said, first, second = _spellings(table, role, *sides(table))
    by_name = np.select([said == first, said == second], [1, 0], np.inf)
    decided = np.isfinite(by_name) | ((by_word != 0.5) & ~np.isnan(by_word))
    all_names, all_words = (np.isfinite(points[decided]).all() for points in (by_name, by_word))
    if all_names == all_words:
        table.refuse(by_name == 1 - by_word, "could be a player's name or a side", role)
    points = np.where(np.isinf(by_name) | (all_words and not all_names), by_word, by_name)
    problem = "is neither player's name, nor left, right, tie or a score such as 2-1"
    table.refuse(np.isinf(points), f"{problem}; a number could mean either side. See ignore=", role)
    return points


def _points_by_word(texts: list[str], first_column: str, second_column: str) -> np.ndarray:
    """Infinity for a text that is not understood, and NaN for no result."""
    numbers, spelt = parse_numbers(texts), list(map(words, texts))
    meanings: dict[object, float] = {words(first_column): 1.0, words(second_column): 0.0}
    if "h" in spelt or ("away" in words(second_column) and "b" not in spelt):
        meanings["a"] = 0.0
    if 0.5 in numbers:
        meanings |= {1: 1.0, 0.5: 0.5, 0: 0.0}
    elif (2 in numbers or "x" in spelt) and 0 not in numbers:
        meanings |= {1: 1.0, 2: 0.0}

    def points(text: str, word: str, number: float) -> float:
        if text in MISSING - {"none"}:  # "none" could be a tie
            return np.nan
        if score := SCORE.fullmatch(text):
            margin = 0 if score[1] == score[2] else np.subtract(*parse_numbers(score.groups()))
            return (np.sign(margin) + 1) / 2 if np.isfinite(margin) else np.inf
        usual = (value for pattern, value in _POINTS_BY_WORD.items() if re.fullmatch(pattern, word))
        return meanings.get(word, next(usual, meanings.get(number, np.inf)))

    return np.array(list(map(points, texts, spelt, numbers, strict=True)))


def _spellings(table: Table, *roles: str) -> list[np.ndarray]:
    """For each role's rows, numbers that are equal where the cells are, in whatever case."""
    found = [(codes, list(map(folded, values))) for codes, values in map(table.distinct, roles)]
    known = pd.Index(list({text for _, texts in found for text in texts}))
    return [known.get_indexer(texts).astype(np.int32)[codes] for codes, texts in found]
