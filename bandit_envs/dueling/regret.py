"""The rules of `CondorcetDuel-v0` and `BradleyTerryDuel-v0`."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from bandit_envs.core import checks
from bandit_envs.core.arms import Arms
from bandit_envs.dueling import drawing
from bandit_envs.dueling.duel import Duel
from bandit_envs.dueling.instances import (
    DrawnPreferences,
    GivenPreferences,
    Instance,
    Strengths,
    checked_preferences,
)
from bandit_envs.dueling.known import MAX_ARMS, MAX_HORIZON, REGRETS, KnownDuels, split
from bandit_envs.dueling.named import looked_up
from bandit_envs.dueling.views import RegretSummary

WEAK, STRONG, TOP_TWO, AVERAGE = range(len(REGRETS))


class RegretDuel(Duel):
    """Duel for `horizon` steps. The cost is the regret, and the best arm is hidden."""

    cost_name = "regret"
    cost_is_public = False
    known: KnownDuels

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
            RegretSummary(arms.count, horizon, pairwise),
            known=KnownDuels(arms.count, horizon, regret),
            typical_steps=horizon,
            max_steps=horizon,
        )
        self.horizon = horizon
        self.delay_reward = checks.flag("delay_reward", delay_reward)
        self.regret_so_far = np.zeros(0)  # at evenly spaced steps, for pictures

    def start(self) -> None:
        self.best_arm = self.start_duels()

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
        """The cost of a duel between two arms."""
        raise NotImplementedError

    def reward(self, cost: float) -> float:
        if not self.delay_reward:
            return 0.0 - cost
        is_last = self.terminated or self.steps == self.cut_off_step
        return 0.0 - self.cost if is_last else 0.0

    def keep_history(self) -> None:
        super().keep_history()
        self.regret_so_far = np.zeros(min(self.horizon, 500))

    def text(self, reveal: bool) -> str:
        return drawing.regret_text(self, reveal)

    def draw(self, figure: Any, reveal: bool) -> None:
        drawing.draw_regret(self, figure, reveal)


class WinnerDuel(RegretDuel):
    """Regret against an arm that beats all the others."""

    def __init__(self, arms: Arms, instance: Instance, regret: str, *settings: Any) -> None:
        super().__init__(arms, instance, regret, *settings)
        self.regret_kind = REGRETS.index(regret)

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


class CondorcetDuel(WinnerDuel):
    """Duel with little regret. One arm beats every other more often than not; the rest may form cycles.

    Parameters
    ----------
    n_arms : int, default 5
    preferences : square table or {"arxiv", "cyclic", "arithmetic"}, optional
        The chance that each row beats each column. By default it is drawn anew each episode.
    margin : float, default 0
        A drawn winner beats each rival with probability at least 1/2 + `margin`.
    regret : {"weak", "strong", "top_two", "average"}, default "weak"
        A duel costs 1 unless one arm is the best; unless both are; unless they are the two best; or
        the mean of the best arm's margins over the two.
    horizon : int, default 200
        The number of duels.
    delay_reward : bool, default False
        Whether all the regret is paid on the last step, so that rewards do not betray the best arm.
    pairwise : bool, default False
        Whether observations show each arm's wins over each rival.
    arm_names : list of str, optional
    shuffle : bool, optional
        Whether a given instance is renumbered each episode. By default only in `compare` and `train`.

    Notes
    -----
    - Actions: `Discrete(n * n)`: `i * n + j` duels arm i against arm j. The outcome is 1 if i wins.
    - Observations: a `Box` with `log_wins`, `log_losses`, `score`, `last_winner` and `last_loser`
      for each arm; then `time_left`, `last_action` and `last_outcome`.
    - Reward: minus the duel's regret.
    - End: it terminates at the horizon.
    """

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
        preferences = looked_up(preferences)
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


class BradleyTerryDuel(WinnerDuel):
    """Duel with little regret. Arm i beats arm j with probability v_i / (v_i + v_j), for hidden v.

    Parameters
    ----------
    n_arms : int, default 5
    strengths : list of float, optional
        The v. By default they are drawn anew each episode.
    prior : distribution or str, default "expon"
        What they are drawn from.
    regret : {"weak", "strong", "top_two", "average"}, default "weak"
        A duel costs 1 unless one arm is the best; unless both are; unless they are the two best; or
        the mean of the best arm's margins over the two.
    horizon : int, default 200
        The number of duels.
    delay_reward : bool, default False
        Whether all the regret is paid on the last step, so that rewards do not betray the best arm.
    pairwise : bool, default False
        Whether observations show each arm's wins over each rival.
    arm_names : list of str, optional
    shuffle : bool, optional
        Whether a given instance is renumbered each episode. By default only in `compare` and `train`.

    Notes
    -----
    - Actions: `Discrete(n * n)`: `i * n + j` duels arm i against arm j. The outcome is 1 if i wins.
    - Observations: a `Box` with `log_wins`, `log_losses`, `score`, `last_winner` and `last_loser`
      for each arm; then `time_left`, `last_action` and `last_outcome`.
    - Reward: minus the duel's regret.
    - End: it terminates at the horizon.
    """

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
