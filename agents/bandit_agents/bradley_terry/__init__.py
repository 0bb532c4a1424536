"""Bradley-Terry strengths from game results (Zhang 2021, chapter 5)."""

# Lazy, since `bt-thompson` needs the sampler but not pandas.
lazy from bandit_agents.bradley_terry.fitting import fit

__all__ = ["fit"]
