"""Overlays, neighbours and street graphs, in metres, which several groups of tools share."""
