"""From commuters' journeys to their choices between transit and a car."""
