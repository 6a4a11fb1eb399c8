"""The fields of station areas and their titles. This loads with QGIS, so it needs no NumPy."""

from ...palette import GREEN, INDIGO, ORANGE, RED, SKY

MEASURES = {
    "residents": "Residents, shared with neighbours",
    "jobs": "Jobs, shared with neighbours",
    "pois": "POIs, shared with neighbours",
    "residents_within": "Residents within the straight distance",
    "jobs_within": "Jobs within the straight distance",
    "resident_density": "Residents per km²",
    "job_density": "Jobs per km²",
    "poi_density": "POIs per km²",
    "area_km2": "Catchment (km²)",
    "mix": "Mix of uses (0 to 1)",
    "spacing": "Distance to the next station (m)",
    "centre_distance": "Distance to the centre (m)",
    "departures": "Departures a day",
    "routes": "Routes",
    "terminus": "Share of trips that start or end here",
    "reach": "Stations reached by transit",
    "bus_departures": "Bus departures a day",
}
SCORES = {
    "node": "Node score (service)",
    "place": "Place score (development)",
    "kind": "Kind of station area",
    "gap": "Room for more residents and jobs",
    "rank": "Rank (1 is most under-built)",
}
KINDS = {
    "unbalanced node": "more service than development",
    "unbalanced place": "more development than service",
    "stressed": "much of both",
    "balanced": "as much of one as of the other",
    "dependent": "little of either",
}
KIND_COLOURS = dict(zip(KINDS, (RED, SKY, INDIGO, GREEN, ORANGE), strict=True))
NAME_FIELDS = ("label", "name", "station", "station_name", "station name", "stop_name", "stop name")
"""Where a layer usually has its stations' names."""
