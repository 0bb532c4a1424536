"""Arms' means: a column of them, successes and trials, or a log with a row for each trial."""

import logging
from collections.abc import Mapping, Sequence
from os import PathLike

import numpy as np
import pandas as pd

from bandit_agents.data import headings
from bandit_agents.data.files import UTF8, Rows, Sheet
from bandit_agents.data.tables import TOTAL, Table, folded, parse_numbers
from bandit_envs.errors import InputError
from bandit_envs.rendering.text import printable

USUAL = {
    "name": "name|arm|variant|variation|version|group|label|caption|option|treatment",
    "mean": "means?|average|rate|p|probability|mu|ctr|(conversion|success) rate",
    "successes": "success(es)?|wins|conversions?|converted|clicks?|clicked|hits",
    "trials": "trials|count|n|pulls|total|visitors|users|sessions|impressions|views|games",
    "failures": "failures?|losses|misses",
    "outcome": "outcome|reward",
    "count": "freq|frequency",
}
_LOGS = {"outcome"}, {"successes"}
_SHAPES = {"successes", "trials"}, {"successes", "failures"}, {"mean"}, *_LOGS


def read_means(
    path: str | PathLike[str], columns: Mapping[str, str] | None = None, encoding: str = UTF8
) -> pd.Series:
    """The means in a file, by arm name if it has names. Logs how the file was read."""
    sheet, named = Sheet(path, encoding), columns or {}
    if table := sheet.find(lambda rows: _find_shape(rows[0], named)[1]):
        _settle_roles(table, named)
    elif named or not (table := _bare_table(sheet)):
        raise InputError(
            f"{path}: cannot find the arms' means among the columns {sheet.likely_header()}. Name "
            "them: mean; successes and trials, as in successes=good+fair; or each trial's outcome."
        )
    if (means := _by_arm(table, _row_means(table))).empty:
        raise InputError(f"{path} has no arms.")
    totals = f"{path}: {len(means):,} arms in {len(table.cells):,} rows."
    report = " ".join([totals, headings.describe(table), *table.notes])
    logging.getLogger("bandit_envs").warning(printable(report))
    return means.rename("mean")


def _find_shape(header: Sequence[str], named: Mapping[str, str]) -> tuple[headings.Roles, set[str]]:
    """Every role that the columns could have, and those that give means; none if none do."""
    roles = headings.find_roles(header, named, USUAL)
    if "mean" not in named and (sum(map(bool, header)) > 2 or "successes" in roles):
        roles["mean"] = [i for i in roles.get("mean", []) if folded(header[i]) != "p"]  # a p-value
    shapes = [shape for shape in _SHAPES if all(map(roles.get, shape))]
    wanted = max(shapes, key=lambda shape: len(shape & named.keys()), default=set())
    has_two_sources = len(wanted) == 2 and roles.get("mean") and not wanted & named.keys()
    return roles, (wanted | {"mean"} if has_two_sources else wanted)


def _settle_roles(table: Table, named: Mapping[str, str]) -> None:
    roles, wanted = _find_shape(list(table.cells.columns), named)
    is_log = wanted in _LOGS
    if "name" in roles and not is_log:  # any of them will do, where they do not group the rows
        roles["name"] = roles["name"][:1]
    headings.give_roles(table, roles, wanted | ({"name", "count"} if is_log else {"name"}), named)
    texts = [i for i in headings.unread(table) if np.isinf(parse_numbers(table.sample(i))).any()]
    if "name" not in roles and len(texts) == 1:
        table.roles["name"] = texts
    if is_log and "name" not in table.roles:
        raise InputError(f"{table.source}: name the column of the arms, as in name=variant.")
    if is_log or "failures" in wanted:
        counts = list(headings.possible_counts(table, flags_too=not is_log))
        options = ["trials", "count"] if is_log else ["trials"]
        headings.refuse_doubts(table, counts, "count trials", *options)


def _row_means(table: Table) -> np.ndarray:
    roles = table.roles
    if "successes" not in roles:
        return table.numbers("mean" if "mean" in roles else "outcome")
    successes, failures = table.counts("successes"), table.counts("failures")
    trials = np.ones(len(successes))
    if "trials" in roles or "failures" in roles:
        table.refuse(2 * successes % 1 > 0, "is no count; a rate goes under mean=", "successes")
        trials = table.counts("trials") if "trials" in roles else successes + failures
    table.refuse((trials == 0) | (successes > trials), "does not fit its trials", "successes")
    if "mean" in roles:
        differs = abs(table.numbers("mean") - successes / trials) > 0.006
        table.refuse(differs, "is not its successes over its trials; name those to use", "mean")
    return successes / trials


def _by_arm(table: Table, means: np.ndarray) -> pd.Series:
    weights = table.counts("count") if "count" in table.roles else np.ones(len(means))
    table.refuse(np.isnan(means * weights), "a number is missing")
    if "name" not in table.roles:
        return pd.Series(means)
    codes, values = table.distinct("name")
    names, spellings = pd.Index(values), pd.Index(map(folded, values))
    table.refuse((names == "")[codes], "the arm's name is missing")
    table.refuse(spellings.str.fullmatch(TOTAL)[codes], "looks like a sum, not an arm", "name")
    if table.roles.keys() & {"mean", "trials", "failures"}:
        table.refuse(names[codes].duplicated(), "appears twice; a log needs outcome=", "name")
        return pd.Series(means, names[codes])
    arms = pd.Series(values).groupby(spellings).transform("first").to_numpy()[codes]
    sums = pd.DataFrame({"total": means * weights, "n": weights}).groupby(arms, sort=False).sum()
    return sums.total / sums.n


def _bare_table(sheet: Sheet) -> Table | None:
    """Numbers alone, or each after a name, with no header that calls them something else."""
    table = sheet.find(_starts_list, has_header=False)
    if table is None or table.cells.shape[1] > 2:
        return None
    *names, means = (parse_numbers(cells.tolist()) for _, cells in table.cells.items())
    # Two numbers could be successes and trials, a number and a mean, or one with a decimal comma.
    if np.isinf(means[0]) or (names and np.isfinite(names).all()):
        return None
    table.roles = {"name": [0], "mean": [1]} if names else {"mean": [0]}
    table.cells.columns = [f"column {place + 1}" for place in range(len(table.roles))]
    return table


def _starts_list(rows: Rows) -> bool:
    widths = {sum(map(bool, row)) for row in rows}
    return widths == {2} or (widths == {1} and not np.isinf(parse_numbers(rows[0])).any())
