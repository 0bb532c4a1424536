"""Turns whatever a user passes as an agent into a `Player`, with one adapter for each kind."""
