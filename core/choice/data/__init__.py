"""Wide and long tables of choices, and the choice sets in them."""
