"""Policies for the ordinary bandit, which seek reward."""
