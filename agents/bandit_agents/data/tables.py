"""A table whose columns have roles, and whose rows remember where they came from."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partialmethod
from typing import Any

import numpy as np
import pandas as pd

from bandit_envs.errors import InputError

MISSING = {"", "-", "\u2013", "\u2014", "*", "na", "n/a", "#n/a", "nan", "null", "none"}
TOTAL = "(grand )?totals?|sum|all"
_FLAGS = {"true": 1, "yes": 1, "y": 1, "t": 1, "false": 0, "no": 0, "n": 0, "f": 0}


@dataclass
class Table:
    """Cells under a header. A column is given by its place, or by its role in `roles`."""

    cells: pd.DataFrame
    source: str
    unit: str
    notes: list[str] = field(default_factory=list)
    roles: dict[str, list[int]] = field(default_factory=dict)

    def name(self, column: int | str) -> str:
        """The column's heading."""
        return "+".join(str(self.cells.columns[place]) for place in self._places(column))

    def distinct(self, column: int | str, most: int | None = None) -> tuple[np.ndarray, list[Any]]:
        """Each row's code, and the value of each code. The last, "", is for cells with no value."""
        cells = self.cells.iloc[:, self._places(column)[0]]
        try:
            codes, values = pd.factorize(cells)
        except TypeError:  # cells that hold lists, such as conversations
            codes, values = pd.factorize(cells.map(str))
        return codes.astype(np.int32), [*map(tidy, values[:most].tolist()), ""]

    def sample(self, column: int | str) -> list[str]:
        """The column's first thousand distinct texts, folded."""
        return [text for text in map(folded, self.distinct(column, 1000)[1]) if text]

    def numbers(self, column: int | str, counts: bool = False) -> np.ndarray:
        """The column's numbers, NaN where it is empty. A role's columns, if any, are added up."""
        total = np.zeros(len(self.cells))
        for place in self._places(column):
            codes, values = self.distinct(place)
            numbers = parse_numbers(values, counts)[codes]
            self.refuse(np.isinf(numbers), "is no number, or may have a thousands separator", place)
            self.refuse(counts & (numbers < 0), "is negative", place)
            total += numbers
        return total

    counts = partialmethod(numbers, counts=True)

    def refuse(self, bad: Any, problem: str, column: int | str | None = None) -> None:
        """Raise for the first row where `bad` is true, quoting its cell in `column`."""
        rows = np.flatnonzero(bad)
        if len(rows):
            if column is not None:
                cell = self.cells.iat[rows[0], self._places(column)[0]]
                problem = f"{str(cell)!r} under {self.name(column)!r} {problem}"
            first, *others = self.cells.index[rows].tolist()
            also = f" Also {self.unit} {some_of(others, 5)}." if others else ""
            raise InputError(f"{self.source}, {self.unit} {first}: {problem}.{also}")

    def _places(self, column: int | str) -> list[int]:
        return self.roles.get(column, []) if isinstance(column, str) else [column]


def parse_numbers(cells: Sequence[Any], counts: bool = False) -> np.ndarray:
    """NaN for an empty cell, and infinity for one that is not a number, or could be two."""
    texts = [re.sub(r"(?<=\d)[\s'\u2019](?=\d{3}\b)", "", folded(cell)) for cell in cells]
    numbers = np.array(list(map(_number, texts)), float)
    # In 1.250 or 1,250, only the other cells can show that the mark is a decimal one.
    grouped = [bool(re.fullmatch(r"-?[1-9]\d{0,2}[.,]\d{3}", text)) for text in texts]
    others = "".join(texts[i] for i in np.flatnonzero(np.isfinite(numbers)) if not grouped[i])
    decimal_marks = set(others) if others or counts else {"."}
    for i in np.flatnonzero(grouped).tolist():
        if isinstance(cells[i], str) and texts[i][-4] not in decimal_marks:
            numbers[i] = np.inf
    return numbers


def _number(text: str) -> float:
    if text in MISSING or text in _FLAGS:
        return _FLAGS.get(text, np.nan)
    try:
        return float(re.sub(" ?%$", "e-2", text.replace(",", ".").replace("\u2212", "-")))
    except ValueError:
        return np.inf


def tidy(cell: Any) -> Any:
    """Text with no padding, and with accents and spaces in one form. Other values as they are."""
    if not isinstance(cell, str):
        return cell
    return unicodedata.normalize("NFC", cell).replace("\xa0", " ").strip().rstrip("\0")


def folded(cell: Any) -> str:
    """A cell as text in which case, width and spacing make no difference."""
    return " ".join(unicodedata.normalize("NFKC", str(cell)).casefold().split())


def some_of(values: Sequence[Any], most: int = 12) -> str:
    """The first few values, for a message."""
    shown = ", ".join(map(repr, values[:most]))
    return shown if len(values) <= most else f"{shown} and {len(values) - most:,} more"
