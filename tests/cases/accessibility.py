import numpy as np
import pandas as pd

from support.sample import Case, TooLarge


def networks(city):
    return {"ROADS": city / "streets.gpkg", "GTFS": city / "gtfs.zip", "WINDOW": 10}


CASES = [
    Case(
        "traveltimes",
        lambda city: networks(city) | {"ORIGINS": city / "zones.gpkg", "ORIGIN_FIELD": "zone_id"},
    ),
    Case(
        "accessibility",
        lambda city: (
            networks(city)
            | {
                "ZONES": city / "zones.gpkg",
                "ZONE_FIELD": "zone_id",
                "OPPORTUNITIES": ["jobs"],
                "POPULATION_FIELD": "residents",
                "CUTOFF": 20,
            }
        ),
        extends={"OUTPUT": "ZONES"},
    ),
    Case(
        "isochrones",
        lambda city: networks(city) | {"INPUT": city / "stations.gpkg", "MODE": 1, "LIMITS": "5"},
    ),
    Case(
        "transitscenario",
        lambda city: {"GTFS": city / "gtfs.zip", "LINES": city / "rail_lines.gpkg"},
    ),
    Case(
        "tripattributes",
        lambda city: (
            networks(city)
            | {
                "INPUT": city / "mode_survey.gpkg",
                "MODE_FIELD": "mode",
                "TIME_FIELD": "departure",
            }
        ),
    ),
]


def points(count, layer, **more):
    def changes(city, folder):
        x = 400_000 + np.arange(count) % 5000
        table = pd.DataFrame({"zone_id": range(count), "x": x, "y": 4_401_000})
        table.assign(jobs=1, residents=1).to_csv(folder / "points.csv", index=False)
        fields = {"X_FIELD": "x", "Y_FIELD": "y", "CRS": "EPSG:32628"}
        return (
            {layer: folder / "points.csv"}
            | fields
            | {n: folder / "out" / v for n, v in more.items()}
        )

    return changes


TOO_LARGE = [
    TooLarge("traveltimes", "limit is 100,000,000.*Accessibility", points(10_001, "ORIGINS")),
    TooLarge("traveltimes", "1,048,575 rows.*GeoPackage", points(1100, "ORIGINS", OUTPUT="m.xlsx")),
    TooLarge("traveltimes", "10,000,000 rows", points(3200, "ORIGINS", OUTPUT="m.shp")),
    TooLarge("traveltimes", "WINDOW", lambda city, folder: {"WINDOW": 10**6}),
    TooLarge("accessibility", "limit is 100,000,000,000", points(320_000, "ZONES")),
    TooLarge("isochrones", "limit is 100,000", points(100_001, "INPUT")),
    TooLarge("transitscenario", "SPACING", lambda city, folder: {"SPACING": 1e-6}),
]
