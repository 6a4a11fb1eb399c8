"""What every tool is built from: declarations, the run around its work, and its outputs."""
