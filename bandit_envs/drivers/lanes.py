"""Many episodes of one problem, stepped together. The batched drivers are thin layers on this."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from gymnasium.error import ResetNeeded

from bandit_envs.core import checks
from bandit_envs.core.kernels import Batch, compiled, helper, nth
from bandit_envs.core.problem import NO_LIMIT, Problem
from bandit_envs.core.random import seed_key
from bandit_envs.drivers.calls import bad_action, reset_needed
from bandit_envs.drivers.env import FLOAT32
from bandit_envs.drivers.masks import Masker
from bandit_envs.errors import InputError

INT64, BOOL = np.dtype(np.int64), np.dtype(np.bool_)

# What a step does with a lane whose episode has ended.
REFUSE, RESTART, WAIT = range(3)
_BAD_ACTION, _ENDED = -1, -2
_TILE = 32


@helper
def _has_ended(problem: Problem, time_limit: int) -> bool:
    return problem.over() | (problem.steps >= time_limit)


def _reset(first: Problem, chosen: np.ndarray, observations: np.ndarray) -> None:
    for lane in range(len(chosen)):
        if chosen[lane]:
            nth(first, lane).reset()
            nth(first, lane).observe(observations[lane])


def _observe(first: Problem, observations: np.ndarray) -> None:
    for lane in range(len(observations)):
        nth(first, lane).observe(observations[lane])


def _step(
    first: Problem,
    when_ended: int,
    time_limit: int,
    actions: np.ndarray,
    observations: np.ndarray,
    rewards: np.ndarray,
    terminated: np.ndarray,
    truncated: np.ndarray,
    costs: np.ndarray,
) -> int:
    """Returns how many lanes have ended, or an error's code before anything has changed."""
    invalid, n_actions = 0, np.uint64(first.n_actions)
    for lane in range(len(actions)):
        invalid += 1 if np.uint64(actions[lane]) >= n_actions else 0
    if invalid:
        return _BAD_ACTION
    if when_ended == REFUSE:
        for lane in range(len(actions)):
            if _has_ended(nth(first, lane), time_limit):
                return _ENDED
    # Two short loops over a cache's worth of lanes overlap better than one long loop.
    ended = 0
    for start in range(0, len(actions), _TILE):
        tile = range(np.uint32(start), np.uint32(min(start + _TILE, len(actions))))
        for lane in tile:
            problem, reward = nth(first, lane), 0.0
            if not _has_ended(problem, time_limit):
                reward = problem.reward(problem.step(actions[lane]))
            elif when_ended == RESTART:
                problem.reset()
            rewards[lane] = reward
        for lane in tile:
            problem = nth(first, lane)
            done, cut = problem.terminated, problem.truncated | (problem.steps >= time_limit)
            terminated[lane], truncated[lane], costs[lane] = done, cut, problem.cost
            ended += done | cut
            problem.observe(observations[lane])
    return ended


def _keep_finished(first: Problem, ended: np.ndarray, places: np.ndarray) -> int:
    """Narrow `ended` to the lanes that the problem itself has ended; list and count those."""
    count = 0
    for lane in range(len(ended)):
        if ended[lane]:
            ended[lane] = nth(first, lane).over()
            places[count] = lane
            count += 1 if ended[lane] else 0
    return count


def _copy_listed(values: np.ndarray, places: np.ndarray, count: int, copies: np.ndarray) -> None:
    for lane in places[:count]:
        copies[lane] = values[lane]


class Lanes:
    """`count` independent episodes. `time_limit` acts as a `TimeLimit` wrapper on each."""

    def __init__(
        self, problem: Problem, count: int, when_ended: int, time_limit: int | None = None
    ) -> None:
        self.problem = problem
        self.count = checks.integer("The number of envs", count, 1, checks.MAX_ENVS)
        self.batch = Batch(problem, self.count)
        self.seed_from(np.random.default_rng())
        self.started = False
        self._when_ended = when_ended
        self._time_limit = NO_LIMIT
        if time_limit not in (None, -1):  # -1 is Gymnasium's spelling of no limit
            self._time_limit = checks.integer("max_episode_steps", time_limit, 1, checks.MAX_STEPS)
        self.batch.field("cut_off_step")[:] = self._time_limit
        self._shape = self.count, problem.features.size
        self._connect()

    def seed_from(self, generator: np.random.Generator, lanes: Any = slice(None)) -> None:
        """Give lanes new seeds, from their next episodes on."""
        seeds = self.batch.field("seed")
        seeds[lanes] = generator.integers(2**63, size=seeds[lanes].shape)
        self.batch.field("episode")[lanes] = -1

    def reset(
        self,
        seeds: Sequence[int | None] | None = None,
        chosen: np.ndarray | None = None,
        episodes: Sequence[int | None] | None = None,
    ) -> np.ndarray:
        """Start new episodes in the `chosen` lanes, or all; returns every lane's observation.

        A lane with a seed goes to its episode 0, and one with an entry in `episodes` to that one.
        """
        if self.batch.is_outgrown:
            self.batch = self.batch.renewed()
            self._connect()
        if chosen is None:
            chosen = np.ones(self.count, BOOL)
        elif not self.started and not chosen.all():
            raise ResetNeeded("The first reset must include every env.")
        if seeds is not None:
            if len(seeds) != self.count:
                raise InputError(f"There are {len(seeds)} seeds for {self.count} envs.")
            lanes = [lane for lane, seed in enumerate(seeds) if seed is not None and chosen[lane]]
            self.batch.field("seed")[lanes] = [seed_key(seeds[lane]) for lane in lanes]
            self.batch.field("episode")[lanes] = -1
        last_episodes = self.batch.field("episode")
        for lane, episode in enumerate(episodes or ()):
            if episode is not None and chosen[lane]:
                last_episodes[lane] = episode - 1
        observations = np.empty(self._shape, FLOAT32)
        if not chosen.all():
            self.batch.bind(_observe, observations)(observations)
        self.restart(np.array(chosen), observations)
        self.started = True
        return observations

    def step(
        self, actions: Any
    ) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, np.ndarray, int]:
        """Observations, rewards, terminated, truncated, running costs, and how many ended."""
        if not self.started:
            raise reset_needed(started=False)
        count = self.count
        if not (
            type(actions) is np.ndarray
            and actions.dtype is INT64
            and actions.shape == (count,)
            and actions.strides == (8,)
        ):
            actions = self._as_actions(actions)
        observations = np.empty(self._shape, FLOAT32)
        rewards, costs = np.empty(count), np.empty(count)
        terminated, truncated = np.empty(count, BOOL), np.empty(count, BOOL)
        ended = self._step(
            self._when_ended,
            self._time_limit,
            actions,
            observations,
            rewards,
            terminated,
            truncated,
            costs,
        )
        if ended == _ENDED:
            raise reset_needed(started=True)
        if ended == _BAD_ACTION:
            wrong = (actions < 0) | (actions >= self.problem.n_actions)
            raise bad_action(actions[wrong][0].item(), self.problem.n_actions)
        return observations, rewards, terminated, truncated, costs, ended

    def action_masks(self, lane: int | None = None) -> np.ndarray:
        """Which actions can help: a row for each lane, or the row of one."""
        if not self.started:
            raise reset_needed(started=False)
        return self._masker(0, self.count) if lane is None else self._masker(lane, 1)[0]

    def final_infos(self, ended: np.ndarray) -> dict[str, np.ndarray]:
        """What the `ended` lanes' last steps reveal, with Gymnasium's masks. A time limit reveals none."""
        finished, places = ended.copy(), self._places
        count = self._keep_finished(finished, places)
        if not count:
            return {}
        infos = {}
        for name, mask_name, values, shape, dtype, copy_listed in self._results:
            infos[name] = copies = np.zeros(shape, dtype)
            copy_listed(values, places, count, copies)
            infos[mask_name] = finished.copy()
        return infos

    def _as_actions(self, actions: Any) -> np.ndarray:
        wanted = f"Actions must be {self.count} integers, one for each env"
        try:
            array = np.asarray(actions)
        except ValueError:
            raise InputError(f"{wanted}, not {actions!r}.") from None
        if array.shape != (self.count,) or array.dtype.kind not in "biu":
            raise InputError(f"{wanted}, not {array.dtype} values of shape {array.shape}.")
        return np.array(array, INT64)

    def _connect(self) -> None:
        batch = self.batch
        table, numbers, flags = np.empty((0, 0), FLOAT32), np.empty(0), np.empty(0, BOOL)
        whole = np.empty(0, INT64)
        #: The steps of each lane's episode so far.
        self.steps = batch.field("steps")
        #: `restart(chosen, observations)` starts the next episodes and rewrites their rows.
        self.restart = batch.bind(_reset, flags, table)
        self._step = batch.bind(_step, 0, 0, whole, table, numbers, flags, flags, numbers)
        self._keep_finished = batch.bind(_keep_finished, flags, whole)
        self._masker = Masker(batch)
        self._places = np.empty(self.count, INT64)
        names = self.problem.result_fields
        if not self.problem.cost_is_public:
            names = (*names, "cost")
        self._results = []
        for name in names:
            values = batch.field(name)
            shape: Any
            shape, copy_listed = values.shape, _copy_listed  # plain NumPy, for an array result
            if values.ndim == 1:
                example = np.empty(0, values.dtype)
                shape, copy_listed = self.count, compiled(_copy_listed, values, whole, 0, example)
            self._results.append((name, f"_{name}", values, shape, values.dtype, copy_listed))

    def __getstate__(self) -> dict[str, Any]:
        connected = ("steps", "restart", "_step", "_keep_finished", "_masker", "_results")
        return {name: value for name, value in vars(self).items() if name not in connected}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._connect()
