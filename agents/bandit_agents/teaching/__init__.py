"""Watching agents play an episode, and playing one yourself."""
