import numpy as np
import pandas as pd

from support.sample import Case, TooLarge

INDICATORS = ["resident_density", "job_density", "centre_km", "station_km"]

CASES = [
    Case(
        "twostepcluster",
        lambda city: {"INPUT": city / "zones.gpkg", "FEATURES": INDICATORS},
        extends={"OUTPUT": "INPUT"},
    ),
    Case(
        "screenvariables",
        lambda city: {
            "INPUT": city / "commuters.csv",
            "FEATURES": [*INDICATORS, "commute_km", "segment", "gender", "cars"],
            "TARGET": "minutes",
            "CATEGORICAL": ["cars"],
        },
    ),
    Case(
        "attachzones",
        lambda city: {
            "INPUT": city / "commuters.csv",
            "ZONES": city / "zones.gpkg",
            "FIELDS": INDICATORS,
            "ZONE_FIELD": "zone_id",
            "ORIGIN_FIELD": "home_zone",
            "DESTINATION_FIELD": "work_zone",
        },
        extends={"OUTPUT": "INPUT"},
    ),
    Case(
        "travelprofile",
        lambda city: {
            "INPUT": city / "trips.csv",
            "MODE_FIELD": "mode",
            "DISTANCE_FIELD": "metres",
            "TIME_FIELD": "departure",
            "WEIGHT_FIELD": "weight",
        },
    ),
]


def _classes(count, fields):
    """A table of 20,000 rows whose fields each hold this many classes."""

    def changes(city, folder):
        codes = np.random.default_rng(0).integers(count, size=(20_000, fields))
        table = pd.DataFrame(codes).add_prefix("code")
        table.to_csv(folder / "codes.csv", index=False)
        names = {"FEATURES": list(table), "CATEGORICAL": list(table), "TARGET": None}
        return {"INPUT": folder / "codes.csv", **names}

    return changes


TOO_LARGE = [
    TooLarge("twostepcluster", "categories, and the limit is 100", _classes(20_000, 1)),
    TooLarge("twostepcluster", "5,000 columns, and the limit is 1,000", _classes(100, 50)),
    TooLarge("screenvariables", "5,000 columns, and the limit is 1,000", _classes(100, 50)),
    TooLarge("travelprofile", "limit is 100", lambda city, folder: {"MODE_FIELD": "metres"}),
    TooLarge(
        "travelprofile",
        "up to 100 rising numbers",
        lambda city, folder: {"BANDS": ["metres", " ".join(map(str, range(100_000)))]},
    ),
]
