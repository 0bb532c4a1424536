"""The `experiment` commands."""

import csv
import io
import math
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from bandit_agents import writing
from bandit_agents.cli import arguments as arg
from bandit_agents.cli.output import print_report
from bandit_agents.options import parse_assignments
from bandit_agents.reports.text import Lines, number, table
from bandit_agents.writing import as_cell
from bandit_envs.errors import InputError
from bandit_envs.rendering.text import printable
lazy from bandit_agents.data.trials import Told, parse_outcomes, read_results
lazy from bandit_agents.live.experiment import Experiment

experiment = typer.Typer(
    help="Run an agent on your own outcomes, kept in one file.",
    no_args_is_help=True,
    rich_markup_mode=None,
)

File = Annotated[Path, Argument(help="The experiment's SQLite file.")]
SameAgent = Annotated[
    str | None, Option("--agent", "-a", help="Its model or module:Class again, if it has one.")
]
_MOST_ROWS = 30


@experiment.command(context_settings={"allow_extra_args": True})
def new(
    context: typer.Context,
    file: File,
    id: Annotated[str, Argument(metavar="ID", help="BestDueler, BestArm or a regret problem.")],
    arms: Annotated[
        list[str] | None, Option("--arms", metavar="NAMES", help="As a b c, or as a,b,c.")
    ] = None,
    agent: Annotated[
        str | None, Option("--agent", "-a", help="By default race, or a good rule for the regret.")
    ] = None,
    settings: arg.Settings = None,
    ties: Annotated[
        bool | None, Option("--ties/--no-ties", help="Whether outcomes between 0 and 1 may come.")
    ] = None,
    seed: arg.Seed = 0,
    json: arg.Json = False,
) -> None:
    """Begin an experiment."""
    given = parse_assignments(settings or [])
    if own := given.keys() & {"path", "id", "arms", "agent", "seed", "ties"}:
        raise InputError(f"{min(own)} is not a setting of the problem. See --help.")
    names = _arm_names(arms or [], context.args)
    with Experiment.create(file, id, names, agent, seed=seed, ties=ties, **given) as made:
        print_report(made.status, _status_lines, json)


@experiment.command()
def ask(
    file: File,
    n: Annotated[int | None, Option("--trials", "-n", help="How many; by default 1.")] = None,
    pending: Annotated[
        bool, Option("--pending", help="List the pending trials again, and hand out none.")
    ] = False,
    out: Annotated[Path | None, Option(metavar="FILE", help="Save the CSV here.")] = None,
    force: arg.Force = False,
    agent: SameAgent = None,
    json: arg.Json = False,
) -> None:
    """Hand out trials, as CSV with an empty column for their outcomes."""
    if pending and n is not None:
        raise InputError("--pending hands out no new trials, so it takes no --trials.")
    _check_is_other(out, file)
    writing.check_replaceable(out, force)
    with Experiment.open(file, agent) as opened:
        trials = opened.pending if pending else opened.ask(1 if n is None else n)
        if not trials:
            reason = "the experiment is done" if opened.done else "see its status"
            print(f"There are no trials to hand out: {reason}.", file=sys.stderr)
    if out:
        try:
            with writing.whole_file(out) as saved:
                saved.write(f"{_as_csv(trials, str)}\n".encode(arg.UTF8))
        except OSError as error:
            raise OSError(f"{error}. The trials are recorded: --pending lists them.") from None
    if json or not out:
        report = [{"trial": trial.id, "arms": trial.arms} for trial in trials]
        shown = printable if sys.stdout.isatty() else str
        print_report(report, lambda _: iter([_as_csv(trials, shown)]), json)


@experiment.command()
def tell(
    file: File,
    results: Annotated[
        Path | None, Argument(help="Columns trial and outcome; or arm, successes and trials.")
    ] = None,
    trial: Annotated[int | None, Option(help="One trial's id, in place of a file.")] = None,
    outcome: Annotated[str | None, Option(help="Its outcome: a number, tie or cancel.")] = None,
    cancel_rest: Annotated[
        bool, Option("--cancel-rest", help="Cancel every trial that is then still pending.")
    ] = False,
    unasked: Annotated[
        bool, Option("--unasked", help="Let counts hold more trials than are pending.")
    ] = False,
    columns: arg.Columns = None,
    encoding: arg.Encoding = arg.UTF8,
    agent: SameAgent = None,
    json: arg.Json = False,
) -> None:
    """Record outcomes, all or none, and show where things then stand."""
    is_single = trial is not None or outcome is not None
    if (is_single and (results or None in (trial, outcome))) or not (
        is_single or results or cancel_rest
    ):
        raise InputError("Give either a file of results, or both --trial and --outcome.")
    if not results and (columns or encoding != arg.UTF8):
        raise InputError("--column and --encoding go with a file of results.")
    with Experiment.open(file, agent) as opened:
        told = Told([], [], {})
        if results:
            asked = [each.arms for each in opened.trials]
            told = read_results(results, opened.arms, asked, arg.column_names(columns), encoding)
        elif trial is not None and outcome is not None:
            (value,) = parse_outcomes([outcome]).tolist()
            if math.isinf(value):
                raise InputError(f"An outcome is a number, tie or cancel, not {outcome!r}.")
            told = Told([], [trial], {}) if math.isnan(value) else Told([(trial, value)], [], {})
        if told.counts:
            opened.tell_counts(told.counts, cancel_rest=cancel_rest, unasked=unasked)
        elif unasked:
            raise InputError("--unasked goes with a file of counts.")
        else:
            rest = {each.id for each in opened.pending if cancel_rest} - dict(told.outcomes).keys()
            opened.tell_many(told.outcomes, [*told.cancelled, *sorted(rest)])
        print_report(opened.status, _status_lines, json)


@experiment.command()
def status(
    file: File,
    out: Annotated[Path | None, Option(metavar="FILE", help="Save the table as CSV.")] = None,
    plot: Annotated[Path | None, Option(metavar="FILE", help="Save a picture.")] = None,
    force: arg.Force = False,
    agent: SameAgent = None,
    json: arg.Json = False,
) -> None:
    """Show the leader, who is ruled out, the evidence and the guarantee."""
    _check_is_other(out, file)
    _check_is_other(plot, file)
    writing.check_replaceable(out, force)
    writing.check_picture(plot, force)
    with Experiment.open(file, agent) as opened:
        if out:
            writing.write_csv(opened.table, out)
        if plot:
            writing.write_figure(opened.plot(), plot)
        print_report(opened.status, _status_lines, json)


def _arm_names(arms: list[str], loose: list[str]) -> list[str]:
    if loose and (
        len(arms) != 1
        or any(word.partition("=")[0].isidentifier() and "=" in word for word in loose)
    ):
        raise InputError(
            f"Unexpected {' '.join(loose)!r}. Names follow one --arms, or each has its own; each "
            "setting takes its own --set."
        )
    names = [*arms, *loose]
    return [name.strip() for name in names[0].split(",")] if len(names) == 1 else names


def _check_is_other(out: Path | None, file: Path) -> None:
    if out and out.exists() and file.exists() and out.samefile(file):
        raise InputError(f"That would overwrite {file}, the experiment itself.")


def _as_csv(trials: list[Any], shown: Any) -> str:
    sides = ["first", "second"] if trials and len(trials[0].arms) == 2 else ["arm"]
    rows = [[id, *(as_cell(shown(arm)) for arm in arms), ""] for id, arms in trials]
    return "\n".join(map(_csv_line, [["trial", *sides, "outcome"], *rows]))


def _csv_line(cells: list[Any]) -> str:
    line = io.StringIO()
    csv.writer(line).writerow(cells)  # which quotes only the line endings that it writes itself
    return line.getvalue().removesuffix("\r\n")


def _status_lines(status: dict[str, Any]) -> Lines:
    yield printable(status["title"])
    horizon = f" of {status['horizon']:,}" if status["horizon"] else ""
    yield "{outcomes:,}{} outcomes, {pending:,} pending, {cancelled:,} cancelled\n".format(
        horizon, **status
    )
    order = {"answer": 0, "leader": 0, "running": 1, "ruled out": 2}
    rows = status["arms"]
    if len(rows) > _MOST_ROWS:
        rows = sorted(rows, key=lambda row: (order[row["state"]], -row["outcomes"]))[:_MOST_ROWS]
    cells = {
        "arm": [printable(row["arm"], 40) for row in rows],
        "state": [row["state"] for row in rows],
        "outcomes": [f"{row['outcomes']:,}" for row in rows],
        "pending": [f"{row['pending']:,}" for row in rows],
        "mean": ["-" if math.isnan(row["mean"]) else f"{row['mean']:.4g}" for row in rows],
    }
    if any(math.isfinite(row["evidence"]) for row in rows):
        cells["evidence (1 rules out)"] = [number(row["evidence"]) for row in rows]
    yield from table(cells, left=2)
    if len(rows) < len(status["arms"]):
        yield f"Showing {len(rows)} of {len(status['arms']):,} arms; --out and --json have all."
    yield f"\n{printable(_verdict(status))}"
    yield from status["notes"]
    yield "\nGuarantee: " + "\n".join(status["guarantee"])


def _verdict(status: dict[str, Any]) -> str:
    if answer := status["answer"]:
        return f"Done. The answer is {answer if isinstance(answer, str) else ', '.join(answer)}."
    if status["done"]:
        return "Done." if status["horizon"] else "Done. The agent named no arm."
    return f"Not done. {status['leader']} leads." if status["leader"] else "Not done."
