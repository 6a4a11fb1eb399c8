import io
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stderr
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...core.learning.learners.tree_conversion import from_lightgbm, from_sklearn
from ...core.learning.models.model import Model, describe
from ...core.model_file import load_model, save_model
from ...core.progress import Progress
from ...core.threads import thread_count
from ...sample.city import City
from ...sample.datasets import SampleLayer
from ...sample.parts import survey
from ..harness import Bench

STUDY_ROWS = 1937
FIELDS = ["resident_density", "job_density", "station_km", "centre_km", "commute_km"]
FIELDS += ["age", "cars", "children", "income"]
LEARNING_RATE, PEER_TREES = 0.05, 200


def bench_explainmodel(bench: Bench) -> None:
    """Ours runs from file to file; the peers only compute, on a model in memory."""
    import lightgbm
    from sklearn.ensemble import RandomForestRegressor

    trips, drives = _london(bench)
    forest = RandomForestRegressor(200, max_depth=6, max_features=1 / 3, random_state=0)
    forest.fit(trips, drives)
    settings = {"objective": "binary", "verbose": -1, "num_threads": 1}
    booster = lightgbm.train(settings, lightgbm.Dataset(trips, drives), 300)
    rows = trips.sample(round(20_000 * bench.scale), replace=bench.scale > 1, random_state=0)
    parameters = {
        "INPUT": bench.save("trips.csv", SampleLayer("", rows.reset_index(drop=True))),
        "MODEL": bench.path("model.urbimodel"),
        "OUTPUT": bench.path("drivers.csv"),
    }
    for title, library_model, trees in (
        ("a forest of 200 trees of depth 6", forest, from_sklearn(forest)),
        ("300 boosted trees of 31 leaves", booster, from_lightgbm(booster)),
    ):
        classes = ["no", "yes"] if trees.link == "logistic" else []
        save_model(Model("", "drives", classes, describe(trips), trees), Path(parameters["MODEL"]))
        found: dict[str, Any] = {}
        peers = {n: partial(_peer_shap, n, library_model, rows, found) for n in ("shap", "woodelf")}
        row = bench.tool(f"SHAP of {title}, {len(rows):,} rows", "explainmodel", parameters, peers)
        if found:
            ours = pd.read_csv(parameters["OUTPUT"])[[f"shap_{name}" for name in rows]].to_numpy()
            gap = np.abs(ours - found["shap"]).max()
            assert gap < 1e-6, gap
            ratio = row.peers["shap"] / row.seconds
            row.note = f"{ratio:.0f}x shap (goal 8x); values differ by at most {gap:.0e}."


def bench_nanjing_sweep(bench: Bench) -> None:
    _sweep(bench, range(1, 50, 8), "1 to 49 in steps of 8")


def bench_full_nanjing_sweep(bench: Bench) -> None:
    _sweep(bench, range(1, 50), "1 to 49")


def _london(bench: Bench) -> tuple[pd.DataFrame, Any]:
    trips = pd.read_csv(bench.data("lpmc/lpmc_2014_15.csv"))
    modes = trips["travel_mode"]
    return trips.loc[:, "day_of_week":"cost_driving_total"], (modes == modes.mode()[0]).to_numpy(
        int
    )


def _peer_shap(name: str, model: Any, rows: pd.DataFrame, found: dict[str, Any]) -> None:
    import shap
    from woodelf import WoodelfExplainer

    explainer = shap.TreeExplainer if name == "shap" else WoodelfExplainer
    with redirect_stderr(io.StringIO()):  # progress bars
        found[name] = explainer(model).shap_values(rows)


def _sweep(bench: Bench, depths: Sequence[int], label: str) -> None:
    """Both sweep all rows for the model, and again inside each of five folds for its score."""
    import processing

    count = round(STUDY_ROWS * bench.scale)
    commuters = survey.commuters(City(bench.scale))
    known, unseen = commuters.iloc[:count], commuters.iloc[count:]
    source, model = bench.save("commuters.csv", SampleLayer("", known)), bench.path("m.urbimodel")
    training = {
        "TARGET": "minutes",
        "FEATURES": FIELDS,
        "GROUP_FIELD": "household_id",
        "DEPTHS": ",".join(map(str, depths)),
        "LEARNING_RATE": LEARNING_RATE,
    }
    shared = {"INPUT": source, "MODEL": model, "OUTPUT": "TEMPORARY_OUTPUT"}
    found: dict[str, Any] = {}

    def ours() -> None:
        processing.run("urbimetry:trainmodel", shared | training)
        processing.run("urbimetry:explainmodel", shared | {"REPORT": bench.path("report.html")})

    def peer() -> None:
        table, start = pd.read_csv(source), time.perf_counter()
        best = _sklearn_sweep(table, depths)
        _sklearn_plots(best, table, bench.path("plots.svg"))
        found.update(best=best, unscored=time.perf_counter() - start)
        for train, test in _folds(table):
            _sklearn_sweep(table.iloc[train], depths).predict(table[FIELDS].to_numpy(float)[test])

    title = (
        f"`trainmodel`, `explainmodel`: Nanjing's sweep of depths {label}, {count:,} rows, plots"
    )
    row = bench.call(title, ours, {"scikit-learn": peer}, goal=2)
    if found:
        x = unseen[FIELDS].to_numpy(float)
        predictions = (
            load_model(Path(model), Model).predict(x, Progress())[:, 0],
            found["best"].predict(x),
        )
        own, other = (np.sqrt(np.mean((each - unseen["minutes"]) ** 2)) for each in predictions)
        row.note = (
            f"RMSE on {len(x):,} other commuters {own:.3f}; scikit-learn's {other:.3f}. With no "
            f"score from outer folds, as in the study, it takes {found['unscored']:.1f} s."
        )


def _folds(table: pd.DataFrame) -> list[Any]:
    from sklearn.model_selection import GroupKFold

    return list(GroupKFold(5).split(table, groups=table["household_id"]))


def _sklearn_sweep(table: pd.DataFrame, depths: Sequence[int]) -> Any:
    from sklearn.ensemble import GradientBoostingRegressor

    x, y = table[FIELDS].to_numpy(float), table["minutes"].to_numpy()
    # R gbm's defaults, which the study used: half the rows for each tree, ten in a leaf.
    fixed = {"subsample": 0.5, "min_samples_leaf": 10, "max_depth": None, "random_state": 0}
    boosting = partial(GradientBoostingRegressor, learning_rate=LEARNING_RATE, **fixed)

    def errors(depth: int) -> Any:
        total = np.zeros(PEER_TREES)
        for train, test in _folds(table):
            each = boosting(n_estimators=PEER_TREES, max_leaf_nodes=depth + 1).fit(
                x[train], y[train]
            )
            total += [np.sum((stage - y[test]) ** 2) for stage in each.staged_predict(x[test])]
        return total

    with ThreadPoolExecutor(thread_count()) as pool:
        curves = np.array(list(pool.map(errors, depths)))
    place, trees = np.unravel_index(curves.argmin(), curves.shape)
    return boosting(n_estimators=trees + 1, max_leaf_nodes=depths[int(place)] + 1).fit(x, y)


def _sklearn_plots(best: Any, table: pd.DataFrame, path: str) -> None:
    from matplotlib.figure import Figure
    from sklearn.inspection import PartialDependenceDisplay

    figure, x = Figure(figsize=(8, 7)), table[FIELDS].to_numpy(float)
    PartialDependenceDisplay.from_estimator(best, x, range(len(FIELDS)), ax=figure.subplots())
    figure.savefig(path)
