"""The rules of `GeneralDuel-v0`."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from bandit_envs.core import checks
from bandit_envs.core.arms import Arms
from bandit_envs.dueling.instances import DrawnMatrix, GivenMatrix, checked_preferences
from bandit_envs.dueling.known import MAX_ARMS, WINNERS
from bandit_envs.dueling.named import looked_up
from bandit_envs.dueling.regret import RegretDuel
from bandit_envs.dueling.scores import Scores


class GeneralDuel(RegretDuel):
    """Duel with little regret. Preferences may be anything, so the best arm is that of best score.

    Parameters
    ----------
    n_arms : int, default 5
    preferences : square table or {"arxiv", "cyclic", "arithmetic"}, optional
        The chance that each row beats each column. By default each pair's is drawn from
        U(0.2, 0.8), anew each episode.
    winner : {"copeland", "borda"}, default "copeland"
        An arm's score is the share of its rivals that it beats with a chance above 1/2 (Zoghi et
        al. 2015), or its mean chance against them (Jamieson et al. 2015).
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
    - Reward: minus the duel's regret: the best score less the mean of the two arms' scores. Arms
      that tie for best all cost nothing, and `best_arm` is the first of them.
    - End: it terminates at the horizon.
    """

    def __init__(
        self,
        n_arms: int | None = None,
        preferences: Any = None,
        winner: str = "copeland",
        horizon: int = 200,
        delay_reward: bool = False,
        pairwise: bool = False,
        arm_names: Iterable[object] | None = None,
        shuffle: bool | None = None,
    ) -> None:
        winner = checks.choice("winner", winner, WINNERS)
        preferences = looked_up(preferences)
        arms = Arms(n_arms, preferences, arm_names, shuffle, default=5, limit=MAX_ARMS)
        matrix = None if preferences is None else checked_preferences(preferences, arms)
        instance = DrawnMatrix() if matrix is None else GivenMatrix(matrix)
        super().__init__(arms, instance, winner, horizon, delay_reward, pairwise)
        self.scores = Scores(arms.count, winner, matrix)

    def start(self) -> None:
        self.start_duels()
        self.best_arm = self.scores.start(self.instance, self.arms)

    def regret_of(self, first: int, second: int) -> float:
        values = self.scores.values
        return self.scores.top - (values[np.uint64(first)] + values[np.uint64(second)]) / 2

    def best_arms(self) -> list[int]:
        return np.flatnonzero(self.scores.values == self.scores.top).tolist()

    def hidden_instance(self) -> dict[str, Any]:
        return super().hidden_instance() | {"scores": self.scores.values.copy()}
