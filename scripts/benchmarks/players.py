"""Networks in `compare`, with and without wrappers, and `record`."""

import functools
import tempfile
from collections.abc import Callable, Iterator
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.wrappers import FrameStackObservation, RecordEpisodeStatistics

from bandit_agents import batched, compare, record
from bandit_envs import full_id
from benchmarks.timing import Row, per_second, ratio, seconds

_HORIZON = 200


def networks() -> Iterator[Row]:
    """Steps a second on `CondorcetDuel`, for two hidden layers of 64 units, and against `act`."""
    import torch
    from stable_baselines3 import PPO
    from stable_baselines3.common.monitor import Monitor

    env = gym.make(full_id("CondorcetDuel"), horizon=_HORIZON)
    size, nn = env.observation_space.shape[0], torch.nn

    def network(inputs: int) -> Any:
        hidden = nn.Linear(inputs, 64), nn.ReLU(), nn.Linear(64, 64), nn.ReLU()
        return nn.Sequential(nn.Flatten(), *hidden, nn.Linear(64, 25))

    class OneAtATime:
        module = network(size)

        @torch.no_grad()
        def act(self, observation: np.ndarray) -> int:
            return int(self.module(torch.as_tensor(observation)[None]).argmax())

    class Recurrent(nn.Module):
        def __init__(self) -> None:
            super().__init__()
            self.cell, self.head = nn.GRUCell(size, 32), nn.Linear(32, 25)

        def forward(self, observations: Any, state: Any) -> Any:
            state = self.cell(observations, state)
            return self.head(state), state

    stack = functools.partial(FrameStackObservation, stack_size=4)
    mine, model = batched(network(size)), PPO("MlpPolicy", env)
    by_act = _compare_rate(env, OneAtATime(), 50)
    yield {"player": "an object's act", "steps a second": per_second(by_act), "gain": ratio(1)}
    with tempfile.TemporaryDirectory() as folder, Monitor(env, folder) as logged:
        for name, own_env, player in [
            ("batched", env, mine),
            ("batched, a GRU of 32 units", env, batched(Recurrent(), state=torch.zeros(32))),
            ("batched, its own stack of 4", env, batched(network(4 * size), wrapper=stack)),
            ("batched, under a Monitor", logged, mine),
            ("batched, under RecordEpisodeStatistics", RecordEpisodeStatistics(env), mine),
            ("batched, under another wrapper", gym.Wrapper(env), mine),
            ("PPO", env, model),
            ("PPO, under a Monitor", logged, model),
        ]:
            rate = _compare_rate(own_env, player, 2048)
            yield {"player": name, "steps a second": per_second(rate), "gain": ratio(rate / by_act)}


def recording() -> Iterator[Row]:
    """Steps a second on `CondorcetDuel`, through `record` and through `compare`."""
    env = gym.make(full_id("CondorcetDuel"), horizon=_HORIZON)
    uniform = batched(lambda observations: np.zeros((len(observations), 25)))
    for name, own_env, player, episodes in [
        ("ws-w", env, "ws-w", 10_000),
        ("a NumPy function", env, uniform, 2048),
        ("ws-w, through a wrapper", RecordEpisodeStatistics(env), "ws-w", 200),
    ]:
        recorded = _rate(functools.partial(record, own_env, player, progress=False), episodes)
        compared = _compare_rate(own_env, player, episodes)
        yield {"player": name, "record": per_second(recorded), "compare": per_second(compared)}


def _compare_rate(env: gym.Env, player: Any, episodes: int) -> float:
    return _rate(functools.partial(compare, env, [player], workers=1, progress=False), episodes)


def _rate(play: Callable[[int], object], episodes: int) -> float:
    play(1)
    return _HORIZON * episodes / seconds(lambda: play(episodes))
