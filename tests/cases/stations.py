import numpy as np
import shapely

from cases.built_environment import large_squares, saved, scattered
from support import frame, raster, run
from support.sample import Case, TooLarge
from urbimetry.sample.city import CRS, ORIGIN


def counted_stops(city):
    """The bus stops as stations, with riders at nine in ten."""
    path = city.folder / "counted.gpkg"
    if not path.exists():
        people = {"PEOPLE": city / "zones.gpkg", "RESIDENTS_FIELD": "residents"}
        stops = frame(run("stationareas", STATIONS=city / "bus_stops.gpkg", **people)["OUTPUT"])
        riders = stops.residents * np.random.default_rng(1).lognormal(0, 0.3, len(stops))
        stops["riders"] = riders.round().where(stops.index % 10 > 0)
        fields = stops[["riders", "residents", "spacing", "centre_distance"]].round(2)
        saved(city.folder, "counted", stops.geometry.to_numpy(), **fields)
    return str(path)


CASES = [
    Case(
        "apportion",
        lambda city: {
            "ZONES": city.result("poitfidf")["OUTPUT"],
            "INPUT": city / "zones.gpkg",
            "FIELDS": ["residents", "jobs"],
            "RATES": ["income"],
            "MASK": city / "buildings.gpkg",
            "MASK_WEIGHT_FIELD": "floors",
        },
        extends={"OUTPUT": "ZONES"},
    ),
    Case(
        "stationareas",
        lambda city: {
            "STATIONS": city / "stations.gpkg",
            "PEOPLE": city / "zones.gpkg",
            "RESIDENTS_FIELD": "residents",
            "JOBS_FIELD": "jobs",
            "POIS": city / "pois.gpkg",
            "POI_CLASS_FIELD": "class",
            "GTFS": city / "gtfs.zip",
        },
        extends={"OUTPUT": "STATIONS"},
    ),
    Case(
        "forecastridership",
        lambda city: {
            "INPUT": counted_stops(city),
            "RIDERS_FIELD": "riders",
            "FEATURES": ["residents", "spacing", "centre_distance"],
        },
        extends={"OUTPUT": "INPUT"},
    ),
    Case(
        "stationsites",
        lambda city: {
            "INPUT": city / "zones.gpkg",
            "VALUE_FIELD": "residents",
            "STATIONS": city / "stations.gpkg",
            "COUNT": 3,
        },
    ),
]


def points(folder, name, count, metres=5000):
    return saved(folder, name, scattered(count, metres), residents=np.full(count, 2.0))


TOO_LARGE = [
    TooLarge(
        "apportion",
        "with a MASK the limit is 5,000,000",
        lambda city, folder: {
            "ZONES": saved(folder, "zones", large_squares(1)),
            "INPUT": None,
            "FIELDS": None,
            "RATES": None,
            "RASTER": raster(
                folder / "people.tif",
                np.ones((3000, 3000), "u1"),
                1,
                np.add(ORIGIN, (1000, 4000)),
                CRS,
            ),
        },
    ),
    TooLarge(
        "stationareas",
        "100,001 stations; the limit is 100,000",
        lambda city, folder: {"STATIONS": points(folder, "stations", 100_001)},
    ),
    TooLarge(
        "stationareas",
        "walks from a station to a place near it",
        lambda city, folder: {
            "STATIONS": points(folder, "stations", 5000, 500),
            "PEOPLE": points(folder, "homes", 50_000, 500),
            "JOBS_FIELD": None,
            "GTFS": None,
        },
    ),
    TooLarge(
        "forecastridership",
        "101 fields.*limit is 100",
        lambda city, folder: {
            "INPUT": saved(
                folder, "wide", scattered(1), riders=[5], **{f"x{n}": [1] for n in range(101)}
            ),
            "FEATURES": [f"x{n}" for n in range(101)],
        },
    ),
    TooLarge(
        "stationsites",
        "cells within the distance of one site; the limit is 50,000",
        lambda city, folder: {"INPUT": points(folder, "homes", 60_000, 500), "STATIONS": None},
    ),
    TooLarge(
        "stationsites",
        "possible sites; the limit is 2,000,000",
        lambda city, folder: {
            "CORRIDOR": saved(folder, "lines", shapely.boundary(large_squares(10_000)))
        },
    ),
]
