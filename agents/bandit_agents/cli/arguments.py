"""The options that commands share, and their values as the library takes them."""

import re
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Option

from bandit_agents.options import parse_assignments, split_commas
from bandit_envs.errors import InputError

Id = Annotated[str, typer.Argument(metavar="ID", help="A problem, such as Reservoir; see `list`.")]
Settings = Annotated[
    list[str] | None, Option("--set", "-s", metavar="KEY=VALUE", help="A setting of the problem.")
]
Agents = Annotated[
    list[str] | None,
    Option(
        "--agents",
        "--agent",
        "-a",
        metavar="NAMES",
        help="Names (n-failure:n=2), saved models, or module:Class.",
    ),
]
Episodes = Annotated[
    int | None, Option("--episodes", "-n", help="By default 10,000, or fewer long ones.")
]
Seed = Annotated[int, Option(help="The same seed gives the same numbers.")]
Workers = Annotated[int | None, Option(help="Threads; by default, one for each core.")]
Dask = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler's workers.")
]
Folder = Annotated[
    Path | None, Option("--out", metavar="DIR", help="Keep the run here, and resume it.")
]
Data = Annotated[
    Path | None, Option(metavar="FILE", help="Game results, preferences or means to play on.")
]
Columns = Annotated[
    list[str] | None,
    Option("--column", "-c", metavar="ROLE=NAME", help="Name a column, as in winner=W."),
]
Encoding = Annotated[str, Option(help="The file's text encoding.")]
Force = Annotated[bool, Option("--force", help="Replace files that are already there.")]
Json = Annotated[bool, Option("--json", help="Print JSON instead of tables.")]

UTF8 = "utf-8-sig"
#: Lets `--agents a b c` work.
LOOSE_AGENTS = {"allow_extra_args": True}


def agent_list(agents: list[str] | None, loose: list[str]) -> list[str]:
    """One entry for each agent. A comma starts another unless an agent's options go on."""
    if loose and (not agents or any(re.match(r"[\w-]+=", word) for word in loose)):
        raise InputError(
            f"Unexpected {' '.join(loose)!r}. Each setting takes its own --set; agents follow --agents."
        )
    names: list[str] = []
    for written in [*(agents or []), *loose]:
        for place, part in enumerate(
            [written]
            if Path(written).suffix == ".zip" and Path(written).is_file()
            else split_commas(written)
        ):
            if place and "=" in names[-1] and re.fullmatch(r"\s*([\w-]+=.*|[\d.]+)\s*", part):
                names[-1] += f",{part}"
            else:
                names.append(part.strip())
    return names


def column_names(columns: list[str] | None) -> dict[str, str]:
    for column in columns or []:
        if "=" not in column:
            raise InputError(f"Write --column as ROLE=NAME, not {column!r}.")
    pairs = (column.partition("=") for column in columns or [])
    return {role.strip().lower().replace("-", "_"): name.strip() for role, _, name in pairs}


def problem_settings(
    id: str, written: list[str] | None, data: Path | None, columns: list[str] | None, encoding: str
) -> dict[str, Any]:
    settings = parse_assignments(written or [])
    if data is None:
        if columns:
            raise InputError("--column goes with --data.")
        return settings
    from bandit_agents.evaluation.instances import read_instance

    instance = read_instance(id, data, column_names(columns), encoding)
    for name in instance.keys() & settings.keys():
        raise InputError(f"{name} is given by both --data and --set.")
    return instance | settings
