"""Runs a problem as a Gymnasium env, a Gymnasium batch or a stable-baselines3 batch."""
