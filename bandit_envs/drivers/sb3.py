"""The one native stable-baselines3 `VecEnv`. It matches `DummyVecEnv` step for step."""

from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices

from bandit_envs.core import checks
from bandit_envs.core.problem import Problem, build_problem
from bandit_envs.drivers.lanes import RESTART, Lanes
from bandit_envs.rendering.renderer import METADATA, Renderer


class BanditVecEnv(VecEnv):
    """What `make_sb3_vec_env` returns. Its envs share their attributes."""

    def __init__(
        self,
        n_envs: int,
        problem: str | type[Problem] | Problem,
        seed: int | None = None,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        reveal: bool = False,
        **settings: Any,
    ) -> None:
        self.settings = settings
        self.problem = build_problem(problem, settings)
        self.features = self.problem.features
        self.render_mode = render_mode
        self._renderer = Renderer(self.problem, render_mode, reveal)
        self._lanes = Lanes(self.problem, n_envs, RESTART, max_episode_steps)
        actions = gym.spaces.Discrete(self.problem.n_actions)
        super().__init__(self._lanes.count, self.features.space(), actions)
        self.metadata = dict(METADATA)
        self._actions: Any = None
        if seed is not None:
            self.seed(checks.integer("seed", seed, 0, np.inf))

    def reset(self) -> np.ndarray:
        observations = self._lanes.reset(self._seeds)
        self._reset_seeds()
        self._reset_options()
        first_info = {"cost": 0.0} if self.problem.cost_is_public else {}
        self.reset_infos = [dict(first_info) for _ in range(self.num_envs)]
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        lanes = self._lanes
        observations, rewards, terminated, truncated, costs, ended = lanes.step(self._actions)
        infos: list[dict[str, Any]]
        if self.problem.cost_is_public:
            infos = [{"cost": cost, "TimeLimit.truncated": False} for cost in costs.tolist()]
        else:
            infos = [{"TimeLimit.truncated": False} for _ in range(self.num_envs)]
        dones = terminated | truncated
        if ended:
            final = lanes.final_infos(dones, costs)
            shown = [(name, values) for name, values in final.items() if name[0] != "_"]
            for lane in dones.nonzero()[0].tolist():
                if final and final["_best_arm"][lane]:
                    infos[lane] |= {name: values.item(lane) for name, values in shown}
                infos[lane]["TimeLimit.truncated"] = not terminated[lane]
                infos[lane]["terminal_observation"] = observations[lane].copy()
            lanes.restart(dones, observations)
        return observations, rewards.astype(np.float32), dones, infos

    def get_images(self) -> Sequence[np.ndarray | None]:
        return self.env_method("render")

    def close(self) -> None:
        pass

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        lanes = range(self._lanes.count) if indices is None else self._get_indices(indices)
        return [getattr(self, attr_name) for _ in lanes]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        setattr(self, attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name != "render":
            raise AttributeError(f"The envs of a native batch have no method {method_name!r}.")
        snapshot = self._lanes.batch.snapshot
        return [self._renderer.render(snapshot(lane)) for lane in self._get_indices(indices)]

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper], indices: VecEnvIndices = None
    ) -> list[bool]:
        return [False for _ in self._get_indices(indices)]
