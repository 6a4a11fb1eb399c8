import numpy as np
import pandas as pd
import shapely
from osgeo import gdal

from support import layer
from support.sample import Case, TooLarge

CRS = "EPSG:32628"


def phone_records(city):
    return {
        "INPUT": city / "phone_records.csv",
        "USER_FIELD": "user",
        "TIME_FIELD": "time",
        "PLACE_FIELD": "tower",
        "X_FIELD": "x",
        "Y_FIELD": "y",
        "CRS": CRS,
    }


def stays(city):
    return {"INPUT": city.result("staypoints")["OUTPUT"], "PLACE_FIELD": "place"}


CASES = [
    Case("staypoints", phone_records),
    Case("staypointsfiles", phone_records),
    Case("flownetwork", lambda city: stays(city) | {"PERIODS": "07:00-10:00"}),
    Case(
        "kriging",
        lambda city: {"INPUT": city / "home_sales.gpkg", "FIELD": "price", "CELL_SIZE": 50},
    ),
    Case("gravityflowkriging", lambda city: stays(city) | {"CELL_SIZE": 100}),
    Case(
        "aggregateflows",
        lambda city: {
            "INPUT": city.result("flownetwork")["LINKS"],
            "ZONES": city / "zones.gpkg",
            "ZONE_FIELD": "zone_id",
        },
    ),
]


def one_busy_day(count):
    """Every stay at a place of its own."""

    def changes(city, folder):
        rows = np.arange(count)
        stays = {"user": 1, "arrival": 1_711_440_000 + rows / 1000, "place": rows}
        pd.DataFrame(stays | {"x": 500_000 + rows, "y": 3e6}).to_csv(folder / "stays.csv")
        table = {"X_FIELD": "x", "Y_FIELD": "y", "CRS": CRS, "PERIODS": None}
        return table | {"INPUT": folder / "stays.csv", "CENTRALITIES": True}

    return changes


def huge_template(city, folder):
    with gdal.ExceptionMgr():
        size = {"width": 90_000, "height": 90_000}
        gdal.Translate(str(folder / "t.vrt"), city.result("kriging")["OUTPUT"], **size).Close()
    return {"TEMPLATE": folder / "t.vrt"}


def long_thin_surface(city, folder):
    points = layer({"price": [1, 2, 3]}, [(500_000 + x, 3e6) for x in (0, 10, 5000)], CRS)
    return {"INPUT": points, "CELL_SIZE": 1e-5}


def many_zones(city, folder):
    x = 500_000 + np.arange(5001)
    zones = layer({"zone_id": x}, shapely.box(x, 3e6, x + 1, 3e6 + 1), CRS)
    trips = layer({"a": x[:1], "b": x[1:2]})
    return {"INPUT": trips, "ZONES": zones, "ORIGIN_FIELD": "a", "DESTINATION_FIELD": "b"}


_MINUTES = ",".join(f"{hour}:{minute}-0" for hour in range(24) for minute in range(10, 60))
TOO_LARGE = [
    TooLarge("flownetwork", "over 20,000,000 links", one_busy_day(50_000)),
    TooLarge("flownetwork", "GraphML take at most 2,000,000", one_busy_day(2100)),
    TooLarge("flownetwork", "1,200 periods.*96", lambda *_: {"PERIODS": _MINUTES}),
    TooLarge("kriging", "larger cells", lambda *_: {"CELL_SIZE": 0.01}),
    TooLarge("kriging", "100,000 across", long_thin_surface),
    TooLarge("kriging", "2,000,000,000 in all", huge_template),
    TooLarge("kriging", "at most 256", lambda *_: {"NEIGHBOURS": 257}),
    TooLarge("gravityflowkriging", "larger cells", lambda *_: {"CELL_SIZE": 0.01}),
    TooLarge("aggregateflows", "at most 5,000 zones", many_zones),
]
