"""The one `gymnasium.Env`, which serves every problem."""

import operator
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from bandit_envs.core.kernels import Batch
from bandit_envs.core.problem import Problem, build_problem
from bandit_envs.core.random import seed_key
from bandit_envs.drivers.calls import (
    bad_action,
    chosen_episode,
    fixed_setting,
    reset_needed,
    setting_names,
)
from bandit_envs.drivers.masks import Masker
from bandit_envs.drivers.time_limits import limit_around
from bandit_envs.rendering.renderer import METADATA, Renderer

FLOAT32 = np.dtype(np.float32)


def _reset(problem: Problem, seed: int, episode: int, observation: np.ndarray) -> None:
    problem.seed, problem.episode = seed, episode - 1
    problem.reset()
    problem.observe(observation)


def _step(problem: Problem, action: int, observation: np.ndarray) -> tuple[float, float, bool]:
    reward = problem.reward(problem.step(action))
    problem.observe(observation)
    return reward, problem.cost, problem.over()


class _Schedule:
    """Which episode comes next, and whether one is under way."""

    def __init__(self) -> None:
        self.seed: int | None = None
        self.episode = 0
        #: A seed and an episode that the next reset takes, whatever its arguments.
        self.pinned: tuple[int, int] | None = None
        self.is_running = False


class BanditEnv(gym.Env[np.ndarray, Any]):
    """What `gym.make` returns for every id. The problem's docstring gives its spaces and rewards.

    `reset(seed=s)` starts episode 0 of seed s, and each plain `reset()` the next one: these are
    the episodes of `compare(seed=s)`. `options={"episode": e}` jumps to episode e.

    Parameters
    ----------
    problem : type or str
        A subclass of `Problem`, or its "module:Class" path.
    render_mode : {"human", "ansi", "rgb_array"}, optional
    reveal : bool, default False
        Whether renderings show the hidden instance before the end.
    **settings
        The problem's, and `observation`: "summary" by default, "raw" or "belief". They are fixed
        once the env is made.

    Attributes
    ----------
    known : Known
        What a player may know.
    features : Features
        The names of the parts of an observation.
    """

    metadata = METADATA
    _setting_names: frozenset[str] = frozenset()

    def __init__(
        self,
        problem: str | type[Problem],
        render_mode: str | None = None,
        reveal: bool = False,
        **settings: Any,
    ) -> None:
        self.settings, self._schedule = settings, _Schedule()
        self.take_problem(build_problem(problem, settings))
        self.render_mode = render_mode
        self._renderer = Renderer(self.problem, render_mode, reveal)
        self.action_space = gym.spaces.Discrete(self.problem.n_actions)
        self.known, self._n_actions = self.problem.known, self.problem.n_actions
        self._public_cost, self._live = self.problem.cost_is_public, render_mode == "human"
        self._batch: Batch[Problem] | None = None
        self._setting_names = setting_names(self.problem)

    @property
    def np_random(self) -> np.random.Generator:
        """Gymnasium's generator. Assigning one makes the next reset draw a new seed from it."""
        return super().np_random

    @np_random.setter
    def np_random(self, generator: np.random.Generator) -> None:
        gym.Env.np_random.fset(self, generator)  # type: ignore[attr-defined]
        self._schedule.seed = None

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        schedule = self._schedule
        episode = chosen_episode(options) if options else None
        if seed is not None:
            schedule.seed, schedule.episode = seed_key(seed), 0
            super().reset(seed=int(seed))
        elif schedule.seed is None:
            schedule.seed, schedule.episode = int(self.np_random.integers(2**63)), 0
        if episode is not None:
            schedule.episode = episode
        if schedule.pinned:
            (schedule.seed, schedule.episode), schedule.pinned = schedule.pinned, None
        batch = self._batch
        if batch is None or batch.template is not self.problem or batch.is_outgrown:
            self._batch = Batch(self.problem)
            self._connect()
        if self.problem.delay_reward:
            self.batch.field("cut_off_step")[:] = limit_around(self)
        observation = np.empty(self._size, FLOAT32)
        self._reset(schedule.seed, schedule.episode, observation)
        schedule.episode += 1
        schedule.is_running = True
        if self._live:
            self.render()
        return observation, {"cost": 0.0} if self._public_cost else {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if not self._schedule.is_running:
            raise reset_needed(started=self._batch is not None)
        try:
            index = operator.index(action)
        except TypeError:
            index = int(action) if isinstance(action, np.bool_) else -1
        if not 0 <= index < self._n_actions:
            raise bad_action(action, self._n_actions)
        observation = np.empty(self._size, FLOAT32)
        reward, cost, over = self._step(index, observation)
        if self._live:
            self.render()
        if not over:
            return observation, reward, False, False, {"cost": cost} if self._public_cost else {}
        self._schedule.is_running = False
        info = {
            name: view.item() if view.ndim == 1 else view[0].copy()
            for name, view in self._final.items()
        }
        return observation, reward, info.pop("terminated"), info.pop("truncated"), info

    def render(self) -> Any:
        return self._renderer.render(self.state()) if self.render_mode else None

    def action_masks(self) -> np.ndarray:
        """A bool for each action: false where it cannot help now. Such an action is still legal."""
        if self._batch is None:
            raise reset_needed(started=False)
        return self._masker(0, 1)[0]

    def last_step(self, observation: np.ndarray) -> tuple[int, float] | None:
        """The action and outcome that led to an observation; None for an episode's first."""
        return self.known.last_step.decode(observation)

    def state(self) -> Problem:
        """The present episode, hidden instance included: for pictures and tests, not for agents."""
        return self.batch.snapshot()

    def hidden_instance(self) -> dict[str, Any]:
        """What players may not know of the present episode, such as the `means`. For analysis."""
        return self.state().hidden_instance()

    @property
    def batch(self) -> Batch[Problem]:
        """The memory that the compiled rules work on."""
        if self._batch is None:
            raise reset_needed(started=False)
        return self._batch

    def take_problem(self, problem: Problem) -> None:
        """From the next `reset` on, play this view of the same problem."""
        self.problem, self.features, self._size = problem, problem.features, problem.features.size
        self.observation_space = self.features.space()
        self._schedule.is_running = False

    def pin(self, seed: int, episode: int) -> None:
        """Make the next `reset` start this episode, whatever wrappers do to its arguments."""
        self._schedule.pinned = seed, episode

    def _connect(self) -> None:
        batch, example = self.batch, np.empty(0, FLOAT32)
        self._reset: Callable[..., None] = batch.bind(_reset, 0, 0, example)
        self._step: Callable[..., tuple[float, float, bool]] = batch.bind(_step, 0, example)
        self._masker = Masker(batch)
        names = ["cost", "terminated", "truncated", *self.problem.result_fields]
        self._final = {name: batch.field(name) for name in names}

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._setting_names:
            raise fixed_setting(name)
        super().__setattr__(name, value)

    def __getstate__(self) -> dict[str, Any]:
        connected = ("_reset", "_step", "_masker", "_final")
        return {name: value for name, value in vars(self).items() if name not in connected}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if self._batch is not None:
            self._connect()
