"""The `rank` command."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from bandit_agents.cli import arguments as arg
from bandit_agents.cli.output import print_report
from bandit_agents.reports.text import Lines, number, records, span, table
from bandit_envs.errors import InputError
from bandit_envs.rendering.text import printable
lazy from bandit_agents import writing
lazy from bandit_agents.bradley_terry import fit

_REPORTED = (
    "method",
    "prior",
    "draws",
    "effective_sample",
    "home_advantage",
    "home_advantage_interval",
    "reading",
    "notes",
)


def rank(
    file: Annotated[Path, typer.Argument(help="Game results, or a square table of wins.")],
    method: Annotated[str, Option(help="gibbs, mm, raw, stratified or importance.")] = "gibbs",
    prior: Annotated[
        str | None, Option(help="learned, the default for gibbs; or exponential, the thesis's.")
    ] = None,
    home_advantage: Annotated[
        bool, Option("--home-advantage", "--home", help="Estimate one.")
    ] = False,
    min_games: Annotated[int, Option(help="Rank only players with this many games.")] = 0,
    largest_group: Annotated[
        bool, Option("--largest-group", help="Fit only the largest group that has a maximum.")
    ] = False,
    columns: arg.Columns = None,
    encoding: arg.Encoding = arg.UTF8,
    draws: Annotated[int | None, Option(help="Run exactly this many.")] = None,
    effective_sample: Annotated[
        int | None, Option(help="Sample until everyone has this; 400 by default.")
    ] = None,
    seed: arg.Seed = 0,
    top: Annotated[int, Option(min=1, help="Players to show; files and JSON have all.")] = 30,
    out: Annotated[Path | None, Option(metavar="FILE", help="Save the table as CSV.")] = None,
    plot: Annotated[
        Path | None, Option(metavar="FILE", help="Save a picture of the ranking.")
    ] = None,
    force: arg.Force = False,
    json: arg.Json = False,
) -> None:
    """Make a leaderboard from a file of games, by the Bradley-Terry model."""
    if out and out.exists() and file.exists() and out.samefile(file):
        raise InputError(f"--out would overwrite {file}, the games themselves.")
    writing.check_replaceable(out, force)
    writing.check_picture(plot, force)
    ranking = fit(
        file,
        method,
        seed,
        prior=prior,
        draws=draws,
        effective_sample=effective_sample,
        home_advantage=home_advantage,
        min_games=min_games,
        largest_group=largest_group,
        columns=arg.column_names(columns),
        encoding=encoding,
    )
    if out:
        writing.write_csv(ranking.table, out)
    if plot:
        writing.write_figure(ranking.plot(top), plot)
    report = {name: getattr(ranking, name) for name in _REPORTED}
    report["players"] = records(ranking.table)
    report["left_out"] = records(ranking.left_out.to_frame())
    print_report(report, lambda report: _as_text(report, top), json)


def _as_text(report: dict[str, Any], top: int) -> Lines:
    ranked = [row for row in report["players"] if row["connected"]]
    yield from table(_columns(ranked[:top]), left=2)
    shown = f"Showing {len(ranked[:top]):,} of {len(ranked):,} ranked players"
    if report["prior"] is None:
        yield f"\n{shown}, by maximum likelihood."
    else:
        yield f"\n{shown}, by {report['method']} under the {report['prior']} prior."
        least = number(report["effective_sample"], 0)
        yield f"{report['draws']:,} draws; the least effective sample is {least}."
    if factor := report["home_advantage"]:
        interval = report["home_advantage_interval"]
        ends = f", 95% in {span(interval, 3)}" if interval else ""
        yield f"Home advantage: {factor:.3f} times (log {math.log(factor):.3f}){ends}."
    yield from map(printable, [report["reading"], *report["notes"]])


def _columns(rows: list[dict[str, Any]]) -> dict[str, list[str]]:
    """The cells under each title, for those that the method gives."""
    places = max(4, 2 - math.floor(math.log10(max(row["strength"] for row in rows))))
    formats: dict[str, tuple[str, Callable[[Any], str]]] = {
        "rank": ("", str),
        "player": ("player", lambda name: printable(name, 40)),
        "rating": ("rating", "{:.0f}".format),
        "rating_interval": ("95% interval", lambda ends: "{:.0f} to {:.0f}".format(*ends)),
        "rank_interval": ("95% ranks", lambda ends: span(ends, 0)),
        "p_best": ("P(best)", lambda chance: number(chance, 3)),
        "strength": ("strength", lambda share: number(share, places)),
        "wins": ("wins", "{:,.10g}".format),
        "games": ("games", "{:,.10g}".format),
    }
    return {
        title: [as_text(row[name]) for row in rows]
        for name, (title, as_text) in formats.items()
        if name in rows[0]
    }
