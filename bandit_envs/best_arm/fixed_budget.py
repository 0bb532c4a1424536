"""The rules of `FixedBudget-v0`."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from bandit_envs.best_arm.instances import make_means
from bandit_envs.best_arm.known import KnownFixedBudget
from bandit_envs.best_arm.pulling import ArmProblem
from bandit_envs.best_arm.record import RankedRecord
from bandit_envs.best_arm.settings import make_arms, prior_for
from bandit_envs.best_arm.views import BudgetSummary
from bandit_envs.core.kernels import outlined


class FixedBudget(ArmProblem):
    """Spend a budget of pulls, then name the best arm, or the `top` best.

    Parameters
    ----------
    n_arms : int, default 5
    means : list of float, optional
        By default they are drawn from the prior, anew each episode.
    family : {"bernoulli", "gaussian", "poisson", "exponential"}, default "bernoulli"
    prior : distribution or str, optional
        What means are drawn from, and what beliefs start from. Given means have a vague one unless
        it is set.
    sigma : float or list of float, default 1
        The noise of Gaussian arms, or of each.
    budget : int, default 200
        The number of pulls; at least one for each arm.
    top : int, default 1
        How many arms to name.
    loss : {"error", "simple_regret"}, default "error"
        1 unless the answer is right; or the mean of the best `top` means less that of those named.
        An arm that is named again counts as the worst arm.
    instances : table or callable, optional
        In place of a prior: a row of means for each instance, or a function that draws them from
        the `numpy.random.Generator` that it is given.
    arm_names : list of str, optional
    shuffle : bool, optional
        Whether given means are renumbered each episode. By default only in `compare` and `train`.

    Notes
    -----
    - Actions: `Discrete(n)`: i pulls arm i. After the budget, each of the next `top` actions names
      an arm.
    - Observations: a `Box` with `mean`, `log_pulls`, `share` and `leads` for each arm, and `named`
      if `top` is over 1; then `log_steps`, `progress`, `time_left`, `naming`, `last_action` and
      `last_outcome`.
    - Reward: minus the loss, on the last step.
    - End: it terminates when the answer is complete.
    """

    cost_is_public = False
    known: KnownFixedBudget

    def __init__(
        self,
        n_arms: int | None = None,
        means: Any = None,
        family: str = "bernoulli",
        prior: Any = None,
        sigma: Any = None,
        budget: int = 200,
        top: int = 1,
        loss: str = "error",
        instances: Any = None,
        arm_names: Iterable[object] | None = None,
        shuffle: bool | None = None,
    ) -> None:
        arms = make_arms(n_arms, means, instances, sigma, arm_names, shuffle)
        prior = prior_for(arms, family, prior)
        known = KnownFixedBudget(arms.count, family, prior, sigma, budget, top, loss)
        super().__init__(
            known,
            arms,
            make_means(known.family, arms, means, instances, known.top),
            RankedRecord(known.family, arms.count),
            BudgetSummary(known.family, known.budget, known.top),
            typical_steps=known.budget + known.top,
            max_steps=known.budget + known.top,
        )
        self.budget = known.budget
        self.counts_errors = known.loss == "error"
        self.cost_name = known.loss.replace("_", " ")  # type: ignore[misc]

    def start(self) -> None:
        self.start_search()

    def play(self, action: int) -> float:
        if self.steps > self.budget:
            return self.answer_with(action)
        self.pull(action)
        return 0.0

    @outlined
    def answer_with(self, arm: int) -> float:
        """Name an arm, and return the loss once the answer is complete."""
        self.outcome = 0.0
        self.name_arm(arm)
        if self.correct or not self.terminated:
            return 0.0
        if self.counts_errors:
            return 1.0
        means, worst, shortfall = self.instance.values, math.inf, 0.0
        for mean in means:
            worst = min(worst, mean)
        for place in range(len(self.answers)):
            named = self.answers[place]
            worth = worst if self.is_named(named, place) else means[named]
            shortfall += means[self.best_arms[place]] - worth
        return max(shortfall, 0.0) / len(self.answers)

    def describe(self, observation: np.ndarray) -> None:
        self.summary.write(self.seen, self.answers, self.steps, observation)
