"""Square tables, bare or labelled: wins, or preferences."""

import re
from collections.abc import Mapping

import numpy as np
import pandas as pd

from bandit_agents.data import headings
from bandit_agents.data.files import TOP, Rows, Sheet
from bandit_agents.data.tables import TOTAL, Table, folded, parse_numbers, some_of
from bandit_envs.errors import InputError

_SUMMARY = f"{TOTAL}|(total )?(wins|won|losses|lost|games|played|points|pts)|score|rank|place"
_NUMBER = r"[-\u2013\u2014x*]?|[-+]?[.,]?\d.*|na|nan|n/a"


def read_square(sheet: Sheet, named: Mapping[str, str]) -> Table | None:
    """A table of numbers with the same names on rows and columns; None if the sheet has none."""
    table = sheet.find(_is_labelled) if named.keys() <= {"ignore"} else None
    if table:
        _keep_players(table, named)
    elif not named:
        table = sheet.find(_has_names_above) or sheet.find(_is_bare, has_header=False)
    if table is None:
        return None
    n, width = table.cells.shape
    if n != width:
        raise InputError(f"{table.source} has {n} rows of {width} numbers: it is not square.")
    names = [table.name(place) or str(place) for place in range(n)]
    is_crossed = table.cells.map(str.strip).isin(["x", "X", "\u00d7"]) & np.eye(n, dtype=bool)
    table.cells = table.cells.mask(is_crossed, "")
    table.cells = pd.DataFrame(np.transpose(list(map(table.counts, range(n)))), names, names)
    return table


def _is_labelled(rows: Rows) -> bool:
    """Whether the rows begin with names from the first one, and go on with numbers."""
    header, *body = ([folded(cell) for cell in row if cell] for row in rows)
    shared = set(header) & {row[0] for row in body if row} - {"-"}
    if len(shared) < 2 or _count_numbers(rows[1]) < len(shared) - 1:
        return False
    if _count_numbers(header) < len(header):
        return _count_numbers(list(set(header) - shared)) == 0
    return len(shared) == len(body) and len(header) < min(map(len, rows[1:]))  # numbered players


def _has_names_above(rows: Rows) -> bool:
    names = list(filter(None, rows[0]))
    if len(rows) - 1 not in (len(names), TOP - 1) or not _is_bare(rows[1:]) or _is_bare(rows):
        return False
    return len(names) > 2 or next(filter(None, rows[1])) in ("0.5", "0,5", "0.50", "50%")


def _is_bare(rows: Rows) -> bool:
    return len(rows) > 1 and _count_numbers(rows[0]) == len(rows[0]) == len(rows[1]) > 1


def _keep_players(table: Table, named: Mapping[str, str]) -> None:
    """Keep the rows and columns that share a name, in one order. The rest must be no players."""
    header = list(map(str, table.cells.columns))
    table.roles = headings.find_roles(header, named, {})
    if named and not table.roles:
        raise InputError(f"{table.source} has no column {named['ignore']!r} to ignore.")
    across, down = list(map(folded, header)), pd.Index(map(folded, table.cells.iloc[:, 0]))
    kept = [i for i in headings.unread(table) if i and not re.fullmatch(TOTAL, across[i])]
    places = [place for place in kept if across[place] in down]
    is_player = down.isin([across[place] for place in places])
    is_known = down.str.fullmatch(_SUMMARY) | down.isin(across)
    has_digits = table.cells.iloc[:, places].map(lambda cell: cell[:1].isdigit()).any(axis=1)
    table.refuse(~is_known & has_digits, "has no column of its name; call a total Total", 0)
    table.refuse(is_player & down.duplicated(), "appears twice", 0)
    table.refuse(is_player & across[0].startswith("loser"), "must be a winner", 0)
    spare = [*np.delete(header, [0, *places]).tolist(), *table.cells.iloc[~is_player, 0]]
    if spare:
        table.notes.append(f"Left out of the square: {some_of(list(dict.fromkeys(spare)))}.")
    table.cells = table.cells[is_player]
    strays = [i for i in kept if i not in places and not re.fullmatch(_SUMMARY, across[i])]
    strays = [i for i in strays if np.isfinite(parse_numbers(table.sample(i))).any()]
    headings.refuse_doubts(table, strays, "be a player who has no row")
    table.cells = table.cells.iloc[down[is_player].get_indexer([across[i] for i in places]), places]


def _count_numbers(cells: list[str]) -> int:
    """How many cells look like a number, or like a mark for none."""
    return sum(bool(re.fullmatch(_NUMBER, folded(cell))) for cell in cells)
