"""Arms' means: a column of them, or successes and trials."""

from collections.abc import Mapping, Sequence
from os import PathLike

import numpy as np
import pandas as pd

from bandit_agents.data.outcomes import counts
from bandit_agents.data.tables import Sheet, Table, find_column, parse_number, words
from bandit_envs.errors import InputError, unknown

_USUAL = {
    "mean": {
        "mean",
        "means",
        "average",
        "rate",
        "p",
        "probability",
        "mu",
        "ctr",
        "conversion rate",
        "success rate",
    },
    "successes": {"successes", "success", "wins", "conversions", "clicks", "hits"},
    "trials": {
        "trials",
        "count",
        "n",
        "pulls",
        "total",
        "visitors",
        "impressions",
        "views",
        "games",
    },
    "failures": {"failures", "failure", "losses", "misses"},
    "name": {"name", "arm", "arm name", "variant", "label", "caption", "option", "treatment"},
}


def read_means(
    path: str | PathLike[str], columns: Mapping[str, str] | None = None, encoding: str = "utf-8-sig"
) -> pd.Series:
    """Means by arm name. `columns` names those not recognised; "a+b" adds two columns."""
    sheet, named = Sheet(path, encoding), columns or {}
    for role in named:
        if role not in _USUAL:
            raise unknown("column option", role, _USUAL)
    table = sheet.table(lambda row: _roles(row, named))
    if table is None and not named:
        table = _bare(sheet)
    if table is None:
        raise InputError(
            f"{path}: cannot find the arms' means among the columns {sheet.likely_header()[:20]}. "
            "Name them: mean, or successes and trials, as in successes=good+fair."
        )
    roles = _roles(table.header, named)
    means = _means(table, roles)
    table.refuse(np.isnan(means), lambda row: "a number is missing")
    if "name" not in roles:
        texts = [
            i for i in range(len(table.header)) if np.isinf(table.column(i).map(parse_number)).all()
        ]
        if len(texts) != 1:
            return pd.Series(means, name="mean")
        roles["name"] = texts
    names = table.column(roles["name"][0])
    table.refuse(names == "", lambda row: "the arm's name is missing")
    table.refuse(names.duplicated(), lambda row: f"the arm {names.iloc[row]!r} appears twice")
    totals = names.str.casefold().isin(["total", "totals", "grand total", "sum"])
    table.refuse(
        totals, lambda row: f"{names.iloc[row]!r} looks like a sum, not an arm; remove or rename it"
    )
    return pd.Series(means, list(names), name="mean")


def _roles(header: Sequence[str], named: Mapping[str, str]) -> dict[str, list[int]]:
    """The columns for each role; empty unless they give means."""
    roles: dict[str, list[int]] = {}
    for role, name in named.items():
        found = [
            find_column(header, part.strip())
            for part in ([name] if name in header else name.split("+"))
        ]
        if None in found:
            return {}
        roles[role] = [index for index in found if index is not None]
    settled = {"mean"} if {"successes", "trials", "failures"} & set(named) else set()
    settled |= {"successes"} if "mean" in named else set()
    for role, spellings in _USUAL.items():
        usual = [i for i, name in enumerate(header) if " ".join(words(name)) in spellings]
        if usual and role not in roles and role not in settled:
            if len(usual) > 1 and role != "name":
                raise InputError(
                    f"The columns {[header[i] for i in usual]} could each be the {role}. Name one."
                )
            roles[role] = usual[:1]
    has_counts = "successes" in roles and ("trials" in roles or "failures" in roles)
    if not has_counts:
        roles.pop("successes", None)
    return roles if has_counts or "mean" in roles else {}


def _means(table: Table, roles: dict[str, list[int]]) -> np.ndarray:
    given = sum(table.numbers(index) for index in roles.get("mean", ()))
    if "successes" not in roles:
        return np.asarray(given)
    successes, trials, failures = (
        np.asarray(sum(counts(table, index) for index in roles.get(role, ())))
        for role in ("successes", "trials", "failures")
    )
    trials = trials if "trials" in roles else successes + failures
    table.refuse(
        (trials == 0) | (successes > trials),
        lambda row: f"{successes[row]:g} successes in {trials[row]:g} trials",
    )
    if "mean" in roles:
        table.refuse(
            abs(given - successes / trials) > 0.006,
            lambda row: "its mean is not its successes over its trials; name the columns to use",
        )
    return successes / trials


def _bare(sheet: Sheet) -> Table | None:
    """Numbers alone, or each after a name, with or without a header of other words."""
    rows = [[cell for cell in row if cell] for row in sheet.rows]
    start = next((i for i, row in enumerate(rows) if np.isfinite(parse_number(row[-1]))), None)
    if start is None or {len(row) for row in rows[start:]} not in ({1}, {2}):
        return None
    if len(rows[start]) == 2 and all(np.isfinite(parse_number(row[0])) for row in rows[start:]):
        return None  # successes and trials, a number and a mean, or a decimal comma
    header = ["name", "mean"][-len(rows[start]) :]
    return Table(
        pd.DataFrame(rows[start:], sheet.lines[start:], header, dtype=object), sheet.source
    )
