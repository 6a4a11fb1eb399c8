"""Learning where land changes."""
