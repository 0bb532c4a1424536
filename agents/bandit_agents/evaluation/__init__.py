"""Comparing agents: running them, and storing, summarising and plotting what they did."""
