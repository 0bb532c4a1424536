"""Whole processes: starting up, growing, training, and using two cores."""

import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from unittest import mock

from bandit_agents import compare, score, train
from bandit_envs.wrappers.sb3 import ShapedVecEnv
from benchmarks.drivers import NAMES
from benchmarks.timing import Row, ratio, seconds

_TRAINING_STEPS = 400_000
_FIRST_STEP = """
import gymnasium as gym, bandit_envs
env = gym.make("bandit_envs/Reservoir-v0")
env.reset()
env.step(0)
"""
_SOLVE = """
import time
from bandit_agents import solve_reservoir
solve_reservoir(0.2, 0.2)  # loads the compiled code
started = time.perf_counter()
solve_reservoir()
print(time.perf_counter() - started)
"""
_MEASURE = """
import json, sys, time, tracemalloc
from bandit_agents import compare
id, agent, episodes, settings = json.loads(sys.argv[1])
compare(id, [agent], 1, workers=1, **settings).summary
started = time.perf_counter()
steps = compare(id, [agent], episodes, workers=1, **settings).episodes.steps.sum()
taken = time.perf_counter() - started
tracemalloc.start()
compare(id, [agent], episodes, workers=1, **settings).summary
print(json.dumps([int(steps), taken, tracemalloc.get_traced_memory()[1]]))
"""


def _run(*command: Any, **variables: str) -> str:
    return subprocess.run(
        command, check=True, capture_output=True, text=True, env=os.environ | variables
    ).stdout


def commands() -> Iterator[Row]:
    """Seconds for a whole new process, with compiled code cached unless it says otherwise."""
    program = Path(sys.executable).with_name("bandit-envs")
    for words in (
        "--help",
        "list",
        "solve",
        "compare Reservoir --agents optimal",
        "compare CondorcetDuel --agents mbtw --set n_arms=300 --set horizon=100000 -n 1000",
        "compare BestArm --agents ttts",
    ):
        taken = seconds(lambda words=words: _run(program, *words.split()))  # type: ignore[misc]
        yield {"job": f"`bandit-envs {words}`", "seconds": f"{taken:.2f}"}
    taken = seconds(lambda: _run(sys.executable, "-c", _FIRST_STEP))
    yield {"job": "import, make, reset and step the reservoir", "seconds": f"{taken:.2f}"}
    taken = float(_run(sys.executable, "-c", _SOLVE))
    yield {"job": "`solve_reservoir()`, within a process", "seconds": f"{taken:.3f}"}
    with tempfile.TemporaryDirectory() as empty:
        taken = seconds(lambda: _run(program, "compare", "Reservoir", NUMBA_CACHE_DIR=empty), 1)
    job = "`bandit-envs compare Reservoir`, with PPO and nothing cached"
    yield {"job": job, "seconds": f"{taken:.1f}"}


def growth() -> Iterator[Row]:
    """What ten times one size multiplies: the steps played, the time, and the peak memory."""
    duel, arms = (
        {"n_arms": 30, "horizon": 3000},
        {"n_arms": 12, "min_gap": 0.1, "family": "gaussian"},
    )
    cases: list[tuple[str, str, int, dict[str, Any], tuple[str, ...]]] = [
        ("Reservoir", "optimal", 100_000, {}, ("episodes",)),
        ("CondorcetDuel", "mbtw", 5000, duel, ("episodes", "n_arms", "horizon")),
        ("CondorcetDuel", "rucb", 300, duel, ("n_arms", "horizon")),
        ("BestDueler", "betting", 10_000, {"n_arms": 12}, ("n_arms",)),
        ("BestArm", "eb-tci", 200, arms, ("n_arms",)),
    ]
    for id, agent, episodes, settings, sizes in cases:
        base = json.loads(
            _run(sys.executable, "-c", _MEASURE, json.dumps([id, agent, episodes, settings]))
        )
        for size in sizes:
            larger = settings | {
                name: 10 * value for name, value in settings.items() if name == size
            }
            job = json.dumps([id, agent, episodes * (10 if size == "episodes" else 1), larger])
            grown = json.loads(_run(sys.executable, "-c", _MEASURE, job))
            factors = (ratio(after / before) for after, before in zip(grown, base, strict=True))
            yield {
                "case": f"{id}, {agent}",
                "size": size,
                **dict(zip(("steps", "time", "memory"), factors, strict=True)),
            }


def training() -> Iterator[Row]:
    """The share of a PPO preset's time that is spent in the env and its wrappers."""
    step_wait, spent = ShapedVecEnv.step_wait, [0.0]

    def timed(self: ShapedVecEnv) -> Any:
        started = time.perf_counter()
        result = step_wait(self)
        spent[0] += time.perf_counter() - started
        return result

    for name in NAMES:
        train(name, 0, steps=1000, curve_points=1, progress=False, clone=False)
        spent[0] = 0.0
        with mock.patch.object(ShapedVecEnv, "step_wait", timed):
            total = seconds(
                lambda name=name: train(
                    name, 0, steps=_TRAINING_STEPS, curve_points=1, progress=False, clone=False
                ),
                1,
            )
        yield {
            "id": name,
            "steps a second": f"{_TRAINING_STEPS / total:,.0f}",
            "env's share": f"{spent[0] / total:.1%}",
        }


def threads() -> Iterator[Row]:
    """Two threads against one, through `compare`."""
    for id, agent, episodes in (
        ("Reservoir", "optimal", 10**6),
        ("CondorcetDuel", "dts", 50_000),
        ("BestArm", "ttts", 10_000),
    ):
        one, two = (
            seconds(lambda: compare(id, [agent], episodes, workers=workers, progress=False))  # noqa: B023
            for workers in (1, 2)
        )
        yield {"case": f"{id}, {agent}", "one, seconds": f"{one:.2f}", "two": ratio(one / two)}


def scoring() -> Iterator[Row]:
    """Seconds for `score` on every task that the agent fits, with two threads, once it is compiled."""
    for agent in ("learned", "dts", "eb-tci", "ws-w"):
        tasks = len(score(agent, progress=False).table)
        taken = seconds(lambda agent=agent: score(agent, workers=2, progress=False), 1)  # type: ignore[misc]
        yield {"agent": agent, "tasks": tasks, "seconds": f"{taken:.0f}"}
