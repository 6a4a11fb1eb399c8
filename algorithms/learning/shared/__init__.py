"""The parameters that several learning tools have."""
