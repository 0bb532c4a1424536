"""Numbers and tables as text."""

import io
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

lazy from rich.box import Box
lazy from rich.console import Console
lazy from rich.table import Table
lazy from rich.text import Text

from bandit_envs.registry import short_name
from bandit_envs.rendering.terminal import for_output
from bandit_envs.rendering.text import printable

#: A report, a line at a time.
Lines = Iterator[str]


def number(value: float, places: int = 2, unit: str = "") -> str:
    """A number with thousands separators, or a dash if it is not finite."""
    return f"{value:z,.{places}f}{unit}" if math.isfinite(value) else "-"


def span(interval: Sequence[float], places: int = 2) -> str:
    """An interval, as in "1.20 to 3.45"."""
    return " to ".join(number(end, places) for end in interval)


def assignments(values: Mapping[str, Any] | None) -> str:
    """Settings or options as in "regret=weak, b=14.14". Those that are off or unset are left out."""
    parts = []
    for name, value in (values or {}).items():
        if isinstance(value, list) and len(value) > 6:
            parts.append(f"{name} given")
        elif isinstance(value, float):
            parts.append(f"{name}={value:.4g}")
        elif value is not None and value is not False:
            parts.append(f"{name}={printable(value, 60)}")
    return ", ".join(parts)


def title(id: str, settings: Mapping[str, Any], episodes: int | None, seed: int) -> str:
    """What a table or a plot is of."""
    problem = printable(short_name(id))
    if shown := assignments(settings):
        problem += f" ({shown})"
    return (
        f"{problem}: {episodes:,} episodes, seed {seed}" if episodes else f"{problem}: seed {seed}"
    )


def records(frame: Any) -> list[dict[str, Any]]:
    """A DataFrame's rows, with its index."""
    return frame.reset_index().to_dict("records")


def table(columns: Mapping[str, Sequence[str]], left: int = 1) -> Lines:
    """Cells under their titles. The first `left` columns align left, and the rest right."""
    rule_under_titles = Box("    \n    \n -  \n    \n    \n    \n    \n    \n", ascii=True)
    grid = Table(box=rule_under_titles, show_edge=False, pad_edge=False, padding=(0, 1, 0, 0))
    for place, title in enumerate(columns):
        grid.add_column(Text(title), justify="left" if place < left else "right")
    for cells in zip(*columns.values(), strict=True):
        # As Text, users' names are never read as markup.
        grid.add_row(*(Text(for_output(cell)) for cell in cells))
    # Fitting a terminal's width would hide digits.
    page = io.StringIO()
    Console(file=page, width=10**6, color_system=None, force_jupyter=False).print(grid)
    return (line.rstrip() for line in page.getvalue().splitlines())
