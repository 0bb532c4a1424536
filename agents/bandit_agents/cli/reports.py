"""Each command's report as text. A report is plain data, which `--json` prints as it is."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from bandit_agents.reports.text import Lines, number, span, table
from bandit_envs.registry import short_name
from bandit_envs.rendering.text import printable

Row = Mapping[str, Any]


def problems(report: Iterable[Row]) -> Lines:
    for problem in report:
        yield f"{short_name(problem['id']):<18}{problem['summary']}"
        yield f"{'':<18}  agents: {', '.join(problem['agents'])}"


def comparison(report: Row) -> Lines:
    facts, rows = report["facts"], report["summary"]
    if "optimum_bounds" in facts:  # an exact value outranks its noisy estimate
        rows = sorted(rows, key=lambda row: row["exact"] if row["exact"] > 0 else row["mean_cost"])
    yield f"{short_name(report['id'])}: {report['episodes']:,} episodes, seed {report['seed']}\n"
    columns = _summary_columns(rows, facts["cost_name"])
    if "optimum" in facts:
        columns["exact"] = [number(row["exact"], 4) for row in rows]
        columns["gap to optimum"] = [
            number(100 * row["gap"] / facts["optimum"], 2, "%") for row in rows
        ]
    elif "optimum_bounds" in facts:
        columns["exact"] = [number(row["exact"], 4) for row in rows]
    else:
        if facts["has_answer"]:
            columns["median / 90% / 99%"] = [
                " / ".join(f"{row[q]:,.0f}" for q in ("median", "q90", "q99")) for row in rows
            ]
            columns["accuracy (95%)"] = [
                f"{row['accuracy']:.4f} ({span(row['accuracy_interval'], 4)})" for row in rows
            ]
        if any(row["mean_penalty"] > 0 for row in rows):
            columns["penalty"] = [number(row["mean_penalty"]) for row in rows]
        behind = {row["agent"]: row for row in report["differences"]}
        columns["less the first (paired)"] = [_difference(behind.get(row["agent"])) for row in rows]
    yield from table(columns)
    yield ""
    if "optimum" in facts:
        yield f"Optimum: {facts['optimum']:.6f} plays. Gaps use the exact value where there is one."
    elif "optimum_bounds" in facts:
        yield f"The optimum is not known exactly: it lies in {span(facts['optimum_bounds'], 2)}."
    if "lower_bound" in facts:
        yield f"Lower bound for any rule that errs at most delta: {facts['lower_bound']:,.1f} pulls."
    yield from _footnotes(rows)


def sweep(report: Row) -> Lines:
    rows = report["summary"]
    columns = {name: [printable(row[name], 30) for row in rows] for name in report["grid"]}
    columns |= _summary_columns(rows, "cost")
    if any(math.isfinite(row["accuracy"]) for row in rows):
        columns["accuracy"] = [number(row["accuracy"], 4) for row in rows]
    yield from table(columns, left=len(report["grid"]) + 1)
    yield from _footnotes(rows)


def training(report: Row) -> Lines:
    yield f"Saved {printable(report['model'])} after {report['steps']:,} steps."
    if costs := report["learning_curve"]["mean_cost"]:
        yield f"Mean cost in the last stretch of training: {number(costs[-1])}."
    problem, model = short_name(report["id"]), printable(report["model"])
    yield (
        f"Measure it with: bandit-envs compare {problem} --agents {model}"
        + (" (and the same settings)" * bool(report["settings"]))
    )


def thresholds(report: Row, most: int = 12) -> Lines:
    if report["upper_bound"] == 0:
        yield "An unplayed arm is already accepted: the optimum is 0 plays."
        return
    rows = range(min(len(report["accept_at"]), most + 1))
    keep = [f"{m:,}" + "*" * (k >= report["settled"]) for k, m in enumerate(report["keep_at"])]
    columns = {
        "failures": list(map(str, rows)),
        "accept at": [f"{report['accept_at'][k]:,}" for k in rows],
    }
    yield from table(columns | {"keep from": ["", *keep][: len(rows)]}, left=0)
    yield "\nThresholds count successes; --json has them all."
    if report["settled"] < len(rows) - 1:
        yield "* of the best policy found, but not proved optimal."
    yield f"Bounds on the least expected plays: {span((report['lower_bound'], report['upper_bound']), 6)}"
    yield (
        f"Optimum: {report['optimum']:.6f}"
        if report["optimum"]
        else "They have not met, so no optimum is claimed."
    )


def allocation(report: Row) -> Lines:
    beta = report["beta"]
    yield from table(
        {
            "arm": [printable(arm, 40) for arm in report["arms"]],
            "mean": [f"{mean:.6g}" for mean in report["means"]],
            "optimal share": [f"{share:.5f}" for share in report["allocation"]],
            f"at beta={beta:g}": [f"{share:.5f}" for share in report["allocation_beta"]],
        }
    )
    yield f"\nGamma*: {report['gamma']:.6g}"
    yield f"Gamma*_beta at beta={beta:g}: {report['gamma_beta']:.6g}"
    yield f"With equal shares: {report['gamma_uniform']:.6g}"
    yield f"Lower bound on expected pulls: {report['lower_bound']:,.1f}"


def _summary_columns(rows: Sequence[Row], cost_name: str) -> dict[str, list[str]]:
    columns = {
        "agent": [printable(row["agent"], 40) + " !" * row["exceeds_delta"] for row in rows],
        f"mean {cost_name}": [
            ">= " * row["is_lower_bound"] + number(row["mean_cost"]) for row in rows
        ],
        "95% interval": [span(row["interval"]) for row in rows],
    }
    if any(row["truncated"] for row in rows):
        columns["cut off"] = [number(100 * row["truncated"], 2, "%") for row in rows]
    return columns


def _footnotes(rows: Sequence[Row]) -> Lines:
    if any(row["is_lower_bound"] for row in rows):
        yield ">= Some episodes were cut off, so the mean is only a lower bound."
    if any(row["exceeds_delta"] for row in rows):
        yield "! Its error rate is clearly above delta, so it is ranked last."


def _difference(row: Row | None) -> str:
    if row is None:
        return ""
    return f"{row['difference']:+,.2f} ± {number(row['interval'][1] - row['difference'])}"
