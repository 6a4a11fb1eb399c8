"""Counts and rates, moved from one set of areas to another."""
