"""Duels between arms, for little regret or to name the best (Zhang 2021, chapter 4)."""

from bandit_envs.dueling.actions import duel_action
from bandit_envs.dueling.known import KnownBestDueler, KnownDuels

__all__ = ["KnownBestDueler", "KnownDuels", "duel_action"]
