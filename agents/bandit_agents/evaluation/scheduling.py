"""Cuts a comparison into blocks of episodes, and runs them here or on an executor."""

import math
import os
import threading
from collections.abc import Callable, Hashable, Mapping
from concurrent.futures import FIRST_COMPLETED, CancelledError, Executor, ThreadPoolExecutor, wait
from typing import TypeVar

from bandit_agents.evaluation.loops import Job, Tick, compiled_loop, is_compiled, model_lanes
from bandit_agents.evaluation.recorder import Block
from bandit_agents.learned.models import ModelPlayer
from bandit_envs.core.problem import Problem

Key = TypeVar("Key", bound=Hashable)


def work_per_episode(problem: Problem) -> float:
    """Roughly how long an episode takes, in steps of a small problem."""
    return problem.typical_steps * max(problem.features.n_rows / 5, 1)


def block_size(problem: Problem, player: object, episodes: int) -> int:
    """Depends on neither workers nor executors, so sums are always added in the same order."""
    if isinstance(player, ModelPlayer):
        return 16 * model_lanes(problem)
    worthwhile = 2e6 / work_per_episode(problem)
    return math.ceil(max(min(worthwhile, episodes / 8), episodes / 1024))


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def run_jobs(
    jobs: Mapping[Key, Job],
    workers: int,
    executor: Executor | None,
    advance: Tick,
    on_done: Callable[[Key, Block], None],
) -> None:
    """Hand each job's block to `on_done`, in this thread, as it is finished."""
    if executor is not None:
        _run_on(executor, jobs, advance, on_done)
        return
    threaded = {
        key: job for key, job in jobs.items() if workers > 1 and is_compiled(job.env, job.player)
    }
    if threaded:
        pool = ThreadPoolExecutor(workers)
        try:
            _run_on(pool, threaded, advance, on_done)
        finally:
            pool.shutdown(wait=False)
    for key, job in jobs.items():
        if key not in threaded:
            on_done(key, job.run(advance))


def _run_on(
    executor: Executor,
    jobs: Mapping[Key, Job],
    advance: Tick,
    on_done: Callable[[Key, Block], None],
) -> None:
    stopped = threading.Event()

    def tick(episodes: float) -> None:
        if stopped.is_set():
            raise CancelledError
        advance(episodes)

    shares_memory = isinstance(executor, ThreadPoolExecutor)
    if shares_memory:
        # Numba imports an agent's module to compile it. On another thread that would wait for
        # ever, if this thread is in the middle of importing that module.
        for job in {id(job.player): job for job in jobs.values()}.values():
            if is_compiled(job.env, job.player):
                compiled_loop(job)
    pending = {}
    try:
        for key, job in jobs.items():
            pending[executor.submit(Job.run, job, *[tick] * shares_memory)] = key
        while pending:
            for future in wait(pending, 0.25, FIRST_COMPLETED).done:
                key = pending.pop(future)
                on_done(key, future.result())
                if not shares_memory:
                    advance(jobs[key].count)
    finally:
        stopped.set()
        for future in pending:
            future.cancel()
