"""The one reader of users' files: text cells that remember their line numbers."""

import csv
import io
import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import takewhile
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from bandit_envs.errors import InputError

MAX_FILE_BYTES = 200 * 2**20
_DELIMITERS = "\t;|,"  # a comma last: beside another separator it is a decimal mark
_MISSING = ("", "-", "\u2013", "\u2014", "na", "n/a", "#n/a", "nan", "null", "none")


@dataclass(frozen=True)
class Table:
    """Columns under a header. `place` turns a row's label into words, such as "x.csv, line 7"."""

    cells: pd.DataFrame
    source: str
    unit: str = "line"

    @property
    def header(self) -> list[str]:
        return [str(name) for name in self.cells.columns]

    def column(self, index: int) -> pd.Series:
        return self.cells.iloc[:, index]

    def refuse(self, bad: Any, problem: Callable[[int], str]) -> None:
        """Raise for the first row where `bad` is true, and list where the next ones are."""
        rows = np.flatnonzero(bad)
        if len(rows):
            labels = [str(label) for label in self.cells.index[rows[:6]]]
            more = f" Also {self.unit} {', '.join(labels[1:])}{', ...' * (len(rows) > 6)}." * (
                len(rows) > 1
            )
            raise InputError(f"{self.source}, {self.unit} {labels[0]}: {problem(rows[0])}.{more}")

    def numbers(self, index: int, whole: bool = False) -> np.ndarray:
        """A column's numbers, NaN where it is empty. Counts are `whole`, give or take a half."""
        column, name = self.column(index), self.header[index]
        codes, values = pd.factorize(column)
        parsed = np.array([*(parse_number(value, whole) for value in values), np.nan])[codes]
        self.refuse(
            np.isinf(parsed),
            lambda row: (
                f"{column.iloc[row]!r} under {name!r} is not a plain number"
                + "; write it with no thousands separator"
                * _is_ambiguous(str(column.iloc[row]), whole)
            ),
        )
        return parsed


class Sheet:
    """A file's rows that are not blank."""

    def __init__(self, path: str | PathLike[str], encoding: str = "utf-8-sig") -> None:
        self.source = str(path)
        text = _read_text(Path(path), encoding)
        delimiter = _delimiter(text)
        if delimiter == " ":
            text = re.sub(r"(?m)^[ \t]+|[ \t]+$", "", text).replace("\t", " ")
        reader = csv.reader(
            io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True
        )
        self.rows: list[list[str]] = []
        self.lines: list[int] = []
        line = 1
        try:
            for row in reader:
                cells = [cell.strip() for cell in row]
                if any(cells):
                    self.rows.append(cells)
                    self.lines.append(line)
                line = reader.line_num + 1
        except csv.Error as error:
            raise InputError(f"{path}, line {line}: {error}. Is a quote left open?") from None
        if not self.rows:
            raise InputError(f"{path} is empty.")

    def table(self, is_header: Callable[[Sequence[str]], Any]) -> Table | None:
        """The table under the first row that `is_header`; rows above it are a title."""
        start = next((i for i, row in enumerate(self.rows[:50]) if is_header(row)), None)
        if start is None:
            return None
        header = self.rows[start]
        width = max(i for i, cell in enumerate(header) if cell) + 1
        body = zip(self.lines[start + 1 :], self.rows[start + 1 :], strict=True)
        kept = {line: row for line, row in body if row != header}
        # A pasted-in header repeats; but a row that is too long has slipped its columns.
        for line, row in kept.items():
            if len(row) > len(header) and any(row[len(header) :]):
                raise InputError(
                    f"{self.source}, line {line}: {len(row)} cells under a header of {width}."
                )
        rows = [row[:width] + [""] * (width - len(row)) for row in kept.values()]
        return Table(pd.DataFrame(rows, list(kept), header[:width], dtype=object), self.source)

    def likely_header(self) -> list[str]:
        """For messages: the first of the fullest rows near the top."""
        return [cell for cell in max(self.rows[:50], key=lambda row: sum(map(bool, row))) if cell]


def _read_text(path: Path, encoding: str) -> str:
    if not path.is_file():
        raise InputError(f"There is no file {path}.")
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(
            f"{path} is over the limit of {MAX_FILE_BYTES // 2**20} MiB. "
            "Give a row for each pair, with win counts."
        )
    try:
        return unicodedata.normalize("NFC", path.read_text(encoding))
    except (UnicodeError, LookupError) as error:
        raise InputError(
            f"{path} is not {encoding.removesuffix('-sig')} text ({error}). Save it as CSV in UTF-8, "
            "or give its encoding, such as cp1252 or utf-16."
        ) from None


def _delimiter(text: str) -> str:
    unquoted = re.sub(r'"[^"]*"', "x", text[:100_000])
    top = [line for line in unquoted.splitlines()[:60] if line.strip()]
    lines = top[len(top) // 3 : len(top) - (len(top) > 20)]  # past any title
    common = [mark for mark in _DELIMITERS if sum(mark in line for line in lines) > len(lines) / 2]
    # The true one is in the header too, so it is the last to go missing on the way up.
    above = top[len(top) // 3 :: -1]
    common.sort(key=lambda mark: -len(list(takewhile(lambda line: mark in line, above))))
    if not common:
        return " " if sum(" " in line.strip() for line in lines) > len(lines) / 2 else ","
    sniffer = csv.Sniffer()
    sniffer.preferred, lines = common, [*takewhile(lambda line: common[0] in line, above), *lines]
    try:
        return sniffer.sniff("\n".join(lines).replace("'", ""), "".join(common)).delimiter
    except csv.Error:  # ragged rows, which are reported later with their lines
        return common[0]


def is_missing(value: Any) -> bool:
    return value.lower() in _MISSING if isinstance(value, str) else bool(pd.isna(value))


def parse_number(value: Any, whole: bool = False) -> float:
    """NaN for an empty cell, and infinity for one that is not a number, or could be two."""
    if is_missing(value):
        return np.nan
    text = re.sub(r"(?<=\d)[\s'\u2019](?=\d{3}\b)", "", unicodedata.normalize("NFKC", str(value)))
    if isinstance(value, str) and _is_ambiguous(text, whole):
        return np.inf
    text = text.replace(",", ".").replace("\u2212", "-")
    try:
        return float(f"{text[:-1].strip()}e-2") if text.endswith("%") else float(text)
    except ValueError:
        return np.inf


def _is_ambiguous(text: str, whole: bool) -> bool:
    return bool(
        re.fullmatch(
            r"[1-9]\d{0,2}([.,]\d{3})+" if whole else r"-?[1-9]\d{0,2}(,\d{3})+(\.\d*)?", text
        )
    )


def words(name: object) -> tuple[str, ...]:
    """The words of a column's name: `HomeTeam`, `home.team` and `HOME_TEAM` have the same."""
    return tuple(
        re.findall(r"[^\W\d_]+|\d+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name)).lower())
    )


def find_column(header: Sequence[str], name: str) -> int | None:
    """The column that an option names, exactly or else however it is spelt."""
    found = [i for i, own in enumerate(header) if own == name]
    found = found or [i for i, own in enumerate(header) if own and words(own) == words(name)]
    if len(found) > 1:
        raise InputError(f"{len(found)} columns are called {name!r}.")
    return found[0] if found else None
