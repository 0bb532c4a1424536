"""The rules of `BestArm-v0` and `BayesianBestArm-v0`."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from bandit_envs.best_arm.allocation import pair_evidence
from bandit_envs.best_arm.certainty import Certainty
from bandit_envs.best_arm.instances import Means, gaps, make_means, refuse_tie, top_means
from bandit_envs.best_arm.known import MAX_PULLS, KnownArms, KnownBestArm
from bandit_envs.best_arm.pulling import ArmProblem
from bandit_envs.best_arm.settings import make_arms, prior_for
from bandit_envs.best_arm.views import EvidenceSummary, PosteriorSummary, TopEvidenceSummary
from bandit_envs.core import checks
from bandit_envs.core.identification import checked_penalty
from bandit_envs.errors import InputError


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
    sigma : float or list of float, default 1
        The noise of Gaussian arms, or of each.
    min_gap : float, optional
        The least lead of the `top` best drawn means: by default 0.5 / n_arms, or 0 for `instances`.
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
    instances : table or callable, optional
        In place of a prior: a row of means for each instance, or a function that draws them from
        the `numpy.random.Generator` that it is given.
    top : int, default 1
        How many of the best arms to find.

    Notes
    -----
    - Actions: `Discrete(n)`: i pulls arm i, and its reward is the outcome. If the agent stops,
      `Discrete(2 * n)`: `n + i` names arm i, and `top` such actions are the answer.
    - Observations: a `Box` with `mean`, `log_pulls`, `share` and `lead` for each arm, and `named`
      if `top` is over 1; then `log_steps`, `progress`, `last_action` and `last_outcome`.
    - Reward: -1 a pull, and minus any `penalty`.
    - End: it terminates at an answer.
    """

    known: KnownBestArm

    def __init__(
        self,
        n_arms: int | None = None,
        means: Any = None,
        family: str = "bernoulli",
        prior: Any = None,
        sigma: Any = None,
        min_gap: float | None = None,
        delta: float = 0.05,
        stopping: str = "glr",
        threshold: str = "proven",
        tolerance: float | None = None,
        penalty: float | None = None,
        arm_names: Iterable[object] | None = None,
        shuffle: bool | None = None,
        max_steps: int | None = None,
        instances: Any = None,
        top: int = 1,
    ) -> None:
        arms = make_arms(n_arms, means, instances, sigma, arm_names, shuffle)
        prior = prior_for(arms, family, prior)
        test = delta, stopping, threshold, tolerance, top
        known = KnownBestArm(arms.count, family, prior, sigma, *test)
        if not known.agent_stops:
            checks.absent('unless stopping="agent"', penalty=penalty)
        if arms.given:
            checks.absent("with given means", min_gap=min_gap)
        if min_gap is None:
            min_gap = 0.5 / arms.count if means is None and instances is None else 0.0
        min_gap = checks.number("min_gap", min_gap, 0, math.inf, "[)")
        instance = make_means(known.family, arms, means, instances, known.top, min_gap)
        if not known.tolerance:
            remedy = ', so the test would never stop. Set stopping="agent" and a tolerance.'
            refuse_tie(instance.examples(), arms, remedy, known.top)
        typical, longest = _pulls_needed(known, instance, max_steps)
        view = (
            EvidenceSummary(known.family, arms.count)
            if known.top == 1
            else TopEvidenceSummary(known.family)
        )
        limits = {"typical_steps": typical, "max_steps": longest}
        super().__init__(known, arms, instance, known.new_evidence(), view, **limits)
        self.delta, self.agent_stops = known.delta, known.agent_stops
        if known.agent_stops:
            self.penalty = checked_penalty(penalty, typical, known.delta, arms.count)

    def start(self) -> None:
        self.start_search()

    def play(self, action: int) -> float:
        if action >= self.arms.count:
            self.outcome = 0.0
            self.name_arm(action - self.arms.count)
            return 0.0
        self.pull(action)
        if not self.agent_stops and self.seen.is_decisive():
            for place in range(len(self.answers)):
                self.name_arm(self.seen.leading(place))
        return 1.0

    def describe(self, observation: np.ndarray) -> None:
        self.summary.write(self.seen, self.answers, self.steps, observation)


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
    sigma : float or list of float, default 1
        The noise of Gaussian arms, or of each.
    delta : float, default 0.05
    budget : int, optional
        The most pulls: by default 500 for drawn means, and no limit for given ones.
    arm_names : list of str, optional
    shuffle : bool, optional
        Whether given means are renumbered each episode. By default only in `compare` and `train`.
    max_steps : int, optional
        Episodes are truncated here; by default, far past what a sensible policy needs.
    instances : table or callable, optional
        In place of a prior: a row of means for each instance, or a function that draws them from
        the `numpy.random.Generator` that it is given.

    Notes
    -----
    - Actions: `Discrete(n)`: i pulls arm i, and its reward is the outcome.
    - Observations: a `Box` with `mean`, `log_pulls`, `share`, `p_best` and `log_p_best` for each
      arm; then `log_steps`, `progress`, `time_left`, `last_action` and `last_outcome`.
    - Reward: -1 a pull.
    - End: it terminates when the posterior is sure, or at the budget, with the likeliest arm as its
      answer.
    """

    def __init__(
        self,
        n_arms: int | None = None,
        means: Any = None,
        family: str = "bernoulli",
        prior: Any = None,
        sigma: Any = None,
        delta: float = 0.05,
        budget: int | None = None,
        arm_names: Iterable[object] | None = None,
        shuffle: bool | None = None,
        max_steps: int | None = None,
        instances: Any = None,
    ) -> None:
        arms = make_arms(n_arms, means, instances, sigma, arm_names, shuffle)
        known = KnownArms(arms.count, family, prior_for(arms, family, prior), sigma, delta)
        known.family.require_conjugate()
        instance, delta = make_means(known.family, arms, means, instances), known.delta
        if budget is None and arms.given:
            remedy = ", so the posterior might never settle. Set a budget."
            refuse_tie(instance.examples(), arms, remedy)
            typical, longest = _pulls_needed(known, instance, max_steps)
            if max_steps is None:  # Thompson sampling needs pulls in proportion to 1 / delta
                longest = int(min(longest * min(max(0.1 / delta, 1), 1000), checks.MAX_STEPS))
            typical *= math.log(2 / delta) / known.threshold.at(typical)
            budget = 0
        else:
            budget = checks.integer("budget", 500 if budget is None else budget, 1, MAX_PULLS)
            typical, longest = budget / 2, budget if max_steps is None else max_steps
        view = PosteriorSummary(known.family, delta, budget)
        limits = {"typical_steps": typical, "max_steps": longest}
        super().__init__(known, arms, instance, known.new_evidence(), view, **limits)
        self.delta, self.budget = delta, budget
        self.certainty = Certainty(known.family, arms.count, delta)

    def start(self) -> None:
        self.start_search()
        self.certainty.clear()

    def play(self, action: int) -> float:
        self.pull(action)
        is_sure = self.certainty.is_sure_after(action, self.seen.standard(self.outcome))
        if is_sure or self.steps == self.budget:
            self.name_arm(self.likeliest())
        return 1.0

    def likeliest(self) -> int:
        """The arm most likely to be best; the best seen, if some arm has no posterior yet."""
        self.certainty.refresh()
        posterior = self.certainty.posterior
        if posterior.beliefs.n_improper:
            return self.seen.leader
        return self.luck.argmax(posterior.chances, 1e-7)

    def describe(self, observation: np.ndarray) -> None:
        self.certainty.refresh()
        self.summary.write(self.seen, self.certainty.posterior, self.steps, observation)


def _pulls_needed(known: KnownArms, instance: Means, max_steps: int | None) -> tuple[float, int]:
    """Roughly the pulls that a good rule needs, and a limit far past what equal shares need."""
    family, n_arms, top = known.family, known.n_arms, known.top
    slack, examples = known.tolerance / family.unit, instance.examples()
    if len(examples):
        by_gap = examples[np.argsort(gaps(examples, top))]
        pulls = _pulls_to_part(known, _edge_pairs(known, by_gap[0]))
        usual = _pulls_to_part(known, _edge_pairs(known, by_gap[len(by_gap) // 2]))
        typical = n_arms + float(usual.sum() + usual.max())
    else:
        gap = max(instance.min_gap / family.unit, slack)
        chances = np.array([0.001, 0.5, 0.999])
        lasts = family.standard(top_means(family, n_arms, top, chances)).tolist()
        pairs = [(min(max(last, family.low + 2 * gap), family.high), last - gap) for last in lasts]
        pulls = _pulls_to_part(known, pairs)
        typical = n_arms + float(2 * pulls[1])
    if max_steps is not None:
        return min(typical, MAX_PULLS), max_steps
    if typical > MAX_PULLS:
        raise InputError(
            f"Telling the best two arms apart takes over {MAX_PULLS:.0e} pulls. Widen their gap "
            "(min_gap, for drawn arms), or set a tolerance, a budget or max_steps."
        )
    return typical, int(min(30 * n_arms * (pulls.max() + 30), checks.MAX_STEPS))


def _edge_pairs(known: KnownArms, means: np.ndarray) -> list[tuple[float, float]]:
    """Each standard mean with the nearest across the answer's edge, at least a tolerance apart."""
    family, top = known.family, known.top
    slack, ordered = known.tolerance / family.unit, np.sort(family.standard(means)).tolist()
    rest, leading = ordered[:-top], ordered[-top:]
    pairs = [(leading[0], mean) for mean in rest] + [(mean, rest[-1]) for mean in leading[1:]]
    least = family.low + slack  # or there would be no room below it
    return [(max(ahead, least), min(behind, max(ahead, least) - slack)) for ahead, behind in pairs]


def _pulls_to_part(known: KnownArms, pairs: list[tuple[float, float]]) -> np.ndarray:
    """For each pair of means, the pulls of each with which the test tells them apart."""
    floor = known.family.low + 1e-18
    rates = [
        pair_evidence(known.family, max(ahead, 2 * floor), max(behind, floor))
        for ahead, behind in pairs
    ]
    return known.threshold.at(1e6) / np.maximum(rates, 1e-300)
