"""The parameters that several transit tools have."""
