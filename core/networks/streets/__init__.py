"""Streets for walking, cycling and driving, and the ways along them."""
