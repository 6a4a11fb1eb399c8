from support.sample import Case

CASES = [
    Case(
        "trainmodel",
        lambda city: {
            "INPUT": city / "zones.gpkg",
            "TARGET": "resident_density",
            "FEATURES": ["job_density", "station_km", "centre_km"],
        },
        extends={"OUTPUT": "INPUT"},
    ),
    Case(
        "comparemodels",
        lambda city: {
            "INPUT": city / "trips.csv",
            "TARGET": "mode",
            "FEATURES": ["age", "licence", "cars", "income", "purpose", "metres"],
            "GROUP_FIELD": "household_id",
            "LEARNERS": [0, 4, 6],
        },
        varies=("seconds",),
    ),
    Case(
        "predict",
        lambda city: {"INPUT": city / "zones.gpkg", "MODEL": city.result("trainmodel")["MODEL"]},
        extends={"OUTPUT": "INPUT"},
    ),
    Case(
        "explainmodel",
        lambda city: {"INPUT": city / "zones.gpkg", "MODEL": city.result("trainmodel")["MODEL"]},
        extends={"OUTPUT": "INPUT"},
    ),
]
