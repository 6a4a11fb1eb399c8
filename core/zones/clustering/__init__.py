"""TwoStep clustering, and what sets the clusters apart."""
