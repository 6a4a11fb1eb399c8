"""Scoring a simulated map."""
