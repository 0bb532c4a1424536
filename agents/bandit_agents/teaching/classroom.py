"""A student's own copy of the lessons, and the server that shows it."""

import json
import sys
from pathlib import Path

from bandit_agents.writing import whole_file
from bandit_envs.errors import InputError

_ORIGINALS = Path(__file__).with_name("lessons")


def originals(number: int | None = None) -> list[Path]:
    """The package's lessons in order, or only the one of this number."""
    lessons = sorted(_ORIGINALS.glob("[0-9]*.py"))
    if number is None:
        return lessons
    if not 1 <= number <= len(lessons):
        raise InputError(f"There is no lesson {number}. Choose from 1 to {len(lessons)}.")
    return [lessons[number - 1]]


def hand_out(folder: Path, reset: list[Path]) -> None:
    """Copy the lessons that `folder` lacks, and replace its copies of those in `reset`."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file. Give the name of a folder.")
    if folder.resolve() == _ORIGINALS.resolve():
        raise InputError(f"{folder} holds the package's own lessons. Choose another folder.")
    for lesson in originals():
        if lesson in reset or not (folder / lesson.name).exists():
            with whole_file(folder / lesson.name) as file:
                file.write(lesson.read_bytes())


def server_command(folder: Path, port: int | None, headless: bool) -> list[str]:
    """The command that opens a folder of lessons to this computer alone.

    It is never a single lesson: marimo would not save its edits if it lay among temporary files.
    """
    settings = {
        # By default marimo waits for Run, and shows the last session's figures under dead sliders.
        "runtime.auto_instantiate": "true",
        "runtime.on_cell_change": "autorun",
        "save.autosave": "after_delay",
        "display.cell_output": "below",
        "display.custom_css": json.dumps([str(_ORIGINALS / "lessons.css")]),
    }
    command = [sys.executable, "-m", "marimo", "--yes", "edit", str(folder.resolve())]
    command += ["--host", "127.0.0.1", "--token", "--no-sandbox", "--skip-update-check"]
    for name, value in settings.items():
        command += ["--config", f"{name}={value}"]
    if port is not None:
        command += ["--port", str(port)]
    if headless:
        command.append("--headless")
    return command
