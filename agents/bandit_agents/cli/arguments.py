"""The options that commands share, and their values as the library takes them."""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from pathlib import Path
from typing import Annotated, Any

import gymnasium as gym
import typer
from typer import Option

from bandit_agents.catalog import read_instance
from bandit_agents.options import parse_assignments, split_commas
from bandit_envs.errors import InputError
lazy from bandit_envs.drivers.unwrapping import as_env

Id = Annotated[
    str,
    typer.Argument(metavar="ID", help="A problem, such as Reservoir or module:Mine; see `list`."),
]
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
        help="Names (n-failure:n=2), saved models, or module:Class (module:Class:c=2).",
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
Markdown = Annotated[bool, Option("--markdown", help="Print a table for a paper, in Markdown.")]
Latex = Annotated[bool, Option("--latex", help="Print a table for a paper, in LaTeX.")]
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
        is_file = Path(written).suffix == ".zip" and Path(written).is_file()
        for place, part in enumerate([written] if is_file else split_commas(written)):
            if place and "=" in names[-1] and re.fullmatch(r"\s*([\w-]+=.*|[\d.]+)\s*", part):
                names[-1] += f",{part}"
            else:
                names.append(part.strip())
    return names


def column_names(columns: list[str] | None) -> dict[str, str]:
    """The column for each role, from `--column ROLE=NAME`."""
    named: dict[str, str] = {}
    for column in columns or []:
        written_role, equals, name = column.partition("=")
        role = written_role.strip().lower().replace("-", "_")
        if not equals:
            raise InputError(f"Write --column as ROLE=NAME, not {column!r}.")
        if role in named and role != "ignore":
            raise InputError(f"--column {role} is given twice.")
        named[role] = f"{named[role]}+{name.strip()}" if role in named else name.strip()
    return named


@dataclass
class ProblemOptions:
    """Which problem, and with what settings."""

    id: Id
    settings: Settings = None
    data: Data = None
    columns: Columns = None
    encoding: Encoding = UTF8

    def read_settings(self) -> dict[str, Any]:
        """Those of `--set`, and the instance of `--data`."""
        settings = parse_assignments(self.settings or [])
        if self.data is None:
            if self.columns or self.encoding != UTF8:
                raise InputError("--column and --encoding go with --data.")
            return settings
        instance = read_instance(self.id, self.data, column_names(self.columns), self.encoding)
        twice = instance.keys() & settings.keys()
        if twice:
            raise InputError(f"{min(twice)} is given by both --data and --set.")
        return instance | settings

    def make_env(self) -> gym.Env:
        """The env that they describe."""
        return as_env(self.id, self.read_settings())


@dataclass
class SolveOptions(ProblemOptions):
    """The same, with the reservoir as the default."""

    id: Id = "Reservoir"


@dataclass
class RunOptions:
    """What `compare` and `sweep` share."""

    agents: Agents = None
    episodes: Episodes = None
    seed: Seed = 0
    workers: Workers = None
    dask: Dask = None
    out: Folder = None
    json: Json = False

    def for_library(self) -> dict[str, Any]:
        """Those that the library's functions take as they are."""
        return {name: getattr(self, name) for name in ("episodes", "seed", "workers", "out")}


@dataclass
class PrintOptions:
    """How `compare` and `score` print for a paper."""

    markdown: Markdown = False
    latex: Latex = False

    def method(self, json: bool) -> str | None:
        """The name of the method that prints as asked, if either was."""
        if self.markdown + self.latex + json > 1:
            raise InputError("Give only one of --json, --markdown and --latex.")
        return "to_markdown" if self.markdown else "to_latex" if self.latex else None


def with_option_groups(command: Callable[..., None]) -> Callable[..., None]:
    """Let a command take a dataclass of options. Typer sees its fields as the command's own."""
    parameters: list[inspect.Parameter] = []
    groups = {}
    for parameter in inspect.signature(command).parameters.values():
        if is_dataclass(parameter.annotation):
            groups[parameter.name] = parameter.annotation
            parameters += inspect.signature(parameter.annotation).parameters.values()  # type: ignore[arg-type]
        else:
            parameters.append(parameter)

    def run(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{field.name: given.pop(field.name) for field in fields(group)})  # type: ignore[operator]
        command(**given)

    keywords = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    run.__name__, run.__doc__ = command.__name__, command.__doc__
    run.__signature__ = inspect.Signature(keywords)  # type: ignore[attr-defined]
    run.__annotations__ = {parameter.name: parameter.annotation for parameter in keywords}
    return run
