"""Policies for the reservoir, and their exact values."""
