"""Cuts a comparison into blocks of episodes, and runs them here or on an executor."""

import functools
import math
import os
import pickle
import threading
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, ThreadPoolExecutor, wait
from typing import Any

import cloudpickle

from bandit_agents.evaluation.endless import needs_watching
from bandit_agents.evaluation.loops import CompiledJob, Job, Tick
from bandit_agents.players.base import Player
from bandit_agents.players.batches import BatchPlayer
from bandit_agents.progress import progress_bar
from bandit_agents.reports.blocks import Block
from bandit_envs.core import checks
from bandit_envs.core.kernels import runs_as_python
from bandit_envs.core.problem import Problem
from bandit_envs.drivers.unwrapping import problem_of
from bandit_envs.errors import InputError


def work_per_episode(problem: Problem) -> float:
    """Roughly how long an episode takes, in steps of a small problem."""
    return problem.typical_steps * max(problem.features.n_rows / 5, 1)


def block_size(player: Player, episodes: int) -> int:
    """Depends on neither workers nor executors, so sums are always added in the same order."""
    if isinstance(player, BatchPlayer):
        return 16 * player.lanes
    problem = problem_of(player.env)
    # The cheapest steps need larger blocks, or packing them would take a tenth of the time.
    is_cheap = player.kernel is not None and problem.features.n_rows == 1
    worthwhile = (1e7 if is_cheap else 2e6) / work_per_episode(problem)
    return math.ceil(max(min(worthwhile, episodes / 8), episodes / 1024))


def jobs_for(player: Player, seed: int, episodes: int, size: int) -> list[Job]:
    """A seated player's episodes, in blocks of this size."""
    is_watched = needs_watching(player, episodes)
    return [
        Job(player, seed, first, min(size, episodes - first), is_watched)
        for first in range(0, episodes, size)
    ]


class Runner:
    """Where jobs are played, from the options that `compare` and `sweep` share."""

    def __init__(
        self, workers: int | None, executor: Executor | None, progress: bool | None
    ) -> None:
        if executor is not None and not hasattr(executor, "submit"):
            raise InputError(f"executor must be a concurrent.futures.Executor, not {executor!r}.")
        if executor is not None:
            checks.absent("together with an executor, which has its own", workers=workers)
        workers = (os.process_cpu_count() or 1) if workers is None else workers
        self.workers = checks.integer("workers", workers, 1, 4096)
        self.executor, self.progress = executor, progress

    def run[Key: Hashable](
        self, title: str, jobs: Mapping[Key, Job], on_done: Callable[[Key, Block], None]
    ) -> None:
        """Hand each job's block to `on_done`, in this thread, as it is finished."""
        episodes = sum(job.count for job in jobs.values())
        with progress_bar(title, episodes, self.progress) as advance:
            if isinstance(self.executor, ThreadPoolExecutor):
                _run_on_threads(self.executor, jobs, advance, on_done)
            elif self.executor is not None:
                _run_elsewhere(self.executor, jobs, advance, on_done)
            else:
                self._run_here(jobs, advance, on_done)

    def _run_here[Key: Hashable](
        self, jobs: Mapping[Key, Job], advance: Tick, on_done: Callable[[Key, Block], None]
    ) -> None:
        # Threads cannot speed up plain Python, and would hide it from a debugger and from Ctrl-C.
        use_threads = self.workers > 1 and not runs_as_python()
        threaded = {key: job for key, job in jobs.items() if use_threads and job.is_compiled}
        if threaded:
            pool = ThreadPoolExecutor(self.workers)
            try:
                _run_on_threads(pool, threaded, advance, on_done)
            finally:
                pool.shutdown(wait=False)
        for key, job in jobs.items():
            if key not in threaded:
                on_done(key, job.run(advance))


def _run_on_threads[Key: Hashable](
    pool: Executor, jobs: Mapping[Key, Job], advance: Tick, on_done: Callable[[Key, Block], None]
) -> None:
    stopped = threading.Event()

    def tick(episodes: float) -> None:
        if stopped.is_set():
            raise CancelledError
        advance(episodes)

    # Each agent's first job is packed here, which compiles its loop. Numba imports the agent's
    # module for that, and another thread would wait for ever if this one is still importing it.
    tasks, packed_players = {}, set()
    for key, job in jobs.items():
        is_first = job.is_compiled and job.player not in packed_players
        packed_players.add(job.player)
        tasks[key] = functools.partial(CompiledJob(job).run if is_first else job.run, tick)
    try:
        _gather(pool, tasks, on_done)
    finally:
        stopped.set()


def _run_elsewhere[Key: Hashable](
    executor: Executor,
    jobs: Mapping[Key, Job],
    advance: Tick,
    on_done: Callable[[Key, Block], None],
) -> None:
    # A process pool's own pickling would refuse a lambda, which many a wrapper and network is.
    packed = {player: _packed(player) for player in {job.player for job in jobs.values()}}
    tasks = {
        key: functools.partial(
            _run_packed, packed[job.player], job.seed, job.first, job.count, job.is_watched
        )
        for key, job in jobs.items()
    }

    def count_and_keep(key: Key, block: Block) -> None:
        on_done(key, block)
        advance(jobs[key].count)

    _gather(executor, tasks, count_and_keep)


def _run_packed(player: bytes, *block: Any) -> Block:
    return Job(pickle.loads(player), *block).run()


def _packed(player: Player) -> bytes:
    try:
        return cloudpickle.dumps(player)
    except (TypeError, pickle.PicklingError) as error:
        raise InputError(
            f"The env and {player.name} cannot be sent to another process: {error}. Leave out "
            "the executor, or whatever holds a file open, such as a Monitor."
        ) from None


def _gather[Key: Hashable](
    executor: Executor,
    tasks: Mapping[Key, Callable[[], Block]],
    on_done: Callable[[Key, Block], None],
) -> None:
    pending = {}
    try:
        for key, task in tasks.items():
            pending[executor.submit(task)] = key
        while pending:
            for future in wait(pending, 0.25, FIRST_COMPLETED).done:
                on_done(pending.pop(future), future.result())
    finally:
        for future in pending:
            future.cancel()
