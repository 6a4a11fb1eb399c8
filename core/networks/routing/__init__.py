"""Travel times from door to door, by any mode."""
