"""Maximum likelihood estimates, their errors, and what follows from them."""
