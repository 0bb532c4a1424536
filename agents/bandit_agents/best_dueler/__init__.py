"""Policies that name the best dueler with a fixed confidence."""
