"""How everything is timed: the best of three runs, each long enough to trust, after a warm-up."""

import contextlib
import os
import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from bandit_agents import compare

Row = dict[str, object]


def seconds(work: Callable[[], object], repeats: int = 3) -> float:
    def once() -> float:
        started = time.perf_counter()
        work()
        return time.perf_counter() - started

    return min(once() for _ in range(repeats))


def rate(work: Callable[[int], float], least: float = 0.2) -> float:
    """Units a second, for `work(size)` that returns how many units it did."""
    size = 1
    work(size)
    while (taken := seconds(lambda size=size: work(size), 1)) < least:  # type: ignore[misc]
        size = int(size * min(max(1.2 * least / taken, 2), 30))
    units = []
    taken = seconds(lambda: units.append(work(size)))
    return units[0] / taken


def compare_rate(id: str, agent: str, least: float = 0.3, **settings: Any) -> float:
    """Steps a second through `compare` on one thread, with all its setting up and summing up."""

    def work(episodes: int) -> float:
        results = compare(id, [agent], episodes, workers=1, progress=False, **settings)
        return float(results.episodes.steps.sum())

    return rate(work, least)


def ratio(value: float) -> str:
    """Two digits or more. Under a tenth it is a fraction, as in 1/15."""
    if value < 0.1:
        return f"1/{1 / value:,.0f}"
    return f"{value:,.0f}x" if value >= 10 else f"{value:.1f}x" if value >= 1 else f"{value:.2f}x"


def per_second(value: float) -> str:
    for size, suffix in ((1e6, "M"), (1e3, "k"), (1, "")):
        if value >= size:
            return f"{value / size:.3g}{suffix}"
    return f"{value:.2g}"


@contextlib.contextmanager
def one_core(wanted: bool = True) -> Iterator[None]:
    """Confines this process, and those that it starts, where the system allows it."""
    if not (wanted and hasattr(os, "sched_setaffinity")):
        yield
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def print_table(rows: Iterable[Row]) -> None:
    for place, row in enumerate(rows):
        titles = [row, ["---"] * len(row)] if place == 0 else []
        for line in [*titles, row.values()]:
            print(f"| {' | '.join(map(str, line))} |", flush=True)
