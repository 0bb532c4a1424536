"""Infinitely many Bernoulli arms: finding a good one (Zhang 2021, chapter 3), or failing seldom."""

from bandit_envs.reservoir.known import KnownReservoir, KnownReservoirRegret

__all__ = ["KnownReservoir", "KnownReservoirRegret"]
