"""The rules of `BestDueler-v0`."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from bandit_envs.core import checks
from bandit_envs.core.arms import Arms
from bandit_envs.core.features import LOG_COUNT, SIGNED, UNIT, log_count
from bandit_envs.core.kernels import vectorised
from bandit_envs.core.problem import NOBODY
from bandit_envs.core.special import simd_exp
from bandit_envs.dueling import drawing
from bandit_envs.dueling.duel import Duel, split
from bandit_envs.dueling.instances import (
    MAX_ARMS,
    DrawnPreferences,
    GivenPreferences,
    Strengths,
    checked_preferences,
)
from bandit_envs.errors import InputError


class BestDueler(Duel):
    """Name the arm that beats each other with probability at least 1/2 + epsilon.

    A duel costs 1. The action `n * n + i` names arm i, and `n * n + n` names nobody. Either ends
    the episode; unless it names the winner, `penalty` is taken from the reward.
    """

    cost_name = "duels"
    has_answer = True
    own_width = 6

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
    ) -> None:
        if preferences is not None:
            checks.absent("with given preferences", strengths=strengths)
        given = strengths if preferences is None else preferences
        arms = Arms(n_arms, given, arm_names, shuffle, default=8, limit=MAX_ARMS)
        delta = checks.number("delta", delta, 1e-100, 1)
        if epsilon is not None:
            epsilon = checks.number("epsilon", epsilon, 0, 0.5, "(]")
        instance: DrawnPreferences | GivenPreferences | Strengths
        if given is None:
            epsilon = 1 / 6 if epsilon is None else epsilon
            instance = DrawnPreferences(epsilon, plant_second=False)
        else:
            if preferences is None:
                instance = Strengths(arms, strengths, None, needs_second=False)
            else:
                matrix = checked_preferences(preferences, arms)
                instance = GivenPreferences(matrix, arms, needs_second=False)
            epsilon = instance.margin if epsilon is None else epsilon
            if epsilon > instance.margin + 1e-7:  # a float32's rounding
                raise InputError(
                    f"epsilon is {epsilon:g}, but the winner's true margin over 1/2 is only "
                    f"{instance.margin:g}."
                )
        typical = arms.count * math.log(2 / delta) / (4 * max(epsilon, 1e-100) ** 2)
        if typical > checks.MAX_STEPS / 1000:
            raise InputError(
                f"With epsilon={epsilon:g}, naming the winner takes about {typical:.0e} duels, "
                f"over the limit of {checks.MAX_STEPS / 1000:.0e}."
            )
        super().__init__(
            arms,
            instance,
            pairwise,
            per_arm={"belief": UNIT, "lead": SIGNED},
            overall={"log_steps": LOG_COUNT},
            n_actions=arms.count**2 + arms.count + 1,
            typical_steps=typical,
            max_steps=math.ceil(1000 * typical) if max_steps is None else max_steps,
        )
        self.epsilon, self.delta = epsilon, delta
        default = typical / min(delta, 1 - 1 / arms.count)
        penalty = default if penalty is None else penalty
        self.penalty = checks.number("penalty", penalty, 0, math.inf, "[)")
        lean = 2 * min(epsilon, 0.499)
        self.win_evidence, self.loss_evidence = math.log1p(lean), math.log1p(-lean)
        self.lead_scale = math.log(1 + 1 / delta)
        self.weights = np.zeros(arms.count)
        self.meetings = np.zeros((0, 4), np.int64)  # first arm, second arm, first step, last step
        self.n_meetings = 0

    def start(self) -> None:
        self.start_duels()
        self.n_meetings = 0

    def play(self, action: int) -> float:
        n = self.arms.count
        if action >= n * n:
            self.answer = action - n * n if action < n * n + n else NOBODY
            self.terminated, self.correct = True, self.answer == self.best_arm
            self.outcome = 0.0
            return 0.0
        first, second = split(action, n)
        self.duel(first, second)
        if len(self.meetings):
            self.note_meeting(min(first, second), max(first, second))
        return 1.0

    def reward(self, cost: float) -> float:
        return 0.0 - cost - (self.penalty if self.terminated and not self.correct else 0.0)

    def note_meeting(self, low: int, high: int) -> None:
        log, last = self.meetings, self.n_meetings - 1
        if last >= 0 and log[last, 0] == low and log[last, 1] == high:
            log[last, 3] = self.steps
        elif last + 1 < len(log):
            row = log[last + 1]
            row[0], row[1], row[2], row[3] = low, high, self.steps, self.steps
            self.n_meetings += 1

    def evidence(self, arm: int) -> float:
        """The log likelihood of the arm's results if it is the winner, against even chances."""
        record = self.record
        return record.wins[arm] * self.win_evidence + record.losses[arm] * self.loss_evidence

    def describe(self, observation: np.ndarray) -> None:
        self.describe_record(observation)
        weights, width = self.weights, self.width
        top = runner_up = -math.inf
        for arm in range(len(weights)):
            weights[arm] = evidence = self.evidence(arm)
            top, runner_up = max(top, evidence), max(runner_up, min(top, evidence))
        scale = np.float32(self.lead_scale)
        for arm in range(len(weights)):
            lead = np.float32(weights[arm] - (runner_up if weights[arm] == top else top))
            observation[np.uint32(arm * width + 3)] = lead / (abs(lead) + scale)
        share = 1 / self.exponentiate(top)
        for arm in range(len(weights)):
            observation[np.uint32(arm * width + 2)] = weights[arm] * share
        observation[len(weights) * width] = log_count(self.steps)

    @vectorised
    def exponentiate(self, top: float) -> float:
        weights, total = self.weights, 0.0
        for arm in range(len(weights)):
            weights[arm] = simd_exp(weights[arm] - top)
            total += weights[arm]
        return total

    def keep_history(self) -> None:
        super().keep_history()
        self.meetings = np.zeros((4096, 4), np.int64)

    def text(self, reveal: bool) -> str:
        return drawing.best_dueler_text(self, reveal)

    def draw(self, figure: Any, reveal: bool) -> None:
        drawing.draw_best_dueler(self, figure, reveal)
