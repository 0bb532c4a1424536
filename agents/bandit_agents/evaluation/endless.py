"""Finds out a player that never finishes, before it has run every episode to `max_steps`.

A job whose first episodes go on for long has the player tried on the side. Being slow is not enough
to refuse it: it must end none of many episodes early, and then run others all the way to the limit.
Only steps are counted, never time, so the verdict is the same on every machine.
"""

import collections
import dataclasses
import logging
import math
from typing import TYPE_CHECKING, Any

import gymnasium as gym
import numpy as np

from bandit_agents.players.base import Player
from bandit_agents.players.batches import BatchPlayer, is_torch_module
from bandit_agents.players.sight import with_layer
from bandit_envs.core.problem import Problem
from bandit_envs.drivers.unwrapping import layers, problem_of, time_limit
from bandit_envs.errors import InputError, listed

if TYPE_CHECKING:
    from bandit_agents.evaluation.loops import Job, Tick

_FEW_STEPS = 10**6  # so many take seconds
_EPISODES = 16
_EARLY = 5  # times the typical length
_MOST_CALLS = 30_000  # of a network, in one trial
_REMEMBERED = 1000  # actions, to name the cause from


def needs_watching(player: Player, episodes: int) -> bool:
    """Whether it could take long to run to a limit that the user has not chosen."""
    env, problem = player.env, problem_of(player.env)
    settings = env.unwrapped.settings  # type: ignore[attr-defined]
    is_chosen = problem.horizon or time_limit(env) or settings.get("max_steps")
    is_near = problem.max_steps <= _EARLY * problem.typical_steps
    if player.kernel is not None or is_chosen or is_near:
        return False
    lanes = player.lanes if isinstance(player, BatchPlayer) else 1
    return max(episodes, lanes) * problem.max_steps > _FEW_STEPS


def patience(job: "Job") -> int | None:
    """The steps, with no episode ended, after which a job calls `refuse_if_endless`."""
    if not job.is_watched:
        return None
    problem = problem_of(job.env)
    if isinstance(job.player, BatchPlayer):
        return min(math.ceil(_EARLY * problem.typical_steps), 2000)
    return min(problem.max_steps, _FEW_STEPS // 4)


def refuse_if_endless(job: "Job", tick: "Tick") -> None:
    """Try the job's player on the seed's first episodes, and refuse it if it ends none."""
    player, problem = job.player, problem_of(job.env)
    if player.does_finish:
        return
    early = _Trial(job, math.ceil(_EARLY * problem.typical_steps), tick)
    if early.ends_any(_EPISODES):
        player.does_finish = True
        return
    slowness = (
        f"none of its first {_EPISODES} ended in {early.limit:,} steps, {_EARLY} times what a "
        "sensible policy needs"
    )
    full = _Trial(job, problem.max_steps, tick)
    # A batch plays its episodes side by side, so it can afford more.
    affordable = (4 if _is_batch(player) else 1) * _FEW_STEPS // problem.max_steps
    count = int(np.clip(affordable, 1, _EPISODES))
    if full.is_long:
        logging.getLogger("bandit_envs").warning(
            "%s may never finish its episodes: %s. %s Playing on, to at most %s steps.",
            *(player.name, slowness, early.cause(), f"{problem.max_steps:,}"),
        )
    if full.ends_any(count):
        player.does_finish = True
        return
    raise InputError(
        f"{player.name} does not finish its episodes: {slowness}, and {count} of {count} went on to "
        f"the limit of {problem.max_steps:,}. {full.cause()} To have such episodes cut off and "
        "scored, set max_steps."
    )


def _is_batch(player: Player) -> bool:
    return isinstance(player, BatchPlayer)


def _can_skip_steps(player: Player) -> bool:
    """Whether it would play much the same if it were asked less often.

    Late in an episode, one step changes little. But a memory that was written by hand may count
    steps, as a learned one cannot over so many.
    """
    if not isinstance(player, BatchPlayer):
        return False
    is_learned = is_torch_module(player.policy) and any(True for _ in player.policy.parameters())
    return player.is_memoryless or is_learned


class _EndedError(Exception):
    """An episode of a trial has ended."""


class _OutOfStepsError(Exception):
    """An episode of a trial has had all its steps."""


class _Trial:
    """Episodes of at most `limit` steps, whose ends no wrapper sees, so that none logs them."""

    def __init__(self, job: "Job", limit: int, tick: "Tick") -> None:
        self.job, self.limit, self.tick = job, limit, tick
        self.actions: collections.deque[int] = collections.deque(maxlen=_REMEMBERED)
        #: The steps for which each action is repeated.
        self.hold = math.ceil(limit / _MOST_CALLS) if _can_skip_steps(job.player) else 1

    @property
    def is_long(self) -> bool:
        """Whether one episode may take more than seconds."""
        calls = self.limit / self.hold
        return self.limit > _FEW_STEPS or (_is_batch(self.job.player) and calls > _MOST_CALLS)

    def ends_any(self, episodes: int) -> bool:
        """Whether the player ends any of the first episodes."""
        size = episodes if _is_batch(self.job.player) else 1
        for first in range(0, episodes, size):
            job = dataclasses.replace(
                self.job,
                first=first,
                count=size,
                lanes=size,
                is_watched=False,
                prepare=self._prepare,
                on_actions=None,
            )
            try:
                job.run(self._tick)
            except _EndedError:
                return True
            except _OutOfStepsError:
                continue
        return False

    def cause(self) -> str:
        """What the player was doing at the end."""
        player, problem = self.job.player, problem_of(self.job.env)
        played = [str(action) for action in sorted(set(self.actions))]
        if len(played) == 1:
            cause = f"It repeats action {played[0]}"
        elif len(played) < min(problem.n_actions, 9):
            cause = f"It keeps to actions {listed(played)}"
        else:
            cause = f"It moves among {len(played)} of the {problem.n_actions} actions"
        moves = problem.features.n_rows**problem.known.arms_per_move
        if problem.has_answer and 1 < moves < problem.n_actions:
            cause += f", and gives no answer, which is an action from {moves} up."
        else:
            cause += ", and the env's test for stopping is never met."
        if isinstance(player, BatchPlayer) and not player.sample:
            cause += " If it has logits, sampled(model) draws from them instead of taking the top."
        return cause

    def _prepare(self, env: gym.Env) -> gym.Env:
        return with_layer(env, len(list(layers(env))) - 1, lambda inner: _Tried(inner, self))

    def _tick(self, episodes: float) -> None:
        self.tick(0)
        if episodes:  # a wrapper has ended one
            raise _EndedError


def _repeat(problem: Problem, action: int, times: int, observation: np.ndarray) -> tuple[int, bool]:
    for _ in range(times):
        if not problem.over():
            problem.step(action)
            problem.observe(observation)
    return problem.steps, problem.terminated


class _Tried(gym.Wrapper):
    """Goes directly around the bare env, and leaves the trial when its episode is over."""

    def __init__(self, env: gym.Env, trial: _Trial) -> None:
        super().__init__(env)
        self.trial, self.steps = trial, 0
        self.repeat: Any = None

    def step(self, action: Any) -> Any:
        trial, result = self.trial, self.env.step(action)
        observation, _, terminated, _, _ = result
        self.steps += 1
        trial.actions.append(int(action))
        if trial.hold > 1:
            arguments = int(action), trial.hold - 1, observation
            self.repeat = self.repeat or self.env.batch.bind(_repeat, *arguments)  # type: ignore[attr-defined]
            self.steps, terminated = self.repeat(*arguments)
        if terminated:
            raise _EndedError
        if self.steps >= trial.limit:
            raise _OutOfStepsError
        return result
