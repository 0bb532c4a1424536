"""stable-baselines3 learners: presets, policies, and how their models are run."""
