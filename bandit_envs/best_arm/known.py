"""What a player may know of the problems of pulling arms."""

import math
from typing import Any

from bandit_envs.best_arm.evidence import Evidence, TopEvidence
from bandit_envs.best_arm.families import FAMILIES, Bernoulli
from bandit_envs.best_arm.family import Family
from bandit_envs.best_arm.settings import MAX_ARMS, make_family
from bandit_envs.best_arm.thresholds import Threshold
from bandit_envs.core import checks
from bandit_envs.core.known import Known, prior_setting
from bandit_envs.errors import InputError

MAX_PULLS = 10**10
LOSSES = ("error", "simple_regret")


class KnownPulls(Known):
    """Action i pulls arm i, and the outcome is its reward. Its subclasses say what that is for."""

    def __init__(
        self, n_arms: int, family: str, prior: Any, sigma: Any, actions_per_arm: int = 1
    ) -> None:
        self.n_arms = checks.integer("n_arms", n_arms, 2, MAX_ARMS)
        self.family = make_family(family, self.n_arms, prior, sigma)
        n_actions = actions_per_arm * self.n_arms
        if isinstance(self.family, Bernoulli):
            super().__init__(n_actions)
        else:
            outcomes = max(self.family.low, -1e30), 1e30
            super().__init__(n_actions, outcomes, _outcome_size(self.family))

    @property
    def settings(self) -> dict[str, Any]:
        family = self.family
        vague = "Jeffreys" if family.is_improper else "uniform"
        return {
            "n_arms": self.n_arms,
            "family": family.name,
            "prior": vague if family.prior is None else prior_setting(family.prior),
            "sigma": family.sigma,
        }

    @property
    def binding(self) -> tuple[str, ...]:
        return "n_arms", "family", "sigma"


class KnownBandit(KnownPulls):
    """Action i pulls arm i, for as much reward as possible.

    Parameters
    ----------
    n_arms, family, prior, sigma
        As for `KnownArms`.
    horizon : int, optional
        The number of pulls, if it is known.
    """

    def __init__(
        self,
        n_arms: int,
        family: str = "bernoulli",
        prior: Any = None,
        sigma: Any = None,
        horizon: int | None = None,
    ) -> None:
        super().__init__(n_arms, family, prior, sigma)
        self.horizon = None if horizon is None else checks.integer("horizon", horizon, 1, MAX_PULLS)

    @property
    def settings(self) -> dict[str, Any]:
        return super().settings | {"horizon": self.horizon}


class KnownArms(KnownPulls):
    """Action i pulls arm i, and the outcome is its reward. If the agent stops, `n + i` names arm i.

    Parameters
    ----------
    n_arms : int
    family : {"bernoulli", "gaussian", "poisson", "exponential"}, default "bernoulli"
    prior : distribution or str, optional
        Bayesian agents start from it if it is conjugate. Otherwise they start from a vague one,
        which suits means of any size.
    sigma : float or list of float, default 1
        The noise of Gaussian arms, or of each.
    delta : float, default 0.05
        The error rate allowed.
    stopping : {"glr", "agent"}, default "glr"
        Whether the problem ends by its own test, or the agent names an answer.
    threshold : {"proven", "heuristic"}, default "proven"
        Of the likelihood ratio test.
    tolerance : float, default 0
        How far below the best the agent's answer may be.
    top : int, default 1
        How many arms the answer holds.
    """

    #: The pulls after which each action names an arm, or 0.
    budget = 0

    def __init__(
        self,
        n_arms: int,
        family: str = "bernoulli",
        prior: Any = None,
        sigma: Any = None,
        delta: float = 0.05,
        stopping: str = "glr",
        threshold: str = "proven",
        tolerance: float | None = None,
        top: int = 1,
    ) -> None:
        self.agent_stops = checks.choice("stopping", stopping, ("glr", "agent")) == "agent"
        super().__init__(n_arms, family, prior, sigma, 2 if self.agent_stops else 1)
        self.delta = checks.number("delta", delta, 1e-200, 1, "[)")
        if not self.agent_stops:
            checks.absent('unless stopping="agent"', tolerance=tolerance)
        self.tolerance = checks.number("tolerance", tolerance or 0, 0, self.family.high, "[)")
        self.top = checks.integer("top", top, 1, math.inf)
        if self.top >= self.n_arms:
            raise InputError(f"top is {self.top}, but must be less than the {self.n_arms} arms.")
        n_pairs = self.top * (self.n_arms - self.top)
        self.threshold = Threshold(threshold, self.family, n_pairs, self.delta)

    def new_evidence(self) -> Evidence:
        """An empty record of pulls, with this problem's stopping test."""
        test = self.family, self.n_arms, self.threshold, self.tolerance
        return Evidence(*test) if self.top == 1 else TopEvidence(*test, self.top)

    @property
    def settings(self) -> dict[str, Any]:
        test = {"delta": self.delta, "threshold": self.threshold.kind, "tolerance": self.tolerance}
        return super().settings | test | {"top": self.top, "fixed budget": self.budget}

    @property
    def binding(self) -> tuple[str, ...]:
        test = ("delta", "threshold", "tolerance") if self.agent_stops else ()
        return *super().binding, "top", "fixed budget", *test


class KnownBestArm(KnownArms):
    """The same, where the error must be at most `delta` on every instance, whatever the prior.

    Parameters
    ----------
    n_arms, family, prior, sigma, delta, stopping, threshold, tolerance, top
        As for `KnownArms`.
    """


class KnownFixedBudget(KnownArms):
    """Action i pulls arm i until the budget is spent. Then each of `top` actions names an arm.

    Agents that need a `delta` take the default of `KnownArms`.

    Parameters
    ----------
    n_arms, family, prior, sigma, top
        As for `KnownArms`.
    budget : int, default 200
        The number of pulls.
    loss : {"error", "simple_regret"}, default "error"
    """

    def __init__(
        self,
        n_arms: int,
        family: str = "bernoulli",
        prior: Any = None,
        sigma: Any = None,
        budget: int = 200,
        top: int = 1,
        loss: str = "error",
    ) -> None:
        super().__init__(n_arms, family, prior, sigma, top=top)
        self.budget = checks.integer("budget", budget, 1, MAX_PULLS)
        if self.budget < self.n_arms:
            raise InputError(
                f"The budget of {self.budget:,} pulls is less than one for each of the "
                f"{self.n_arms:,} arms."
            )
        self.loss = checks.choice("loss", loss, LOSSES)

    @property
    def settings(self) -> dict[str, Any]:
        return super().settings | {"loss": self.loss}


def prior_scale(family: Family) -> tuple[float, float]:
    """Where a proper prior puts a standard mean, and roughly how widely."""
    centre = family.prior_total / family.prior_count
    return centre, 1 / math.sqrt(family.prior_count) * math.sqrt(family.variance(centre))


def _outcome_size(family: Family) -> float:
    """A large outcome, judged by the prior alone, since given means are hidden."""
    if family.is_improper:
        family = FAMILIES[family.name](family.default_prior, family.unit)
    centre, spread = prior_scale(family)
    return max(abs(family.centre + family.unit * centre) + family.unit * spread, 1)
