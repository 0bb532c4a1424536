"""The rules of `BestDueler-v0`."""

import math
from collections.abc import Iterable
from typing import Any

from bandit_envs.core import checks
from bandit_envs.core.arms import Arms
from bandit_envs.core.identification import Identification, checked_penalty
from bandit_envs.core.problem import NOBODY
from bandit_envs.dueling import drawing
from bandit_envs.dueling.duel import Duel
from bandit_envs.dueling.instances import (
    DrawnPreferences,
    GivenPreferences,
    Strengths,
    checked_preferences,
)
from bandit_envs.dueling.known import MAX_ARMS, KnownBestDueler, checked_tolerance, split
from bandit_envs.dueling.named import looked_up
from bandit_envs.dueling.record import Meetings
from bandit_envs.dueling.views import SearchSummary
from bandit_envs.errors import InputError


class BestDueler(Duel, Identification):
    """Name the arm that beats each other with probability over 1/2, in few duels.

    Parameters
    ----------
    n_arms : int, default 8
    preferences : square table or {"arxiv", "cyclic", "arithmetic"}, optional
        The chance that each row beats each column. By default it is drawn anew each episode.
    strengths : list of float, optional
        Bradley-Terry strengths, in place of `preferences`.
    epsilon : float, optional
        The winner's least margin over 1/2: by default 1/6, or a given instance's true one.
    delta : float, default 0.05
        The error rate that agents are held to.
    penalty : float, optional
        For a wrong answer, or none. By default it is so large that guessing does not pay.
    pairwise : bool, default False
        Whether observations show each arm's wins over each rival.
    arm_names : list of str, optional
    shuffle : bool, optional
        Whether a given instance is renumbered each episode. By default only in `compare` and `train`.
    max_steps : int, optional
        Episodes are truncated here; by default, far past what a sensible policy needs.
    margin_known : bool, default True
        Whether players are told `epsilon`. If not, it only shapes drawn instances.
    tolerance : float, default 0
        An answer is right if no arm beats it with probability over 1/2 + `tolerance`. With one, a
        given instance may have a tie for best, and then has no margin to tell.

    Notes
    -----
    - Actions: `Discrete(n * n + n + 1)`: `i * n + j` duels arm i against arm j, with outcome 1 if i
      wins; `n * n + i` names arm i; `n * n + n` names nobody.
    - Observations: a `Box` with `log_wins`, `log_losses`, `belief`, `lead`, `last_winner` and
      `last_loser` for each arm; then `log_steps`, `last_action` and `last_outcome`.
    - Reward: -1 a duel, and minus the `penalty` unless the answer is right.
    - End: it terminates at an answer.
    """

    cost_name = "duels"
    known: KnownBestDueler

    def __init__(
        self,
        n_arms: int | None = None,
        preferences: Any = None,
        strengths: Any = None,
        epsilon: float | None = None,
        delta: float = 0.05,
        penalty: float | None = None,
        pairwise: bool = False,
        arm_names: Iterable[object] | None = None,
        shuffle: bool | None = None,
        max_steps: int | None = None,
        margin_known: bool = True,
        tolerance: float | None = None,
    ) -> None:
        preferences = looked_up(preferences)
        if preferences is not None:
            checks.absent("with given preferences", strengths=strengths)
        given = strengths if preferences is None else preferences
        arms = Arms(n_arms, given, arm_names, shuffle, default=8, limit=MAX_ARMS)
        delta = checks.number("delta", delta, 1e-100, 1)
        margin_known = checks.flag("margin_known", margin_known)
        tolerance = checked_tolerance(tolerance)
        if given is not None and not margin_known:
            checks.absent("for a given instance with margin_known=False", epsilon=epsilon)
        if epsilon is not None:
            epsilon = checks.number("epsilon", epsilon, 0, 0.5, "(]")
        instance: DrawnPreferences | GivenPreferences | Strengths
        if given is None:
            epsilon = 1 / 6 if epsilon is None else epsilon
            instance = DrawnPreferences(epsilon, plant_second=False)
        else:
            may_tie = tolerance > 0
            if preferences is None:
                instance = Strengths(arms, strengths, None, needs_second=False, may_tie=may_tie)
            else:
                matrix = checked_preferences(preferences, arms)
                instance = GivenPreferences(matrix, arms, needs_second=False, may_tie=may_tie)
            epsilon = instance.margin if epsilon is None else epsilon
            if epsilon > instance.margin + 1e-7:  # a float32's rounding
                raise InputError(
                    f"epsilon is {epsilon:g}, but the winner's true margin over 1/2 is only "
                    f"{instance.margin:g}."
                )
        told = epsilon if margin_known and epsilon > 0 else None
        known = KnownBestDueler(arms.count, told, delta, tolerance)
        typical = _duels_needed(known, epsilon)
        super().__init__(
            arms,
            instance,
            SearchSummary(known, pairwise),
            known=known,
            typical_steps=typical,
            max_steps=math.ceil(1000 * typical) if max_steps is None else max_steps,
        )
        self.delta, self.tolerance = delta, tolerance
        self.penalty = checked_penalty(penalty, typical, delta, arms.count)
        self.meetings = Meetings(room=0)

    def start(self) -> None:
        self.begin_search(self.start_duels())
        self.meetings.clear()

    def play(self, action: int) -> float:
        n = self.arms.count
        if action >= n * n:
            answer = action - n * n if action < n * n + n else NOBODY
            self.conclude(answer, self.is_right(answer))
            self.outcome = 0.0
            return 0.0
        first, second = split(action, n)
        self.duel(first, second)
        if len(self.meetings.rows):
            self.meetings.add(first, second, self.steps)
        return 1.0

    def is_right(self, answer: int) -> bool:
        """Whether this is the winner, or an arm that none beats by more than the tolerance."""
        if answer == NOBODY or self.tolerance == 0:
            return answer == self.best_arm
        for rival in range(self.arms.count):
            if self.instance.chance(self.arms, rival, answer) - 0.5 > self.tolerance * (1 + 1e-9):
                return False
        return True

    def best_arms(self) -> list[int]:
        if not (self.tolerance and self.arms.given):
            return [self.best_arm]
        is_unbeaten = (self.hidden_instance()["preferences"] >= 0.5).all(1)
        tied = [arm for arm in is_unbeaten.nonzero()[0].tolist() if arm != self.best_arm]
        return [self.best_arm, *tied]

    def keep_history(self) -> None:
        super().keep_history()
        self.meetings = Meetings(room=4096)

    def text(self, reveal: bool) -> str:
        return drawing.best_dueler_text(self, reveal)

    def draw(self, figure: Any, reveal: bool) -> None:
        drawing.draw_best_dueler(self, figure, reveal)


def _duels_needed(known: KnownBestDueler, margin: float) -> float:
    """Roughly what a good rule needs: twice as many if it must find the margin out."""
    name, gap = "epsilon", margin
    if known.epsilon is None and known.tolerance > margin:
        name, gap = "tolerance", known.tolerance
    typical = known.n_arms * math.log(2 / known.delta) / (4 * max(gap, 1e-100) ** 2)
    if known.epsilon is None:
        typical *= 2
    if typical > checks.MAX_STEPS / 1000:
        raise InputError(
            f"With {name}={gap:g}, naming the winner takes about {typical:.0e} duels, "
            f"over the limit of {checks.MAX_STEPS / 1000:.0e}."
        )
    return typical
