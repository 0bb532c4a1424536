"""Experiments: the same problems and agents, with outcomes that come from outside."""
