"""The rules of `ReservoirRegret-v0`."""

from typing import Any

import numpy as np

from bandit_envs.reservoir import regret_drawing
from bandit_envs.reservoir.base import OneArmAtATime
from bandit_envs.reservoir.instances import DrawnArms
from bandit_envs.reservoir.known import KnownReservoirRegret
from bandit_envs.reservoir.record import Record
from bandit_envs.reservoir.views import ARM_FEATURES, TIME_FEATURES, RegretSummary

_MOST_MOMENTS = 1000


class ReservoirRegret(OneArmAtATime):
    """Fail as seldom as possible in a fixed number of plays, with infinitely many arms to try.

    Parameters
    ----------
    prior : distribution or str, default "uniform"
        Of the Bernoulli arms' means, within [0, 1].
    horizon : int, default 1000
        The number of plays.

    Notes
    -----
    - Actions: `Discrete(2)`: 0 plays the present arm; 1 drops it for good and plays a new one.
    - Observations: a `Box` of the present arm's `log_successes`, `log_failures` and
      `posterior_mean`; then `time_left`, `log_plays_left`, `last_action` and `last_outcome`, which
      is 1 for a success.
    - Reward: -1 a failure.
    - End: it terminates at the horizon. The last `info` numbers arms as they were drawn.

    References
    ----------
    Berry, Chen, Zame, Heath and Shepp (1997). Bandit problems with infinitely many arms.
    """

    cost_name = "failures"
    known: KnownReservoirRegret

    def __init__(self, prior: Any = None, horizon: int = 1000) -> None:
        known = KnownReservoirRegret(prior, horizon)
        super().__init__(
            known=known,
            n_rows=1,
            per_arm=ARM_FEATURES,
            overall=TIME_FEATURES,
            typical_steps=known.horizon,
            max_steps=known.horizon,
        )
        self.horizon = known.horizon
        self.instance = DrawnArms(known.posterior)
        self.seen = Record()
        self.summary = RegretSummary(known.posterior, known.horizon)
        self.moments = np.zeros((0, 6))  # at evenly spaced plays, for pictures

    def start(self) -> None:
        self.draw_first_arm()

    def play(self, action: int) -> float:
        self.play_once(action)
        self.terminated = self.steps >= self.horizon
        failure = 1 - self.outcome
        if len(self.moments):
            self.keep_moment(self.cost + failure)
        return failure

    def keep_moment(self, failures_in_all: float) -> None:
        """Note the state after a play, for pictures."""
        row = self.moments[(self.steps - 1) * len(self.moments) // self.horizon]
        row[0], row[1], row[2] = self.steps, failures_in_all, self.seen.arm
        row[3], row[4], row[5] = self.seen.successes, self.seen.failures, self.instance.mean

    def describe(self, observation: np.ndarray) -> None:
        self.summary.write(self.seen, self.steps, observation)

    def keep_history(self) -> None:
        self.moments = np.zeros((min(self.horizon, _MOST_MOMENTS), 6))

    def text(self, reveal: bool) -> str:
        return regret_drawing.text(self, reveal)

    def draw(self, figure: Any, reveal: bool) -> None:
        regret_drawing.draw(self, figure, reveal)
