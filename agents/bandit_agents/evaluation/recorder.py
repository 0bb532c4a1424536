"""What is kept of a block of episodes, however they are played."""

from typing import NamedTuple

import numpy as np

from bandit_envs.core.kernels import Batch, Kernel, shared
from bandit_envs.core.problem import Problem

_NEVER = 2**62


class Block(NamedTuple):
    """A value for each episode, then sums over the episodes."""

    cost: np.ndarray
    steps: np.ndarray
    correct: np.ndarray
    truncated: np.ndarray
    #: At each checkpoint: the episodes that reached it, and the sums of cost and of its square.
    curve: np.ndarray
    shares: np.ndarray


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
        self.curve = np.zeros((len(self.marks) - 1, 3))
        self.shares = np.zeros(problem.features.n_rows)

    def next_mark(self, lane: int) -> int:
        return self.marks[self.cursors[lane]]

    def note(self, problem: Problem, lane: int) -> None:
        while problem.steps >= self.next_mark(lane):
            point = self.curve[self.cursors[lane]]
            point[0] += 1
            point[1] += problem.cost
            point[2] += problem.cost**2
            self.cursors[lane] += 1

    def finish(self, problem: Problem, lane: int, episode: int) -> None:
        self.cost[episode], self.steps[episode] = problem.cost, problem.steps
        self.correct[episode], self.truncated[episode] = problem.correct, not problem.terminated
        problem.add_shares(self.shares)
        self.cursors[lane] = 0
        self.finished += 1


def block_of(recorder: Batch[Recorder]) -> Block:
    return Block(*(recorder.field(name)[0].copy() for name in Block._fields))
