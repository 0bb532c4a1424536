"""The rules of `BestArm-v0` and `BayesianBestArm-v0`."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from bandit_envs.best_arm import drawing
from bandit_envs.best_arm.allocation import pair_evidence
from bandit_envs.best_arm.families import prior_or_default
from bandit_envs.best_arm.instances import Means, refuse_tie, top_means
from bandit_envs.best_arm.known import MAX_ARMS, KnownArms
from bandit_envs.best_arm.posterior import Posterior
from bandit_envs.best_arm.views import EvidenceSummary, PosteriorSummary
from bandit_envs.core import checks
from bandit_envs.core.arms import Arms
from bandit_envs.core.identification import Identification, checked_penalty
from bandit_envs.errors import InputError

_MOST_PULLS = 1e10


class ArmProblem(Identification):
    """The base of the best-arm problems. A pull costs 1, and its outcome is the arm's reward."""

    cost_name = "pulls"
    known: KnownArms
    #: The pulls after which the episode ends with a guess, or 0.
    budget = 0

    def __init__(
        self, known: KnownArms, arms: Arms, instance: Means, view: Any, **limits: Any
    ) -> None:
        super().__init__(
            known=known, n_rows=arms.count, per_arm=view.per_arm, overall=view.overall, **limits
        )
        self.seen = known.new_evidence()
        self.summary = view
        self.instance = instance
        self.arms = arms
        self.delta, self.tolerance = known.delta, known.tolerance

    def start_arms(self) -> None:
        """Draw the means, and clear the record."""
        self.begin_search(self.instance.start(self.seen.family, self.arms, self.chance))
        self.seen.clear()

    def pull(self, arm: int) -> None:
        """Draw an arm's outcome, and record it."""
        outcome = self.seen.family.draw(self.luck, self.instance.values[arm])
        # Rounded as observations show it, so that every way of playing sees one number.
        self.outcome = np.float32(outcome)  # type: ignore[assignment]
        self.seen.add(arm, self.outcome)

    def name_best(self, arm: int) -> None:
        """End the episode with this arm as the answer."""
        means = self.instance.values
        self.conclude(arm, means[arm] >= means[self.best_arm] - self.tolerance * (1 + 1e-9))

    def add_shares(self, totals: np.ndarray) -> None:
        """Given arms go by the user's numbers; drawn ones by rank, best first."""
        means = self.instance.values
        for arm in range(len(means)):
            place = self.arms.order[arm]
            if not self.arms.given:
                place = 0
                for rival in range(len(means)):
                    place += means[rival] > means[arm]
            totals[place] += self.seen.counts[arm] / max(self.seen.pulls, 1)

    @property
    def interface(self) -> dict[str, Any]:
        family, unit = self.known.family.name, self.last_step.outcome_unit
        return super().interface | {"family": family, "outcome unit": unit}

    def text(self, reveal: bool) -> str:
        return drawing.text(self, reveal)

    def draw(self, figure: Any, reveal: bool) -> None:
        drawing.draw(self, figure, reveal)


class BestArm(ArmProblem):
    """Pull until a likelihood ratio test, wrong at most `delta` of the time, names the best arm.

    Parameters
    ----------
    n_arms : int, default 5
    means : list of float, optional
        By default they are drawn from the prior, anew each episode.
    family : {"bernoulli", "gaussian", "poisson", "exponential"}, default "bernoulli"
    prior : distribution or str, optional
        What means are drawn from, and what beliefs start from. Given means have a vague one unless
        it is set, so that their origin and unit do not matter.
    sigma : float, default 1
        The noise of Gaussian arms.
    min_gap : float, default 0.5 / n_arms
        The least lead of the best drawn mean.
    delta : float, default 0.05
        The error rate allowed.
    stopping : {"glr", "agent"}, default "glr"
        Whether the test ends the episode, or the agent does by naming an arm.
    threshold : {"proven", "heuristic"}, default "proven"
        Of the test.
    tolerance : float, default 0
        If the agent stops: how far below the best a right answer may be.
    penalty : float, optional
        If the agent stops: for a wrong answer. By default it is so large that guessing does not pay.
    arm_names : list of str, optional
    shuffle : bool, optional
        Whether given means are renumbered each episode. By default only in `compare` and `train`.
    max_steps : int, optional
        Episodes are truncated here; by default, far past what a sensible policy needs.

    Notes
    -----
    Actions
        `Discrete(n)`: i pulls arm i, and its reward is the outcome. If the agent stops,
        `Discrete(2 * n)`: `n + i` names arm i.
    Observations
        A `Box` with `mean`, `log_pulls`, `share` and `lead` for each arm; then `log_steps`,
        `progress`, `last_action` and `last_outcome`.
    Reward
        -1 a pull, and minus any `penalty`.
    End
        It terminates at an answer.
    """

    def __init__(
        self,
        n_arms: int | None = None,
        means: Any = None,
        family: str = "bernoulli",
        prior: Any = None,
        sigma: float | None = None,
        min_gap: float | None = None,
        delta: float = 0.05,
        stopping: str = "glr",
        threshold: str = "proven",
        tolerance: float | None = None,
        penalty: float | None = None,
        arm_names: Iterable[object] | None = None,
        shuffle: bool | None = None,
        max_steps: int | None = None,
    ) -> None:
        arms = Arms(n_arms, means, arm_names, shuffle, default=5, limit=MAX_ARMS)
        if not arms.given:
            prior = prior_or_default(family, prior)
        known = KnownArms(arms.count, family, prior, sigma, delta, stopping, threshold, tolerance)
        if not known.agent_stops:
            checks.absent('unless stopping="agent"', penalty=penalty)
        if arms.given:
            checks.absent("with given means", min_gap=min_gap)
            known.family.require_conjugate("with given means")
            min_gap = 0.0
        elif min_gap is None:
            min_gap = 0.5 / arms.count
        min_gap = checks.number("min_gap", min_gap, 0, math.inf, "[)")
        instance = Means(known.family, arms, means, min_gap)
        if arms.given and not known.tolerance:
            remedy = ', so the test would never stop. Set stopping="agent" and a tolerance.'
            refuse_tie(instance.given, arms, remedy)
        typical, longest = _pulls_needed(known, instance, max_steps)
        view = EvidenceSummary(known.family)
        super().__init__(known, arms, instance, view, typical_steps=typical, max_steps=longest)
        self.agent_stops = known.agent_stops
        if known.agent_stops:
            self.penalty = checked_penalty(penalty, typical, known.delta, arms.count)

    def start(self) -> None:
        self.start_arms()

    def play(self, action: int) -> float:
        if action >= self.arms.count:
            self.outcome = 0.0
            self.name_best(action - self.arms.count)
            return 0.0
        self.pull(action)
        if not self.agent_stops and self.seen.is_decisive():
            self.name_best(self.seen.leader)
        return 1.0

    def describe(self, observation: np.ndarray) -> None:
        self.summary.write(self.seen, self.steps, observation)


class BayesianBestArm(ArmProblem):
    """Pull until one arm's posterior probability of being best exceeds 1 - `delta`.

    Parameters
    ----------
    n_arms : int, default 5
    means : list of float, optional
        By default they are drawn from the prior, anew each episode.
    family : {"bernoulli", "gaussian", "poisson", "exponential"}, default "bernoulli"
    prior : distribution or str, optional
        What means are drawn from, and what beliefs start from. Given means have a vague one unless
        it is set, so that their origin and unit do not matter.
    sigma : float, default 1
        The noise of Gaussian arms.
    delta : float, default 0.05
    budget : int, optional
        The most pulls: by default 500 for drawn means, and no limit for given ones.
    arm_names : list of str, optional
    shuffle : bool, optional
        Whether given means are renumbered each episode. By default only in `compare` and `train`.
    max_steps : int, optional
        Episodes are truncated here; by default, far past what a sensible policy needs.

    Notes
    -----
    Actions
        `Discrete(n)`: i pulls arm i, and its reward is the outcome.
    Observations
        A `Box` with `mean`, `log_pulls`, `share`, `p_best` and `log_p_best` for each arm; then
        `log_steps`, `progress`, `time_left`, `last_action` and `last_outcome`.
    Reward
        -1 a pull.
    End
        It terminates when the posterior is sure, or at the budget, with the likeliest arm as its
        answer.
    """

    def __init__(
        self,
        n_arms: int | None = None,
        means: Any = None,
        family: str = "bernoulli",
        prior: Any = None,
        sigma: float | None = None,
        delta: float = 0.05,
        budget: int | None = None,
        arm_names: Iterable[object] | None = None,
        shuffle: bool | None = None,
        max_steps: int | None = None,
    ) -> None:
        arms = Arms(n_arms, means, arm_names, shuffle, default=5, limit=MAX_ARMS)
        if not arms.given:
            prior = prior_or_default(family, prior)
        known = KnownArms(arms.count, family, prior, sigma, delta)
        known.family.require_conjugate()
        instance, delta = Means(known.family, arms, means, 0.0), known.delta
        if budget is None and arms.given:
            refuse_tie(instance.given, arms, ", so the posterior might never settle. Set a budget.")
            typical, longest = _pulls_needed(known, instance, max_steps)
            if max_steps is None:  # Thompson sampling needs pulls in proportion to 1 / delta
                longest = int(min(longest * min(max(0.1 / delta, 1), 1000), checks.MAX_STEPS))
            typical *= math.log(2 / delta) / known.threshold.at(typical)
            budget = 0
        else:
            budget = checks.integer("budget", 500 if budget is None else budget, 1, _MOST_PULLS)
            typical, longest = budget / 2, budget if max_steps is None else max_steps
        view = PosteriorSummary(known.family, delta, budget)
        super().__init__(known, arms, instance, view, typical_steps=typical, max_steps=longest)
        self.budget = budget
        self.posterior = Posterior(known.family, arms.count, deepest=1 - math.log(delta))

    def start(self) -> None:
        self.start_arms()
        self.posterior.clear()
        self.posterior.update()

    def play(self, action: int) -> float:
        self.pull(action)
        posterior = self.posterior
        posterior.add(action, self.seen.standard(self.outcome))
        posterior.update()
        # The slack keeps rounding from deciding an exact tie with delta.
        if posterior.error < self.delta * (1 - 1e-6) or self.steps == self.budget:
            self.name_best(self.likeliest())
        return 1.0

    def likeliest(self) -> int:
        """The arm most likely to be best; the best seen, if some arm has no posterior yet."""
        if self.posterior.beliefs.n_improper:
            return self.seen.leader
        return self.luck.argmax(self.posterior.chances, 1e-7)

    def describe(self, observation: np.ndarray) -> None:
        self.summary.write(self.seen, self.posterior, self.steps, observation)


def _pulls_needed(known: KnownArms, instance: Means, max_steps: int | None) -> tuple[float, int]:
    """Roughly the pulls that a good rule needs, and a limit far past what equal shares need."""
    family, n_arms, slack = known.family, known.n_arms, known.tolerance / known.family.unit
    if len(instance.given):
        means = np.sort(family.standard(instance.given)).tolist()
        pairs = [(means[-1], min(mean, means[-1] - slack)) for mean in means[:-1]]
    else:
        gap = max(instance.min_gap / family.unit, slack)
        tops = family.standard(top_means(family, n_arms, np.array([0.001, 0.5, 0.999]))).tolist()
        pairs = [(min(max(top, family.low + 2 * gap), family.high), top - gap) for top in tops]
    floor = family.low + 1e-18
    rates = [pair_evidence(family, max(top, 2 * floor), max(mean, floor)) for top, mean in pairs]
    pulls = known.threshold.at(1e6) / np.maximum(rates, 1e-300)
    typical = n_arms + float(pulls.sum() + pulls.max() if len(instance.given) else 2 * pulls[1])
    if max_steps is not None:
        return min(typical, _MOST_PULLS), max_steps
    if typical > _MOST_PULLS:
        raise InputError(
            f"Telling the best two arms apart takes over {_MOST_PULLS:.0e} pulls. Widen their gap "
            "(min_gap, for drawn arms), or set a tolerance, a budget or max_steps."
        )
    return typical, int(min(30 * n_arms * (pulls.max() + 30), checks.MAX_STEPS))
