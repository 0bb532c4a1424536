"""The `rank` command."""

import math
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from bandit_agents.cli import arguments as arg
from bandit_agents.cli.output import print_report, records
from bandit_agents.reports.text import Lines, number, span, table
from bandit_envs.errors import InputError
from bandit_envs.rendering.text import printable


def rank(
    file: Annotated[Path, typer.Argument(help="Game results, or a square table of wins.")],
    method: Annotated[str, Option(help="gibbs, mm, raw, stratified or importance.")] = "gibbs",
    home_advantage: Annotated[
        bool, Option("--home-advantage", "--home", help="Estimate one.")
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
    """Estimate Bradley-Terry strengths from a file of games."""
    from bandit_agents import writing
    from bandit_agents.bradley_terry import fit

    if out and out.exists() and file.exists() and out.samefile(file):
        raise InputError(f"--out would overwrite {file}, the games themselves.")
    writing.check_replaceable(out, force)
    writing.check_picture(plot, force)
    sampling: dict[str, Any] = {"draws": draws, "effective_sample": effective_sample}
    ranking = fit(
        file,
        method,
        seed,
        home_advantage=home_advantage,
        columns=arg.column_names(columns),
        encoding=encoding,
        **sampling,
    )
    if out:
        writing.write_csv(ranking.table, out)
    if plot:
        writing.write_figure(ranking.plot(top), plot)
    shown = (
        "method",
        "draws",
        "effective_sample",
        "home_advantage",
        "home_advantage_interval",
        "notes",
    )
    report = {name: getattr(ranking, name) for name in shown} | {"players": records(ranking.table)}
    print_report(report, lambda report: _as_text(report, top), json)


def _as_text(report: dict[str, Any], top: int) -> Lines:
    rows = report["players"][:top]
    places = max(4, 2 - math.floor(math.log10(rows[0]["strength"])))
    columns = {
        "": [str(place + 1) for place in range(len(rows))],
        "player": [printable(row["player"], 40) + " *" * (not row["connected"]) for row in rows],
        "strength": [number(row["strength"], places) for row in rows],
    }
    if report["effective_sample"] is not None:
        columns["95% interval"] = [span(row["interval"], places) for row in rows]
        columns["P(best)"] = [number(row["p_best"], 3) for row in rows]
        columns["MC error"] = [f"{row['mc_error']:.1e}" for row in rows]
    columns |= {name: [f"{row[name]:,.10g}" for row in rows] for name in ("wins", "games")}
    yield from table(columns, left=2)
    yield f"\nShowing {len(rows):,} of {len(report['players']):,} players, by {report['method']}."
    if report["effective_sample"] is not None:
        yield f"{report['draws']:,} draws; the least effective sample is {report['effective_sample']:,.0f}."
    if factor := report["home_advantage"]:
        interval = report["home_advantage_interval"]
        yield f"Home advantage: {factor:.3f} times (log {math.log(factor):.3f})" + (
            f", 95% in {span(interval, 3)}." if interval else "."
        )
    yield from map(printable, report["notes"])
