"""The commands. Each imports what it needs when it runs, so that `--help` is instant."""

from pathlib import Path
from typing import Annotated, Any

import gymnasium as gym
import typer
from typer import Option

from bandit_agents.catalog import agent_names
from bandit_agents.cli import arguments as arg
from bandit_agents.cli import reports
from bandit_agents.cli.output import print_report, records
from bandit_agents.cli.rank import rank
from bandit_agents.options import parse_assignments
from bandit_envs.errors import InputError
from bandit_envs.registry import PROBLEMS, full_id, short_name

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
        {"id": full_id(name), "summary": summary, "agents": agent_names(short_name(name))}
        for name, (_, summary) in PROBLEMS.items()
    ]
    print_report(problems, reports.problems, json)


@app.command(context_settings=arg.LOOSE_AGENTS)
def compare(
    context: typer.Context,
    id: arg.Id,
    settings: arg.Settings = None,
    agents: arg.Agents = None,
    episodes: arg.Episodes = None,
    seed: arg.Seed = 0,
    data: arg.Data = None,
    columns: arg.Columns = None,
    encoding: arg.Encoding = arg.UTF8,
    train_steps: Annotated[
        int | None, Option(help="PPO's steps; by default, its preset's.")
    ] = None,
    workers: arg.Workers = None,
    dask: arg.Dask = None,
    out: arg.Folder = None,
    json: arg.Json = False,
) -> None:
    """Rank agents on the same episodes: by default the problem's line-up, and a new PPO ("ppo")."""
    names = arg.agent_list(agents, context.args)
    env = _make(id, arg.problem_settings(id, settings, data, columns, encoding))
    from bandit_agents.evaluation import cluster, comparison, learner

    with cluster.dask_executor(dask) as executor:
        players = learner.line_up_with_learner(env, names, episodes, seed, train_steps, out)
        results = comparison.compare(
            env, players, episodes, seed, workers=workers, executor=executor, out=out
        )
    report = {key: results.run[key] for key in ("id", "settings", "episodes", "seed", "facts")}
    report["summary"] = records(results.summary)
    report["differences"] = records(results.differences(results.summary.index[0]))
    print_report(report, reports.comparison, json)


@app.command(context_settings=arg.LOOSE_AGENTS)
def sweep(
    context: typer.Context,
    id: arg.Id,
    grid: Annotated[
        list[str], Option("--grid", "-g", metavar="KEY=A,B,...", help="A setting's values.")
    ],
    settings: arg.Settings = None,
    agents: arg.Agents = None,
    episodes: arg.Episodes = None,
    seed: arg.Seed = 0,
    data: arg.Data = None,
    columns: arg.Columns = None,
    encoding: arg.Encoding = arg.UTF8,
    workers: arg.Workers = None,
    dask: arg.Dask = None,
    out: arg.Folder = None,
    json: arg.Json = False,
) -> None:
    """Compare agents at every point of a grid of settings."""
    from bandit_agents.evaluation import cluster, sweeps

    axes = {
        key: values if isinstance(values, list) else [values]
        for key, values in parse_assignments(grid).items()
    }
    fixed = arg.problem_settings(id, settings, data, columns, encoding)
    names = arg.agent_list(agents, context.args) or None
    with cluster.dask_executor(dask) as executor:
        table = sweeps.sweep(
            id,
            axes,
            names,
            episodes,
            seed,
            workers=workers,
            executor=executor,
            out=out,
            settings=fixed,
        )
    print_report({"grid": list(axes), "summary": table.to_dict("records")}, reports.sweep, json)


@app.command()
def train(
    id: arg.Id,
    settings: arg.Settings = None,
    seed: arg.Seed = 0,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="By default ID-ALGORITHM-SEED.zip.")
    ] = None,
    steps: Annotated[int | None, Option(help="By default, the preset's.")] = None,
    algorithm: Annotated[str, Option(help="ppo, a2c or dqn.")] = "ppo",
    override: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="An option of the algorithm.")
    ] = None,
    tensorboard: Annotated[
        Path | None, Option(metavar="DIR", help="Log to TensorBoard here.")
    ] = None,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Save the learning curve.")] = None,
    data: arg.Data = None,
    columns: arg.Columns = None,
    encoding: arg.Encoding = arg.UTF8,
    force: Annotated[
        bool, Option("--force", help="Replace a model that is already there.")
    ] = False,
    json: arg.Json = False,
) -> None:
    """Train a learner from the problem's preset, and save it."""
    from bandit_agents import writing
    from bandit_agents.learned import training
    from bandit_agents.reports.plots import plot_learning

    env = _make(id, arg.problem_settings(id, settings, data, columns, encoding))
    path = out or Path()
    if path.is_dir():
        path /= f"{short_name(full_id(id))}-{algorithm.lower()}-{seed}"
    path = path if path.suffix == ".zip" else path.with_name(f"{path.name}.zip")
    if path.exists() and not force:
        raise InputError(f"{path} exists. Choose another --out, or pass --force.")
    writing.check_picture(plot, force)
    with writing.whole_file(path) as file:  # opened first, so that a bad path wastes no training
        options: dict[str, Any] = {
            "overrides": parse_assignments(override or []),
            "tensorboard_log": tensorboard,
        }
        model = training.train(
            env, seed, steps=steps, algorithm=algorithm, progress=True, **options
        )
        model.save(file)
    if plot:
        writing.write_figure(plot_learning(model), plot)
    report = {
        "model": str(path),
        "steps": model.num_timesteps,
        "learning_curve": model.learning_curve,
    }
    print_report(report | model.trained_on, reports.training, json)


@app.command()
def solve(
    id: arg.Id = "Reservoir",
    settings: arg.Settings = None,
    data: arg.Data = None,
    columns: arg.Columns = None,
    encoding: arg.Encoding = arg.UTF8,
    json: arg.Json = False,
) -> None:
    """The reservoir's optimal policy, or a best-arm instance's optimal shares and lower bound."""
    from bandit_agents.evaluation import solving

    solution = solving.solve(id, arg.problem_settings(id, settings, data, columns, encoding))
    print_report(solution, reports.allocation if "gamma" in solution else reports.thresholds, json)


app.command()(rank)


@app.command(context_settings=arg.LOOSE_AGENTS)
def watch(
    context: typer.Context,
    id: arg.Id,
    agents: arg.Agents = None,
    settings: arg.Settings = None,
    seed: arg.Seed = 0,
    gif: Annotated[
        Path | None, Option("--gif", "--out", metavar="FILE", help="Save a GIF instead.")
    ] = None,
    reveal: Annotated[
        bool, Option("--reveal", help="Show the hidden instance throughout.")
    ] = False,
    frames: Annotated[int, Option(help="At most this many; long episodes skip steps.")] = 60,
    fps: Annotated[float, Option(help="Frames a second.")] = 8,
    data: arg.Data = None,
    columns: arg.Columns = None,
    encoding: arg.Encoding = arg.UTF8,
) -> None:
    """Animate agents, side by side, on one instance."""
    from bandit_agents.teaching import watching

    env = _make(id, arg.problem_settings(id, settings, data, columns, encoding))
    names = arg.agent_list(agents, context.args) or None
    watching.watch(env, names, seed, gif=gif, reveal=reveal, frames=frames, fps=fps)


@app.command(context_settings=arg.LOOSE_AGENTS)
def play(
    context: typer.Context,
    id: arg.Id,
    settings: arg.Settings = None,
    agents: arg.Agents = None,
    seed: Annotated[int | None, Option(help="By default, a new instance.")] = None,
    data: arg.Data = None,
    columns: arg.Columns = None,
    encoding: arg.Encoding = arg.UTF8,
) -> None:
    """Make the choices yourself, then see how the agents did on the same instance."""
    from bandit_agents.teaching import playing

    env = _make(id, arg.problem_settings(id, settings, data, columns, encoding))
    playing.play(env, arg.agent_list(agents, context.args) or None, seed)


def _make(id: str, settings: dict[str, Any]) -> gym.Env:
    from bandit_envs.drivers.unwrapping import as_env

    return as_env(id, settings)
