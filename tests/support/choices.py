"""Choices made up from a known logit model, and the way into `core.choice` without QGIS."""

import numpy as np
import pandas as pd

from urbimetry.core.choice.data.sets import LongTable, group_choices
from urbimetry.core.choice.estimation.maximum_likelihood import FitRules, estimate
from urbimetry.core.choice.terms import Specification
from urbimetry.core.progress import Progress

MODES = ["bus", "car", "rail"]
TRUTH = {"constant: car": 0.5, "constant: rail": -0.3, "time": -0.08, "cost": -0.5}


def made_up(people=300, each=1, seed=0, time_spread=0.0):
    """A long table. The time coefficient is normal over people."""
    random, count = np.random.default_rng(seed), people * each
    time, cost = random.uniform(10, 50, (count, 3)), random.uniform(1, 5, (count, 3))
    taste = np.repeat(random.normal(TRUTH["time"], time_spread, people), each)
    utility = [0, 0.5, -0.3] + taste[:, None] * time + TRUTH["cost"] * cost
    chosen = (utility + random.gumbel(size=time.shape)).argmax(axis=1)
    return pd.DataFrame(
        {
            "observation": np.repeat(np.arange(count), 3) + 1,
            "person": np.repeat(np.arange(people), 3 * each) + 1,
            "alternative": np.tile(MODES, count),
            "chosen": np.eye(3, dtype=int)[chosen].ravel(),
            "time": time.ravel(),
            "cost": cost.ravel(),
            "income": np.repeat(random.uniform(20, 80, people), 3 * each),
        }
    )


def sets_and_values(table, fields=("time", "cost", "income")):
    roles = {name: name for name in ("observation", "alternative", "person")} | {"choice": "chosen"}
    columns = {r: pd.Categorical(table[name]).rename_categories(str) for r, name in roles.items()}
    weight = table.weight.to_numpy() if "weight" in table else None
    roles |= {} if weight is None else {"weight": "weight"}
    sets = group_choices(LongTable("made up", roles, **columns, weight=weight), Progress())
    return sets, {name: table[name].to_numpy()[sets.rows] for name in fields}


def fitted(table, draws=200, **specification):
    specification = Specification(**{"variables": ["time", "cost"]} | specification)
    return estimate(
        *sets_and_values(table), specification, FitRules(draws, 1, 200, False), Progress()
    )
