"""What a player may know of a dueling problem."""

from typing import Any

import numpy as np

from bandit_envs.core import checks
from bandit_envs.core.kernels import helper
from bandit_envs.core.known import Known

MAX_ARMS = 4000  # every action must fit a float32 exactly
MAX_HORIZON = 10**10
REGRETS = ("weak", "strong", "top_two", "average")
WINNERS = ("copeland", "borda")


@helper
def split(action: int, n_arms: int) -> tuple[int, int]:
    """The two arms of the action `first * n_arms + second`."""
    first = np.int64(np.uint32(action) // np.uint32(n_arms))
    return first, action - first * n_arms  # type: ignore[return-value]


class KnownDuels(Known):
    """Action `i * n_arms + j` duels arm i against arm j. The outcome is 1 if i wins, else 0.

    Parameters
    ----------
    n_arms : int
    horizon : int, optional
        The number of duels, if it is known.
    regret : {"weak", "strong", "top_two", "average", "copeland", "borda"}, optional
        What is counted, if it is one of these. The last two are shortfalls from the best score.
    """

    arms_per_move = 2

    def __init__(self, n_arms: int, horizon: int | None = None, regret: str | None = None) -> None:
        self.n_arms = checks.integer("n_arms", n_arms, 2, MAX_ARMS)
        self.horizon = None
        if horizon is not None:
            self.horizon = checks.integer("horizon", horizon, 1, MAX_HORIZON)
        self.regret = None if regret is None else checks.choice("regret", regret, REGRETS + WINNERS)
        super().__init__(self.n_arms**2)

    @property
    def needs_distinct_arms(self) -> bool:
        return self.regret in ("weak", "top_two")

    @property
    def settings(self) -> dict[str, Any]:
        return {"n_arms": self.n_arms, "regret": self.regret, "horizon": self.horizon}

    @property
    def binding(self) -> tuple[str, ...]:
        return ("n_arms",)


class KnownBestDueler(Known):
    """Duels as in `KnownDuels`; then action `n * n + i` names arm i, and `n * n + n` nobody.

    Parameters
    ----------
    n_arms : int
    epsilon : float, optional
        The winner beats each other arm with probability at least 1/2 + `epsilon`. By default no
        margin is known.
    delta : float, default 0.05
        The error rate allowed.
    tolerance : float, default 0
        An answer is right if no arm beats it with probability over 1/2 + `tolerance`.
    """

    arms_per_move = 2

    def __init__(
        self,
        n_arms: int,
        epsilon: float | None = None,
        delta: float = 0.05,
        tolerance: float | None = None,
    ) -> None:
        self.n_arms = checks.integer("n_arms", n_arms, 2, MAX_ARMS)
        self.epsilon = None if epsilon is None else checks.number("epsilon", epsilon, 0, 0.5, "(]")
        self.delta = checks.number("delta", delta, 1e-100, 1)
        self.tolerance = checked_tolerance(tolerance)
        super().__init__(self.n_arms**2 + self.n_arms + 1)

    @property
    def settings(self) -> dict[str, Any]:
        return {
            "n_arms": self.n_arms,
            "epsilon": self.epsilon or 0.0,  # all that can be counted on
            "delta": self.delta,
            "tolerance": self.tolerance,
        }

    @property
    def binding(self) -> tuple[str, ...]:
        return "n_arms", "epsilon", "delta", "tolerance"


def checked_tolerance(tolerance: float | None) -> float:
    """The user's tolerance for duels, or 0."""
    return checks.number("tolerance", 0 if tolerance is None else tolerance, 0, 0.5, "[)")
