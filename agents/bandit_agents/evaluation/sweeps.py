"""`sweep`: one comparison for each point of a grid of settings."""

import itertools
import math
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import Executor
from os import PathLike
from typing import Any

from bandit_agents.evaluation.comparison import Comparison, prepared_env
from bandit_agents.evaluation.scheduling import Runner
from bandit_agents.evaluation.store import Store
from bandit_agents.options import plain_settings
from bandit_agents.reports.text import records, title
from bandit_agents.writing import write_csv
from bandit_envs import full_id
from bandit_envs.core import checks
from bandit_envs.core.random import seed_key
from bandit_envs.errors import InputError
lazy from bandit_agents.reports.grids import Sweep

MAX_POINTS = 10_000


def sweep(
    id: str,
    grid: Mapping[str, Iterable[Any]],
    agents: Any = None,
    episodes: int | None = None,
    seed: int | None = 0,
    *,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: bool | None = None,
    shuffle: bool | None = None,
    out: str | PathLike[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    **more_settings: Any,
) -> Sweep:
    """Compare agents at every point of a grid of settings. Every point is checked before any is run.

    Parameters
    ----------
    id : str
    grid : mapping of str to list
        The values of each setting that varies.
    agents : list or dict, optional
        As for `compare`. Names, classes and factories are made anew for each point.
    episodes, seed, workers, executor, progress, shuffle
        As for `compare`.
    out : path, optional
        Each point has a folder there, and the same call resumes the sweep.
    settings : mapping, optional
        Those that are fixed. They may also be given as keywords.

    Returns
    -------
    Sweep
        A DataFrame with a row for each point and agent: the grid's settings, the agent, and
        `compare`'s summary. Its `attrs["title"]` names what all the points share, and its `plot()`
        draws it against the grid.
    """
    if not isinstance(id, str):
        raise InputError("sweep takes an id, since it makes an env for each point.")
    twice = (settings or {}).keys() & more_settings.keys()
    if twice:
        raise InputError(f"{min(twice)} is set twice.")
    fixed, runner = {**(settings or {}), **more_settings}, Runner(workers, executor, progress)
    points, seed = _points(grid, fixed), seed_key(seed)
    if isinstance(agents, Iterator):  # every point needs them
        agents = list(agents)
    store = None if out is None else Store(out, "sweep.json")
    run: dict[str, Any] = {
        "id": full_id(id),
        "settings": plain_settings(fixed if shuffle is None else fixed | {"shuffle": shuffle}),
        "episodes": episodes,
        "seed": seed,
        "points": [plain_settings(point) for point in points],
    }

    def comparisons() -> Iterator[Comparison]:
        """Made anew each time: all the points' envs and agents might not fit in memory together."""
        for index, point in enumerate(points):
            folder = store.folder / f"point-{index}" if store else None
            env = prepared_env(id, fixed | point, shuffle)
            yield Comparison(env, agents, episodes, seed, folder)

    if store:
        store.check(run)
    for comparison in comparisons():  # a mistake at the last point should not wait for the others
        comparison.check_by_replay(runner)
    if store:
        store.claim(run, {})
    rows, shown = [], []
    cost_names: dict[str, None] = {}
    for point, comparison in zip(run["points"], comparisons(), strict=True):
        results = comparison.play(runner)
        rows += [point | row for row in records(results.summary)]
        shown.append(results.run["shown_settings"])
        cost_names[results.facts["cost_name"]] = None
    table = Sweep(rows)
    common = {
        name: value
        for name, value in shown[0].items()
        if name not in grid and all(other.get(name) == value for other in shown)
    }
    table.attrs = {
        "title": title(run["id"], common, episodes, seed),
        "grid": list(grid),
        "cost_name": " or ".join(cost_names),
    }
    if store:
        write_csv(
            table.map(lambda cell: str(cell) if isinstance(cell, list) else cell),
            store.folder / "sweep.csv",
        )
    return table


def _points(grid: Mapping[str, Iterable[Any]], fixed: Mapping[str, Any]) -> list[dict[str, Any]]:
    axes = {}
    for name, values in grid.items():
        if name in fixed:
            raise InputError(f"{name} is both a fixed setting and part of the grid.")
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise InputError(f"The grid needs a list of values for {name}, not {values!r}.")
        axes[name] = list(values)
    size = math.prod(map(len, axes.values()))
    checks.integer("The number of points in the grid", size, 1, MAX_POINTS)
    return [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]
