"""Dates and times, as users write them."""
