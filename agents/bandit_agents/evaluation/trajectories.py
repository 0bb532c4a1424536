"""`record`: every step of a player's episodes, as arrays."""

import dataclasses
import functools
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import numpy as np

from bandit_agents.evaluation.comparison import checked_episodes, prepared_env
from bandit_agents.evaluation.lockstep import fits_plain_lanes
from bandit_agents.evaluation.loops import Job, curve_length
from bandit_agents.evaluation.scheduling import block_size, jobs_for
from bandit_agents.evaluation.taping import Script, Steps, Taping, write_episodes
from bandit_agents.players.adapters import as_player
from bandit_agents.players.base import Player
from bandit_agents.players.batches import BatchPlayer
from bandit_agents.players.sight import Sight, added_wrappers, with_layer
from bandit_agents.progress import progress_bar
from bandit_agents.reports.blocks import Block, joined
from bandit_envs.core import checks
from bandit_envs.core.random import seed_key
from bandit_envs.drivers.unwrapping import is_plain, only_records, problem_of
from bandit_envs.errors import InputError

#: Plays a job, and returns its block.
_Play = Callable[[Job], Block]


@dataclasses.dataclass(frozen=True, repr=False, eq=False)
class Trajectories:
    """Episodes one after another, in the order of their numbers.

    Attributes
    ----------
    observations, actions, rewards, terminated, truncated : numpy.ndarray
        A row for each step: what the env showed, what was played on seeing it, and what came back.
    final_observations : numpy.ndarray
        A row for each episode: what its last step showed.
    lengths, costs : numpy.ndarray
        Each episode's steps, and its unshaped cost as `compare` reports it.
    """

    observations: np.ndarray
    actions: np.ndarray
    rewards: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    final_observations: np.ndarray
    lengths: np.ndarray
    costs: np.ndarray

    @functools.cached_property
    def starts(self) -> np.ndarray:
        """The row of each episode's first step."""
        return self.lengths.cumsum() - self.lengths

    @functools.cached_property
    def next_observations(self) -> np.ndarray:
        """What each step showed. It is made on first use, and is as large as `observations`."""
        following = np.roll(self.observations, -1, axis=0)
        following[self.starts + self.lengths - 1] = self.final_observations
        return following

    def episode(self, number: int) -> dict[str, np.ndarray]:
        """One episode, by the names that Minari uses.

        Parameters
        ----------
        number : int

        Returns
        -------
        dict
            `observations`, with the final one; `actions`, `rewards`, `terminations`, `truncations`.
        """
        rows = slice(self.starts[number], self.starts[number] + self.lengths[number])
        final = self.final_observations[number][None]
        return {
            "observations": np.concatenate([self.observations[rows], final]),
            "actions": self.actions[rows],
            "rewards": self.rewards[rows],
            "terminations": self.terminated[rows],
            "truncations": self.truncated[rows],
        }

    def __repr__(self) -> str:
        return f"<Trajectories: {len(self.lengths):,} episodes, {len(self.actions):,} steps>"


def record(
    env: Any,
    player: Any,
    episodes: int = 1000,
    seed: int | None = 0,
    *,
    max_bytes: float = 2**32,
    progress: bool | None = None,
    shuffle: bool | None = None,
    **settings: Any,
) -> Trajectories:
    """Play the episodes that `compare` would, and keep every step, for cloning or offline learning.

    Parameters
    ----------
    env : env or str
        Observations and rewards are this env's, through its wrappers, whatever the player sees.
    player : object
        Any one agent that `compare` takes.
    episodes : int, default 1000
    seed : int, default 0
    max_bytes : int, default 4 GiB
        Larger arrays are refused.
    progress, shuffle
        As for `compare`.
    **settings
        The problem's, with an id. `observation` chooses the view that is recorded.

    Returns
    -------
    Trajectories
    """
    env = prepared_env(env, settings, shuffle)
    episodes, seed = checked_episodes(env, episodes), seed_key(seed)
    room = _Room(env, episodes, checks.number("max_bytes", max_bytes, 0, np.inf, "(]"))
    seated = as_player(player, env, Sight())
    seated.check(seated.env, seated.name)
    jobs = jobs_for(seated, seed, episodes, block_size(seated, episodes))
    blocks: list[Block] = []
    with progress_bar("Recording", episodes, progress) as advance:

        def play(job: Job) -> Block:
            blocks.append(job.run(advance))
            room.check_after(blocks[-1].steps)
            return blocks[-1]

        gather = _by_replay if _can_replay(seated, env) else _by_taping
        steps = gather(env, jobs, play, room)
    return Trajectories(*steps, costs=joined(blocks).cost)


class _Room:
    """Refuses a recording as soon as it is sure not to fit."""

    def __init__(self, env: gym.Env, episodes: int, max_bytes: float) -> None:
        space = env.observation_space
        if space.shape is None or space.dtype is None or env.action_space.shape is None:
            raise InputError("record keeps arrays, but a wrapper gives this env other spaces.")
        self.episodes, self.max_bytes = episodes, max_bytes
        # Beside an observation go an action, a reward and two flags.
        self.row_bytes = int(np.prod(space.shape)) * space.dtype.itemsize + 18
        self.taken = self.finished = 0
        self._check(episodes * max(curve_length(env), 1))

    def take(self, steps: int) -> None:
        """Count steps as they are kept."""
        self.taken += steps
        self._check(self.taken)

    def check_after(self, lengths: np.ndarray) -> None:
        """Count a finished block, and judge the whole recording by it."""
        self.finished += int(lengths.sum())
        self._check(self.finished)
        if len(lengths) >= 30:  # a mean is at least half the median, whatever the tail
            self._check(self.episodes * float(np.median(lengths)) / 2)

    def _check(self, steps: float) -> None:
        needed = (steps + self.episodes) * self.row_bytes
        if needed > self.max_bytes:
            raise InputError(
                f"{self.episodes:,} episodes need at least {needed:,.0f} bytes, over the limit of "
                f"{self.max_bytes:,.0f}. Record fewer or shorter episodes, or raise max_bytes."
            )


def _can_replay(player: Player, env: gym.Env) -> bool:
    """Whether no wrapper has a say in a step, so that compiled code can write the arrays."""
    if isinstance(player, BatchPlayer):
        return only_records(env) and fits_plain_lanes(player.env)
    return player.kernel is not None and is_plain(player.env)


def _by_replay(env: gym.Env, jobs: list[Job], play: _Play, room: _Room) -> Steps:
    """Play once to learn the lengths, then again into arrays of the right size."""
    played = [_play_for_replay(job, play, room) for job in jobs]
    steps = Steps.empty(env, np.concatenate([lengths for lengths, _ in played]))
    bounds = np.append(0, steps.lengths.cumsum())
    for job, (_, actions) in zip(jobs, played, strict=True):
        agent = job.player.kernel or Script(problem_of(env).known, actions)
        write_episodes(env, agent, job, bounds, steps)
    return steps


def _play_for_replay(job: Job, play: _Play, room: _Room) -> tuple[np.ndarray, Any]:
    """The episodes' lengths and, unless the player is compiled, their actions in order."""
    if job.is_compiled:
        return play(job).steps, None
    numbers, actions = [], []

    def keep(episodes: np.ndarray, chosen: np.ndarray) -> None:
        room.take(len(chosen))
        numbers.append(episodes)
        actions.append(chosen)

    lengths = play(dataclasses.replace(job, on_actions=keep)).steps
    return lengths, np.concatenate(actions)[np.concatenate(numbers).argsort(kind="stable")]


def _by_taping(env: gym.Env, jobs: list[Job], play: _Play, room: _Room) -> Steps:
    """Listen in between the env's wrappers and the player's."""
    episodes: dict[int, Steps] = {}
    depth = len(added_wrappers(jobs[0].env, env))
    taping = functools.partial(Taping, recorded=env, episodes=episodes, on_step=room.take)
    for job in jobs:
        play(dataclasses.replace(job, prepare=lambda own: with_layer(own, depth, taping)))
    if sorted(episodes) != list(range(room.episodes)):
        raise InputError("A wrapper ends or restarts episodes by itself, so none can be recorded.")
    columns = zip(*(episodes[number] for number in range(room.episodes)), strict=True)
    return Steps(*map(np.concatenate, columns))
