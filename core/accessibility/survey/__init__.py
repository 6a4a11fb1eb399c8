"""A survey's trips with the time and cost of every mode."""
