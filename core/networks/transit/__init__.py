"""Stops, lines and timetables, from GTFS feeds or lists of stops."""
