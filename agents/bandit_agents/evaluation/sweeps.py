"""`sweep`: one comparison for each point of a grid of settings."""

import itertools
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import TYPE_CHECKING, Any

from bandit_agents.evaluation.comparison import checked_episodes, compare, prepared_env
from bandit_agents.evaluation.players import labelled_players
from bandit_agents.evaluation.store import Store
from bandit_agents.options import plain_settings
from bandit_agents.writing import write_csv
from bandit_envs import full_id
from bandit_envs.core import checks
from bandit_envs.core.random import seed_key
from bandit_envs.drivers.unwrapping import as_env
from bandit_envs.errors import InputError

if TYPE_CHECKING:
    import pandas as pd

MAX_POINTS = 10_000


def sweep(
    id: str,
    grid: Mapping[str, Iterable[Any]],
    agents: Any = None,
    episodes: int | None = None,
    seed: int | None = 0,
    *,
    workers: int | None = None,
    executor: Any = None,
    progress: bool | None = None,
    out: str | PathLike[str] | None = None,
    settings: Mapping[str, Any] | None = None,
    **more_settings: Any,
) -> "pd.DataFrame":
    """A tidy table: the grid's settings, the agent, and `compare`'s summary of it.

    Other `settings` are fixed. Give agents by name or class, so that each is made anew for each
    point. With `out`, each point has a folder there, and the same call resumes the sweep.
    """
    import pandas as pd

    if not isinstance(id, str):
        raise InputError("sweep takes an id, since it makes an env for each point.")
    settings, axes, size = {**(settings or {}), **more_settings}, {}, 1
    for name, values in grid.items():
        if name in settings:
            raise InputError(f"{name} is both a fixed setting and part of the grid.")
        if isinstance(values, str) or not isinstance(values, Iterable):
            raise InputError(f"The grid needs a list of values for {name}, not {values!r}.")
        axes[name] = list(values)
        size *= len(axes[name])
    checks.integer("The number of points in the grid", size, 1, MAX_POINTS)
    points = [dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values())]
    seed = seed_key(seed)
    for point in points:  # a mistake at the last point should not wait for all the others
        env = prepared_env(id, settings | point)
        checked_episodes(env, episodes)
        labelled_players(agents, env)

    store = None if out is None else Store(out)
    if store:
        run = {
            "id": full_id(id),
            "settings": plain_settings(settings),
            "episodes": episodes,
            "seed": seed,
        }
        store.claim(run | {"points": [plain_settings(point) for point in points]}, {}, "sweep.json")
    rows = []
    for index, point in enumerate(points):
        folder = store and store.folder / f"point-{index}"
        options = {"workers": workers, "executor": executor, "progress": progress, "out": folder}
        summary = compare(as_env(id, settings | point), agents, episodes, seed, **options).summary
        rows += [plain_settings(point) | row for row in summary.reset_index().to_dict("records")]
    table = pd.DataFrame(rows)
    if store:
        write_csv(
            table.map(lambda cell: str(cell) if isinstance(cell, list) else cell),
            store.folder / "sweep.csv",
        )
    return table
