"""Progress bars, on standard error."""

import contextlib
import sys
from collections.abc import Callable, Iterator

lazy from rich.console import Console
lazy from rich.progress import Progress


@contextlib.contextmanager
def progress_bar(title: str, total: float, show: bool | None) -> Iterator[Callable[[float], None]]:
    """Yields a function that advances the bar. With `show=None` it shows only in a terminal."""
    if not (sys.stderr.isatty() if show is None else show):
        yield lambda amount: None
        return
    console = Console(stderr=True)
    with Progress(console=console, transient=console.is_terminal, redirect_stdout=False) as bar:
        task = bar.add_task(title, total=total)
        yield lambda amount: bar.advance(task, amount)
