"""Links between places, and flows between zones."""
