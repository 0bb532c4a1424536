"""Policies made for a fixed budget of pulls. The best-arm samplers play that problem too."""
