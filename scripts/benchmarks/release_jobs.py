"""Times one job, in whichever version of the project is on the path. It uses only released names."""

import json
import logging
import sys
import time
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

import bandit_envs  # noqa: F401
from bandit_agents import compare


def cpu_seconds(work: Callable[[], object]) -> float:
    started = time.process_time()
    work()
    return time.process_time() - started


def compiling(id: str, agents: list[str] | None) -> float:
    """Seconds by which the first comparison is slower than the second."""
    import pandas  # noqa: F401
    import scipy.stats  # noqa: F401

    first, second = (
        cpu_seconds(lambda: compare(id, agents, episodes=2, workers=1)) for _ in range(2)
    )
    return first - second


def line_up(id: str, agents: list[str] | None) -> float:
    """Seconds for a comparison, once it has been compiled."""
    compare(id, agents, episodes=2, workers=1)
    return cpu_seconds(lambda: compare(id, agents, workers=1))


def batch(id: str) -> float:
    """Seconds for a million random steps in a batch of 1024."""
    envs = gym.make_vec(f"bandit_envs/{id}-v0", 1024)
    actions = np.random.default_rng(0).integers(envs.single_action_space.n, size=(977, 1024))
    envs.reset(seed=0)

    def work() -> None:
        for row in actions:
            envs.step(row)

    return min(cpu_seconds(work) for _ in range(5))


def agent(id: str, name: str, steps: int, settings: dict[str, Any]) -> float:
    """Seconds for the first steps of an episode."""
    compare(gym.make(f"bandit_envs/{id}-v0", 1, **settings), [name], 1, workers=1)
    env = gym.make(f"bandit_envs/{id}-v0", steps, **settings)
    return cpu_seconds(lambda: compare(env, [name], 1, workers=1))


if __name__ == "__main__":
    logging.getLogger("bandit_envs").setLevel(logging.ERROR)
    function, *arguments = json.load(sys.stdin)
    print(globals()[function](*arguments))
