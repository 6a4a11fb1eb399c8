"""From vehicle positions to runs and their arrivals at stops."""
