"""Square tables, bare or labelled: wins, or preferences."""

import numpy as np
import pandas as pd

from bandit_agents.data.tables import Sheet, parse_number
from bandit_envs.errors import InputError


def read_square(sheet: Sheet) -> pd.DataFrame | None:
    """The sheet as a square, with NaN for empty cells; None if it has not that look."""
    indent = min(next(i for i, cell in enumerate(row) if cell) for row in sheet.rows)
    rows = [_trimmed(row[indent:]) for row in sheet.rows]
    for start, row in enumerate(rows[:50]):
        body, lines = rows[start + 1 :], sheet.lines[start + 1 :]
        labels = {cells[0].casefold() for cells in body}
        for names in (row[1:], row):
            if (
                len(names) >= 2
                and sum(name.casefold() in labels for name in names) > len(names) / 2
            ):
                is_numbered = all(name.isdigit() for name in names) and len(set(names)) == len(
                    names
                )
                has_corner = names is row or not _all_numbers(row[:1])
                is_header = not _all_numbers(names) or (is_numbered and has_corner)
                if is_header and (len(body) == len(names) or len(row) > 3):
                    return _labelled(sheet, names, body, lines)
        if len(row) >= 2 and _all_numbers(
            [cell for cell in row if not np.isnan(parse_number(cell))]
        ):
            names = list(map(str, range(len(body) + 1)))
            return _numbers(sheet, names, [row, *body], sheet.lines[start:])
        if len(row) == len(body) >= 2 and all(
            _all_numbers(cells) and len(cells) == len(row) for cells in body
        ):
            return (
                _numbers(sheet, row, body, lines)
                if len(row) > 2 or _has_even_diagonal(body)
                else None
            )
    return None


def _has_even_diagonal(body: list[list[str]]) -> bool:
    return all(parse_number(row[place]) == 0.5 for place, row in enumerate(body))


def holds_preferences(square: pd.DataFrame) -> bool:
    """Whether its cells are probabilities rather than wins, which come in halves at the finest."""
    values = square.to_numpy(float)
    halves = bool((np.diag(values) == 0.5).all())
    return halves or bool(np.nanmax(values) <= 1 and (np.nan_to_num(2 * values) % 1).any())


def _labelled(
    sheet: Sheet, names: list[str], body: list[list[str]], lines: list[int]
) -> pd.DataFrame:
    exact = len({name.casefold() for name in names}) < len(names)
    places = {name if exact else name.casefold(): place for place, name in enumerate(names)}
    rows: dict[int, tuple[list[str], int]] = {}
    for cells, line in zip(body, lines, strict=True):
        place = places.get(cells[0] if exact else cells[0].casefold())
        if place is None or place in rows:
            fault = "has no column of its name" if place is None else "appears twice"
            raise InputError(f"{sheet.source}, line {line}: the row {cells[0]!r} {fault}.")
        rows[place] = cells[1:], line
    for place, name in enumerate(names):
        if place not in rows:
            raise InputError(f"{sheet.source}: the column {name!r} has no row of its name.")
    ordered = [rows[place] for place in range(len(names))]
    return _numbers(sheet, names, [row[0] for row in ordered], [row[1] for row in ordered])


def _numbers(
    sheet: Sheet, names: list[str], rows: list[list[str]], lines: list[int]
) -> pd.DataFrame:
    if max(map(len, rows)) < len(names) - 1:
        raise InputError(
            f"{sheet.source} has {len(names)} rows of {max(map(len, rows))} numbers: it is not square."
        )
    values = np.full((len(names), len(names)), np.nan)
    for place, (cells, line) in enumerate(zip(rows, lines, strict=True)):
        if len(cells) > len(names):
            raise InputError(
                f"{sheet.source}, line {line}: {len(cells)} numbers in a table of {len(names)} rows."
            )
        values[place, : len(cells)] = [parse_number(cell) for cell in cells]
        if np.isinf(values[place, place]):  # people put an X there
            values[place, place] = np.nan
        for column in np.flatnonzero(np.isinf(values[place]))[:1]:
            raise InputError(
                f"{sheet.source}, line {line}: {cells[column]!r} is not a plain number."
            )
    return pd.DataFrame(values, names, names)


def _trimmed(cells: list[str]) -> list[str]:
    return cells[: max(i for i, cell in enumerate(cells) if cell) + 1]


def _all_numbers(cells: list[str]) -> bool:
    return bool(cells) and all(np.isfinite(parse_number(cell)) for cell in cells)
