"""Finding a good arm in an infinite Bernoulli reservoir (Zhang 2021, chapter 3)."""

from bandit_envs.reservoir.known import KnownReservoir

__all__ = ["KnownReservoir"]
