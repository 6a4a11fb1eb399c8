"""Reading, cleaning and describing a travel survey."""
