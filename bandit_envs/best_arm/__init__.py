"""Pulling arms: for reward, or to find the best (Russo 2020; Garivier and Kaufmann 2016)."""

from bandit_envs.best_arm.allocation import Complexity, complexity
from bandit_envs.best_arm.known import KnownArms, KnownBandit, KnownBestArm, KnownFixedBudget
from bandit_envs.best_arm.probabilities import best_probabilities, log_best_probabilities

__all__ = [
    "Complexity",
    "KnownArms",
    "KnownBandit",
    "KnownBestArm",
    "KnownFixedBudget",
    "best_probabilities",
    "complexity",
    "log_best_probabilities",
]
