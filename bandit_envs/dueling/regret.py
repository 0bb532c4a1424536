"""The rules of `CondorcetDuel-v0` and `BradleyTerryDuel-v0`."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from bandit_envs.core import checks
from bandit_envs.core.arms import Arms
from bandit_envs.core.features import SIGNED, UNIT
from bandit_envs.dueling import drawing
from bandit_envs.dueling.duel import Duel, split
from bandit_envs.dueling.instances import (
    MAX_ARMS,
    DrawnPreferences,
    GivenPreferences,
    Instance,
    Strengths,
    checked_preferences,
)

REGRETS = ("weak", "strong", "top_two", "average")
WEAK, STRONG, TOP_TWO, AVERAGE = range(4)
MAX_HORIZON = 10**10


class RegretDuel(Duel):
    """Duel for `horizon` steps. The cost is the regret, and the best arm is hidden."""

    is_base = True
    cost_name = "regret"
    cost_is_public = False
    own_width = 5

    def __init__(
        self,
        arms: Arms,
        instance: Instance,
        regret: str,
        horizon: int,
        delay_reward: bool,
        pairwise: bool,
    ) -> None:
        horizon = checks.integer("horizon", horizon, 1, MAX_HORIZON)
        super().__init__(
            arms,
            instance,
            pairwise,
            per_arm={"score": SIGNED},
            overall={"time_left": UNIT},
            n_actions=arms.count**2,
            typical_steps=horizon,
            max_steps=horizon,
        )
        self.horizon = horizon
        self.regret, self.regret_kind = regret, REGRETS.index(regret)
        self.delay_reward = checks.flag("delay_reward", delay_reward)
        self.score_scale = math.sqrt(horizon)
        self.regret_so_far = np.zeros(0)  # at evenly spaced steps, for pictures

    def start(self) -> None:
        self.start_duels()

    def play(self, action: int) -> float:
        first, second = split(action, self.arms.count)
        self.duel(first, second)
        self.terminated = self.steps >= self.horizon
        regret = self.regret_of(first, second)
        if len(self.regret_so_far):
            place = (self.steps - 1) * len(self.regret_so_far) // self.horizon
            self.regret_so_far[place] = self.cost + regret
        return regret

    def regret_of(self, first: int, second: int) -> float:
        best, instance, arms = self.best_arm, self.instance, self.arms
        has_best = (first == best) | (second == best)
        if self.regret_kind == WEAK:
            return 1.0 - has_best
        if self.regret_kind == STRONG:
            return 1.0 - ((first == best) & (second == best))
        if self.regret_kind == TOP_TWO:
            return 1.0 - (has_best & (first + second == best + instance.second))
        return (instance.chance(arms, best, first) + instance.chance(arms, best, second) - 1) / 2

    def reward(self, cost: float) -> float:
        if self.delay_reward:
            return 0.0 - self.cost if self.terminated else 0.0
        return 0.0 - cost

    def describe(self, observation: np.ndarray) -> None:
        self.describe_record(observation)
        observation[np.uint32(self.arms.count * self.width)] = 1 - self.steps / self.horizon

    def describe_arm(self, observation: np.ndarray, place: int, score: int) -> None:
        lead = np.float32(score)
        observation[place] = lead / (abs(lead) + np.float32(self.score_scale))

    def keep_history(self) -> None:
        super().keep_history()
        self.regret_so_far = np.zeros(min(self.horizon, 500))

    def text(self, reveal: bool) -> str:
        return drawing.regret_text(self, reveal)

    def draw(self, figure: Any, reveal: bool) -> None:
        drawing.draw_regret(self, figure, reveal)


class CondorcetDuel(RegretDuel):
    """One arm beats every other more often than not; the rest may form cycles."""

    def __init__(
        self,
        n_arms: int | None = None,
        preferences: Any = None,
        margin: float | None = None,
        regret: str = "weak",
        horizon: int = 200,
        delay_reward: bool = False,
        pairwise: bool = False,
        arm_names: Iterable[object] | None = None,
        shuffle: bool | None = None,
    ) -> None:
        regret = checks.choice("regret", regret, REGRETS)
        arms = Arms(n_arms, preferences, arm_names, shuffle, default=5, limit=MAX_ARMS)
        instance: Instance
        if preferences is None:
            margin = checks.number("margin", 0 if margin is None else margin, 0, 0.5, "[]")
            instance = DrawnPreferences(margin, regret == "top_two")
        else:
            checks.absent("with given preferences", margin=margin)
            matrix = checked_preferences(preferences, arms)
            instance = GivenPreferences(matrix, arms, regret == "top_two")
        super().__init__(arms, instance, regret, horizon, delay_reward, pairwise)


class BradleyTerryDuel(RegretDuel):
    """Arm i beats arm j with probability v_i / (v_i + v_j), for hidden strengths v."""

    def __init__(
        self,
        n_arms: int | None = None,
        strengths: Any = None,
        prior: Any = None,
        regret: str = "weak",
        horizon: int = 200,
        delay_reward: bool = False,
        pairwise: bool = False,
        arm_names: Iterable[object] | None = None,
        shuffle: bool | None = None,
    ) -> None:
        regret = checks.choice("regret", regret, REGRETS)
        arms = Arms(n_arms, strengths, arm_names, shuffle, default=5, limit=MAX_ARMS)
        if strengths is not None:
            checks.absent("with given strengths", prior=prior)
        instance = Strengths(arms, strengths, prior, regret == "top_two")
        super().__init__(arms, instance, regret, horizon, delay_reward, pairwise)
