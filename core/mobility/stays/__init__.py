"""Stay detection, and the labels of home and work."""
