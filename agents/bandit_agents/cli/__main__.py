"""Runs the command as `python -m bandit_agents.cli`."""

from bandit_agents.cli import main

main()
