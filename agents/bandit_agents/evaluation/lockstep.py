"""A job's episodes side by side, so that one call of a network chooses for them all.

Lane i plays the block's episodes i, i + width, and so on, and then waits for the others.
"""

from typing import TYPE_CHECKING, Any, Protocol

import gymnasium as gym
import numpy as np

from bandit_agents.evaluation.recorder import HandRecorder, Recorder
from bandit_agents.players.base import reset_to_episode
from bandit_agents.players.batches import mask_source
from bandit_envs.core.kernels import Batch, nth
from bandit_envs.core.problem import Problem
from bandit_envs.drivers.lanes import WAIT, Lanes
from bandit_envs.drivers.unwrapping import (
    copy_together,
    is_plain,
    only_records,
    problem_of,
    time_limit,
)
from bandit_envs.errors import InputError

if TYPE_CHECKING:
    from bandit_agents.evaluation.loops import Job

_TAPE_LENGTH = 8192  # steps of the whole batch
_BYTES_FOR_COPIES = 2**29


class Lockstep(Protocol):
    """Each array has a row for each lane."""

    observations: np.ndarray
    #: The episodes' numbers within the block. A lane that waits has one past the block's end.
    episodes: np.ndarray
    steps: np.ndarray
    starts: np.ndarray

    def masks(self) -> np.ndarray | None:
        """The actions that are allowed, if the env says."""

    def step(self, actions: Any) -> int:
        """Play and record a step of every lane. Returns how many episodes are finished."""


def affordable_width(env: gym.Env, wanted: int) -> int:
    """Fewer lanes where each needs its own copy of an env that holds much, such as many instances."""
    if is_plain(_frame_stack_and_rest(env)[1]):
        return wanted
    memory = Batch(problem_of(env))
    size = sum(memory.field(path).nbytes for path in memory.paths())
    return max(min(wanted, _BYTES_FOR_COPIES // size), 1)


def lanes_for(job: "Job", width: int, recorder: Batch[Recorder]) -> Lockstep:
    """The fastest kind that bypasses no wrapper."""
    if job.prepare or not fits_plain_lanes(job.env):
        return WrappedLanes(job, width, recorder)
    kind = PlainLanes if is_plain(_frame_stack_and_rest(job.env)[1]) else LoggedLanes
    return kind(job, width, recorder)


def fits_plain_lanes(env: gym.Env) -> bool:
    """Whether an env's wrappers only record, or are Gymnasium's own stacking and flattening."""
    return only_records(_frame_stack_and_rest(env)[1])


def _frame_stack_and_rest(env: Any) -> tuple[Any, gym.Env]:
    if type(env) is gym.wrappers.FlattenObservation:
        env = env.env
    return (env, env.env) if type(env) is gym.wrappers.FrameStackObservation else (None, env)


def _record_lanes(
    recorder: Recorder, first: Problem, limit: int, episodes: np.ndarray, restarting: np.ndarray
) -> int:
    """Record a step of every lane, and mark those that go on to another of the block's episodes."""
    for lane in range(len(episodes)):
        problem, restarting[lane] = nth(first, lane), False
        if episodes[lane] < len(recorder.cost):
            recorder.note(problem, lane)
            if problem.over() or problem.steps >= limit:
                recorder.finish(problem, lane, episodes[lane])
                episodes[lane] += len(episodes)
                problem.episode += len(episodes) - 1
                restarting[lane] = episodes[lane] < len(recorder.cost)
    return recorder.finished


class PlainLanes:
    """One compiled call steps them all. A frame stack is kept for the whole batch at once."""

    def __init__(self, job: "Job", width: int, recorder: Batch[Recorder]) -> None:
        self._lanes = lanes = Lanes(problem_of(job.env), width, WAIT, time_limit(job.env))
        self.episodes, self.starts = np.arange(width, dtype=np.int64), np.ones(width, bool)
        lanes.batch.field("seed")[:] = job.seed
        lanes.batch.field("episode")[:] = job.first + self.episodes - 1
        observations = lanes.reset()
        self.steps = lanes.steps
        self._arguments = lanes.batch, job.limit, self.episodes, self.starts
        self._record = recorder.bind(_record_lanes, *self._arguments)
        self._shape = width, *job.env.observation_space.shape  # type: ignore[misc]
        self._stack = _frame_stack_and_rest(job.env)[0]
        if self._stack:
            self._frames = np.empty((width, *self._stack.observation_space.shape), np.float32)
        self._show(observations)

    def masks(self) -> np.ndarray:
        return self._lanes.action_masks()

    def step(self, actions: Any) -> int:
        observations = self._lanes.step(actions)[0]
        finished = self._record(*self._arguments)
        self._lanes.restart(self.starts, observations)
        self._show(observations)
        return finished

    def _show(self, observations: np.ndarray) -> None:
        if self._stack:
            frames, stack, starts = self._frames, self._stack, self.starts
            frames[:, :-1], frames[:, -1] = frames[:, 1:], observations
            repeats_first = stack.padding_type == "reset"
            frames[starts, :-1] = frames[starts, -1:] if repeats_first else stack.padding_value
            observations = frames.copy()
        self.observations = observations.reshape(self._shape)


class LoggedLanes(PlainLanes):
    """Plain lanes, whose episodes are played again through the wrappers that only record.

    That is several times faster than turning from one copy of the wrappers to the next at each step.
    """

    def __init__(self, job: "Job", width: int, recorder: Batch[Recorder]) -> None:
        super().__init__(job, width, recorder)
        self._job, self._logged = job, _frame_stack_and_rest(job.env)[1]
        self._tape, self._end = np.empty((_TAPE_LENGTH, width), np.int64), 0
        #: For each lane, the first row of the tape that its wrappers have yet to get.
        self._unlogged = np.zeros(width, np.int64)
        #: Copies of the env: by lane, those part of the way through an episode; and the others.
        self._busy: dict[int, gym.Env] = {}
        self._idle: list[gym.Env] = []

    def step(self, actions: Any) -> int:
        playing, finished = self.episodes.copy(), super().step(actions)
        self._tape[self._end] = actions
        self._end += 1
        for lane in np.flatnonzero(self.episodes != playing).tolist():
            self._catch_up(lane, int(playing[lane]))
            self._idle.append(self._busy.pop(lane))
        if self._end == len(self._tape):
            for lane in np.flatnonzero(self.episodes < self._job.count).tolist():
                self._catch_up(lane, int(self.episodes[lane]))
            self._unlogged[:] = self._end = 0
        return finished

    def _catch_up(self, lane: int, episode: int) -> None:
        if lane not in self._busy:
            self._busy[lane] = self._idle.pop() if self._idle else copy_together(self._logged)[0]
            reset_to_episode(self._busy[lane], self._job.seed, self._job.first + episode)
        step = self._busy[lane].step
        for action in self._tape[self._unlogged[lane] : self._end, lane].tolist():
            step(action)
        self._unlogged[lane] = self._end


class WrappedLanes:
    """Each lane steps a copy of the env through all its wrappers."""

    def __init__(self, job: "Job", width: int, recorder: Batch[Recorder]) -> None:
        self._job, self._finished = job, 0
        self._envs = [copy_together(job.env)[0] for _ in range(min(width, job.count))]
        if job.prepare:
            self._envs = list(map(job.prepare, self._envs))
        self._notes = [HandRecorder(recorder, env, lane) for lane, env in enumerate(self._envs)]
        self._mask_sources: list[Any] = list(map(mask_source, self._envs))
        self._has_curve = problem_of(job.env).horizon > 0
        self._live = list(range(len(self._envs)))
        self.episodes, self.steps = np.arange(width), np.zeros(width, np.int64)
        self.starts = np.ones(width, bool)
        self._rows = [self._begin(lane) for lane in self._live]
        self._rows += self._rows[:1] * (width - len(self._rows))
        self.observations = np.array(self._rows)

    def masks(self) -> np.ndarray | None:
        if self._mask_sources[0] is None:
            return None
        given = np.array([self._mask_sources[lane]() for lane in self._live], bool)
        given, space = given.reshape(len(given), -1), self._job.env.action_space
        if isinstance(space, gym.spaces.Discrete) and given.shape[1] != space.n:
            raise InputError(f"action_masks gave {given.shape[1]} values for {space.n} actions.")
        masks = np.ones((len(self.episodes), given.shape[1]), bool)
        masks[self._live] = given
        return masks

    def step(self, actions: Any) -> int:
        if len(actions) != len(self.episodes):
            raise InputError(f"There are {len(actions)} actions for {len(self.episodes)} envs.")
        envs, rows, ended = self._envs, self._rows, []
        for lane in self._live:
            rows[lane], _, terminated, truncated, _ = envs[lane].step(actions[lane])
            if self._has_curve:
                self._notes[lane].note()
            if terminated or truncated:
                ended.append(lane)
        self.steps += 1
        self.starts[:] = False
        for lane in ended:
            self._notes[lane].finish(int(self.episodes[lane]))
            self.episodes[lane] += len(self.episodes)
            if self.episodes[lane] < self._job.count:
                rows[lane] = self._begin(lane)
            else:
                self._live.remove(lane)
        self.observations = np.array(rows)
        self._finished += len(ended)
        return self._finished

    def _begin(self, lane: int) -> np.ndarray:
        episode = self._job.first + int(self.episodes[lane])
        observation = reset_to_episode(self._envs[lane], self._job.seed, episode)
        self._notes[lane].begin()
        self.steps[lane], self.starts[lane] = 0, True
        return observation
