"""What the policies for reward share: a record of the pulls."""

from typing import Any, ClassVar

from bandit_agents.agent import Agent
from bandit_agents.best_arm.base import FirstPulls
from bandit_envs.best_arm.families import Bernoulli
from bandit_envs.best_arm.known import KnownBandit
from bandit_envs.best_arm.record import Record
from bandit_envs.core import checks
from bandit_envs.core.problem import NOBODY
from bandit_envs.errors import InputError


class BanditAgent(Agent):
    """A rule that `pick`s an arm from the record, `seen`."""

    needs = KnownBandit
    takes_ties = takes_late_outcomes = True
    #: Whether it pulls every arm once, in random order, before `pick` is asked.
    tries_all: ClassVar[bool] = True

    def __init__(self, env: Any, seed: int | None = None) -> None:
        super().__init__(env, seed)
        known = self.known_in(env)
        self.n = known.n_arms
        self.seen = Record(known.family, self.n)
        # Under an improper prior, an arm that has not been pulled has no posterior.
        self.first_pulls = FirstPulls(self.n, int(self.tries_all or known.family.is_improper))

    def start(self) -> None:
        self.seen.clear()
        self.first_pulls.start(self.stream)
        self.clear()

    def choose(self) -> int:
        arm = self.first_pulls.due(self.seen.counts)
        return self.pick() if arm == NOBODY else arm

    def learn(self, action: int, outcome: float) -> None:
        self.seen.add(action, outcome)
        self.observe(action, outcome)

    def clear(self) -> None:
        """Forget what a subclass keeps."""

    def pick(self) -> int:
        """The arm to pull."""
        raise NotImplementedError

    def observe(self, arm: int, outcome: float) -> None:
        """Update what a subclass keeps."""


def planning_horizon(known: KnownBandit, planner: str, limit: int) -> int:
    """The horizon, if a rule that plans for Bernoulli arms can plan that far."""
    if not isinstance(known.family, Bernoulli):
        raise InputError(f"{planner} is for Bernoulli arms, not {known.family.name} ones.")
    if known.horizon is None:
        raise InputError(f"{planner} needs to know the horizon.")
    return checks.integer(f"{planner} plans every pull, and the horizon", known.horizon, 1, limit)
