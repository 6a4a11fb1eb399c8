"""Records that are read straight from disk, and partitioned by user."""
