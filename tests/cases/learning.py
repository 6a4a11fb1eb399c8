import numpy as np
import pandas as pd

from support import run
from support.sample import Case, TooLarge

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


def codes(folder, rows, fields, categories, **changes):
    """Examples with a target `y`, and fields of whole numbers."""
    numbers = np.random.default_rng(0).integers(0, categories, (rows, fields + 1))
    names = [f"code{n}" for n in range(fields)]
    pd.DataFrame(numbers, columns=["y", *names]).to_csv(folder / "codes.csv", index=False)
    return {"INPUT": folder / "codes.csv", "TARGET": "y", "FEATURES": names} | changes


def many_categories(city, folder):
    examples = codes(folder, 2000, 25, 200, GROUP_FIELD=None)
    return examples | {"CATEGORICAL": examples["FEATURES"]}


def many_draws(city, folder):
    model = folder / "linear.urbimodel"
    run("trainmodel", **codes(folder, 200, 30, 99), LEARNER=6, MODEL=model)
    return {"INPUT": codes(folder, 20_000, 30, 99)["INPUT"], "MODEL": model, "DRAWS": 1000}


TOO_LARGE = [
    TooLarge(
        "trainmodel",
        "classes; the limit is 50",
        lambda city, folder: codes(folder, 50_000, 1, 10**9, TASK=2),
    ),
    TooLarge(
        "trainmodel",
        "there may be 1 to 30 segments",
        lambda city, folder: codes(folder, 5000, 1, 40, SEGMENT_FIELD="code0"),
    ),
    TooLarge("trainmodel", "up to 100 whole numbers", lambda city, folder: {"DEPTHS": "1-1000"}),
    TooLarge(
        "trainmodel",
        "trees would take about .* the limit is 8 GB",
        lambda city, folder: codes(folder, 5000, 2, 999, LEARNER=1, TREES=100_000),
    ),
    TooLarge(
        "trainmodel",
        "rows of 100 fields would take about .* the limit is 8 GB",
        lambda city, folder: codes(folder, 100_000, 100, 9, FOLDS=50, SEGMENT_FIELD="code0"),
    ),
    TooLarge("comparemodels", "other than trees take 4,000 inputs", many_categories),
    TooLarge("explainmodel", "predictions; the limit is 1,000,000,000", many_draws),
]
