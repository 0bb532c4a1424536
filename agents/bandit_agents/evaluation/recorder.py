"""Records a block of episodes, however they are played."""

import functools
from typing import Any

import numpy as np

from bandit_agents.reports.blocks import COUNT, CUBES, LEAST, MOST, SQUARES, TOTAL, Block
from bandit_envs.core.kernels import Batch, Kernel, shared
from bandit_envs.core.problem import Problem

_NEVER = 2**62


def checkpoints(horizon: int) -> np.ndarray:
    """At most 64 steps, which suit a linear and a logarithmic axis. None without a horizon."""
    if not horizon:
        return np.zeros(0, np.int64)
    marks = np.append(
        np.linspace(0, horizon, 41)[1:], np.geomspace(max(horizon / 1e5, 1), horizon, 24)
    )
    return np.unique(marks.round().clip(1).astype(np.int64))


class Recorder(Kernel):
    """Each lane plays one episode at a time. Call `note` whenever it reaches `next_mark`."""

    def __init__(self, problem: Problem, count: int, horizon: int, lanes: int = 1) -> None:
        self.finished = 0
        self.marks = shared([*checkpoints(horizon), _NEVER], np.int64)
        self.cursors = np.zeros(lanes, np.int64)
        self.cost, self.steps = np.zeros(count), np.zeros(count, np.int64)
        self.correct, self.truncated = np.zeros(count, np.bool_), np.zeros(count, np.bool_)
        self.curve = np.zeros((len(self.marks) - 1, MOST + 1))
        self.curve[:, LEAST], self.curve[:, MOST] = np.inf, -np.inf
        self.shares = np.zeros(problem.features.n_rows)

    def next_mark(self, lane: int) -> int:
        """The step of the lane's next checkpoint."""
        return self.marks[self.cursors[lane]]

    def note(self, problem: Problem, lane: int) -> None:
        """Record the cost at any checkpoint that the lane has reached."""
        while problem.steps >= self.next_mark(lane):
            point, cost = self.curve[self.cursors[lane]], problem.cost
            point[COUNT] += 1
            point[TOTAL] += cost
            point[SQUARES] += cost * cost
            point[CUBES] += cost * cost * cost
            point[LEAST], point[MOST] = min(point[LEAST], cost), max(point[MOST], cost)
            self.cursors[lane] += 1

    def finish(self, problem: Problem, lane: int, episode: int) -> None:
        """Record the lane's episode, which has ended, as this one of the block."""
        self.cost[episode], self.steps[episode] = problem.cost, problem.steps
        self.correct[episode], self.truncated[episode] = problem.correct, not problem.terminated
        problem.add_shares(self.shares)
        self.cursors[lane] = 0
        self.finished += 1


class HandRecorder:
    """One lane of a recorder, for an env that is stepped through its wrappers.

    After `begin`, call `note()` at every step if there is a horizon, and `finish(episode)` at the end.
    """

    def __init__(self, recorder: Batch[Recorder], env: Any, lane: int) -> None:
        self._recorder, self._env, self._lane = recorder, env.unwrapped, lane
        self._state = None

    def begin(self) -> None:
        """Follow the episode that the env has just begun."""
        state = self._env.batch
        if state is self._state:
            return
        self._state, place = state, (state.address, self._lane)
        self.note = functools.partial(self._recorder.bind(Recorder.note, state, 0), *place)
        self.finish = functools.partial(self._recorder.bind(Recorder.finish, state, 0, 0), *place)


def block_of(recorder: Batch[Recorder]) -> Block:
    """What a recorder holds."""
    return Block(*(recorder.field(name)[0].copy() for name in Block._fields))
