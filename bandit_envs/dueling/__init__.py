"""Duels between arms, for little regret or to name the best (Zhang 2021, chapter 4)."""
