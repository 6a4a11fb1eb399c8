"""The parameters that several accessibility tools have."""
