"""What a policy costs as it stands, from new episodes that are all played to their end.

Training's own episodes cannot tell: those that have ended by any moment are the short ones, and
were played by older policies that explored.
"""

import inspect
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3.common.monitor import Monitor

from bandit_envs.drivers.lanes import WAIT, Lanes
from bandit_envs.drivers.unwrapping import copy_together, is_plain, layers, problem_of


class Episodes(NamedTuple):
    """The problem's attributes of these names, at the end of each episode."""

    cost: np.ndarray
    steps: np.ndarray
    correct: np.ndarray
    terminated: np.ndarray


def has_memory(policy: Any) -> bool:
    """Whether a policy's `predict` carries a state from step to step."""
    return getattr(policy, "is_recurrent", False) or hasattr(policy, "lstm_actor")


def play_episodes(policy: Any, env: gym.Env, count: int, limit: int, seed: int) -> Episodes:
    """Play `count` episodes of at most `limit` steps, choosing actions as `compare` does."""
    batch: Any = (_PlainBatch if is_plain(env) else _WrappedBatch)(env, count, limit)
    observations = batch.reset([seed + lane for lane in range(count)])
    takes_masks = "action_masks" in inspect.signature(policy.predict).parameters
    actions, live, state = np.zeros(count, np.int64), np.ones(count, bool), None
    with torch.random.fork_rng(devices=[]):  # training goes on with the numbers that it would have
        torch.default_generator.manual_seed(seed)
        while live.any():
            # A recurrent policy's state has a place for every episode, so none can be left out.
            asked = slice(None) if has_memory(policy) else live
            masks = {"action_masks": batch.masks()[asked]} if takes_masks else {}
            actions[asked], state = policy.predict(
                observations[asked], state, deterministic=True, **masks
            )
            observations, live = batch.step(actions)
    return batch.episodes()


class _PlainBatch:
    def __init__(self, env: gym.Env, count: int, limit: int) -> None:
        self.lanes = Lanes(problem_of(env), count, WAIT, limit)

    def reset(self, seeds: list[int]) -> np.ndarray:
        return self.lanes.reset(seeds)

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The observations, and which episodes go on."""
        observations, _, terminated, truncated, _, _ = self.lanes.step(actions)
        return observations, ~(terminated | truncated)

    def masks(self) -> np.ndarray:
        return self.lanes.action_masks()

    def episodes(self) -> Episodes:
        field = self.lanes.batch.field
        return Episodes(*(field(name).copy() for name in Episodes._fields))


class _WrappedBatch:
    """The same through a user's wrappers, an env at a time."""

    def __init__(self, env: gym.Env, count: int, limit: int) -> None:
        (twin,) = copy_together(env)
        for layer in layers(twin):
            if isinstance(layer, Monitor):
                layer.results_writer = None  # its file is for training's episodes
        self.envs = [gym.wrappers.TimeLimit(copy_together(twin)[0], limit) for _ in range(count)]
        self.live = np.ones(count, bool)

    def reset(self, seeds: list[int]) -> np.ndarray:
        firsts = [env.reset(seed=seed)[0] for env, seed in zip(self.envs, seeds, strict=True)]
        self.observations = np.array(firsts)
        return self.observations

    def step(self, actions: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        for lane in self.live.nonzero()[0]:
            observation, _, terminated, truncated, _ = self.envs[lane].step(actions[lane])
            self.observations[lane], self.live[lane] = observation, not (terminated or truncated)
        return self.observations, self.live

    def masks(self) -> np.ndarray:
        return np.array([env.get_wrapper_attr("action_masks")() for env in self.envs])

    def episodes(self) -> Episodes:
        ends = [env.unwrapped.state() for env in self.envs]  # type: ignore[attr-defined]
        columns = ([getattr(end, name) for end in ends] for name in Episodes._fields)
        return Episodes(*map(np.array, columns))
