"""The policy with the fewest expected failures, by backward induction over an arm's record."""

import functools
from dataclasses import dataclass
from typing import Any

import numpy as np

from bandit_agents.agent import Agent
from bandit_envs.core.kernels import compiled, helper, shared
from bandit_envs.errors import InputError
from bandit_envs.reservoir.known import NEW_ARM, KnownReservoirRegret
from bandit_envs.reservoir.posterior import Posterior

#: For exact values. Memory grows as the square of the horizon, and time at worst as its cube.
MAX_EXACT_HORIZON = 3000


@dataclass(frozen=True)
class Optimum:
    """The least expected failures of any policy, and the policy that has them."""

    failures: float
    #: The most failures with which an arm is kept, by the plays before it and its own plays.
    allowed: np.ndarray

    @property
    def first_thresholds(self) -> list[int]:
        """m_1, m_2, ...: keep the first arm at its k-th failure if it has m_k successes or more."""
        most_so_far = np.maximum.accumulate(self.allowed[0])
        failures = np.arange(1, most_so_far[-1] + 1)
        return (np.searchsorted(most_so_far, failures) - failures).tolist()


@functools.lru_cache(4)
def optimum_for(posterior: Posterior, horizon: int) -> Optimum:
    """The optimum for settings that are already checked, unless the horizon is too long."""
    if horizon > MAX_EXACT_HORIZON:
        raise InputError(
            f"horizon is {horizon:,}, over the limit of {MAX_EXACT_HORIZON:,} for the exact optimum."
        )
    failing = posterior.failure_chances(horizon)
    savings = np.zeros((horizon + 1, horizon + 1))
    allowed = np.zeros((horizon, horizon), np.int16)
    step_back = compiled(_step_back, failing, savings, allowed, 0)
    # One call for each play, so that Ctrl-C is noticed.
    failures = sum(step_back(failing, savings, allowed, now) for now in reversed(range(horizon)))
    return Optimum(failures, shared(allowed))


def _step_back(failing: np.ndarray, savings: np.ndarray, allowed: np.ndarray, now: int) -> float:
    """Decide the play that follows `now` plays. Returns what it adds to a new arm's failures.

    `savings[plays, failures]` is how many failures an arm with that record saves over a new one,
    under the best policy. It comes in as of one play later, and is replaced.
    """
    added = failing[0, 0] - _saved_later(failing[0, 0], savings[1, 0], savings[1, 1])
    for plays in range(1, now + 1):
        chances, row, next_row = failing[plays], savings[plays], savings[plays + 1]
        # Savings fall as failures grow, so only the start of a row is above 0. It is redone as far
        # as it reached one play later, and then for as long as the arm is still worth keeping.
        most = allowed[now + 1 - plays, plays] if now + 1 < len(allowed) else 0
        for k in range(most + 1):
            row[k] = _saving(added, chances[k], next_row[k], next_row[k + 1])
        while most < plays and row[most] > 0:
            most += 1
            row[most] = _saving(added, chances[most], next_row[most], next_row[most + 1])
        while most > 0 and row[most] == 0:
            most -= 1
        allowed[now - plays, plays] = most
    return added


@helper
def _saved_later(failing: float, after_success: float, after_failure: float) -> float:
    return after_success + failing * (after_failure - after_success)


@helper
def _saving(added: float, failing: float, after_success: float, after_failure: float) -> float:
    return max(added - failing + _saved_later(failing, after_success, after_failure), 0.0)


class LeastFailures(Agent):
    """The policy of fewest expected failures, for any prior and a horizon of up to 3000.

    The attribute `expected_failures` is its exact value.

    Parameters
    ----------
    env : env, str or KnownReservoirRegret
    seed : int, optional
    """

    needs = KnownReservoirRegret
    relies_on = ("prior", "horizon")

    def __init__(self, env: Any, seed: int | None = None) -> None:
        super().__init__(env, seed)
        known = self.known_in(env)
        optimum = optimum_for(known.posterior, known.horizon)
        self.expected_failures, self.allowed = optimum.failures, optimum.allowed
        self.plays_before = self.plays = self.failures = 0

    def start(self) -> None:
        self.plays_before = self.plays = self.failures = 0

    def choose(self) -> int:
        has_time = self.plays_before + self.plays < len(self.allowed)
        return NEW_ARM * (has_time and self.failures > self.allowed[self.plays_before, self.plays])

    def learn(self, action: int, outcome: float) -> None:
        if action == NEW_ARM:
            self.plays_before += self.plays
            self.plays = self.failures = 0
        self.plays += 1
        self.failures += outcome == 0
