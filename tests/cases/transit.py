import numpy as np
import pandas as pd

from support import frame, layer
from support.sample import Case, TooLarge
from support.transit import FEED, feed


def taps(city):
    return {
        "INPUT": city / "bus_taps.csv",
        "CARD_FIELD": "card",
        "TIME_FIELD": "time",
        "RAIL_TAPS": city / "rail_taps.gpkg",
    }


def journeys_and_streets(city):
    return {
        "INPUT": city.result("tripchains")["JOURNEYS"],
        "ROADS": city / "streets.gpkg",
        "GPS": city / "bus_gps.gpkg",
    }


CASES = [
    Case("findcommuters", taps),
    Case(
        "stoparrivals",
        lambda city: {
            "INPUT": city / "bus_gps.gpkg",
            "VEHICLE_FIELD": "bus",
            "TIME_FIELD": "time",
            "LINE_FIELD": "route",
            "GTFS": city / "gtfs.zip",
        },
    ),
    Case(
        "tripchains",
        lambda city: (
            taps(city)
            | {
                "LINE_FIELD": "line",
                "VEHICLE_FIELD": "fare_box",
                "ARRIVALS": city.result("stoparrivals")["OUTPUT"],
                "ID_MAP": city / "id_map.csv",
                "GTFS": city / "gtfs.zip",
            }
        ),
    ),
    Case(
        "carroutes",
        journeys_and_streets,
        extends={"OUTPUT": "INPUT"},
    ),
    Case(
        "choicesets",
        lambda city: (
            journeys_and_streets(city)
            | {
                "COMMUTERS": city.result("findcommuters")["OUTPUT"],
                "SEGMENTS": city.result("stoparrivals")["SEGMENTS"],
                "ZONES": city / "zones.gpkg",
                "ZONE_FIELD": "zone_id",
            }
        ),
        extends={"OUTPUT_ZONES": "ZONES"},
    ),
]


def huge_feed(city, folder):
    with (folder / "stops.txt").open("wb") as file:
        file.truncate(5_000_000_000)  # takes no room on the disk
    return {"GTFS": folder / "stops.txt"}


def feed_with(**files):
    return lambda city, folder: {"GTFS": feed(folder / "feed.zip", **files)}


def stop_table(count, line):
    def changes(city, folder):
        number = np.arange(count)
        table = pd.DataFrame({"stop": number, "line": line(number), "x": number / 1e6, "y": 1})
        table.to_csv(folder / "stops.csv", index=False)
        fields = {f"STOP_{name.upper()}_FIELD": name for name in ("line", "x", "y")}
        given = {"GTFS": None, "STOPS": folder / "stops.csv", "STOP_CRS": "EPSG:4326"}
        return given | fields | {"STOP_FIELD": "stop"}

    return changes


def years_of_cards(city, folder):
    """Each of 8,000 cards has one journey, on one of 4,000 weekdays."""
    when = np.busday_offset("2010-01-04", np.arange(8000) // 2).astype(str)
    one = frame(city.result("tripchains")["JOURNEYS"]).dropna()[:1]
    table = one.loc[one.index.repeat(8000)].drop(columns=["fid", "day"]).assign(card=range(8000))
    table["departure"] = table["arrival"] = np.char.add(when, " 08:00")
    journeys = layer(table.drop(columns="geometry"), table.geometry, "EPSG:4326")
    return {"INPUT": journeys, "COMMUTERS": layer({"card": range(8000)})}


ONE_LONG_TRIP = FEED["stop_times"] + "".join(f"\nt,,,A,{n}" for n in range(4, 6000))
EVERY_INSTANT = "trip_id,start_time,end_time,headway_secs\nt,06:00:00,22:00:00,0.0001"
TOO_LARGE = [
    TooLarge("stoparrivals", "5.0 GB, and the limit is 4 GB", huge_feed),
    TooLarge("stoparrivals", "limit is 5,000.*trip ids", feed_with(stop_times=ONE_LONG_TRIP)),
    TooLarge("stoparrivals", "limit is 50,000,000", feed_with(frequencies=EVERY_INSTANT)),
    TooLarge("stoparrivals", "50,000 stops on one line", stop_table(50_000, np.zeros_like)),
    TooLarge("tripchains", "50,000 lines.*20,000", stop_table(50_000, np.asarray)),
    TooLarge("stoparrivals", "REACH", lambda city, folder: {"REACH": 1e6}),
    TooLarge("tripchains", "CLOCK_ERROR", lambda city, folder: {"CLOCK_ERROR": 1e6}),
    TooLarge("carroutes", "PATHS", lambda city, folder: {"PATHS": 10**6}),
    TooLarge("choicesets", "BUFFER", lambda city, folder: {"BUFFER": 1e6}),
    TooLarge("choicesets", "32,000,000, and the limit is 20,000,000", years_of_cards),
]
