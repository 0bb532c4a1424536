"""Writing files whole or not at all, with users' text kept as text."""

import contextlib
import json
import math
import os
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np

from bandit_envs.errors import InputError
from bandit_envs.rendering import SIGNATURE

_PICTURES = (".png", ".svg", ".pdf", ".jpg")


@contextlib.contextmanager
def whole_file(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes its name only once it is complete and on the disk."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex}.partial")
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def write_csv(table: Any, path: Path) -> None:
    """Pairs become `_low` and `_high` columns. Text that a spreadsheet would run gets a leading '."""
    table = table.reset_index(drop=table.index.names == [None])
    columns = {}
    for name, column in table.items():
        if len(column) and isinstance(column.iloc[0], tuple):
            columns[f"{name}_low"], columns[f"{name}_high"] = column.str[0], column.str[1]
        elif column.dtype.kind == "O":
            columns[as_cell(name)] = column.map(
                {value: as_cell(value) for value in column.unique()}
            )
        else:
            columns[as_cell(name)] = column
    with whole_file(path) as file:
        type(table)(columns).to_csv(file, index=False)


def check_replaceable(path: Path | None, force: bool) -> None:
    """The one rule for output files: without `force`, only our own pictures are replaced."""
    if path is None or not path.exists():
        return
    if path.is_dir():
        raise InputError(f"{path} is a folder. Give the name of a file.")
    is_picture = path.suffix.lower() in (*_PICTURES, ".gif")
    if not force and not (is_picture and SIGNATURE.encode() in path.read_bytes()):
        raise InputError(
            f"{path} exists. Choose another name, or replace it with --force (force=True)."
        )


def check_picture(path: Path | None, force: bool) -> None:
    """Refuse, before any work is done, a path that `write_figure` should not write."""
    if path is not None and path.suffix.lower() not in _PICTURES:
        raise InputError(f"A picture's name must end in .png, .svg, .pdf or .jpg, unlike {path}.")
    check_replaceable(path, force)


def write_figure(figure: Any, path: Path) -> None:
    """Save a figure, in the format that the path's ending names."""
    with whole_file(path) as file:
        figure.savefig(file, format=path.suffix[1:])


def to_json(value: Any) -> str:
    """Strict JSON: numbers that are not finite become null."""
    return json.dumps(_plain(value), indent=2, allow_nan=False)


def _plain(value: Any) -> Any:
    if isinstance(value, dict):
        return {str(key): _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple | np.ndarray):
        return [_plain(item) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    return value if isinstance(value, int | str | None) else str(value)


def as_cell(value: Any) -> Any:
    """A value for CSV. Text that a spreadsheet would run as a formula gets a quote before it."""
    risky = isinstance(value, str) and (
        value.lstrip()[:1] in tuple("=+-@") or value[:1] in ("\t", "\r")
    )
    return f"'{value}" if risky else value
