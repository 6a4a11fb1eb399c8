"""A mode-choice survey: a row per trip, with the time and cost of each mode."""

import numpy as np
import pandas as pd

from ..city import City
from ..datasets import Dataset, SampleLayer
from . import land

MODES = ("car", "cycle", "transit")
WALK_PENALTY = 2.0
"""A minute on foot weighs as much as this many in a vehicle."""
_PEOPLE_AT_SIZE_ONE = 2400
_TRIPS_EACH = 4
_DETOUR = 1.3


def datasets(city: City) -> dict[str, Dataset]:
    return {"choice_survey.gpkg": choice_survey(city)}


def choice_survey(city: City) -> SampleLayer:
    """Each person takes the mode that seems the least trouble, in minutes. Nobody is a logit."""
    rng, blocks = city.random("choice survey"), city.blocks
    people = max(300, round(_PEOPLE_AT_SIZE_ONE * city.size))
    person = np.repeat(np.arange(people), _TRIPS_EACH)
    count = len(person)
    home = city.scatter(blocks.residents, people, rng)[person]
    goal = city.scatter(blocks.jobs, count, rng)
    income = rng.lognormal(np.log(38), 0.45, people)[person]
    km = 0.4 + _DETOUR * np.linalg.norm(goal - home, axis=1) / 1000
    at_home, at_goal = city.intensity(home), city.intensity(goal)
    by_rail = np.maximum(city.station_distance(home), city.station_distance(goal)) < 700

    def about(value: float) -> np.ndarray:
        return value * rng.lognormal(0, 0.2, count)

    attributes = {
        "time": [
            3 + km * about(1.5) * (1 + at_goal),
            1 + km * about(4.2),
            about(3) / np.sqrt(at_home) + km * np.where(by_rail, about(1.8), about(3.2)),
        ],
        "cost": [
            0.2 * km + about(4) * at_goal**2,
            np.zeros_like(km),
            1.2 + 0.4 * (km // 2) + 0.5 * by_rail,
        ],
        "walk": [1 + about(4) * at_goal, about(1), about(1.6) / np.sqrt(at_home) + about(2.5)],
    }
    minutes, cost, walk = (np.column_stack(columns).round(1) for columns in attributes.values())
    minutes_per_coin = 6 * (38 / income) ** 0.5 * rng.lognormal(0, 0.4, people)[person]
    trouble = minutes + WALK_PENALTY * walk + minutes_per_coin[:, None] * cost + [0, 16, -4]
    trouble += rng.normal(0, 3, (people, 3))[person] + rng.normal(0, 7, (count, 3))
    has_car = (rng.random(people)[person] < 0.95 - 0.5 * at_home).astype(int)
    trouble[has_car == 0, 0] = np.inf

    mode = np.array(MODES, object)[trouble.argmin(axis=1)]
    mode[rng.random(count) < 0.005] = None
    columns = {
        "person": person + 1,
        "zone_id": land.zone_of(city, home),
        "income": 1000 * income.round(),
        "mode": mode,
        "car_available": has_car,
    }
    for name, values in zip(attributes, (minutes, cost, walk), strict=True):
        values[has_car == 0, 0] = np.nan
        columns |= {f"{each}_{name}": values[:, place] for place, each in enumerate(MODES)}
    return SampleLayer(
        "Trips from home, with the mode taken and each mode's minutes, cost and minutes on foot. "
        "A few lack the mode.",
        pd.DataFrame(columns),
        home,
    )
