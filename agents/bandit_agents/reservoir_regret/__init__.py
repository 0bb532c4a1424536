"""Policies that fail seldom in the reservoir, and their exact values."""
