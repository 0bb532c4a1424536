"""What happens as training goes on: schedules move, and the policy's cost is measured."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import gymnasium as gym
from stable_baselines3.common.callbacks import BaseCallback

from bandit_agents.learned.measuring import Episodes, play_episodes
from bandit_agents.reports.intervals import Sample
from bandit_envs.core.random import derived_seed
from bandit_envs.drivers.unwrapping import is_plain, problem_of, time_limit

_MOST_POINTS = 25


@dataclass(frozen=True)
class Decay:
    """A learning rate that falls from `start` to 0."""

    start: float

    def __call__(self, progress_remaining: float) -> float:
        return self.start * max(progress_remaining, 0.0)


class DiscountSchedule(BaseCallback):
    """Raises the discount factor from `start` to the model's own, over the first third of training.

    While no episode ends, undiscounted values drift without bound and drown the shaping.
    """

    def __init__(self, start: float, steps: int) -> None:
        super().__init__()
        self._start, self._steps, self._end = start, steps / 3, start

    def _on_training_start(self) -> None:
        self._end = self.model.gamma  # type: ignore[attr-defined]

    def _on_rollout_start(self) -> None:
        left = max(1 - self.model.num_timesteps / self._steps, 0)
        buffer = self.model.rollout_buffer  # type: ignore[attr-defined]
        buffer.gamma = self._end - max(self._end - self._start, 0) * left

    def _on_step(self) -> bool:
        return True


class Progress(BaseCallback):
    """Tells `advance` of the steps that are taken."""

    def __init__(self, advance: Callable[[float], None]) -> None:
        super().__init__()
        self._advance, self._told = advance, 0

    def _on_step(self) -> bool:
        self._advance(self.num_timesteps - self._told)
        self._told = self.num_timesteps
        return True


class CostRecorder(BaseCallback):
    """Now and then, and at the end, measures the policy's unshaped cost on episodes of its own.

    Parameters
    ----------
    env : env
        Unshaped, with the user's wrappers.
    steps, n_envs, seed : int
        Those of the training.
    points : int or None
        How many times to measure. None leaves room for as many as take little of the time.
    """

    def __init__(
        self, env: gym.Env, steps: int, n_envs: int, seed: int, points: int | None
    ) -> None:
        super().__init__()
        problem = problem_of(env)
        self._env, self._steps, self._seed, self._points = env, steps, seed, points
        self._due = steps / (points or _MOST_POINTS)
        # A batch takes little longer than one episode, unless it is wide or stepped by hand.
        most = 2**16 // max(problem.n_actions, problem.features.size) if is_plain(env) else 64
        self._count = max(int(min(steps / problem.typical_steps, most, 256)), 16)
        # A policy may never finish, and a short training should not wait long for it.
        longest = min(10 * problem.typical_steps, max(steps / n_envs, 2000))
        self._limit = math.ceil(min(longest, time_limit(env) or math.inf))
        columns = ["steps", "mean_cost", "std_error", "episodes", "truncated"]
        if problem.has_answer:
            columns.append("accuracy")
        self.curve: dict[str, list[float]] = {name: [] for name in columns}

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        # Here the policy has learned from every step so far.
        if self.model.num_timesteps >= self._due:
            self._due = self._next_due(self._add_point())

    def _on_training_end(self) -> None:
        self._add_point()
        self.logger.dump(self.model.num_timesteps)

    def _add_point(self) -> Episodes:
        done = self.model.num_timesteps
        seed = derived_seed(self._seed, "curve", done, bits=62)
        episodes = play_episodes(self.model.policy, self._env, self._count, self._limit, seed)
        costs = Sample.of(episodes.cost)
        point = {
            "steps": done,
            "mean_cost": costs.mean,
            "std_error": costs.std_error,
            "episodes": self._count,
            "truncated": float(1 - episodes.terminated.mean()),
            "accuracy": float(episodes.correct.mean()),
        }
        for name, column in self.curve.items():
            column.append(point[name])
        self.logger.record("rollout/mean_cost", costs.mean)
        return episodes

    def _next_due(self, last: Episodes) -> float:
        done = self.model.num_timesteps
        if self._points:
            return (done * self._points // self._steps + 1) * self._steps / self._points
        # Training for this many steps takes about ten times as long as the last point did. Steps
        # are counted, and not seconds, so that a seed always gives the same curve.
        pause = 400 * last.steps.max() + 3 * last.steps.sum()
        fewest = 5 if last.steps.max() <= 3000 else 2  # so many steps take about a second
        return done + min(max(pause, self._steps / _MOST_POINTS), self._steps / fewest)
