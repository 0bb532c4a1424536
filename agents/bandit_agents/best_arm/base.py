"""What the best-arm policies share: a record of the pulls, and when to name an answer."""

from typing import Any, ClassVar

import numpy as np

from bandit_agents.agent import Agent
from bandit_envs.best_arm.known import KnownArms
from bandit_envs.core.kernels import outlined


class ArmAgent(Agent):
    """A rule for sampling: `clear`, `pick` and `observe`.

    Under `stopping="agent"` it names the leader once the likelihood ratio test passes.
    """

    needs = KnownArms
    #: Whether it pulls every arm once, in random order, before `pick` is asked.
    tries_all: ClassVar[bool] = False

    def __init__(self, env: Any, seed: int | None = None) -> None:
        super().__init__(env, seed)
        known = self.known_in(env)
        self.n, self.names_answer = known.n_arms, known.agent_stops
        self.evidence = known.new_evidence()
        self.order = np.zeros(self.n, np.int64)
        self.n_tried = 0
        # Under an improper prior, an arm that has not been pulled has no posterior.
        self.first_pulls = 1 if self.tries_all or known.family.is_improper else 0

    def start(self) -> None:
        self.evidence.clear()
        self.stream.permute(self.order)
        self.n_tried = 0 if self.first_pulls else self.n
        self.clear()

    def choose(self) -> int:
        while self.n_tried < self.n:
            if self.evidence.counts[self.order[self.n_tried]] < self.first_pulls:
                return self.order[self.n_tried]
            self.n_tried += 1
        arm = self.pick()
        return self.stop_or_pull(arm) if self.names_answer else arm

    @outlined
    def stop_or_pull(self, arm: int) -> int:
        """Name the leader if the test passes. Otherwise pull `arm`, unless it is ruled out."""
        evidence = self.evidence
        if evidence.is_decisive():
            return self.n + evidence.leader
        # Rules that ignore the tolerance would otherwise spend forever on a near-tie.
        settled = evidence.tolerance > 0 and arm != evidence.leader and evidence.is_ruled_out(arm)
        if not settled:
            return arm
        leader, doubter = evidence.leader, evidence.doubter
        return leader if evidence.counts[leader] < evidence.counts[doubter] else doubter

    def learn(self, action: int, outcome: float) -> None:
        if action < self.n:
            self.evidence.add(action, outcome)
            self.observe(action, self.evidence.standard(outcome))

    def clear(self) -> None:
        """Forget the last episode."""

    def pick(self) -> int:
        """The arm to pull."""
        raise NotImplementedError

    def observe(self, arm: int, outcome: float) -> None:
        """Take in a pull's outcome, in standard units."""


class RoundRobin(ArmAgent):
    """Pulls the arms in turn, in a random order, whatever the evidence.

    Parameters
    ----------
    env : env, str or KnownArms
    seed : int, optional
    """

    def pick(self) -> int:
        return self.order[self.evidence.pulls % self.n]

    def stop_or_pull(self, arm: int) -> int:
        return self.n + self.evidence.leader if self.evidence.is_decisive() else arm
