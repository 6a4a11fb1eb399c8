"""Where new stations would serve most."""
