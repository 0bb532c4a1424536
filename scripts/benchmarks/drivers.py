"""The three environment drivers, against CartPole's."""

import itertools
from collections.abc import Iterator
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.vec_env import DummyVecEnv

from bandit_envs import full_id, make_sb3_vec_env
from bandit_envs.core.views import VIEWS
from bandit_envs.registry import PROBLEMS, short_name
from benchmarks.timing import Row, compare_rate, per_second, rate, ratio

#: Every id, so that a new one cannot be left out.
NAMES = [short_name(id) for id in PROBLEMS]
LARGE: dict[str, dict[str, Any]] = {
    "Bandit": {"n_arms": 150, "horizon": 600},
    "Reservoir": {"alpha": 0.004, "prior": "triang(0.9)"},
    "ReservoirStreak": {"alpha": 0.004, "prior": "triang(0.9)"},
    "ReservoirRegret": {"horizon": 2500, "prior": "triang(0.9)"},
    "CondorcetDuel": {"n_arms": 200, "horizon": 25_000, "regret": "average"},
    "BradleyTerryDuel": {"n_arms": 200, "horizon": 25_000, "regret": "strong"},
    "GeneralDuel": {"n_arms": 120, "horizon": 25_000},
    "BestDueler": {"n_arms": 70, "epsilon": 0.09},
    "BestArm": {"n_arms": 80, "family": "exponential", "min_gap": 1.0},
    "BayesianBestArm": {"n_arms": 45, "family": "poisson", "budget": 2500},
    "FixedBudget": {"n_arms": 90, "family": "gaussian", "budget": 4000},
}


def step_rate(env: gym.Env) -> float:
    env.action_space.seed(0)
    actions = [env.action_space.sample() for _ in range(1000)]
    env.reset(seed=0)

    def work(size: int) -> int:
        for action in itertools.islice(itertools.cycle(actions), size):
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()
        return size

    return rate(work)


def batch_rate(envs: Any) -> float:
    space = getattr(envs, "single_action_space", envs.action_space)
    actions = list(np.random.default_rng(0).integers(space.n, size=(256, envs.num_envs)))
    envs.reset()

    def work(size: int) -> int:
        for batch in itertools.islice(itertools.cycle(actions), size):
            envs.step(batch)
        return size * envs.num_envs

    return rate(work)


def _rates(name: str, **settings: Any) -> list[float]:
    id = full_id(name)
    batches = [gym.make_vec(id, count, **settings) for count in (16, 1024)]
    batches.append(make_sb3_vec_env(id, 64, **settings))  # type: ignore[arg-type]
    return [step_rate(gym.make(id, **settings)), *map(batch_rate, batches)]


_COLUMNS = ("gym.make", "batch of 16", "batch of 1024", "SB3, 64 envs")


def drivers() -> Iterator[Row]:
    """Random actions at default settings, as multiples of CartPole's steps a second."""
    batches: list[Any] = [gym.make_vec("CartPole-v1", count) for count in (16, 1024)]
    batches.append(DummyVecEnv([lambda: gym.make("CartPole-v1")] * 64))
    cartpole = [step_rate(gym.make("CartPole-v1")), *map(batch_rate, batches)]
    yield {"id": "CartPole", **dict(zip(_COLUMNS, map(per_second, cartpole), strict=True))}
    for name in NAMES:
        cells = map(ratio, np.divide(_rates(name), cartpole))
        yield {"id": name, **dict(zip(_COLUMNS, cells, strict=True))}


def views() -> Iterator[Row]:
    """Steps a second at default settings: random ones in a batch of 1024, and `learned` in `compare`."""
    for name in NAMES:
        batches = {view: gym.make_vec(full_id(name), 1024, observation=view) for view in VIEWS}
        cells = {view: per_second(batch_rate(envs)) for view, envs in batches.items()}
        yield {"id": name, **cells, "`learned`": per_second(compare_rate(name, "learned"))}


def large() -> Iterator[Row]:
    """Steps a second with random actions, at large or unusual settings."""
    for name in NAMES:
        settings = LARGE[name]
        cells = dict(zip(_COLUMNS, map(per_second, _rates(name, **settings)), strict=True))
        yield {"id": name, "settings": ", ".join(f"{k}={v}" for k, v in settings.items()), **cells}
