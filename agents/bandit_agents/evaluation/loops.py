"""The three ways to play a block of episodes, which give the same numbers.

Compiled agents run whole episodes without touching Python, models step a batch, and anything else
is stepped by hand through the env's wrappers.
"""

import copy
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np

from bandit_agents.agent import Agent
from bandit_agents.evaluation.recorder import Block, Recorder, block_of
from bandit_agents.learned.models import ModelPlayer, one_torch_thread
from bandit_envs.core import checks
from bandit_envs.core.kernels import Batch, compiled, nth
from bandit_envs.core.problem import Problem
from bandit_envs.core.random import AGENT, GOLDEN, derived_seed, scramble, unit
from bandit_envs.drivers.env import bad_action
from bandit_envs.drivers.lanes import WAIT, Lanes
from bandit_envs.drivers.unwrapping import is_plain, problem_of, time_limit

#: Told how many more episodes are done, in fractions too. It raises to stop the job.
Tick = Callable[[float], None]

_SLICE = 0.02  # seconds between a compiled loop's returns to Python, where Ctrl-C is noticed
_PYTHON = threading.Lock()  # users' agents may share state, such as NumPy's global generator


@dataclass(frozen=True)
class Job:
    """Episodes `first` to `first + count - 1` of a seed, for one player."""

    env: gym.Env
    player: Any
    seed: int
    first: int
    count: int

    def run(self, tick: Tick = lambda episodes: None) -> Block:
        if is_compiled(self.env, self.player):
            return _run_compiled(self, tick)
        with _PYTHON, one_torch_thread():
            batched = isinstance(self.player, ModelPlayer) and is_plain(self.env)
            return _run_batched(self, tick) if batched else _run_by_hand(self, tick)

    def recorder(self, lanes: int = 1) -> Batch[Recorder]:
        return Batch(Recorder(problem_of(self.env), self.count, curve_length(self.env), lanes))

    @property
    def limit(self) -> int:
        return time_limit(self.env) or checks.MAX_STEPS + 1


def curve_length(env: gym.Env) -> int:
    return min(problem_of(env).horizon, time_limit(env) or checks.MAX_STEPS)


def is_compiled(env: gym.Env, player: Any) -> bool:
    """Whether nothing would be bypassed: no wrapper, and no `act` or `reset` of the user's."""
    return (
        isinstance(player, Agent)
        and is_plain(env)
        and all(
            getattr(getattr(player, name), "__func__", None) is getattr(Agent, name)
            for name in ("act", "reset")
        )
    )


def model_lanes(problem: Problem) -> int:
    """The batch size for models. It is fixed, and episode e always has the same place in it."""
    return int(np.clip(2**16 // max(problem.n_actions, problem.features.size), 1, 256))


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
            agent.seed, agent.episode = seed, episode - 1
            problem.reset()
            agent.begin()
        before = problem.steps
        pause = min(before + budget, limit, recorder.next_mark(0))
        while problem.steps < pause:
            action = agent.choose()
            if np.uint64(action) >= n_actions:
                return -1.0, action
            problem.step(action)
            if problem.over():
                break
            agent.learn(action, problem.outcome)
        budget -= problem.steps - before
        recorder.note(problem, 0)
        if problem.over() or problem.steps >= limit:
            recorder.finish(problem, 0, recorder.finished)
    under_way = problem.episode == first + recorder.finished
    return recorder.finished + under_way * min(problem.steps / problem.typical_steps, 0.99), 0


def compiled_loop(job: Job) -> tuple[Callable[..., tuple[float, int]], tuple[Any, ...]]:
    """The loop for a job, and its arguments but the budget."""
    kernels = Batch(problem_of(job.env)), Batch(job.player), job.recorder()
    args = *kernels, job.seed, job.first, job.limit
    return compiled(_play, *args, 0, nogil=True), args


def _run_compiled(job: Job, tick: Tick) -> Block:
    play, args = compiled_loop(job)
    problem, recorder = problem_of(job.env), args[2]
    done, budget = 0.0, 16
    while done < job.count:
        started = time.perf_counter()
        progress, action = play(*args, budget)
        if progress < 0:
            raise bad_action(action, problem.n_actions)
        budget = int(budget * min(_SLICE / (time.perf_counter() - started + 1e-9), 16)) + 1
        tick(progress - done)
        done = progress
    return block_of(recorder)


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


def _uniforms(seed: int, episodes: np.ndarray, steps: np.ndarray) -> Any:
    """The number with which a sampling model chooses, at each episode's step."""
    keys = scramble(
        np.uint64(derived_seed(seed, AGENT, bits=64)) + episodes.astype(np.uint64) * GOLDEN
    )
    return unit(scramble(keys + steps.astype(np.uint64) * GOLDEN))


def _run_batched(job: Job, tick: Tick) -> Block:
    problem = problem_of(job.env)
    lanes = Lanes(problem, model_lanes(problem), WAIT, time_limit(job.env))
    recorder, episodes = job.recorder(lanes.count), np.arange(lanes.count)
    lanes.batch.field("seed")[:], lanes.batch.field("episode")[:] = (
        job.seed,
        job.first + episodes - 1,
    )
    observations, steps = lanes.reset(), lanes.batch.field("steps")
    starts, state, done = np.ones(lanes.count, bool), None, 0
    args = lanes.batch, job.limit, episodes, starts
    record = recorder.bind(_record_lanes, *args)
    while done < job.count:
        uniforms = _uniforms(job.seed, job.first + episodes, steps) if job.player.sample else None
        actions, state = job.player.actions(observations, state, starts, uniforms)
        observations = lanes.step(actions)[0]
        done, before = record(*args), done
        lanes.restart(starts, observations)
        tick(done - before)
    return block_of(recorder)


class ModelByHand:
    """A model with an agent's methods. It fills a whole batch, so that it rounds as it does there."""

    def __init__(self, player: ModelPlayer, problem: Problem) -> None:
        self.player, self.lanes = player, model_lanes(problem)

    def pin(self, seed: int, episode: int) -> None:
        self.seed, self.episode, self.step, self.state = seed, episode, 0, None

    def act(self, observation: np.ndarray) -> Any:
        episodes, steps = np.full(self.lanes, self.episode), np.full(self.lanes, self.step)
        observations = np.repeat(np.asarray(observation)[None], self.lanes, 0)
        uniforms = _uniforms(self.seed, episodes, steps)
        actions, self.state = self.player.actions(observations, self.state, steps == 0, uniforms)
        self.step += 1
        return actions[self.episode % self.lanes]


def begin_episode(env: gym.Env, player: Any, seed: int, episode: int) -> np.ndarray:
    """Reset an env and a player to the episode that `compare` gives that number."""
    own_seed, wrappers_seed = (derived_seed(seed, episode, role) for role in ("agent", "wrappers"))
    if hasattr(player, "reset"):
        player.reset(seed=own_seed)
    if isinstance(player, Agent | ModelByHand):
        player.pin(seed, episode)
    env.unwrapped.pin(seed, episode)  # type: ignore[attr-defined]
    return env.reset(seed=wrappers_seed)[0]


def _run_by_hand(job: Job, tick: Tick) -> Block:
    problem, recorder = problem_of(job.env), job.recorder()
    if isinstance(job.player, ModelPlayer):
        env, player = (
            copy.deepcopy(job.env, {id(problem): problem}),
            ModelByHand(job.player, problem),
        )
    else:
        env, player = copy.deepcopy((job.env, job.player), {id(problem): problem})
    for index in range(job.count):
        observation, over = begin_episode(env, player, job.seed, job.first + index), False
        state = env.unwrapped.batch  # type: ignore[attr-defined]
        note, due = recorder.bind(Recorder.note, state, 0), time.monotonic() + _SLICE
        while not over:
            observation, _, terminated, truncated, _ = env.step(player.act(observation))
            over = terminated or truncated
            if problem.horizon:
                note(state.address, 0)
            if time.monotonic() > due:
                tick(0)
                due = time.monotonic() + _SLICE
        recorder.bind(Recorder.finish, state, 0, 0)(state.address, 0, index)
        tick(1)
    return block_of(recorder)
