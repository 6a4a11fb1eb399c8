from support.sample import Case


def phone_records(city):
    return {
        "INPUT": city / "phone_records.csv",
        "USER_FIELD": "user",
        "TIME_FIELD": "time",
        "PLACE_FIELD": "tower",
        "X_FIELD": "x",
        "Y_FIELD": "y",
        "CRS": "EPSG:32628",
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
