"""Comparisons and sweeps as text. A report is plain data, which `--json` prints as it is."""

import math
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from bandit_agents.reports.printing import Printed, places_for
from bandit_agents.reports.text import Lines, number, records, span, table
from bandit_envs.rendering.text import printable

if TYPE_CHECKING:
    from bandit_agents.reports.results import Results

Row = Mapping[str, Any]

#: The notes of a printed table, by the column that calls for each.
_MARKS = {
    "is_lower_bound": "≥ Some episodes were cut off, so the mean is only a lower bound.",
    "exceeds_delta": "† Its error rate is clearly above delta.",
    "too_few_episodes": "‡ Too few episodes to support an interval.",
}


def ranks_by_accuracy(facts: Row) -> bool:
    """Whether agents could save cost by erring, with no `delta` to hold them to."""
    return facts["has_answer"] and "delta" not in facts and "cost_scores_answer" not in facts


def comparison_report(results: "Results") -> dict[str, Any]:
    """The summary, with each agent's difference from the first."""
    summary = results.summary
    return {
        **{key: results.run[key] for key in ("id", "settings", "episodes", "seed", "facts")},
        "title": results.title,
        "summary": records(summary),
        "differences": records(results.differences(summary.index[0])),
    }


def comparison_lines(report: Row) -> Lines:
    """A `comparison_report` as a titled table with its notes."""
    facts, rows = report["facts"], report["summary"]
    has_exact = any(math.isfinite(row["exact"]) for row in rows)
    if has_exact:
        rows = _by_exact_cost(rows, facts.get("optimum", -math.inf))
    columns = _cost_columns(rows, facts["cost_name"])
    if has_exact:
        columns["exact"] = [number(row["exact"], 4) for row in rows]
    if "optimum" in facts:
        columns["gap to optimum"] = [_gap(row, facts["optimum"]) for row in rows]
    if not has_exact:
        if facts["has_answer"]:
            columns |= _answer_columns(rows, with_quantiles="cost_scores_answer" not in facts)
        behind = {row["agent"]: row for row in report["differences"]}
        columns["less the first (95%)"] = [
            _difference(behind.get(row["agent"]), _places(rows)) for row in rows
        ]
    yield f"{report['title']}\n"
    yield from table(columns, left=2 if "options" in columns else 1)
    notes = [*_fact_notes(facts), *_row_notes(rows)]
    if ranks_by_accuracy(facts):
        notes.append("Agents that are less accurate than the best rank last, whatever they save.")
    if notes:
        yield ""
        yield from notes


def comparison_for_print(report: Row) -> Printed:
    """A `comparison_report` for print: only the columns that apply, rounded to their uncertainty."""
    facts, rows = report["facts"], report["summary"]
    if any(math.isfinite(row["exact"]) for row in rows):
        rows = _by_exact_cost(rows, facts.get("optimum", -math.inf))
    cells = [_printed_cells(row, facts) for row in rows]
    columns = {
        name: [row[name] or "-" for row in cells]
        for name in cells[0]
        if any(row[name] for row in cells)
    }
    notes = [note for column, note in _MARKS.items() if any(row[column] for row in rows)]
    return Printed(report["title"], columns, notes)


def _printed_cells(row: Row, facts: Row) -> dict[str, str]:
    """A cell that does not apply is empty."""
    places, unit = places_for(row["std_error"], row["mean_cost"]), facts["cost_name"]
    accuracy = exact = ""
    if facts["has_answer"] and unit != "error":  # or it would repeat the cost
        low, high = row["accuracy_interval"]
        digits = places_for((high - low) / 4, 1)
        accuracy = f"{number(row['accuracy'], digits)} ({span((low, high), digits)})"
    if math.isfinite(row["exact"]):
        exact = number(row["exact"], max(places_for(0, row["exact"]) + 2, places))
    return {
        "agent": row["agent"] + (" †" if row["exceeds_delta"] else ""),
        f"mean {unit}": ("≥ " if row["is_lower_bound"] else "") + number(row["mean_cost"], places),
        "95% interval": span(row["interval"], places) + (" ‡" if row["too_few_episodes"] else ""),
        "exact": exact,
        "accuracy (95%)": accuracy,
        "cut off": f"{100 * row['truncated']:.3g}%" if row["truncated"] else "",
    }


def sweep_lines(report: Row) -> Lines:
    """A sweep's rows as a titled table with its notes."""
    rows = report["summary"]
    columns = {name: [printable(row[name], 30) for row in rows] for name in report["grid"]}
    columns |= _cost_columns(rows, "cost")
    if any(math.isfinite(row["accuracy"]) for row in rows):
        columns["accuracy"] = [number(row["accuracy"], 4) for row in rows]
    yield f"{report['title']}\n"
    yield from table(columns, left=len(report["grid"]) + (2 if "options" in columns else 1))
    yield from _row_notes(rows)


def _by_exact_cost(rows: Sequence[Row], optimum: float) -> list[Row]:
    """An exact value outranks its noisy estimate. An estimate can beat the optimum only by luck."""

    def rank(row: Row) -> tuple[bool, bool, float]:
        cost = row["exact"]
        if not math.isfinite(cost):
            cost = max(row["mean_cost"], optimum * (1 + 1e-6))
        return row["exceeds_delta"], row["is_lower_bound"], cost

    return sorted(rows, key=rank)


def _gap(row: Row, optimum: float) -> str:
    """In percent; with its standard error, unless it is exact."""
    gap = number(100 * row["gap"] / optimum, 2, "%")
    if math.isfinite(row["exact"]) or not math.isfinite(row["gap"] + row["std_error"]):
        return gap
    return f"{gap} (s.e. {number(100 * row['std_error'] / optimum, 2, '%')})"


def _places(rows: Sequence[Row]) -> int:
    """The decimal places for costs: two, or enough for three digits of the least one."""
    least = min((row["mean_cost"] for row in rows if row["mean_cost"] > 0), default=1)
    return min(max(2, 2 - math.floor(math.log10(least))), 12)


def _cost_columns(rows: Sequence[Row], cost_name: str) -> dict[str, list[str]]:
    agents, means, intervals, places = [], [], [], _places(rows)
    for row in rows:
        agent = printable(row["agent"], 40)
        mean, interval = number(row["mean_cost"], places), span(row["interval"], places)
        agents.append(f"{agent} !" if row["exceeds_delta"] else agent)
        means.append(f">= {mean}" if row["is_lower_bound"] else mean)
        intervals.append(f"{interval} ?" if row["too_few_episodes"] else interval)
    columns = {"agent": agents}
    if any(row["options"] for row in rows):
        columns["options"] = [row["options"] for row in rows]
    columns |= {f"mean {cost_name}": means, "95% interval": intervals}
    if any(row["truncated"] for row in rows):
        columns["cut off"] = [number(100 * row["truncated"], 2, "%") for row in rows]
    return columns


def _answer_columns(rows: Sequence[Row], with_quantiles: bool) -> dict[str, list[str]]:
    columns = {}
    if with_quantiles:
        columns["median / 90% / 99%"] = [
            f"{row['median']:,.0f} / {row['q90']:,.0f} / {row['q99']:,.0f}" for row in rows
        ]
    columns["accuracy (95%)"] = [
        f"{row['accuracy']:.4f} ({span(row['accuracy_interval'], 4)})" for row in rows
    ]
    if any(row["mean_penalty"] > 0 for row in rows):
        columns["penalty"] = [number(row["mean_penalty"]) for row in rows]
    return columns


def _difference(row: Row | None, places: int) -> str:
    if row is None:
        return ""
    return f"{row['difference']:+,.{places}f} ({span(row['interval'], places)})"


def _fact_notes(facts: Row) -> Lines:
    unit = facts["cost_name"]
    if "optimum" in facts:
        yield f"Optimum: {facts['optimum']:.6f} {unit}. Gaps use the exact value where there is one."
    elif "optimum_bounds" in facts:
        yield f"The optimum is not known exactly: it lies in {span(facts['optimum_bounds'])}."
    if "lower_bound" in facts:
        yield f"Lower bound for any rule that errs at most delta: {facts['lower_bound']:,.1f} {unit}."
    if "asymptotic_bound" in facts:
        yield (
            f"Asymptotic lower bound: {facts['asymptotic_bound']:,.4g} ln t, for rules that do well "
            "on every instance. Short runs can lie below it."
        )


def _row_notes(rows: Sequence[Row]) -> Lines:
    if any(row["too_few_episodes"] for row in rows):
        yield "? Too few episodes to support an interval for these costs. Play more."
    if any(row["is_lower_bound"] for row in rows):
        yield ">= Some episodes were cut off, so the mean is only a lower bound."
    if any(row["exceeds_delta"] for row in rows):
        yield "! Its error rate is clearly above delta, so it is ranked last."
