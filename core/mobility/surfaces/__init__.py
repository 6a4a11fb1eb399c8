"""Ordinary kriging and inverse distance weighting."""
