"""An experiment's results: an outcome for each trial, or successes and trials for each arm."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from os import PathLike
from typing import NamedTuple

import numpy as np
import pandas as pd

from bandit_agents.data import headings, means
from bandit_agents.data.files import UTF8, Sheet
from bandit_agents.data.outcomes import TIE
from bandit_agents.data.tables import Table, folded, parse_numbers
from bandit_envs.errors import InputError

_USUAL = {
    "trial": "trial( number)?|id",
    "outcome": "outcome|reward|result",
    "arm": means.USUAL["name"],
    "first": "first",
    "second": "second",
    **{role: means.USUAL[role] for role in ("successes", "trials")},
}
_BY_TRIAL, _BY_ARM = {"trial", "outcome"}, {"arm", "successes", "trials"}


class Told(NamedTuple):
    """What a file says. It has either `counts`, or the others."""

    outcomes: list[tuple[int, float]]
    cancelled: list[int]
    counts: dict[str, tuple[float, float]]


def read_results(
    path: str | PathLike[str],
    names: Sequence[str],
    arms_by_trial: Sequence[tuple[str, ...]],
    columns: Mapping[str, str] | None = None,
    encoding: str = UTF8,
) -> Told:
    """The results in a file, for an experiment with these arms and trials."""
    sheet, named = Sheet(path, encoding), columns or {}
    table = sheet.find(lambda rows: _find_shape(rows[0], named)[1])
    if table is None:
        raise InputError(
            f"{path}: cannot find results among the columns {sheet.likely_header()}. Name them with "
            "--column: trial and outcome; or arm, successes and trials."
        )
    if table.notes:  # outcomes on another sheet would be lost
        raise InputError(f"{path}: keep the results on one sheet. {' '.join(table.notes)}")
    roles, shape = _find_shape(list(table.cells.columns), named)
    if shape == _BY_ARM:
        headings.give_roles(table, roles, shape, named)
        return Told([], [], _counts(table, names))
    headings.give_roles(table, roles, shape | {"arm", "first", "second"}, named)
    return _outcomes(table, arms_by_trial)


def parse_outcomes(cells: Sequence[str]) -> np.ndarray:
    """Numbers, with 0.5 for a tie and NaN for "cancel". Infinity for anything else."""
    texts = np.array(list(map(folded, cells)), object)
    numbers = np.nan_to_num(parse_numbers(cells), nan=np.inf, posinf=np.inf, neginf=np.inf)
    numbers[[bool(re.fullmatch(TIE, text)) for text in texts]] = 0.5
    numbers[np.isin(texts, ["cancel", "cancelled", "canceled"])] = np.nan
    return numbers


def _find_shape(header: Sequence[str], named: Mapping[str, str]) -> tuple[headings.Roles, set[str]]:
    roles = headings.find_roles(header, named, _USUAL)
    return roles, next((shape for shape in (_BY_TRIAL, _BY_ARM) if shape <= roles.keys()), set())


def _outcomes(table: Table, arms_by_trial: Sequence[tuple[str, ...]]) -> Told:
    codes, cells = table.distinct("outcome")
    outcomes, is_filled = parse_outcomes(cells)[codes], (np.array(cells) != "")[codes]
    table.refuse(np.isinf(outcomes) & is_filled, "is not a number, tie or cancel", "outcome")
    if not is_filled.any():
        raise InputError(f"{table.source} has no outcomes under {table.name('outcome')!r}.")
    table.cells, outcomes = table.cells[is_filled], outcomes[is_filled]
    numbers = table.counts("trial")
    table.refuse(~np.isin(numbers, np.arange(len(arms_by_trial))), "is no trial's id", "trial")
    ids = numbers.astype(np.int64)
    for role, side in (("arm", 0), ("first", 0), ("second", -1)):
        if role in table.roles:
            codes, cells = table.distinct(role)
            asked = [arms_by_trial[id][side] for id in ids.tolist()]
            keys = {text: _key(text) for text in {*cells, *asked}}
            differs = [
                keys[cells[code]] != keys[name] for code, name in zip(codes, asked, strict=True)
            ]
            table.refuse(differs, "is not the arm of this trial; see ignore=", role)
    is_cancelled = np.isnan(outcomes)
    told = zip(ids[~is_cancelled].tolist(), outcomes[~is_cancelled].tolist(), strict=True)
    return Told(list(told), ids[is_cancelled].tolist(), {})


def _counts(table: Table, names: Sequence[str]) -> dict[str, tuple[float, float]]:
    codes, cells = table.distinct("arm")
    keys = Counter(map(_key, names))
    by_key = {_key(name): name for name in names if keys[_key(name)] == 1}
    exact = set(names)
    found = [cell if cell in exact else by_key.get(_key(cell)) for cell in cells]
    arms = pd.Index(found, dtype=object)[codes]
    table.refuse(arms.isna(), "is not the name of one arm", "arm")
    table.refuse(arms.duplicated(), "appears twice", "arm")
    successes, trials = table.counts("successes"), table.counts("trials")
    table.refuse(np.isnan(successes + trials), "a count is missing")
    if arms.empty:
        raise InputError(f"{table.source} has no counts.")
    return dict(zip(arms, zip(successes.tolist(), trials.tolist(), strict=True), strict=True))


def _key(name: str) -> str:
    """A name without what a spreadsheet may change, or the ' that keeps it from being a formula."""
    return folded(name).lstrip("' ")
