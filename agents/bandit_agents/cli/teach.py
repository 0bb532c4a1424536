"""The `teach` command."""

import os
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from bandit_envs.errors import InputError, require_extra
from bandit_envs.rendering.text import printable
lazy from bandit_agents.teaching import classroom


def teach(
    lesson: Annotated[
        int | None, Argument(help="With --reset, the number of the only lesson to reset.")
    ] = None,
    folder: Annotated[
        Path, Option(metavar="DIR", help="Where your copy is kept, with your edits.")
    ] = Path("~/bandit-lessons"),
    reset: Annotated[bool, Option("--reset", help="Discard your edits, and start afresh.")] = False,
    port: Annotated[int | None, Option(min=1, max=65535, help="By default, a free one.")] = None,
    headless: Annotated[
        bool, Option("--headless", help="Print the address, and start no browser.")
    ] = False,
) -> None:
    """Open your own copy of the lessons in a browser. Ctrl-C closes them."""
    require_extra("lessons", "marimo", "Opening the lessons")
    if lesson is not None and not reset:
        raise InputError(
            "A lesson's number goes with --reset. Leave it out, and choose in the browser."
        )
    folder = folder.expanduser()
    classroom.hand_out(folder, classroom.originals(lesson) if reset else [])
    typer.echo(f"Your copy is in {printable(folder)}. Edits stay there until you give --reset.")
    command = classroom.server_command(folder, port, headless)
    os.execv(command[0], command)  # marimo takes over the process, and so gets its signals
