"""What the policies that pull arms share: a record of the pulls, and when to name an answer."""

import math
from typing import Any, ClassVar

import numpy as np

from bandit_agents.agent import Agent
from bandit_envs.best_arm.known import KnownArms
from bandit_envs.core.kernels import Kernel, outlined
from bandit_envs.core.problem import NOBODY
from bandit_envs.core.random import Stream
from bandit_envs.errors import InputError

#: The merit of an arm that may be named only when no other is left.
LAST_RESORT = -1e300


class FirstPulls(Kernel):
    """Goes through the arms in a random `order`, until each has had `each` pulls."""

    def __init__(self, n_arms: int, each: int) -> None:
        self.each, self.n_done, self.turn = each, 0, 0
        self.order = np.zeros(n_arms, np.int64)

    def start(self, stream: Stream) -> None:
        """Draw the order for an episode."""
        stream.permute(self.order)
        self.n_done = 0 if self.each else len(self.order)
        self.turn = 0

    def due(self, counts: np.ndarray) -> int:
        """An arm that still lacks pulls, or `NOBODY`."""
        while self.n_done < len(self.order):
            if counts[self.order[self.n_done]] < self.each:
                return self.next_in_turn(counts)
            self.n_done += 1
        return NOBODY

    @outlined
    def next_in_turn(self, counts: np.ndarray) -> int:
        """The arms that lack pulls take turns, so that a first batch goes to all of them."""
        while True:
            arm = self.order[self.turn // self.each % len(self.order)]
            self.turn += 1
            if counts[arm] < self.each:
                return arm


class ArmAgent(Agent):
    """A rule for sampling: `clear`, `pick` and `observe`.

    Under `stopping="agent"` it names the leading arms once the likelihood ratio test passes. At the
    end of a fixed budget it names those of highest `merit`.
    """

    needs: ClassVar[type[KnownArms]] = KnownArms
    #: Whether it pulls every arm once, in random order, before `pick` is asked.
    tries_all: ClassVar[bool] = False
    #: Whether it can look for more than one arm.
    finds_several: ClassVar[bool] = False

    def __init__(self, env: Any, seed: int | None = None) -> None:
        super().__init__(env, seed)
        known = self.known_in(env)
        if known.top > 1 and not self.finds_several:
            raise InputError(
                f"{type(self).__name__} looks for one best arm, not top={known.top}. "
                "Try eb-tci or kl-lucb."
            )
        self.n, self.names_answer = known.n_arms, known.agent_stops
        self.n_wanted, self.n_named, self.most_pulls = known.top, 0, known.budget
        self.evidence = known.new_evidence()
        # Under an improper prior, an arm that has not been pulled has no posterior.
        self.first_pulls = FirstPulls(self.n, int(self.tries_all or known.family.is_improper))
        self.unnamed = np.zeros(self.n if known.budget else 0)  # merits; -inf once named

    def start(self) -> None:
        self.evidence.clear()
        self.first_pulls.start(self.stream)
        self.n_named = 0
        self.clear()

    def choose(self) -> int:
        if self.is_out_of_pulls():
            return self.name_by_merit()
        if self.n_named:
            return self.answer()
        arm = self.first_pulls.due(self.evidence.counts)
        if arm != NOBODY:
            return arm
        arm = self.pick()
        return self.stop_or_pull(arm) if self.names_answer else arm

    def has_decided(self) -> bool:
        return self.names_answer and self.evidence.is_decisive()

    def is_out_of_pulls(self) -> bool:
        """Whether a fixed budget has been spent."""
        return 0 < self.most_pulls <= self.evidence.pulls

    def answer(self) -> int:
        """The action that names the next of the leading arms."""
        return self.n + self.evidence.leading(self.n_named % self.n_wanted)

    @outlined
    def stop_or_pull(self, arm: int) -> int:
        """Answer if the test passes. Otherwise pull `arm`, unless it is ruled out."""
        return self.test_or_pull(arm)

    def test_or_pull(self, arm: int) -> int:
        """The same, for a subclass that has another way to stop as well."""
        evidence = self.evidence
        if evidence.is_decisive():
            return self.answer()
        # Rules that ignore the tolerance would otherwise spend forever on a near-tie.
        if not (evidence.tolerance > 0 and evidence.is_settled(arm)):
            return arm
        doubted, doubter = evidence.doubted(), evidence.doubter
        return doubted if evidence.mass(doubted) < evidence.mass(doubter) else doubter

    @outlined
    def name_by_merit(self) -> int:
        """The best arm that has not been named."""
        for arm in range(self.n):
            if self.n_named == 0 or self.unnamed[arm] > -math.inf:
                self.unnamed[arm] = self.merit(arm)
        return self.stream.argmax(self.unnamed, 0.0)

    def merit(self, arm: int) -> float:
        """How good an answer the arm is, after a fixed budget: by default its posterior mean."""
        total, count = self.evidence.belief(arm)
        return total / count if count > 0 else LAST_RESORT

    def learn(self, action: int, outcome: float) -> None:
        if self.is_out_of_pulls():
            self.unnamed[action] = -math.inf
            self.n_named += 1
        elif action >= self.n:
            self.n_named += 1
        else:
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

    finds_several = takes_late_outcomes = True

    def pick(self) -> int:
        return self.first_pulls.order[self.evidence.pulls % self.n]

    def stop_or_pull(self, arm: int) -> int:
        return self.answer() if self.evidence.is_decisive() else arm
