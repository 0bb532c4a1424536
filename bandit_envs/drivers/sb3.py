"""The one native stable-baselines3 `VecEnv`. It matches a `DummyVecEnv` of monitored envs."""

import time
from collections.abc import Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.envs.registration import EnvSpec
from stable_baselines3.common.monitor import Monitor
from stable_baselines3.common.vec_env.base_vec_env import VecEnv, VecEnvIndices

from bandit_envs.core import checks
from bandit_envs.core.problem import Problem, build_problem
from bandit_envs.drivers.calls import chosen_episode
from bandit_envs.drivers.lane_env import LaneEnv
from bandit_envs.drivers.lanes import RESTART, Lanes
from bandit_envs.errors import InputError
from bandit_envs.rendering.renderer import METADATA, Renderer


class BanditVecEnv(VecEnv):
    """What `make_sb3_vec_env` returns.

    As under a `Monitor`, an episode's last `info` holds its return, length and time as "episode".

    Parameters
    ----------
    n_envs : int
    seed : int, optional
        Env i gets `seed + i` at the first reset.
    max_episode_steps : int, optional
        A time limit on each episode.
    spec : EnvSpec, optional
        What `get_attr("spec")` gives.
    problem, render_mode, reveal, **settings
        As for `BanditEnv`.
    """

    def __init__(
        self,
        n_envs: int,
        problem: str | type[Problem] | Problem,
        seed: int | None = None,
        max_episode_steps: int | None = None,
        spec: EnvSpec | None = None,
        render_mode: str | None = None,
        reveal: bool = False,
        **settings: Any,
    ) -> None:
        self.settings, self.spec = settings, spec
        self.problem = build_problem(problem, settings)
        self.known, self.features = self.problem.known, self.problem.features
        self._renderer = Renderer(self.problem, render_mode, reveal)
        self._lanes = Lanes(self.problem, n_envs, RESTART, max_episode_steps)
        self._returns, self._start_time = np.zeros(self._lanes.count), time.time()
        observations, actions = self.features.space(), gym.spaces.Discrete(self.known.n_actions)
        self._lane_envs: dict[int, LaneEnv] = {}
        self._lane_attributes = {
            "spec": spec,
            "settings": settings,
            "render_mode": render_mode,
            "metadata": METADATA,
            "observation_space": observations,
            "action_space": actions,
            "problem": self.problem,
            "known": self.known,
            "features": self.features,
        }
        super().__init__(self._lanes.count, observations, actions)
        self.metadata = dict(METADATA)
        self._actions: Any = None
        if seed is not None:
            self.seed(checks.integer("seed", seed, 0, np.inf))

    def reset(self) -> np.ndarray:
        episodes = [chosen_episode(options) for options in self._options]
        observations = self._lanes.reset(self._seeds, episodes=episodes)
        self._reset_seeds()
        self._reset_options()
        self._returns.fill(0)
        first_info = {"cost": 0.0} if self.problem.cost_is_public else {}
        self.reset_infos = [dict(first_info) for _ in range(self.num_envs)]
        if self.render_mode == "human":
            self.render()
        return observations

    def step_async(self, actions: np.ndarray) -> None:
        self._actions = actions

    def step_wait(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, list[dict[str, Any]]]:
        observations, rewards, terminated, truncated, costs, ended = self._lanes.step(self._actions)
        self._returns += rewards
        infos: list[dict[str, Any]]
        if self.problem.cost_is_public:
            infos = [{"cost": cost, "TimeLimit.truncated": False} for cost in costs.tolist()]
        else:
            infos = [{"TimeLimit.truncated": False} for _ in range(self.num_envs)]
        if self.render_mode == "human":
            self.render()
        dones = terminated  # all false, unless some have ended
        if ended:
            dones = terminated | truncated
            self._report_endings(dones, terminated, observations, infos)
            self._lanes.restart(dones, observations)
        return observations, rewards.astype(np.float32), dones, infos

    def action_masks(self) -> np.ndarray:
        """A row of bools for each env: false where an action cannot help now."""
        return self._lanes.action_masks()

    def get_images(self) -> Sequence[np.ndarray | None]:
        return self.env_method("render")

    def close(self) -> None:
        pass

    def get_attr(self, attr_name: str, indices: VecEnvIndices = None) -> list[Any]:
        return [getattr(env, attr_name) for env in self._envs_at(indices)]

    def set_attr(self, attr_name: str, value: Any, indices: VecEnvIndices = None) -> None:
        for env in self._envs_at(indices):
            env.assign(attr_name, value)

    def env_method(
        self, method_name: str, *args: Any, indices: VecEnvIndices = None, **kwargs: Any
    ) -> list[Any]:
        if method_name == "action_masks" and indices is None and not (args or kwargs):
            return list(self.action_masks())  # `MaskablePPO` asks at every step
        return [method(*args, **kwargs) for method in self.get_attr(method_name, indices)]

    def env_is_wrapped(
        self, wrapper_class: type[gym.Wrapper], indices: VecEnvIndices = None
    ) -> list[bool]:
        # `evaluate_policy` asks this, to know whether it may trust info["episode"].
        return [wrapper_class is Monitor for _ in self._envs_at(indices)]

    def _report_endings(
        self,
        dones: np.ndarray,
        terminated: np.ndarray,
        observations: np.ndarray,
        infos: list[dict[str, Any]],
    ) -> None:
        final = self._lanes.final_infos(dones)
        results = [(name, values) for name, values in final.items() if name[0] != "_"]
        has_results = final[f"_{results[0][0]}"] if results else None
        returns, lengths = self._returns, self._lanes.steps
        seconds = time.time() - self._start_time
        for lane in dones.nonzero()[0].tolist():
            info = infos[lane]
            if has_results is not None and has_results.item(lane):
                for name, values in results:
                    info[name] = values.item(lane) if values.ndim == 1 else values[lane]
            info["episode"] = {"r": returns.item(lane), "l": lengths.item(lane), "t": seconds}
            info["TimeLimit.truncated"] = not terminated.item(lane)
            info["terminal_observation"] = observations[lane].copy()
            returns[lane] = 0.0

    def _envs_at(self, indices: VecEnvIndices) -> list[LaneEnv]:
        try:
            lanes = np.arange(self._lanes.count)
            chosen = lanes if indices is None else lanes[np.atleast_1d(indices).tolist()]  # type: ignore[arg-type]
        except IndexError, TypeError:
            raise InputError(f"{indices!r} are not indices of {len(lanes)} envs.") from None
        for lane in set(chosen.tolist()) - self._lane_envs.keys():
            self._lane_envs[lane] = LaneEnv(
                self._lanes, lane, self._renderer, self._returns, self._lane_attributes
            )
        return [self._lane_envs[lane] for lane in chosen.tolist()]
