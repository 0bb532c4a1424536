"""The commands. What they run is imported lazily, so that `--help` is instant."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from bandit_agents.catalog import agent_names, profile_of
from bandit_agents.cli import arguments as arg
from bandit_agents.cli.output import print_report
from bandit_agents.cli.rank import rank
from bandit_agents.cli.score import score
from bandit_agents.cli.train import train
from bandit_agents.options import parse_assignments
from bandit_agents.reports import tables
from bandit_agents.reports.text import Lines
from bandit_envs.registry import PROBLEMS, full_id, short_name
from bandit_envs.rendering.terminal import show
lazy from bandit_agents import writing
lazy from bandit_agents.cli.learner import line_up_with_learner
lazy from bandit_agents.evaluation import cluster, comparison, sweeps
lazy from bandit_agents.teaching import playing, watching

app = typer.Typer(
    help="Bandit problems as Gymnasium environments, with hand-crafted and learned agents.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.command("list")
def list_problems(json: arg.Json = False) -> None:
    """Show the problems and their agents."""
    problems = [
        {"id": full_id(name), "summary": entry.summary, "agents": agent_names(name)}
        for name, entry in list(PROBLEMS.items())
    ]
    print_report(problems, _problem_lines, json)


def _problem_lines(problems: Iterable[Mapping[str, Any]]) -> Lines:
    for problem in problems:
        yield f"{short_name(problem['id']):<17} {problem['summary']}".rstrip()
        yield f"{'':<17}   agents: {', '.join(problem['agents'])}"


@app.command(context_settings=arg.LOOSE_AGENTS)
@arg.with_option_groups
def compare(
    context: typer.Context,
    problem: arg.ProblemOptions,
    run: arg.RunOptions,
    printing: arg.PrintOptions,
    train_steps: Annotated[
        int | None, Option(help="PPO's steps; by default, its preset's.")
    ] = None,
) -> None:
    """Rank agents on the same episodes: by default the problem's line-up, and a new PPO ("ppo")."""
    names, env = arg.agent_list(run.agents, context.args), problem.make_env()
    method = printing.method(run.json)
    with cluster.dask_executor(run.dask) as executor:
        players = line_up_with_learner(env, names, run.episodes, run.seed, train_steps, run.out)
        results = comparison.compare(env, players, executor=executor, **run.for_library())
    if method:
        show(getattr(results, method)().rstrip())
    else:
        print_report(tables.comparison_report(results), tables.comparison_lines, run.json)


@app.command(context_settings=arg.LOOSE_AGENTS)
@arg.with_option_groups
def sweep(
    context: typer.Context,
    problem: arg.ProblemOptions,
    grid: Annotated[
        list[str], Option("--grid", "-g", metavar="KEY=A,B,...", help="A setting's values.")
    ],
    run: arg.RunOptions,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Draw costs against the grid.")
    ] = None,
    force: arg.Force = False,
) -> None:
    """Compare agents at every point of a grid of settings."""
    writing.check_picture(plot, force)
    axes = {
        key: values if isinstance(values, list) else [values]
        for key, values in parse_assignments(grid).items()
    }
    names, fixed = arg.agent_list(run.agents, context.args) or None, problem.read_settings()
    with cluster.dask_executor(run.dask) as executor:
        table = sweeps.sweep(
            problem.id, axes, names, executor=executor, settings=fixed, **run.for_library()
        )
    report = {
        "title": table.attrs["title"],
        "grid": list(axes),
        "summary": table.to_dict("records"),
    }
    print_report(report, tables.sweep_lines, run.json)
    if plot:
        writing.write_figure(table.plot(), plot)


app.command(context_settings=arg.LOOSE_AGENTS)(score)
app.command()(train)


@app.command()
@arg.with_option_groups
def solve(
    problem: arg.SolveOptions,
    top: Annotated[int, Option(min=1, help="Rows to show; JSON has all.")] = 20,
    json: arg.Json = False,
) -> None:
    """The reservoir's optimal policy, or a best-arm instance's optimal shares and lower bound."""
    profile = profile_of(problem.id)
    solution = profile.solve(problem.read_settings())
    print_report(solution, lambda solution: profile.show_solution(solution, top), json)


app.command()(rank)


@app.command(context_settings=arg.LOOSE_AGENTS)
@arg.with_option_groups
def watch(
    context: typer.Context,
    problem: arg.ProblemOptions,
    agents: arg.Agents = None,
    seed: arg.Seed = 0,
    gif: Annotated[
        Path | None, Option("--gif", "--out", metavar="FILE", help="Save a GIF instead.")
    ] = None,
    force: arg.Force = False,
    reveal: Annotated[
        bool, Option("--reveal", help="Show the hidden instance throughout.")
    ] = False,
    frames: Annotated[int, Option(help="At most this many; long episodes skip steps.")] = 60,
    fps: Annotated[float, Option(help="Frames a second.")] = 8,
) -> None:
    """Animate agents, side by side, on one instance."""
    env, names = problem.make_env(), arg.agent_list(agents, context.args) or None
    watching.watch(env, names, seed, gif=gif, force=force, reveal=reveal, frames=frames, fps=fps)


@app.command(context_settings=arg.LOOSE_AGENTS)
@arg.with_option_groups
def play(
    context: typer.Context,
    problem: arg.ProblemOptions,
    agents: arg.Agents = None,
    seed: Annotated[int | None, Option(help="By default, a new instance.")] = None,
) -> None:
    """Make the choices yourself, then see how the agents did on the same instance."""
    playing.play(problem.make_env(), arg.agent_list(agents, context.args) or None, seed)
