import numpy as np
import pandas as pd

from support import run
from support.sample import Case, TooLarge

CASES = [
    Case(
        "widetolong",
        lambda city: {"INPUT": city / "choice_survey.gpkg", "CHOICE_FIELD": "mode"},
        follows_row_order="An observation's id is the number of its row.",
    ),
    Case(
        "estimatelogit",
        lambda city: {
            "INPUT": city.result("widetolong")["OUTPUT"],
            "OBSERVATION_FIELD": "observation",
            "ALTERNATIVE_FIELD": "alternative",
            "CHOICE_FIELD": "chosen",
            "PERSON_FIELD": "person",
            "VARIABLES": ["time", "cost", "walk"],
            "LOGNORMAL": ["cost"],
            "DRAWS": 200,
        },
        refuses_holes="lists 'car' twice",
    ),
    Case(
        "applylogit",
        lambda city: {
            "INPUT": city.result("widetolong")["OUTPUT"],
            "MODEL": city.result("estimatelogit")["MODEL"],
            "SCENARIO": "cost of transit x 0.8",
            "ZONES": city / "zones.gpkg",
        },
        extends={"OUTPUT": "INPUT", "OUTPUT_ZONES": "ZONES"},
        refuses_holes="lists 'car' twice",
    ),
]


def _long(folder, observations, alternatives):
    rows = np.arange(observations * alternatives)
    table = pd.DataFrame(
        {
            "observation": rows // alternatives,
            "alternative": rows % alternatives,
            "chosen": 1 * (rows % alternatives == rows // alternatives % alternatives),
            "time": rows % 7,
        }
    )
    table.to_csv(folder / "long.csv", index=False)
    return folder / "long.csv"


def _estimate(observations, alternatives, **changes):
    plain = {"VARIABLES": ["time"], "LOGNORMAL": None, "PERSON_FIELD": None}
    return lambda city, folder: (
        {"INPUT": _long(folder, observations, alternatives)} | plain | changes
    )


def _apply(**changes):
    def to_many_alternatives(city, folder):
        table, model = _long(folder, 5, 5000), folder / "many.urbimodel"
        run("estimatelogit", INPUT=table, VARIABLES=["time"], CONSTANTS=False, MODEL=model)
        return {"INPUT": table, "MODEL": model, "SCENARIO": None} | changes

    return to_many_alternatives


def _wide(rows, alternatives):
    def changes(city, folder):
        pd.DataFrame({"mode": np.arange(rows) % alternatives}).to_csv(folder / "wide.csv")
        return {"INPUT": folder / "wide.csv"}

    return changes


TOO_LARGE = [
    TooLarge("widetolong", "2 to 1,000 alternatives", _wide(50_000, 50_000)),
    TooLarge("widetolong", "the limit is 50,000,000", _wide(100_000, 1000)),
    TooLarge("estimatelogit", "over 300 coefficients", _estimate(5, 5000)),
    TooLarge("estimatelogit", "the limit of 250,000,000", _estimate(3000, 290)),
    TooLarge(
        "estimatelogit", "200 alternatives", _estimate(5, 5000, CONSTANTS=False, RANDOM=["time"])
    ),
    TooLarge(
        "estimatelogit",
        "50 random terms",
        _estimate(99, 60, VARIABLES=None, SPECIFIC_VARIABLES=["time"], RANDOM=["time"]),
    ),
    TooLarge("estimatelogit", "DRAWS", lambda city, folder: {"DRAWS": 1_000_000}),
    TooLarge(
        "estimatelogit",
        "1 to 8 terms",
        _estimate(
            200,
            20,
            VARIABLES=None,
            SPECIFIC_VARIABLES=["time"],
            RANDOM=["time"],
            SEARCH_RANDOM=True,
        ),
    ),
    TooLarge(
        "applylogit",
        "a map by zone takes up to 200",
        _apply(ZONE_FIELD="zone_id", ORIGIN_FIELD="observation"),
    ),
    TooLarge(
        "applylogit", "calibration takes up to 200", _apply(ZONES=None, OBSERVED_SHARES="1 = 1")
    ),
]
