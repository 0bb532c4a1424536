"""The three ways to play a block of episodes, which give the same numbers.

Compiled agents run whole episodes without touching Python, models and networks choose for many
episodes at once, and anything else is stepped by hand through the env's wrappers.
"""

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

import gymnasium as gym
import numpy as np

from bandit_agents.agent import Agent, start_next_episode
from bandit_agents.evaluation.endless import patience, refuse_if_endless
from bandit_agents.evaluation.lockstep import affordable_width, lanes_for
from bandit_agents.evaluation.recorder import HandRecorder, Recorder, block_of
from bandit_agents.learned.models import one_torch_thread
from bandit_agents.players.base import Player, begin_episode
from bandit_agents.players.batches import BatchPlayer, Turn, step_uniforms
from bandit_agents.players.sight import Wrapper
from bandit_agents.reports.blocks import Block
from bandit_envs.core.kernels import Batch, compiled, interruptible
from bandit_envs.core.problem import NO_LIMIT, Problem
from bandit_envs.drivers.calls import bad_action
from bandit_envs.drivers.unwrapping import is_plain, problem_of, time_limit

#: Told how many more episodes are done, in fractions too. It raises to stop the job.
Tick = Callable[[float], None]

_SLICE = 0.02  # seconds between a compiled loop's returns to Python, where Ctrl-C is noticed
_PYTHON = threading.RLock()  # users' agents may share state, such as NumPy's global generator


@dataclass(frozen=True)
class Job:
    """Episodes `first` to `first + count - 1` of a seed, for one seated player."""

    player: Player
    seed: int
    first: int
    count: int
    #: Whether the player is refused if it turns out never to finish.
    is_watched: bool = False
    #: Adds to each copy of the env, which is then stepped through all its wrappers.
    prepare: Wrapper | None = None
    #: Told the block's episodes that are under way in a batch, and their actions, at each step.
    on_actions: Callable[[np.ndarray, np.ndarray], None] | None = None
    #: In place of the player's own batch size.
    lanes: int | None = None

    def run(self, tick: Tick = lambda episodes: None) -> Block:
        """Play them, by the fastest way that bypasses no wrapper."""
        if self.is_compiled:
            return CompiledJob(self).run(tick)
        with _PYTHON, one_torch_thread():
            if isinstance(self.player, BatchPlayer):
                with self.player.playing():
                    return _run_batched(self, self.player, tick)
            return _run_by_hand(self, tick)

    @property
    def env(self) -> gym.Env:
        """The env as the player meets it."""
        return self.player.env

    @property
    def is_compiled(self) -> bool:
        """Whether the compiled loop plays it."""
        return self.player.kernel is not None and self.prepare is None and is_plain(self.env)

    @property
    def limit(self) -> int:
        """The steps that the env's time limit allows."""
        return time_limit(self.env) or NO_LIMIT

    def recorder(self, lanes: int = 1) -> Batch[Recorder]:
        """An empty record of these episodes."""
        return Batch(Recorder(problem_of(self.env), self.count, curve_length(self.env), lanes))


def curve_length(env: gym.Env) -> int:
    """The steps over which cost is followed: 0 unless episodes have a fixed length."""
    return min(problem_of(env).horizon, time_limit(env) or NO_LIMIT)


def _play(
    problem: Problem,
    agent: Agent,
    recorder: Recorder,
    seed: int,
    first: int,
    limit: int,
    budget: int,
) -> tuple[float, int]:
    """Play on for `budget` steps. Returns the episodes done, or -1 and an invalid action."""
    n_actions = np.uint64(problem.n_actions)
    while budget > 0 and recorder.finished < len(recorder.cost):
        episode = first + recorder.finished
        if problem.episode != episode:
            problem.seed, problem.episode = seed, episode - 1
            agent.bookkeeping.pin(seed, episode)
            problem.reset()
            start_next_episode(agent)
        before = problem.steps
        pause = min(before + budget, limit, recorder.next_mark(0))
        while problem.steps < pause:
            action = agent.choose()
            if np.uint64(np.int64(action)) >= n_actions:
                return -1.0, action
            problem.step(action)
            if problem.over():
                break
            agent.learn(action, problem.outcome)
        budget -= problem.steps - before
        recorder.note(problem, 0)
        if problem.over() or problem.steps >= limit:
            recorder.finish(problem, 0, recorder.finished)
    is_under_way = problem.episode == first + recorder.finished
    fraction = min(problem.steps / problem.typical_steps, 0.99) if is_under_way else 0.0
    return recorder.finished + fraction, 0


class CompiledJob:
    """A job packed for the compiled loop. Making one compiles the loop, if that is needed."""

    def __init__(self, job: Job) -> None:
        assert job.player.kernel is not None
        self.job, self.recorder = job, job.recorder()
        kernels = Batch(problem_of(job.env)), Batch(job.player.kernel), self.recorder
        self.arguments = *kernels, job.seed, job.first, job.limit
        self.play = compiled(_play, *self.arguments, 0, nogil=True)

    def run(self, tick: Tick) -> Block:
        """Play it, in slices of time."""
        done, budget = 0.0, 16
        while done < self.job.count:
            started = time.perf_counter()
            with interruptible(lambda: tick(0)):
                progress, action = self.play(*self.arguments, budget)
            if progress < 0:
                raise bad_action(action, problem_of(self.job.env).n_actions)
            budget = int(budget * min(_SLICE / (time.perf_counter() - started + 1e-9), 16)) + 1
            tick(progress - done)
            done = progress
        return block_of(self.recorder)


def _run_batched(job: Job, player: BatchPlayer, tick: Tick) -> Block:
    width = job.lanes or affordable_width(job.env, player.lanes)
    recorder = job.recorder(width)
    lanes = lanes_for(job, width, recorder)
    state, done, turns, last_turn = None, 0, 0, patience(job)
    while done < job.count:
        live = lanes.episodes < job.count
        masks = lanes.masks() if player.takes_masks else None
        uniforms = None
        if player.sample:
            uniforms = step_uniforms(job.seed, job.first + lanes.episodes, lanes.steps)
        turn = Turn(lanes.observations, lanes.starts, live, masks, uniforms)
        actions, state = player.actions(turn, state)
        if job.on_actions:
            job.on_actions(lanes.episodes[live], np.asarray(actions)[live])
        done, before = lanes.step(actions), done
        tick(done - before)
        turns += 1
        if turns == last_turn and not done:
            refuse_if_endless(job, tick)
    return block_of(recorder)


def _run_by_hand(job: Job, tick: Tick) -> Block:
    recorder, has_curve = job.recorder(), problem_of(job.env).horizon > 0
    env, stepper = job.player.stepper(job.env)
    env = job.prepare(env) if job.prepare else env
    notes, last_step = HandRecorder(recorder, env, 0), patience(job)
    for index in range(job.count):
        observation, over = begin_episode(env, stepper, job.seed, job.first + index), False
        notes.begin()
        steps, due = 0, time.monotonic() + _SLICE
        while not over:
            observation, _, terminated, truncated, _ = env.step(stepper.act(observation))
            steps, over = steps + 1, terminated or truncated
            if has_curve:
                notes.note()
            if steps == last_step and index == 0 and not terminated:
                refuse_if_endless(job, tick)
            if time.monotonic() > due:
                tick(0)
                due = time.monotonic() + _SLICE
        notes.finish(index)
        tick(1)
    return block_of(recorder)
