"""Users' files as rows of text. pandas reads them; the caller says at which row its table starts."""

import csv
import re
from collections.abc import Callable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import pandas as pd

from bandit_agents.data.tables import Table, some_of, tidy
from bandit_envs.errors import InputError, require_extra

UTF8, MAX_FILE_MIB = "utf-8-sig", 200
TOP = 50  # rows in which a table may start; those above it are a title
_SEPARATORS = "\t;|, "  # a comma comes late: beside another separator it is a decimal mark
_PACKAGES = {"xlsx": "openpyxl", "parquet": "pyarrow"}

Rows = list[list[str]]


class Sheet:
    """A file, read as its extension says: Excel, Parquet, JSON, JSON Lines, or else CSV."""

    def __init__(self, path: str | PathLike[str], encoding: str) -> None:
        self.path, self.encoding = Path(path), encoding
        if not self.path.is_file():
            raise InputError(f"There is no file {path}.")
        if self.path.stat().st_size > MAX_FILE_MIB * 2**20:
            raise InputError(f"{path} is over the limit of {MAX_FILE_MIB} MiB. Give win counts.")
        kind = re.sub(r"\.(gz|bz2|xz|zip)$", "", self.path.name.lower()).split(".")[-1]
        if kind in _PACKAGES:
            require_extra("files", _PACKAGES[kind], f"Reading .{kind} files")
            if encoding != UTF8:
                raise InputError(f"{path} is not a text file, so it takes no encoding.")
        self.notes: list[str] = []
        self.is_csv = kind not in (*_PACKAGES, "json", "jsonl", "ndjson")
        if self.is_csv:  # only the first lines, whole: any of them may be a title
            self.grid = self._read_text(sep="\x1f", quoting=csv.QUOTE_NONE, names=[0], nrows=99)
        else:
            self.grid = self._try(self._read_grid, kind)
        if not any(self.starts()):
            raise InputError(f"{path} is empty.")

    def starts(self) -> Iterator[tuple[int, Rows]]:
        """Each place where a table could start, with its first rows that are not blank."""
        for start in range(min(len(self.grid), TOP)):
            rows = self.grid.iloc[start : start + TOP].to_numpy().tolist()
            rows = self._try(_split, rows, self._separator(start)) if self.is_csv else rows
            if any(map(tidy, rows[0])):
                yield start, [list(map(tidy, row)) for row in rows if any(row)]

    def find(self, is_start: Callable[[Rows], Any], has_header: bool = True) -> Table | None:
        """The table from the first place whose rows `is_start` accepts."""
        start, rows = next((found for found in self.starts() if is_start(found[1])), (0, []))
        if not rows:
            return None
        cells = self._read_csv(start, rows) if self.is_csv else self.grid.iloc[start:]
        cells = _without(cells.set_axis(cells.index + 1), [""] * cells.shape[1])
        header = list(map(tidy, cells.iloc[0])) if has_header else [""] * cells.shape[1]
        has_lines = self.is_csv and not any("\n" in cell for row in rows for cell in row)
        table = Table(cells, str(self.path), "line" if has_lines else "row", list(self.notes))
        if has_header:
            table.cells = cells = _without(cells.iloc[1:], list(cells.iloc[0]))  # pasted-in headers
            too_long = (cells.iloc[:, len(rows[0]) :].to_numpy() != "").any(axis=1)
            if too_long.all() and self._has_row_names(start, cells[0], header):
                header, too_long = ["", *header[:-1]], cells.iloc[:, -1] != ""
            table.refuse(too_long, f"it has more cells than the header's {len(rows[0])}")
        filled = [i for i, name in enumerate(header) if name or (cells[i].to_numpy() != "").any()]
        table.cells = cells[filled].set_axis([header[i] for i in filled], axis=1)
        return table

    def likely_header(self) -> list[str]:
        """For messages: the first of the fullest rows near the top, with rows as full below it."""
        tops = [[list(filter(None, row)) for row in rows[:3]] for _, rows in self.starts()]
        return max(tops, key=lambda rows: min(map(len, rows)) if rows[1:] else 0)[0][:20]

    def _has_row_names(self, start: int, names: pd.Series, header: list[str]) -> bool:
        """R writes no heading over them, and quotes its header unless it is told not to."""
        is_quoted = self.grid.iat[start, 0].startswith('"')
        return names.is_unique and (is_quoted or all(n.isdigit() or n in header for n in names))

    def _separator(self, start: int) -> str:
        sniffer = csv.Sniffer()
        sniffer.preferred = list(_SEPARATORS)
        return sniffer.sniff(self.grid.iat[start, 0][:1000] + " ", _SEPARATORS).delimiter

    def _read_text(self, **options: Any) -> pd.DataFrame:
        options |= {"dtype": object, "na_filter": False, "skip_blank_lines": False}
        return self._try(pd.read_csv, self.path.absolute(), encoding=self.encoding, **options)

    def _read_csv(self, start: int, rows: Rows) -> pd.DataFrame:
        separator, names = self._separator(start), range(max(map(len, rows)) + 1)
        title = len(_split(self.grid.to_numpy()[:start], separator))
        separator = r"\s+" if separator == " " else separator
        cells = self._read_text(sep=separator, skiprows=title, names=names, skipinitialspace=True)
        return cells.set_axis(cells.index + start)

    def _read_grid(self, kind: str) -> pd.DataFrame:
        path = self.path.absolute()
        if kind == "xlsx":
            book = pd.read_excel(path, None, header=None, dtype=str, na_filter=False)
            name = max(book, key=lambda name: book[name].size)
            rest = [other for other in book if other != name and book[other].size]
            self.notes = [f"Only the sheet {name!r} was read, not {some_of(rest)}."] if rest else []
            return book[name].fillna("#ERROR")
        if kind == "parquet":
            frame = pd.read_parquet(path)
        else:
            as_written = {"dtype": False, "convert_axes": False}
            frame = pd.read_json(path, lines=kind != "json", encoding=self.encoding, **as_written)
            if any(isinstance(name, str) and name in frame for name in frame.index):
                raise ValueError("in a square table, winners could be inner or outer. Use CSV")
        if frame.index.dtype.kind not in "iu" or frame.index.name:
            frame = frame.reset_index(names=frame.index.name or "")
        cells = frame.convert_dtypes().astype("string").to_numpy(object, na_value="")
        header = [] if all(str(name).isdigit() for name in frame) else [map(str, frame.columns)]
        return pd.DataFrame([*header, *cells], range(-len(header), len(cells)), dtype=object)

    def _try(self, read: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        try:
            return read(*arguments, **options)
        except UnicodeError as error:
            cause = f"it is not {self.encoding.removesuffix('-sig')} text ({error}). Save it in "
            cause += "UTF-8, or give its encoding, such as cp1252 or utf-16"
        except Exception as error:  # every format and compression has errors of its own
            cause = str(error).strip() or "out of memory"
            if row := re.search(r"inside string starting at row (\d+)", cause):
                cause = f"a quote is left open in line {int(row[1]) + 1}"
        raise InputError(f"{self.path} cannot be read: {cause}.")


def _split(lines: Any, separator: str) -> Rows:
    texts = (line.strip(" ") + "\n" for (line,) in lines)
    return list(csv.reader(texts, delimiter=separator, skipinitialspace=True))


def _without(cells: pd.DataFrame, unwanted: list[str]) -> pd.DataFrame:
    same = cells[0].to_numpy() == unwanted[0]
    same[same] = (cells[same].to_numpy() == unwanted).all(axis=1)
    return cells[~same] if same.any() else cells
