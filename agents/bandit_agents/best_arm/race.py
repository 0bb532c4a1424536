"""`race` for arms. The rule and its proofs are in docs/race.md."""

import math
from typing import Any

import numpy as np

from bandit_agents.agent import Agent
from bandit_agents.purses import ROLL_CALL, Purses, gap_to_bet_on
from bandit_envs.best_arm.known import KnownBestArm
from bandit_envs.best_arm.record import Record
from bandit_envs.core.kernels import Kernel, outlined
from bandit_envs.core.random import Stream
from bandit_envs.errors import InputError


class Rounds(Kernel):
    """Hands out a round of pulls in random order, and repeats it until the next is planned."""

    def __init__(self, n_arms: int) -> None:
        self.n_arms = n_arms
        self.length = self.place = self.since_roll_call = 0
        self.order = np.zeros(2 * n_arms, np.int64)

    def plan(self, purses: Purses, stream: Stream, is_first: bool) -> None:
        """Each rival once, or in a roll call each arm; and the leader, whose pulls serve all."""
        self.length = self.place = 0
        if is_first or self.since_roll_call >= ROLL_CALL * self.n_arms:
            self.since_roll_call = 0
            for arm in range(self.n_arms):
                self.insert(arm, stream)
        else:
            for place in range(purses.n_rivals):
                self.insert(purses.rivals[place], stream)
            for _ in range(int(1.3 * math.sqrt(purses.n_rivals) + 0.5)):
                self.insert(purses.leader, stream)
            self.since_roll_call += self.length

    def insert(self, arm: int, stream: Stream) -> None:
        """Add a pull at a random place."""
        place = stream.below(self.length + 1)
        self.order[self.length] = self.order[place]
        self.order[place] = arm
        self.length += 1

    def next_arm(self) -> int:
        """The arm to pull."""
        arm = self.order[self.place]
        self.place = self.place + 1 if self.place + 1 < self.length else 0
        return arm


class Block(Kernel):
    """The outcomes that are bet on together. They come from the first `n_pulled` of `arms`."""

    def __init__(self, n_arms: int) -> None:
        self.n_pulled = self.n_told = self.n_due = 0
        self.arms = np.zeros(n_arms, np.int64)
        self.counts, self.totals = np.zeros(n_arms), np.zeros(n_arms)

    def clear(self) -> None:
        """Begin the next block."""
        for arm in self.arms[: self.n_pulled]:
            self.counts[arm] = self.totals[arm] = 0.0
        self.n_pulled = self.n_told = 0

    def add(self, arm: int, outcome: float, round_length: int, n_awaited: int) -> None:
        """Count an outcome. The block waits for a whole round, and for the rest of that batch."""
        if self.counts[arm] == 0:
            self.arms[self.n_pulled] = arm
            self.n_pulled += 1
        self.counts[arm] += 1
        self.totals[arm] += outcome
        self.n_told += 1
        if self.n_told <= round_length:
            self.n_due = max(round_length, self.n_told + n_awaited)


class ArmRace(Agent):
    """Pulls the leader and its rivals, and names it once bets against each have grown from delta to 1.

    It needs `stopping="agent"` and one best arm. Arms may be Gaussian, Poisson or Bernoulli, whose
    outcomes may be anywhere from 0 to 1. Any number of pulls may be asked for before their outcomes
    are told.

    Parameters
    ----------
    env : env, str or KnownBestArm
    seed : int, optional

    Attributes
    ----------
    purses : Purses
        The leader, its rivals, and the evidence against each arm.
    seen : Record
        Every outcome that it has been told.
    """

    needs = KnownBestArm
    takes_ties = takes_late_outcomes = spreads_trials = True

    def __init__(self, env: Any, seed: int | None = None) -> None:
        super().__init__(env, seed)
        known = self.known_in(env)
        if reason := self.objection_to(known):
            raise InputError(f"race {reason}. Try eb-tci.")
        self.n, self.tolerance = known.n_arms, known.tolerance / known.family.unit
        self.n_awaited = 0
        self.purses = Purses(self.n, known.delta)
        self.rounds, self.block = Rounds(self.n), Block(self.n)
        self.seen = Record(known.family, self.n)
        # As they stood before the block, since no stake may depend on what it bets on.
        self.means, self.masses = np.zeros(self.n), np.zeros(self.n)

    @staticmethod
    def objection_to(known: KnownBestArm) -> str | None:
        """Why it cannot play with these settings, or None if it can."""
        if not known.agent_stops:
            return 'stops by its own rule, so it needs stopping="agent"'
        if known.top > 1:
            return f"looks for one best arm, not top={known.top}"
        if known.family.name == "exponential":
            return "has no fair bet for exponential arms"
        return None

    def check_fits(self, env: Any, label: str) -> None:
        super().check_fits(env, label)
        if reason := self.objection_to(self.known_in(env)):
            raise InputError(f"race {reason}.")

    def start(self) -> None:
        self.n_awaited = 0
        self.seen.clear()
        self.block.clear()
        self.means.fill(-math.inf)
        self.masses.fill(0)
        self.purses.start(self.stream.below(self.n))
        self.rounds.plan(self.purses, self.stream, True)

    def choose(self) -> int:
        if self.purses.n_rivals == 0:
            return self.n + self.purses.leader
        self.n_awaited += 1
        return self.rounds.next_arm()

    def learn(self, action: int, outcome: float) -> None:
        if action >= self.n:
            return
        self.n_awaited = max(self.n_awaited - 1, 0)
        self.seen.add(action, outcome)
        self.block.add(action, self.seen.standard(outcome), self.rounds.length, self.n_awaited)
        if self.block.n_told >= self.block.n_due and self.purses.n_rivals:
            self.settle_bets()
            self.update_leader()
            self.block.clear()
            self.rounds.plan(self.purses, self.stream, False)

    def expect_outcomes(self, count: int) -> None:
        self.n_awaited = count

    def has_decided(self) -> bool:
        return self.purses.n_rivals == 0

    def can_bet_against(self, arm: int) -> bool:
        """Whether the arm is a rival, with a past to size a stake by."""
        return self.masses[arm] > 0 and self.purses.is_rival(arm)

    @outlined
    def settle_bets(self) -> None:
        """Bet on the leader against each rival in the block."""
        block, leader = self.block, self.purses.leader
        if block.counts[leader] == 0 or self.masses[leader] == 0:
            return
        total, count = 0.0, 0
        for arm in block.arms[: block.n_pulled]:
            if self.can_bet_against(arm):
                total, count = total + self.means[arm], count + 1
        for arm in block.arms[: block.n_pulled]:
            if self.can_bet_against(arm):
                self.bet(leader, arm, total / count)

    def bet(self, leader: int, rival: int, usual_mean: float) -> None:
        """Pay the block's likelihood ratio, of two means a gap apart against one in common."""
        family, counts, means = self.seen.family, self.block.counts, self.means
        leader_mass = counts[leader] * family.weight(leader)
        share = leader_mass / (leader_mass + counts[rival] * family.weight(rival))
        centre = share * means[leader] + (1 - share) * means[rival]
        variance = family.variance(centre)
        spread = math.sqrt(variance * (1 / family.weight(leader) + 1 / family.weight(rival)) / 2)
        error = math.sqrt(variance * (1 / self.masses[leader] + 1 / self.masses[rival]))
        ahead = means[leader] + self.tolerance / 2
        gap = spread * gap_to_bet_on(
            (ahead - means[rival]) / spread, (ahead - usual_mean) / spread, error / spread
        )
        # Neither mean goes more than half way to the end of its range.
        gap = min(gap, (family.high - centre) / (1 - share) / 2, (centre - family.low) / share / 2)
        log_factor = self.log_ratio(leader, centre + (1 - share) * gap, centre)
        log_factor += self.log_ratio(rival, centre - share * gap, centre)
        stake = leader_mass * (1 - share) * gap / variance
        self.purses.settle(leader, rival, log_factor, stake * self.tolerance)

    def log_ratio(self, arm: int, mean: float, centre: float) -> float:
        """The log likelihood of the arm's outcomes in the block, at `mean` less at `centre`."""
        family, count = self.seen.family, self.block.counts[arm]
        average = self.block.totals[arm] / count
        each = family.divergence(average, centre) - family.divergence(average, mean)
        return count * family.weight(arm) * each

    def update_leader(self) -> None:
        """Bring the means up to date, and crown the block's best arm if it is ahead."""
        block, purses, means = self.block, self.purses, self.means
        best = purses.leader
        for arm in block.arms[: block.n_pulled]:
            total, self.masses[arm] = self.seen.belief(arm)
            means[arm] = total / self.masses[arm]
        for arm in block.arms[: block.n_pulled]:
            if means[arm] > means[best]:
                best = arm
        # A change loses the credits, so near equals must not keep changing places.
        if purses.n_rivals and means[best] > means[purses.leader] + 0.45 * self.tolerance:
            purses.crown(best)
