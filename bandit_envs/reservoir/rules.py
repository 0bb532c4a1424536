"""The rules of `Reservoir-v0` and `ReservoirStreak-v0`."""

from typing import Any

import numpy as np

from bandit_envs.core import checks
from bandit_envs.core.identification import Identification
from bandit_envs.reservoir import drawing
from bandit_envs.reservoir.base import OneArmAtATime
from bandit_envs.reservoir.instances import DrawnArms
from bandit_envs.reservoir.known import NEW_ARM, KnownReservoir
from bandit_envs.reservoir.record import AcceptanceRecord
from bandit_envs.reservoir.views import FEATURES, Summary


class Reservoir(OneArmAtATime, Identification):
    """Find an arm that is probably good, in few plays, among infinitely many Bernoulli arms.

    Parameters
    ----------
    alpha : float, default 0.05
        An arm is good if its mean is at least 1 - `alpha`.
    beta : float, default 0.05
        An arm is accepted once it is good with posterior probability 1 - `beta`.
    prior : distribution or str, default "uniform"
        Of the arms' means, within [0, 1].
    max_steps : int, optional
        Episodes are truncated here; by default, far past what a sensible policy needs.

    Notes
    -----
    - Actions: `Discrete(2)`: 0 plays the present arm; 1 drops it and plays a new one.
    - Observations: a `Box` of `log_successes`, `log_failures`, `posterior_mean`, `p_good`,
      `progress`, `last_action` and `last_outcome`, which is 1 for a success.
    - Reward: -1 a play.
    - End: it terminates when an arm is accepted. The last `info` numbers arms as they were drawn.
    """

    cost_name = "plays"
    known: KnownReservoir
    seen: AcceptanceRecord
    by_streak = False
    #: An agent's thresholds 0, m_1, m_2, ..., for pictures to show.
    discard_line: tuple[int, ...] = ()

    def __init__(
        self,
        alpha: float = 0.05,
        beta: float = 0.05,
        prior: Any = None,
        max_steps: int | None = None,
    ) -> None:
        known = KnownReservoir(alpha, beta, prior, self.by_streak)
        belief = known.belief
        if max_steps is None:
            patience = max(100 * belief.rough_plays, min(100 * belief.first_failure_plays, 1e8))
            max_steps = int(min(patience, checks.MAX_STEPS))
        super().__init__(
            known=known,
            n_rows=1,
            per_arm=FEATURES,
            overall={},
            typical_steps=belief.rough_plays,
            max_steps=max_steps,
        )
        self.instance = DrawnArms(belief)
        self.seen = AcceptanceRecord(belief)
        self.summary = Summary(belief)
        self.belief = belief
        self.delta = belief.beta

    def start(self) -> None:
        self.begin_search(0)
        self.draw_first_arm()

    def play(self, action: int) -> float:
        self.play_once(action)
        self.accept_if_due()
        return 1.0

    def accept_if_due(self) -> None:
        """End the episode if the present arm has enough successes."""
        if self.seen.accepts(self.belief):
            self.conclude(self.seen.arm, self.instance.mean >= self.belief.target)

    def reward(self, cost: float) -> float:
        return 0.0 - cost  # the test answers, not the player, so there is no penalty

    def describe(self, observation: np.ndarray) -> None:
        self.summary.write(self.belief, self.seen, observation)

    @property
    def interface(self) -> dict[str, Any]:
        return {"by streaks": self.by_streak, "outcome unit": self.last_step.outcome_unit}

    def keep_history(self) -> None:
        self.seen = AcceptanceRecord(self.belief)
        self.seen.path = np.zeros(1024, np.int64)

    def text(self, reveal: bool) -> str:
        return drawing.text(self, reveal)

    def draw(self, figure: Any, reveal: bool) -> None:
        drawing.draw(self, figure, reveal)


class ReservoirStreak(Reservoir):
    """The reservoir, with each action playing on until the next failure or acceptance.

    Nothing is lost: dropping an arm after a success never helps.

    Parameters
    ----------
    alpha, beta, prior, max_steps
        As for `Reservoir`. `max_steps` counts streaks.

    Notes
    -----
    - Actions: `Discrete(2)`: 0 plays a streak of the present arm, and 1 of a new one.
    - Observations: as for `Reservoir`. The outcome is the streak's number of successes.
    - Reward: minus the streak's number of plays.
    - End: it terminates when an arm is accepted.
    """

    by_streak = True

    def play(self, action: int) -> float:
        if action == NEW_ARM:
            self.replace_arm()
        seen = self.seen
        before = seen.successes
        seen.successes += self.instance.streak(self.luck)
        self.accept_if_due()
        self.outcome = float(seen.successes - before)
        if self.terminated:
            return self.outcome
        seen.add_failures(1)
        return self.outcome + 1
