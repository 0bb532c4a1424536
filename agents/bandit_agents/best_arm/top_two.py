"""Top-two rules (Russo 2020; Jourdan et al. 2022), and the Thompson sampling that they mend."""

import math
from typing import Any, ClassVar

import numpy as np

from bandit_agents.best_arm.base import ArmAgent
from bandit_agents.best_arm.sampling import BestArmSampler
from bandit_envs.best_arm.allocation import FREE, Allocator
from bandit_envs.best_arm.evidence import Evidence
from bandit_envs.best_arm.families import Exponential
from bandit_envs.best_arm.posterior import Posterior
from bandit_envs.core import checks
from bandit_envs.core.kernels import Kernel, outlined
from bandit_envs.core.problem import NOBODY
from bandit_envs.core.special import log_whole
from bandit_envs.errors import InputError

_TIE = 1e-6  # integration's error: merits this close, relatively, are equal


class FixedBeta(Kernel):
    """The leader's share of pulls, as the user set it."""

    def __init__(self, value: float) -> None:
        self.value = value

    def clear(self) -> None:
        """There is nothing to forget."""
        pass

    def current(self, evidence: Evidence) -> float:
        """The share for the next pull."""
        return self.value


class TunedBeta(Kernel):
    """The best arm's optimal share if the posterior means were true, renewed as pulls grow by 5%."""

    def __init__(self, evidence: Evidence) -> None:
        self.allocator = Allocator(evidence.family, len(evidence.means))
        self.means = np.zeros(len(evidence.means))
        self.value, self.due = 0.5, 0

    def clear(self) -> None:
        """Go back to one half, until each arm could have had two pulls."""
        self.allocator.clear()
        self.value, self.due = 0.5, 2 * len(self.means)

    def current(self, evidence: Evidence) -> float:
        """The share for the next pull."""
        if evidence.pulls >= self.due:
            means, best = self.means, 0
            for arm in range(len(means)):
                total, count = evidence.belief(arm)
                means[arm] = total / count
                best = arm if means[arm] > means[best] else best
            self.allocator.solve(means, FREE, 1e-4)
            self.value = min(max(self.allocator.shares[best], 0.01), 0.99)
            self.due = int(1.05 * evidence.pulls) + 1
        return self.value


class TopTwo(ArmAgent):
    """Pulls its leader with probability `beta`, else its challenger.

    `beta="adaptive"` tunes it on line towards the optimal one.
    """

    takes_late_outcomes = True

    def __init__(self, env: Any, beta: float | str = 0.5, seed: int | None = None) -> None:
        super().__init__(env, seed)
        if isinstance(beta, str) and beta.lower() != "adaptive":
            raise InputError(f'beta must be a number in (0, 1) or "adaptive", not {beta!r}.')
        if isinstance(beta, str) and self.n_wanted > 1:
            raise InputError(f"beta=adaptive is tuned for one best arm, not top={self.n_wanted}.")
        self.beta = beta
        self.leaders_share = (
            TunedBeta(self.evidence)
            if isinstance(beta, str)
            else FixedBeta(checks.number("beta", beta, 0, 1))
        )

    def clear(self) -> None:
        self.leaders_share.clear()

    def pick(self) -> int:
        leader = self.leader()
        if self.stream.uniform() < self.leaders_share.current(self.evidence):
            return leader
        return self.challenger(leader)

    def leader(self) -> int:
        """The arm that looks best."""
        raise NotImplementedError

    def challenger(self, leader: int) -> int:
        """The arm that most threatens the leader."""
        raise NotImplementedError


class TopTwoProbability(TopTwo):
    """The two arms most likely to be best.

    Parameters
    ----------
    env : env, str or KnownArms
    beta : float or "adaptive", default 0.5
        The chance of pulling the leader; or that tuned on line towards the optimal share.
    seed : int, optional
    """

    relies_on = ("prior",)
    by_value: ClassVar[bool] = False

    def __init__(self, env: Any, beta: float | str = 0.5, seed: int | None = None) -> None:
        super().__init__(env, beta, seed)
        self.posterior = Posterior(self.evidence.family, self.n, by_value=self.by_value)

    def clear(self) -> None:
        self.leaders_share.clear()
        self.posterior.clear()

    def observe(self, arm: int, outcome: float) -> None:
        self.posterior.add(arm, outcome)

    def leader(self) -> int:
        self.posterior.update()
        return self.most_merit()

    def challenger(self, leader: int) -> int:
        self.posterior.merits[leader] = -1
        return self.most_merit()

    def most_merit(self) -> int:
        """The arm of highest merit, with near-ties broken at random."""
        top = 0.0
        for merit in self.posterior.merits:
            top = max(top, merit)
        return self.stream.argmax(self.posterior.merits, _TIE * top)


class TopTwoValue(TopTwoProbability):
    """The two arms whose loss would lower the expected best mean the most.

    Parameters
    ----------
    env : env, str or KnownArms
    beta : float or "adaptive", default 0.5
        The chance of pulling the leader; or that tuned on line towards the optimal share.
    seed : int, optional
    """

    by_value = True

    def __init__(self, env: Any, beta: float | str = 0.5, seed: int | None = None) -> None:
        super().__init__(env, beta, seed)
        family = self.evidence.family
        if isinstance(family, Exponential) and family.is_improper:
            self.first_pulls.each = 2  # after one, the mean's expectation is still infinite
        if not family.has_finite_mean:
            raise InputError(
                "ttvs needs a prior under which an arm's mean has a finite expectation."
            )


class TopTwoThompson(TopTwo):
    """The best arm of a posterior draw; then the best of a draw in which that arm is not.

    Parameters
    ----------
    env : env, str or KnownArms
    beta : float or "adaptive", default 0.5
        The chance of pulling the leader; or that tuned on line towards the optimal share.
    seed : int, optional
    """

    relies_on = ("prior",)
    spreads_trials = True

    def __init__(self, env: Any, beta: float | str = 0.5, seed: int | None = None) -> None:
        super().__init__(env, beta, seed)
        self.sampler = BestArmSampler(self.evidence.family, self.n)

    def clear(self) -> None:
        self.leaders_share.clear()
        self.sampler.clear()

    def observe(self, arm: int, outcome: float) -> None:
        self.sampler.beliefs.add(arm, outcome, 1.0)

    def leader(self) -> int:
        return self.sampler.best(self.stream)

    def challenger(self, leader: int) -> int:
        return self.sampler.best_but(self.stream, leader)


class Thompson(TopTwoThompson):
    """Always the best arm of a posterior draw: good for reward, slow for identification.

    Parameters
    ----------
    env : env, str or KnownArms
    seed : int, optional
    """

    def __init__(self, env: Any, seed: int | None = None) -> None:
        super().__init__(env, seed=seed)

    def pick(self) -> int:
        return self.leader()


class EmpiricalBestTransportationCost(TopTwo):
    """EB-TCI. The best empirical mean; then the rival of least evidence plus log pulls.

    For the `top` arms, we extend it: the leader is the one among those that lead which has the least
    evidence plus log pulls against the last challenger.

    Parameters
    ----------
    env : env, str or KnownArms
    beta : float or "adaptive", default 0.5
        The chance of pulling the leader; or that tuned on line towards the optimal share.
    seed : int, optional
    """

    tries_all = finds_several = True

    def __init__(self, env: Any, beta: float | str = 0.5, seed: int | None = None) -> None:
        super().__init__(env, beta, seed)
        self.merits = np.zeros(self.n)
        self.rival = 0

    def clear(self) -> None:
        self.leaders_share.clear()
        self.rival = NOBODY

    def leader(self) -> int:
        if self.n_wanted == 1:
            return self.stream.argmax(self.evidence.means, 0.0)
        return self.weakest_leader()

    @outlined
    def weakest_leader(self) -> int:
        """The leading arm that is least clearly ahead of the last challenger."""
        evidence, merits = self.evidence, self.merits
        if self.rival == NOBODY or evidence.leads(self.rival):
            self.rival = evidence.leading(self.n_wanted)
        for arm in range(self.n):
            merits[arm] = self.doubt(arm, self.rival, arm) if evidence.leads(arm) else -math.inf
        return self.stream.argmax(merits, 1e-9)

    def challenger(self, leader: int) -> int:
        evidence, merits = self.evidence, self.merits
        for arm in range(self.n):
            merits[arm] = self.doubt(leader, arm, arm)
        merits[leader] = -math.inf
        for place in range(self.n_wanted if self.n_wanted > 1 else 0):
            merits[evidence.leading(place)] = -math.inf
        self.rival = self.stream.argmax(merits, 1e-9)
        return self.rival

    def doubt(self, ahead: int, behind: int, candidate: int) -> float:
        """Minus a pair's evidence, less the log pulls of the one of them that might be pulled."""
        evidence = self.evidence
        return -evidence.against(ahead, behind) - log_whole(int(evidence.counts[candidate]))
