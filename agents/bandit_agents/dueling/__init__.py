"""Policies for dueling with little regret."""
