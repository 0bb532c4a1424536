"""The exact expected plays of a learned reservoir policy, by following one arm's chances forward."""

import math
from typing import Any

import numpy as np

from bandit_agents.learned.models import one_torch_thread
from bandit_agents.players.models import ModelPlayer
from bandit_envs.core.kernels import Batch, call
from bandit_envs.drivers.unwrapping import problem_of, single_env
from bandit_envs.errors import InputError
from bandit_envs.reservoir.known import NEW_ARM, STAY
from bandit_envs.reservoir.rules import Reservoir

_MOST_STATES = 5 * 10**6
_NEGLIGIBLE = 1e-8


def exact_plays(model: Any, env: Any) -> float:
    """A model's expected plays on either reservoir, to about eight digits, with no simulation.

    Parameters
    ----------
    model : stable-baselines3 model
        With no memory.
    env : env or str

    Returns
    -------
    float
        NaN if the policy holds on to some arms for so long that they cannot all be followed.
    """
    env = single_env(env, {}, "exact_plays")
    problem = problem_of(env)
    if problem.view_name != "summary":
        raise InputError("Only a policy that reads the summary can be evaluated exactly.")
    player = model if isinstance(model, ModelPlayer) else ModelPlayer(model)
    if not isinstance(problem, Reservoir) or player.is_recurrent:
        raise InputError("Only a reservoir policy with no memory can be evaluated exactly.")
    player.check(env, player.name)
    arm = _Arm(player, problem)
    with one_torch_thread():
        stays = arm.stays(np.zeros(1, int), 0, -1, 0.0)[0]
        # The first arm differs from the rest if the policy looks at the last action.
        first_plays, first_chance = arm.follow(stays)
        plays, chance = arm.follow(0.0)
    return first_plays + (1 - first_chance) * plays / chance if chance != 0 else math.inf


class _Arm:
    def __init__(self, player: ModelPlayer, problem: Reservoir) -> None:
        self.player, self.problem, self.scratch = player, problem, Batch(problem)
        self.states = 0

    def stays(self, successes: np.ndarray, failures: int, action: int, outcomes: Any) -> np.ndarray:
        """The chance that the policy stays, at each of these records after that last step."""
        self.states += len(successes)
        rows = np.empty((len(successes), self.problem.features.size), np.float32)
        outcomes = np.zeros(len(successes)) + outcomes
        call(
            _observe, self.scratch, np.array(successes, np.int64), failures, action, outcomes, rows
        )
        return self.player.chances(rows)[:, STAY] if len(rows) else np.zeros(0)

    def follow(self, by_staying: float) -> tuple[float, float]:
        """An arm's expected plays and chance of acceptance, if its first action is STAY so often."""
        totals = np.zeros(2)
        for action, share in ((STAY, by_staying), (NEW_ARM, 1 - by_staying)):
            if share:
                totals += share * np.array(self._follow(action))
        return totals[0], totals[1]

    def _follow(self, first_action: int) -> tuple[float, float]:
        plays = accepted = 0.0
        entering = np.ones(1)  # the chance of playing on from each record of the row
        self.states = 0
        for failures, needed in enumerate(self.problem.belief.accept_at.tolist()):
            if self.states + needed > _MOST_STATES:
                break
            failing = np.empty(needed)
            call(_chances_of_failure, self.scratch, failures, failing)
            entering = np.pad(entering, (0, needed - len(entering)))
            row = self._streaks if self.problem.by_streak else self._plays
            playing, entering = row(
                entering, failing, failures, first_action if failures == 0 else STAY
            )
            plays, accepted = plays + playing.sum(), accepted + playing[-1] * (1 - failing[-1])
            if entering.sum() * self.problem.max_steps < _NEGLIGIBLE * 100 * plays:
                return plays, accepted
        return math.nan, math.nan

    def _plays(
        self, entering: np.ndarray, failing: np.ndarray, failures: int, action: int
    ) -> tuple[np.ndarray, np.ndarray]:
        records = np.arange(len(failing))
        after_success = self.stays(records + 1, failures, STAY, 1.0)
        after_failure = self.stays(records, failures + 1, STAY, 0.0)
        after_success[0] = self.stays(records[:1] + 1, failures, action, 1.0)[0]
        after_failure[0] = self.stays(records[:1], failures + 1, action, 0.0)[0]
        playing = _carry(entering, (1 - failing) * after_success)
        return playing, playing * failing * after_failure

    def _streaks(
        self, entering: np.ndarray, failing: np.ndarray, failures: int, action: int
    ) -> tuple[np.ndarray, np.ndarray]:
        leaving = np.zeros(len(failing))
        for start in np.flatnonzero(entering > 1e-16).tolist():
            if self.states > _MOST_STATES:
                return entering, np.full(len(failing), math.nan)
            ends = np.arange(start, len(failing))
            lasting = np.cumprod(np.append(entering[start], 1 - failing[start:-1]))
            leaving[start:] += (
                lasting * failing[start:] * self.stays(ends, failures + 1, action, ends - start)
            )
        return _carry(entering, 1 - failing), leaving


def _carry(entering: np.ndarray, onward: np.ndarray) -> np.ndarray:
    """The chance of a play at each record, from those that enter there and those carried on."""
    playing, onward_list = entering.tolist(), onward.tolist()
    for successes in range(1, len(playing)):
        playing[successes] += playing[successes - 1] * onward_list[successes - 1]
    return np.array(playing)


def _observe(
    problem: Reservoir,
    successes: np.ndarray,
    failures: int,
    action: int,
    outcomes: np.ndarray,
    rows: np.ndarray,
) -> None:
    for row in range(len(rows)):
        problem.seen.successes, problem.seen.failures = successes[row], failures
        problem.action, problem.outcome = action, outcomes[row]
        problem.observe(rows[row])


def _chances_of_failure(problem: Reservoir, failures: int, failing: np.ndarray) -> None:
    for successes in range(len(failing)):
        failing[successes] = problem.belief.weigh(successes, failures)[0]
