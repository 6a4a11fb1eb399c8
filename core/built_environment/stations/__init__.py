"""Who and what lies around each station, and how that compares with its service."""
