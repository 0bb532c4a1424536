"""Trains the shipped networks, and measures them."""
