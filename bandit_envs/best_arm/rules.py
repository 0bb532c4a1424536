"""The rules of `BestArm-v0` and `BayesianBestArm-v0`."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from bandit_envs.best_arm import drawing
from bandit_envs.best_arm.allocation import pair_evidence
from bandit_envs.best_arm.evidence import Evidence, Threshold
from bandit_envs.best_arm.families import Bernoulli, Family, make_family
from bandit_envs.best_arm.instances import MAX_ARMS, Means, refuse_tie, top_means
from bandit_envs.best_arm.posterior import Posterior
from bandit_envs.core import checks
from bandit_envs.core.arms import Arms
from bandit_envs.core.features import LOG_COUNT, SIGNED, UNIT, Bounds, log_count
from bandit_envs.core.problem import Problem
from bandit_envs.errors import InputError

_MOST_PULLS = 1e10


class ArmProblem(Problem):
    """Action i pulls arm i, at a cost of 1; the outcome is the arm's reward."""

    is_base = True
    cost_name = "pulls"
    has_answer = True
    agent_stops: bool

    def __init__(
        self,
        family: Family,
        arms: Arms,
        means: Means,
        evidence: Evidence,
        per_arm: Bounds,
        overall: Bounds,
        **problem: Any,
    ) -> None:
        # Scales come from the prior alone: given means are hidden.
        centre, spread = family.prior_total / family.prior_count, 1 / math.sqrt(family.prior_count)
        spread *= math.sqrt(family.variance(centre))
        size = abs(family.centre + family.unit * centre) + family.unit * spread
        per_arm = {"mean": SIGNED, "log_pulls": LOG_COUNT, "share": UNIT, **per_arm}
        super().__init__(
            n_rows=arms.count,
            per_arm=per_arm,
            overall={"log_steps": LOG_COUNT, **overall},
            outcomes=UNIT if isinstance(family, Bernoulli) else (max(family.low, -1e30), 1e30),
            outcome_size=1 if isinstance(family, Bernoulli) else max(size, 1),
            **problem,
        )
        self.width = len(per_arm)
        self.mean_centre, self.mean_spread = centre, spread
        self.tolerance = evidence.tolerance * family.unit
        self.evidence = evidence
        self.means = means
        self.arms = arms

    def start_arms(self) -> None:
        self.best_arm = self.means.start(self.evidence.family, self.arms, self.chance)
        self.evidence.clear()

    def pull(self, arm: int) -> None:
        outcome = self.evidence.family.draw(self.luck, self.means.values[arm])
        self.outcome = np.float32(outcome)  # type: ignore[assignment]
        self.evidence.add(arm, self.outcome)

    def name_best(self, arm: int) -> None:
        means = self.means.values
        self.terminated, self.answer = True, arm
        self.correct = means[arm] >= means[self.best_arm] - self.tolerance * (1 + 1e-9)

    def describe_records(self, observation: np.ndarray) -> None:
        evidence, width = self.evidence, self.width
        share = 1 / max(evidence.pulls, 1)
        for arm in range(self.arms.count):
            row, pulls = np.uint32(arm * width), evidence.counts[arm]
            excess = evidence.means[arm] - self.mean_centre if pulls > 0 else 0.0
            observation[row] = excess / (abs(excess) + 2 * self.mean_spread)
            observation[row + 1] = log_count(int(pulls))
            observation[row + 2] = pulls * share
        observation[self.arms.count * width] = log_count(self.steps)

    def add_shares(self, totals: np.ndarray) -> None:
        """Given arms go by the user's numbers; drawn ones by rank, best first."""
        means = self.means.values
        for arm in range(len(means)):
            place = self.arms.order[arm]
            if not self.arms.given:
                place = 0
                for rival in range(len(means)):
                    place += means[rival] > means[arm]
            totals[place] += self.evidence.counts[arm] / max(self.evidence.pulls, 1)

    @property
    def interface(self) -> dict[str, Any]:
        family, unit = self.evidence.family.name, self.last_step.outcome_unit
        return super().interface | {"family": family, "outcome unit": unit}

    def text(self, reveal: bool) -> str:
        return drawing.text(self, reveal)

    def draw(self, figure: Any, reveal: bool) -> None:
        drawing.draw(self, figure, reveal)


class BestArm(ArmProblem):
    """Pull until a likelihood ratio test, wrong at most `delta` of the time, names the best arm.

    With `stopping="agent"` the action `n + i` names arm i instead. Unless that arm is within
    `tolerance` of the best, `penalty` is taken from the reward.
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
        model = make_family(family, prior, sigma)
        delta = checks.number("delta", delta, 1e-200, 1, "[)")
        agent_stops = checks.choice("stopping", stopping, ("glr", "agent")) == "agent"
        if not agent_stops:
            checks.absent('unless stopping="agent"', tolerance=tolerance, penalty=penalty)
        tolerance = checks.number("tolerance", tolerance or 0, 0, model.high, "[)")
        if arms.given:
            checks.absent("with given means", min_gap=min_gap)
        default_gap = 0 if arms.given else 0.5 / arms.count
        min_gap = default_gap if min_gap is None else min_gap
        instance = Means(model, arms, means, checks.number("min_gap", min_gap, 0, math.inf, "[)"))
        if arms.given and not tolerance:
            remedy = ', so the test would never stop. Set stopping="agent" and a tolerance.'
            refuse_tie(instance.given, arms, remedy)
        evidence = Evidence(
            model, arms.count, Threshold(threshold, model, arms.count, delta), tolerance
        )
        typical, longest = _pulls_needed(evidence, instance, max_steps)
        super().__init__(
            model,
            arms,
            instance,
            evidence,
            per_arm={"lead": SIGNED},
            overall={"progress": UNIT},
            n_actions=arms.count * (1 + agent_stops),
            typical_steps=typical,
            max_steps=longest,
        )
        self.delta, self.agent_stops = delta, agent_stops
        penalty = typical / min(delta, 1 - 1 / arms.count) if penalty is None else penalty
        self.penalty = checks.number("penalty", penalty, 0, math.inf, "[)") * agent_stops

    def start(self) -> None:
        self.start_arms()

    def play(self, action: int) -> float:
        if action >= self.arms.count:
            self.outcome = 0.0
            self.name_best(action - self.arms.count)
            return 0.0
        self.pull(action)
        if not self.agent_stops and self.evidence.is_decisive():
            self.name_best(self.evidence.leader)
        return 1.0

    def reward(self, cost: float) -> float:
        return 0.0 - cost - (self.penalty if self.terminated and not self.correct else 0.0)

    def describe(self, observation: np.ndarray) -> None:
        self.describe_records(observation)
        evidence, width, least = self.evidence, self.width, math.inf
        needed = max(evidence.threshold.at(float(evidence.pulls)), 1e-9)
        for arm in range(self.arms.count):
            if arm != evidence.leader:
                against = evidence.against(evidence.leader, arm)
                observation[arm * width + 3] = -against / (against + needed)
                least = min(least, against)
        observation[evidence.leader * width + 3] = least / (least + needed)
        observation[self.arms.count * width + 1] = min(least / needed, 1.0)


class BayesianBestArm(ArmProblem):
    """Pull until one arm's posterior probability of being best exceeds 1 - `delta`.

    At `budget` pulls the episode ends anyway, with the likeliest arm as its answer.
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
        model = make_family(family, prior, sigma)
        model.require_conjugate()
        delta = checks.number("delta", delta, 1e-200, 1, "[)")
        instance = Means(model, arms, means, 0.0)
        evidence = Evidence(model, arms.count, Threshold("proven", model, arms.count, delta), 0.0)
        if budget is None and arms.given:
            refuse_tie(instance.given, arms, ", so the posterior might never settle. Set a budget.")
            typical, longest = _pulls_needed(evidence, instance, max_steps)
            if max_steps is None:  # Thompson sampling needs pulls in proportion to 1 / delta
                longest = int(min(longest * min(max(0.1 / delta, 1), 1000), checks.MAX_STEPS))
            typical *= math.log(2 / delta) / evidence.threshold.at(typical)
            budget = 0
        else:
            budget = checks.integer("budget", 500 if budget is None else budget, 1, _MOST_PULLS)
            typical, longest = budget / 2, budget if max_steps is None else max_steps
        super().__init__(
            model,
            arms,
            instance,
            evidence,
            per_arm={"p_best": UNIT, "log_p_best": UNIT},
            overall={"progress": UNIT, "time_left": UNIT},
            n_actions=arms.count,
            typical_steps=typical,
            max_steps=longest,
        )
        self.delta, self.budget, self.agent_stops = delta, budget, False
        self.log_delta = math.log(delta)
        self.posterior = Posterior(model, arms.count, deepest=1 - self.log_delta)

    def start(self) -> None:
        self.start_arms()
        self.posterior.clear()
        self.posterior.update()

    def play(self, action: int) -> float:
        self.pull(action)
        posterior = self.posterior
        posterior.add(action, self.outcome)
        posterior.update()
        # The slack keeps rounding from deciding an exact tie with delta.
        if posterior.error < self.delta * (1 - 1e-6) or self.steps == self.budget:
            self.name_best(self.luck.argmax(posterior.chances, 1e-7))
        return 1.0

    def describe(self, observation: np.ndarray) -> None:
        self.describe_records(observation)
        posterior, width, floor = self.posterior, self.width, self.log_delta - 9
        for arm in range(self.arms.count):
            chance = posterior.chances[arm]
            observation[arm * width + 3] = chance
            observation[arm * width + 4] = max(1 - math.log(chance + 1e-300) / floor, 0.0)
        end = self.arms.count * width
        observation[end + 1] = min(max(posterior.log_error / self.log_delta, 0.0), 1.0)
        observation[end + 2] = 1 - self.steps / self.budget if self.budget else 1.0


def _pulls_needed(evidence: Evidence, instance: Means, max_steps: int | None) -> tuple[float, int]:
    """Roughly the pulls that a good rule needs, and a limit far past what equal shares need."""
    family, n_arms, slack = evidence.family, len(instance.values), evidence.tolerance
    if len(instance.given):
        means = np.sort(family.standard(instance.given)).tolist()
        pairs = [(means[-1], min(mean, means[-1] - slack)) for mean in means[:-1]]
    else:
        gap = max(instance.min_gap / family.unit, slack)
        tops = family.standard(top_means(family, n_arms, np.array([0.001, 0.5, 0.999]))).tolist()
        pairs = [(min(max(top, family.low + 2 * gap), family.high), top - gap) for top in tops]
    floor = family.low + 1e-18
    rates = [pair_evidence(family, max(top, 2 * floor), max(mean, floor)) for top, mean in pairs]
    pulls = evidence.threshold.at(1e6) / np.maximum(rates, 1e-300)
    typical = n_arms + float(pulls.sum() + pulls.max() if len(instance.given) else 2 * pulls[1])
    if max_steps is not None:
        return min(typical, _MOST_PULLS), max_steps
    if typical > _MOST_PULLS:
        raise InputError(
            f"Telling the best two arms apart takes over {_MOST_PULLS:.0e} pulls. Widen their gap "
            "(min_gap, for drawn arms), or set a tolerance, a budget or max_steps."
        )
    return typical, int(min(30 * n_arms * (pulls.max() + 30), checks.MAX_STEPS))
