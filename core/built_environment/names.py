"""The indicators' fields and titles. This loads with QGIS, so it imports nothing."""

INDICATORS = {
    "road_density": "Street density (km per km²)",
    "intersection_density": "Intersections per km²",
    "far": "Floor area ratio",
    "coverage": "Share covered by buildings",
    "building_density": "Buildings per km²",
    "bus_stop_density": "Bus stops per km²",
    "station_density": "Stations per km²",
    "station_distance": "Distance to a station (m)",
    "centre_distance": "Distance to the centre (m)",
    "housing_share": "Share of land for housing",
    "job_share": "Share of land for jobs",
}
