"""The render modes, and the look that all pictures and terminal text share."""

#: In the metadata of saved pictures, so that they can be told from a user's own.
SIGNATURE = "Drawn by bandit-envs"
