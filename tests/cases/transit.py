from support.sample import Case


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
        varies=("day", "departure", "arrival"),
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
