"""Transit-oriented development: which cells are built like those that have a station."""
