"""The one `gymnasium.Env`, which serves every problem."""

import operator
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np
from gymnasium.error import ResetNeeded

from bandit_envs.core import checks
from bandit_envs.core.kernels import Batch
from bandit_envs.core.problem import Problem, build_problem
from bandit_envs.core.random import seed_key
from bandit_envs.errors import InputError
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


class BanditEnv(gym.Env[np.ndarray, Any]):
    """Steps one episode of a problem at a time.

    `reset(seed=s)` starts episode 0 of seed s, and each plain `reset()` the next one: these are
    the episodes of `compare(seed=s)`. `options={"episode": e}` jumps to episode e.
    """

    metadata = METADATA

    def __init__(
        self,
        problem: str | type[Problem],
        render_mode: str | None = None,
        reveal: bool = False,
        **settings: Any,
    ) -> None:
        self.settings = settings
        self.problem = build_problem(problem, settings)
        self.render_mode = render_mode
        self._renderer = Renderer(self.problem, render_mode, reveal)
        self.features = self.problem.features
        self.observation_space = self.features.space()
        self.action_space = gym.spaces.Discrete(self.problem.n_actions)
        self._size, self._n_actions = self.features.size, self.problem.n_actions
        self._public_cost, self._live = self.problem.cost_is_public, render_mode == "human"
        self._batch: Batch[Problem] | None = None
        self._key: tuple[int, int] | None = None  # the seed and number of the next episode
        self._pinned: tuple[int, int] | None = None
        self._running = False

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        key = self._key
        if seed is not None:
            key = seed_key(seed), 0
        elif key is None:
            key = int(self.np_random.integers(2**63)), 0
        if options and "episode" in options:
            key = key[0], checks.integer("episode", options["episode"], 0, 2**62)
        super().reset(seed=None if seed is None else int(seed))
        key, self._pinned = self._pinned or key, None
        if self._batch is None or self._batch.template is not self.problem:
            self._batch = Batch(self.problem)
            self._connect()
        observation = np.empty(self._size, FLOAT32)
        self._reset(*key, observation)
        self._key, self._running = (key[0], key[1] + 1), True
        if self._live:
            self.render()
        return observation, {"cost": 0.0} if self._public_cost else {}

    def step(self, action: Any) -> tuple[np.ndarray, float, bool, bool, dict[str, Any]]:
        if not self._running:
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
        self._running = False
        info = {name: view.item() for name, view in self._final.items()}
        return observation, reward, info.pop("terminated"), info.pop("truncated"), info

    def render(self) -> Any:
        return self._renderer.render(self.state()) if self.render_mode else None

    def last_step(self, observation: np.ndarray) -> tuple[int, float] | None:
        """The action and outcome that led to an observation; None for an episode's first."""
        action, outcome = self.problem.last_step.read(observation.astype(float))
        return None if action < 0 else (action, float(outcome))

    def state(self) -> Problem:
        """The present episode, hidden instance included: for pictures and tests, not for agents."""
        return self.batch.snapshot()

    @property
    def batch(self) -> Batch[Problem]:
        """The memory that the compiled rules work on."""
        if self._batch is None:
            raise reset_needed(started=False)
        return self._batch

    def pin(self, seed: int, episode: int) -> None:
        """Make the next `reset` start this episode, whatever wrappers do to its arguments."""
        self._pinned = seed, episode

    def _connect(self) -> None:
        batch, example = self.batch, np.empty(0, FLOAT32)
        self._reset: Callable[..., None] = batch.bind(_reset, 0, 0, example)
        self._step: Callable[..., tuple[float, float, bool]] = batch.bind(_step, 0, example)
        names = ["cost", "best_arm", "terminated", "truncated"]
        names += ["answer", "correct"] * self.problem.has_answer
        self._final = {name: batch.field(name) for name in names}

    def __getstate__(self) -> dict[str, Any]:
        return {k: v for k, v in vars(self).items() if k not in ("_reset", "_step", "_final")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        if self._batch is not None:
            self._connect()


def bad_action(action: object, n_actions: int) -> InputError:
    return InputError(f"An action is one integer from 0 to {n_actions - 1}, not {action!r}.")


def reset_needed(started: bool) -> ResetNeeded:
    cause = "The episode has ended" if started else "No episode has started"
    return ResetNeeded(f"{cause}: call reset() first.")
