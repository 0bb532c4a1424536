"""The two ways in which `record` gets its arrays: a compiled replay, and a wrapper that listens."""

import copy
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import gymnasium as gym
import numpy as np

from bandit_agents.agent import Agent, start_next_episode
from bandit_agents.evaluation.loops import Job
from bandit_envs.core.kernels import Batch, shared
from bandit_envs.core.known import Known
from bandit_envs.core.problem import Problem
from bandit_envs.drivers.unwrapping import copy_together, problem_of
from bandit_envs.errors import InputError

_CHUNK = 16  # episodes between returns to Python, where Ctrl-C is noticed


class Steps(NamedTuple):
    """The arrays of `Trajectories` that have these names."""

    observations: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    final_observations: np.ndarray
    lengths: np.ndarray

    @classmethod
    def empty(cls, env: gym.Env, lengths: np.ndarray) -> Self:
        """Room for episodes of a plain env."""
        count, size = int(lengths.sum()), problem_of(env).features.size
        return cls(
            np.empty((count, size), np.float32),
            np.empty(count, np.int64),
            np.empty(count),
            np.zeros(count, bool),
            np.zeros(count, bool),
            np.empty((len(lengths), size), np.float32),
            lengths,
        )


class Script(Agent):
    """Plays given actions, one episode's after another's."""

    def __init__(self, known: Known, actions: np.ndarray) -> None:
        super().__init__(known, seed=0)
        self.actions, self.played = shared(actions, np.int64), 0

    def choose(self) -> int:
        self.played += 1
        return self.actions[self.played - 1]


def _write(
    problem: Problem,
    agent: Agent,
    seed: int,
    limit: int,
    bounds: np.ndarray,
    observations: np.ndarray,
    actions: np.ndarray,
    rewards: np.ndarray,
    terminated: np.ndarray,
    truncated: np.ndarray,
    final_observations: np.ndarray,
    first: int,
    end: int,
) -> None:
    problem.cut_off_step = limit
    for episode in range(first, end):
        problem.seed, problem.episode = seed, episode - 1
        agent.bookkeeping.pin(seed, episode)
        problem.reset()
        start_next_episode(agent)
        for row in range(bounds[episode], bounds[episode + 1]):
            problem.observe(observations[row])
            action = agent.choose()
            actions[row], rewards[row] = action, problem.reward(problem.step(action))
            if not problem.over():
                agent.learn(action, problem.outcome)
        last = bounds[episode + 1] - 1
        terminated[last] = problem.terminated
        truncated[last] = problem.truncated or problem.steps >= limit
        problem.observe(final_observations[episode])


def write_episodes(env: gym.Env, agent: Agent, job: Job, bounds: np.ndarray, steps: Steps) -> None:
    """Play a job's episodes again on a plain env. Episode e fills the rows from `bounds[e]`."""
    arguments = Batch(agent), job.seed, job.limit, bounds, *steps[:-1]
    write, end = Batch(problem_of(env)).bind(_write, *arguments, 0, 0), job.first + job.count
    for first in range(job.first, end, _CHUNK):
        write(*arguments, first, min(first + _CHUNK, end))


class Taping(gym.Wrapper):
    """Keeps each finished episode in `episodes`, by its number, in the view of `recorded`."""

    def __init__(
        self,
        env: gym.Env,
        recorded: gym.Env,
        episodes: dict[int, Steps],
        on_step: Callable[[int], None],
    ) -> None:
        super().__init__(env)
        self.episodes, self.on_step = episodes, on_step
        self.bare: Any = env.unwrapped
        #: Where the player has another view, a bare env that follows its actions in the recorded one.
        self.shadow: Any = None
        if problem_of(env).view_name != problem_of(recorded).view_name:
            (self.shadow,) = copy_together(recorded.unwrapped)

    def reset(self, **options: Any) -> Any:
        observation, info = self.env.reset(**options)
        field = self.bare.batch.field
        self.number, self.steps_played = int(field("episode")[0]), field("steps")
        shown = observation
        if self.shadow:
            self.shadow.pin(int(field("seed")[0]), self.number)
            shown = self.shadow.reset()[0]
        # Copies, since a player or a wrapper may write into an array again.
        self.observations = [np.array(shown)]
        self.results: list[tuple[Any, ...]] = []
        return observation, info

    def step(self, action: Any) -> Any:
        result = observation, reward, terminated, truncated, _ = self.env.step(action)
        self.results.append((copy.copy(action), float(reward), bool(terminated), bool(truncated)))
        self.observations.append(
            self._shadowed(observation) if self.shadow else np.array(observation)
        )
        self.on_step(1)
        if terminated or truncated:
            shown = np.array(self.observations)
            actions, rewards, *ends = map(np.array, zip(*self.results, strict=True))
            actions = actions.astype(self.action_space.dtype)
            self.episodes[self.number] = Steps(
                shown[:-1], actions, rewards, ends[0], ends[1], shown[-1:], np.array([len(actions)])
            )
        return result

    def _shadowed(self, observation: np.ndarray) -> np.ndarray:
        if self.steps_played[0] != len(self.results):
            raise InputError(
                "A wrapper of this env takes steps of its own, so only the player's view can be "
                "recorded. Give the env that view."
            )
        return self.shadow.step(self.bare.last_step(observation)[0])[0]
