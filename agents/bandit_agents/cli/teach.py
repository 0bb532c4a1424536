"""The `teach` command."""

import os
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from bandit_envs.errors import require_extra
from bandit_envs.rendering.text import printable


def teach(
    lesson: Annotated[
        int | None, Argument(help="A lesson's number. By default, a list of them all.")
    ] = None,
    folder: Annotated[
        Path, Option(metavar="DIR", help="Where your copy is kept, with your edits.")
    ] = Path("~/bandit-lessons"),
    reset: Annotated[
        bool, Option("--reset", help="Discard your edits to this lesson, or to all of them.")
    ] = False,
    port: Annotated[int | None, Option(min=1, max=65535, help="By default, a free one.")] = None,
    headless: Annotated[
        bool, Option("--headless", help="Print the address, and start no browser.")
    ] = False,
) -> None:
    """Open your own copy of the lessons in a browser. Ctrl-C closes them."""
    from bandit_agents.teaching import classroom

    require_extra("lessons", "marimo", "Opening the lessons")
    folder = folder.expanduser()
    target = classroom.hand_out(folder, lesson, reset)
    typer.echo(f"Your copy is in {printable(folder)}. Edits stay there until you give --reset.")
    command = classroom.server_command(target, port, headless)
    os.execv(command[0], command)  # marimo takes over the process, and so gets its signals
