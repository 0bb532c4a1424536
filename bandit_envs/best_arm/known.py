"""What a player may know of a best-arm problem."""

import math
from typing import Any

from bandit_envs.best_arm.evidence import Evidence
from bandit_envs.best_arm.families import Bernoulli, Family, Gaussian, make_family
from bandit_envs.best_arm.thresholds import Threshold
from bandit_envs.core import checks
from bandit_envs.core.known import Known, prior_setting

MAX_ARMS = 10_000


class KnownArms(Known):
    """Action i pulls arm i, and the outcome is its reward. If the agent stops, `n + i` names arm i.

    Parameters
    ----------
    n_arms : int
    family : {"bernoulli", "gaussian", "poisson", "exponential"}, default "bernoulli"
    prior : distribution or str, optional
        Bayesian agents start from it if it is conjugate. Otherwise they start from a vague one,
        which suits means of any size.
    sigma : float, default 1
        The noise of Gaussian arms.
    delta : float, default 0.05
        The error rate allowed.
    stopping : {"glr", "agent"}, default "glr"
        Whether the problem ends by its own test, or the agent names an answer.
    threshold : {"proven", "heuristic"}, default "proven"
        Of the likelihood ratio test.
    tolerance : float, default 0
        How far below the best the agent's answer may be.
    """

    def __init__(
        self,
        n_arms: int,
        family: str = "bernoulli",
        prior: Any = None,
        sigma: float | None = None,
        delta: float = 0.05,
        stopping: str = "glr",
        threshold: str = "proven",
        tolerance: float | None = None,
    ) -> None:
        self.n_arms = checks.integer("n_arms", n_arms, 2, MAX_ARMS)
        self.family = make_family(family, prior, sigma)
        self.delta = checks.number("delta", delta, 1e-200, 1, "[)")
        self.agent_stops = checks.choice("stopping", stopping, ("glr", "agent")) == "agent"
        if not self.agent_stops:
            checks.absent('unless stopping="agent"', tolerance=tolerance)
        self.tolerance = checks.number("tolerance", tolerance or 0, 0, self.family.high, "[)")
        self.threshold = Threshold(threshold, self.family, self.n_arms, self.delta)
        n_actions = 2 * self.n_arms if self.agent_stops else self.n_arms
        if isinstance(self.family, Bernoulli):
            super().__init__(n_actions)
        else:
            outcomes = max(self.family.low, -1e30), 1e30
            super().__init__(n_actions, outcomes, _outcome_size(self.family))

    def new_evidence(self) -> Evidence:
        """An empty record of pulls, with this problem's stopping test."""
        return Evidence(self.family, self.n_arms, self.threshold, self.tolerance)

    @property
    def settings(self) -> dict[str, Any]:
        family = self.family
        vague = "Jeffreys" if family.is_improper else "uniform"
        return {
            "n_arms": self.n_arms,
            "family": family.name,
            "prior": vague if family.prior is None else prior_setting(family.prior),
            "sigma": family.unit if isinstance(family, Gaussian) else None,
            "delta": self.delta,
            "threshold": self.threshold.kind,
            "tolerance": self.tolerance,
        }

    @property
    def binding(self) -> tuple[str, ...]:
        outcomes = "n_arms", "family", "sigma"
        return (*outcomes, "delta", "threshold", "tolerance") if self.agent_stops else outcomes


def prior_scale(family: Family) -> tuple[float, float]:
    """Where a proper prior puts a standard mean, and roughly how widely."""
    centre = family.prior_total / family.prior_count
    return centre, 1 / math.sqrt(family.prior_count) * math.sqrt(family.variance(centre))


def _outcome_size(family: Family) -> float:
    """A large outcome, judged by the prior alone, since given means are hidden."""
    if family.is_improper:
        family = type(family)(family.default_prior, family.unit)
    centre, spread = prior_scale(family)
    return max(abs(family.centre + family.unit * centre) + family.unit * spread, 1)
