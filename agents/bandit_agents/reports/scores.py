"""What `score` found: costs on the fixed tasks, as multiples of the best published rule's."""

import functools
import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
lazy import pandas as pd

from bandit_agents.reports.printing import Printed, as_latex, as_markdown, as_text, places_for
from bandit_agents.reports.results import Results, is_too_many
from bandit_agents.reports.text import number, records, span
from bandit_envs.rendering.text import printable

_SCALE = "A score is the reference's cost over the agent's, so the best published rule has 1."
_BROKEN = "† Too many episodes ended wrongly or were cut off, so the task earns nothing."
_CUT_OFF = "≥ Some episodes were cut off. They count as wrong, and cost what they had by then."


class Scores:
    """What `score` returns.

    Attributes
    ----------
    version : int
        Of the tasks. Scores can be compared only within a version.
    results : dict of str to Results
        Each task's comparison.
    skipped : dict
        For each agent's label and task that do not fit, why not.
    """

    def __init__(
        self,
        version: int,
        tasks: Sequence[Any],
        results: Mapping[str, Results],
        skipped: Mapping[tuple[str, str], str],
    ) -> None:
        self.version, self.results, self.skipped = version, dict(results), dict(skipped)
        self._tasks = tasks

    @property
    def title(self) -> str:
        """What to cite."""
        return f"bandit-envs tasks, version {self.version}"

    @functools.cached_property
    def table(self) -> pd.DataFrame:
        """A row for each task and agent, with the task as its index.

        Beside `agent`, `score` and `score_interval`, it has `mean_cost`, `std_error`, `interval`,
        `accuracy`, `truncated`, `breaks_delta`, `reference` and `reference_cost`.
        """
        rows = [row for task in self._tasks for row in _rows(task, self.results[task.name])]
        return pd.DataFrame(rows).set_index("task")

    @functools.cached_property
    def summary(self) -> pd.DataFrame:
        """For each agent, its `mean_score` over so many `tasks`: those that it fits."""
        by_agent = self.table.groupby("agent", sort=False).score
        return by_agent.agg(mean_score="mean", tasks="size")

    def to_markdown(self) -> str:
        """One agent's table of tasks; or for several, a leaderboard for each problem."""
        return "\n".join(map(as_markdown, self._printed()))

    def to_latex(self) -> str:
        """The tables of `to_markdown`, for LaTeX with the package booktabs."""
        return "\n".join(map(as_latex, self._printed()))

    def __repr__(self) -> str:
        skipped = f"\n{self._skipped_note()}" if self.skipped else ""
        return "\n\n".join(map(as_text, self._printed())) + skipped

    def _printed(self) -> list[Printed]:
        if len(self.summary) == 1:
            return [self._one_agents_table()]
        return [self._leaderboard(id) for id in dict.fromkeys(task.id for task in self._tasks)]

    def _one_agents_table(self) -> Printed:
        rows, (total,) = records(self.table), records(self.summary)
        cells = [_task_cells(row) for row in rows]
        columns = {name: [row[name] for row in cells] for name in cells[0]}
        mean = f"Mean score: {total['mean_score']:.2f}, over {total['tasks']} of the tasks."
        notes = [mean, _SCALE, *_notes(rows)]
        if any(row["truncated"] for row in rows):
            notes.append(_CUT_OFF)
        return Printed(f"{self.title}: {total['agent']}", columns, notes)

    def _leaderboard(self, id: str) -> Printed:
        tasks = [task for task in self._tasks if task.id == id]
        rows = records(self.table.loc[[task.name for task in tasks]])
        cells = {(row["agent"], row["task"]): _score_cell(row) for row in rows}
        totals = dict.fromkeys((row["agent"] for row in rows), 0.0)
        for row in rows:
            totals[row["agent"]] += row["score"]
        ranked = sorted(totals, key=lambda agent: -totals[agent])
        columns = {
            "agent": ranked,
            "mean": [number(totals[agent] / len(tasks)) for agent in ranked],
        }
        for task in tasks:
            columns[task.level] = [cells.get((agent, task.name), "-") for agent in ranked]
        notes = _notes(rows)
        if len(cells) < len(ranked) * len(tasks):
            notes.append(
                "A dash marks a task that the agent does not fit. The mean counts it as 0."
            )
        return Printed(f"{id}: scores and 95% intervals ({self.title})", columns, notes)

    def _skipped_note(self) -> str:
        """One reason for each agent, from the problem that it is likeliest to be made for."""
        lines = []
        for agent, played in self.table.groupby("agent", sort=False):
            missed = {task: why for (label, task), why in self.skipped.items() if label == agent}
            ids = {task.rpartition("-")[0] for task in played.index}
            if missed:
                near = max(missed, key=lambda task: task.rpartition("-")[0] in ids)
                line = f"{agent} does not fit {len(missed)} of the tasks. On {near}: {missed[near]}"
                lines.append(printable(line, 300))
        return "\n".join(lines)


def _rows(task: Any, results: Results) -> Iterable[dict[str, Any]]:
    for agent, row in results.summary.iterrows():
        delta = results.facts.get("delta")
        failures = round((1 - row.accuracy) * task.episodes) if delta else 0
        is_broken = bool(delta) and is_too_many(failures, task.episodes, delta)
        with np.errstate(divide="ignore"):
            costs = np.array([row.mean_cost, *row.interval[::-1]])
            value, *ends = (0 * costs if is_broken else task.reference_cost / costs).tolist()
        yield {
            "task": task.name,
            "agent": agent,
            "score": value,
            "score_interval": tuple(ends),
            **row[["mean_cost", "std_error", "interval", "accuracy", "truncated"]],
            "breaks_delta": is_broken,
            "reference": task.reference,
            "reference_cost": task.reference_cost,
        }


def _task_cells(row: Mapping[str, Any]) -> dict[str, str]:
    places = places_for(row["std_error"], row["mean_cost"])
    return {
        "task": row["task"],
        "mean cost": ("≥ " if row["truncated"] else "") + number(row["mean_cost"], places),
        "95% interval": span(row["interval"], places),
        "reference": f"{row['reference']}: {number(row['reference_cost'], places)}",
        "score (95%)": _score_cell(row),
    }


def _score_cell(row: Mapping[str, Any]) -> str:
    if row["breaks_delta"]:
        return "0 †"
    return (
        "∞" if math.isinf(row["score"]) else f"{row['score']:.2f} ({span(row['score_interval'])})"
    )


def _notes(rows: Sequence[Mapping[str, Any]]) -> list[str]:
    return [_BROKEN] if any(row["breaks_delta"] for row in rows) else []
