"""`bandit-envs score`."""

from typing import Annotated

import typer
from typer import Option

from bandit_agents.cli import arguments as arg
from bandit_agents.reports.text import records
from bandit_agents.writing import to_json
from bandit_envs.rendering.terminal import show
lazy from bandit_agents.evaluation import cluster, scoring

Tasks = Annotated[
    list[str] | None,
    Option(
        "--tasks",
        "--task",
        "-t",
        metavar="NAMES",
        help="Tasks (Bandit-easy), ids, levels, or reservoirs, duels or identification; by default, all.",
    ),
]


@arg.with_option_groups
def score(
    context: typer.Context,
    printing: arg.PrintOptions,
    agents: arg.Agents = None,
    tasks: Tasks = None,
    workers: arg.Workers = None,
    dask: arg.Dask = None,
    out: arg.Folder = None,
    json: arg.Json = False,
) -> None:
    """Score agents on the fixed tasks that they fit; with none named, make the leaderboard."""
    names, method = arg.agent_list([*(agents or []), *context.args], []), printing.method(json)
    words = [word.strip() for given in tasks or ["all"] for word in given.split(",")]
    with cluster.dask_executor(dask) as executor:
        scores = scoring.score(names or None, words, workers=workers, executor=executor, out=out)
    if json:
        skipped = [
            {"agent": agent, "task": task, "reason": reason}
            for (agent, task), reason in scores.skipped.items()
        ]
        tables = {"summary": records(scores.summary), "table": records(scores.table)}
        show(to_json({"version": scores.version, **tables, "skipped": skipped}))
    else:
        show(getattr(scores, method)().rstrip() if method else repr(scores))
