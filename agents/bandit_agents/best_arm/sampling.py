"""Exact draws of the best arm from the posterior, and of the best given that it is not the leader."""

import math

import numpy as np

from bandit_envs.best_arm.beliefs import Beliefs
from bandit_envs.best_arm.family import Family
from bandit_envs.core.kernels import Kernel, outlined
from bandit_envs.core.random import Stream
from bandit_envs.core.special import simd_exp


class BestArmSampler(Kernel):
    """Redrawing until another arm wins takes forever once the leader is nearly sure.

    Instead: the event that rival j beats the leader is at most exp(tilt (u_j - u_leader)), and that
    factor turns the two posteriors into conjugate ones that overlap. So propose j by the mass of
    its bound, draw the tilted pair, and accept with the ratio of event to bound if j also beats
    the rest. The tries needed grow only as the root of ln(1 / error).
    """

    def __init__(self, family: Family, n: int) -> None:
        self.beliefs = Beliefs(family, n)
        self.tilts, self.masses = np.zeros(n), np.zeros(n)
        self.is_doubtful = True  # whether plain redrawing looked quicker last time

    def clear(self) -> None:
        """Go back to the prior."""
        self.beliefs.clear()
        self.is_doubtful = True

    def level(self, stream: Stream, arm: int, tilt: float) -> float:
        """A draw from an arm's posterior, with `tilt` added to its total."""
        beliefs = self.beliefs
        return beliefs.family.draw_level(stream, beliefs.totals[arm] + tilt, beliefs.counts[arm])

    @outlined
    def best(self, stream: Stream) -> int:
        """The best arm of one posterior draw."""
        best, top = 0, -math.inf
        for arm in range(len(self.tilts)):
            level = self.level(stream, arm, 0.0)
            if level > top:
                best, top = arm, level
        return best

    @outlined
    def best_but(self, stream: Stream, leader: int) -> int:
        """The best arm of a posterior draw, given that it is not `leader`."""
        for _ in range(4 if self.is_doubtful else 0):
            rival = self.best(stream)
            if rival != leader:
                return rival
        self.bound_rivals(leader)
        family, masses = self.beliefs.family, self.masses
        while True:
            ticket, rival, last = stream.uniform() * masses[len(masses) - 1], 0, len(masses) - 1
            while rival < last:
                middle = (rival + last) >> 1
                rival, last = (middle + 1, last) if masses[middle] <= ticket else (rival, middle)
            tilt = self.tilts[rival]
            level, to_beat = self.level(stream, rival, tilt), self.level(stream, leader, -tilt)
            if level < to_beat or rival == leader:
                continue
            excess = tilt * (family.level_to_u(level) - family.level_to_u(to_beat))
            if (tilt == 0 or excess < stream.exponential()) and self.tops(
                stream, level, rival, leader
            ):
                return rival

    def bound_rivals(self, leader: int) -> None:
        """Set each rival's tilt, and the running total of the bounds' masses."""
        beliefs, masses, top = self.beliefs, self.masses, -math.inf
        family, total, count = beliefs.family, beliefs.totals[leader], beliefs.counts[leader]
        for arm in range(len(masses)):
            own_total, own_count = beliefs.totals[arm], beliefs.counts[arm]
            tilt = max((total * own_count - own_total * count) / (count + own_count), 0.0)
            self.tilts[arm] = tilt = family.safe_tilt(tilt, total, own_total, own_count)
            mass = family.log_normaliser(own_total + tilt, own_count) - beliefs.norms[arm]
            mass += family.log_normaliser(total - tilt, count) - beliefs.norms[leader]
            masses[arm] = -math.inf if arm == leader else mass
            top = max(top, masses[arm])
        running = 0.0
        for arm in range(len(masses)):
            running += simd_exp(masses[arm] - top)
            masses[arm] = running
        self.is_doubtful = running * math.exp(top) > 1.5

    def tops(self, stream: Stream, level: float, rival: int, leader: int) -> bool:
        """Whether `level` beats a fresh draw for each arm but these two."""
        for arm in range(len(self.tilts)):
            if arm != rival and arm != leader and self.level(stream, arm, 0.0) > level:
                return False
        return True
