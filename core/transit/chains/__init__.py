"""From card taps to stages, journeys and loads."""
