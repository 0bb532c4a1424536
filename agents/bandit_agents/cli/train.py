"""The `train` command."""

from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from bandit_agents import writing
from bandit_agents.cli import arguments as arg
from bandit_agents.cli.output import print_report
from bandit_agents.options import parse_assignments
from bandit_agents.reports.text import Lines, number
from bandit_envs.core import checks
from bandit_envs.registry import full_id, short_name
from bandit_envs.rendering.text import printable
lazy from bandit_agents.evaluation.learning import plot_learning
lazy from bandit_agents.learned import training


@arg.with_option_groups
def train(
    problem: arg.ProblemOptions,
    seed: arg.Seed = 0,
    out: Annotated[
        Path | None, Option(metavar="FILE", help="By default ID-ALGORITHM-SEED.zip.")
    ] = None,
    steps: Annotated[int | None, Option(help="By default, the preset's.")] = None,
    algorithm: Annotated[str, Option(help="ppo, a2c or dqn.")] = "ppo",
    override: Annotated[
        list[str] | None, Option(metavar="KEY=VALUE", help="An option of the algorithm.")
    ] = None,
    clone: Annotated[
        str | None,
        Option(metavar="AGENT", help="The rule to imitate first; by default, the preset's."),
    ] = None,
    no_clone: Annotated[bool, Option("--no-clone", help="Learn from rewards alone.")] = False,
    start: Annotated[
        Path | None, Option(metavar="FILE", help="A trained model to go on from.")
    ] = None,
    tensorboard: Annotated[
        Path | None, Option(metavar="DIR", help="Log to TensorBoard here.")
    ] = None,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Save the learning curve.")] = None,
    force: arg.Force = False,
    json: arg.Json = False,
) -> None:
    """Train a learner from the problem's preset, and save it.

    Most presets clone a rule before PPO. Ctrl-C saves the model so far.
    """
    if no_clone:
        checks.absent("with --no-clone", **{"--clone": clone})
    env = problem.make_env()
    path = out or Path()
    if path.is_dir():
        path /= f"{short_name(full_id(problem.id)).replace('/', '-')}-{algorithm.lower()}-{seed}"
    if path.suffix != ".zip":
        path = path.with_name(f"{path.name}.zip")
    writing.check_replaceable(path, force)
    writing.check_picture(plot, force)
    options: dict[str, Any] = {
        "overrides": parse_assignments(override or []),
        "tensorboard_log": tensorboard,
        "clone": False if no_clone else clone,
        "start": start,
    }
    try:
        with writing.whole_file(
            path
        ) as file:  # opened first, so that a bad path wastes no training
            model = training.train(
                env, seed, steps=steps, algorithm=algorithm, progress=True, **options
            )
            model.save(file)
    except training.TrainingInterrupted as stop:
        if not path.exists():  # half a model does not replace a whole one
            stop.move_to(path)
        typer.echo(stop, err=True)
        raise
    if plot:
        writing.write_figure(plot_learning(model), plot)
    report = {
        "model": str(path),
        "steps": model.num_timesteps,
        "learning_curve": model.learning_curve,
    }
    print_report(report | model.trained_on, _as_text, json)


def _as_text(report: dict[str, Any]) -> Lines:
    problem, model = short_name(report["id"]), printable(report["model"])
    yield f"Saved {model} after {report['steps']:,} steps."
    if report["cloned"]:
        yield f"It began as a clone of {printable(report['cloned'])}."
    last = {name: column[-1] for name, column in report["learning_curve"].items()}
    mean, episodes = number(last["mean_cost"]), last["episodes"]
    if last["truncated"]:
        cut_off = round(last["truncated"] * episodes)
        yield f"Its mean cost is at least {mean}: {cut_off} of {episodes} new episodes were cut off."
    else:
        accuracy = f", with accuracy {last['accuracy']:.3f}" if "accuracy" in last else ""
        cost = f"{mean} ± {number(last['std_error'])}"
        yield f"Its mean cost over {episodes} new episodes is {cost}{accuracy}."
    advice = f"Measure it with: bandit-envs compare {problem} --agents {model}"
    yield f"{advice} (and the same settings)" if report["settings"] else advice
