"""`compare`: the same episodes for every agent."""

import contextlib
import functools
import math
import platform
from concurrent.futures import Executor
from importlib import metadata
from os import PathLike
from typing import Any

import gymnasium as gym

from bandit_agents.evaluation.loops import Job, curve_length
from bandit_agents.evaluation.players import identity, labelled_players
from bandit_agents.evaluation.recorder import Block, checkpoints
from bandit_agents.evaluation.references import exact_cost, problem_facts
from bandit_agents.evaluation.scheduling import (
    available_cores,
    block_size,
    run_jobs,
    work_per_episode,
)
from bandit_agents.evaluation.store import Store
from bandit_agents.options import plain_settings
from bandit_agents.progress import progress_bar
from bandit_agents.reports.results import Results
from bandit_envs.core import checks
from bandit_envs.core.problem import Problem
from bandit_envs.core.random import seed_key
from bandit_envs.drivers.unwrapping import (
    copy_for_comparison,
    layers,
    problem_of,
    single_env,
    time_limit,
)
from bandit_envs.errors import InputError

MAX_EPISODES = 10**8
MAX_STEPS_PER_AGENT = 10**12


def compare(
    env: Any,
    agents: Any = None,
    episodes: int | None = None,
    seed: int | None = 0,
    *,
    workers: int | None = None,
    executor: Executor | None = None,
    progress: bool | None = None,
    shuffle: bool | None = None,
    out: str | PathLike[str] | None = None,
    **settings: Any,
) -> Results:
    """Run agents on the same episodes, and measure their unshaped cost.

    `env` is an env, or an id with its `settings`. `agents` is a list or a dict of names, agents,
    models and model files; by default, the problem's line-up. Episode e depends on `seed` and e
    alone. `workers` threads, all cores by default, or an `executor`, never change a number. With
    `out`, finished work is kept in that folder, and the same call resumes it.
    """
    env = prepared_env(env, settings, shuffle)
    problem = problem_of(env)
    episodes, seed = checked_episodes(env, episodes), seed_key(seed)
    workers = checks.integer("workers", available_cores() if workers is None else workers, 1, 4096)
    if executor is not None and not hasattr(executor, "submit"):
        raise InputError(f"executor must be a concurrent.futures.Executor, not {executor!r}.")
    players = labelled_players(agents, env)
    sizes = [block_size(problem, player, episodes) for player in players.values()]
    jobs = {
        (index, first): Job(env, player, seed, first, min(size, episodes - first))
        for index, (player, size) in enumerate(zip(players.values(), sizes, strict=True))
        for first in range(0, episodes, size)
    }
    run = describe_run(env, episodes, seed) | {"agents": list(players), "block_sizes": sizes}
    notes = {
        "facts": problem_facts(env),
        "exact": [exact_cost(env, player) for player in players.values()],
        "checkpoints": checkpoints(curve_length(env)).tolist(),
        "versions": _versions(),
    }
    blocks: dict[tuple[int, int], Block] = {}
    store = None if out is None else Store(out)
    if store:
        run["agent_digests"] = [identity(player) for player in players.values()]
        store.claim(run, notes)
        blocks = store.read_blocks(jobs)

    def keep(key: tuple[int, int], block: Block) -> None:
        blocks[key] = block
        if store:
            store.write_block(key, block)

    todo = {key: job for key, job in jobs.items() if key not in blocks}
    with progress_bar("Comparing", sum(job.count for job in todo.values()), progress) as advance:
        run_jobs(todo, workers, executor, advance, keep)
    results = Results(run | notes, blocks)
    if store:
        store.write_reports(results)
    return results


def prepared_env(env: Any, settings: dict[str, Any], shuffle: bool | None = None) -> gym.Env:
    shuffle = None if shuffle is None else checks.flag("shuffle", shuffle)
    return copy_for_comparison(single_env(env, settings, "compare"), shuffle)


def checked_episodes(env: gym.Env, episodes: int | None) -> int:
    problem = problem_of(env)
    if episodes is None:
        return default_episodes(problem)
    episodes = checks.integer("episodes", episodes, 1, MAX_EPISODES)
    steps = episodes * min(problem.typical_steps, time_limit(env) or math.inf)
    if steps > MAX_STEPS_PER_AGENT:
        raise InputError(
            f"{episodes:,} episodes are about {steps:.0e} steps for each agent, over the limit of "
            f"{MAX_STEPS_PER_AGENT:.0e}. Run fewer episodes."
        )
    return episodes


def default_episodes(problem: Problem) -> int:
    """10,000, or a round number fewer where episodes are long."""
    affordable = (1e7 if problem.features.n_rows > 1 else 1e9) / work_per_episode(problem)
    return next(
        (n for n in (10_000, 5000, 2000, 1000, 500, 200, 100, 50, 20, 10) if n <= affordable), 5
    )


def describe_run(env: Any, episodes: int, seed: int) -> dict[str, Any]:
    """All that decides a run's numbers, its agents aside."""
    problem, settings = problem_of(env), plain_settings(env.unwrapped.settings)
    arms = getattr(problem, "arms", None)
    if arms is not None and arms.given:
        settings |= {"arm_names": list(arms.names), "shuffle": arms.shuffle}
    wrappers = [
        [type(layer).__name__, _plain_arguments(getattr(layer, "_saved_kwargs", None) or {})]
        for layer in list(layers(env))[:-1]
    ]
    spec = env.unwrapped.spec
    return {
        "id": spec.id if spec else type(problem).__name__,
        "settings": settings,
        "wrappers": wrappers,
        "episodes": episodes,
        "seed": seed,
        "release": _versions().get("bandit-envs"),
    }


def _plain_arguments(arguments: dict[str, Any]) -> dict[str, Any]:
    simple = int | float | str | None
    return {
        key: value if isinstance(value, simple) else identity(value)
        for key, value in arguments.items()
    }


@functools.cache
def _versions() -> dict[str, str]:
    versions = {"python": platform.python_version()}
    for package in (
        "bandit-envs",
        "gymnasium",
        "numpy",
        "scipy",
        "numba",
        "stable-baselines3",
        "torch",
    ):
        with contextlib.suppress(metadata.PackageNotFoundError):
            versions[package] = metadata.version(package)
    return versions
