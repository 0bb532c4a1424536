"""The one native `gymnasium.vector.VectorEnv`. It matches `SyncVectorEnv` step for step."""

import numbers
from collections.abc import Iterator, Sequence
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from bandit_envs.core import checks
from bandit_envs.core.problem import Problem, build_problem
from bandit_envs.drivers.calls import chosen_episode, fixed_setting, reset_needed, setting_names
from bandit_envs.drivers.lanes import REFUSE, RESTART, Lanes
from bandit_envs.errors import InputError, unknown
from bandit_envs.rendering.renderer import METADATA, Renderer


class BanditVectorEnv(VectorEnv[np.ndarray, Any, np.ndarray]):
    """What `gym.make_vec` returns for every id.

    `reset` takes the options `reset_mask`, and `episode`, to which every env jumps.

    Parameters
    ----------
    num_envs : int
    autoreset_mode : AutoresetMode or str, default "NextStep"
    max_episode_steps : int, optional
        A time limit on each episode.
    problem, render_mode, reveal, **settings
        As for `BanditEnv`.
    """

    metadata = {**METADATA, "autoreset_mode": AutoresetMode.NEXT_STEP}  # noqa: RUF012
    _setting_names: frozenset[str] = frozenset()

    def __init__(
        self,
        num_envs: int,
        problem: str | type[Problem],
        autoreset_mode: AutoresetMode | str = AutoresetMode.NEXT_STEP,
        max_episode_steps: int | None = None,
        disable_env_checker: bool | None = None,  # passed on by `gym.make_vec`; there is none
        render_mode: str | None = None,
        reveal: bool = False,
        **settings: Any,
    ) -> None:
        try:
            self.autoreset_mode = mode = AutoresetMode(autoreset_mode)
        except ValueError:
            modes = [known.value for known in AutoresetMode]
            raise unknown("autoreset_mode", autoreset_mode, modes) from None
        self.metadata = {**self.metadata, "autoreset_mode": mode}
        self.settings = settings
        self.problem = build_problem(problem, settings)
        self.known, self.features = self.problem.known, self.problem.features
        self.render_mode = render_mode
        self._renderer = Renderer(self.problem, render_mode, reveal)
        when_ended = REFUSE if mode is AutoresetMode.DISABLED else RESTART
        self._lanes = Lanes(self.problem, num_envs, when_ended, max_episode_steps)
        self.num_envs = self._lanes.count
        self.single_observation_space = self.features.space()
        self.single_action_space = gym.spaces.Discrete(self.problem.n_actions)
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)
        self.action_space = batch_space(self.single_action_space, self.num_envs)
        self._all = np.ones(self.num_envs, bool)
        self._public_cost, self._live = self.problem.cost_is_public, render_mode == "human"
        self._setting_names = setting_names(self.problem)

    @property
    def np_random(self) -> np.random.Generator:
        """Gymnasium's generator. Assigning one draws every env's next seed from it."""
        return super().np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        VectorEnv.np_random.fset(self, generator)  # type: ignore[attr-defined]
        self._lanes.seed_from(generator)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[np.ndarray, dict[str, Any]]:
        episode = chosen_episode(options, "reset_mask")
        chosen = (options or {}).get("reset_mask", self._all)
        if not (
            isinstance(chosen, np.ndarray)
            and (chosen.shape, chosen.dtype) == (self._all.shape, bool)
            and chosen.any()
        ):
            raise InputError(f"reset_mask must be an array of {self.num_envs} bools, some true.")
        seeds: Any = seed
        if isinstance(seed, numbers.Number):
            first = checks.integer("seed", seed, 0, np.inf)
            super().reset(seed=first)
            seeds = range(first, first + self.num_envs)
        episodes = None if episode is None else [episode] * self.num_envs
        observations = self._lanes.reset(seeds, chosen, episodes)
        if self._live:
            self.render()
        if not self._public_cost:
            return observations, {}
        return observations, {"cost": np.zeros(self.num_envs), "_cost": chosen.copy()}

    def step(
        self, actions: Any
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        observations, rewards, terminated, truncated, costs, ended = self._lanes.step(actions)
        infos: dict[str, Any] = (
            {"cost": costs, "_cost": self._all.copy()} if self._public_cost else {}
        )
        if ended:
            if self.autoreset_mode is AutoresetMode.SAME_STEP:
                infos |= self._restart(terminated | truncated, observations, costs)
            else:
                infos |= self._lanes.final_infos(terminated | truncated)
        if self._live:
            self.render()
        return observations, rewards, terminated, truncated, infos

    def render(self) -> tuple[Any, ...]:
        return tuple(map(self._renderer.render, self._states()))

    def action_masks(self) -> np.ndarray:
        """A row of bools for each env: false where an action cannot help now."""
        return self._lanes.action_masks()

    def hidden_instances(self) -> list[dict[str, Any]]:
        """For each env, what players may not know of its present episode. For analysis."""
        return [state.hidden_instance() for state in self._states()]

    def _states(self) -> Iterator[Problem]:
        if not self._lanes.started:
            raise reset_needed(started=False)
        return map(self._lanes.batch.snapshot, range(self.num_envs))

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._setting_names:
            raise fixed_setting(name)
        super().__setattr__(name, value)

    def _restart(
        self, ended: np.ndarray, observations: np.ndarray, costs: np.ndarray
    ) -> dict[str, Any]:
        """Reset the ended lanes in place, and return what they last showed."""
        final_info = self._lanes.final_infos(ended)
        if self._public_cost:
            final_info |= {"cost": costs * ended, "_cost": ended.copy()}
        final_obs = np.empty(self.num_envs, object)
        for lane in ended.nonzero()[0].tolist():
            final_obs[lane] = observations[lane].copy()
        self._lanes.restart(ended, observations)
        costs[ended] = 0.0
        return {
            "final_obs": final_obs,
            "_final_obs": ended,
            "final_info": final_info,
            "_final_info": ended.copy(),
        }
