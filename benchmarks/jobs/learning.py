"""The learning tools beside plain scripts of scikit-learn, LightGBM and XGBoost."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from ...core.learning.data.folds import make_folds
from ...core.learning.learners.tree_conversion import from_lightgbm
from ...core.learning.models.model import Model, describe
from ...core.model_file import save_model
from ...sample.city import City
from ...sample.parts import survey
from ..harness import Bench

_TRIP_FIELDS = ["age", "gender", "licence", "cars", "children", "income", "purpose", "metres"]
_TRIP_FIELDS += ["origin_x", "origin_y", "destination_x", "destination_y"]
_TRIPS_AT_SIZE_ONE = 14_000
_ONE_SPLIT = 4


def bench_trainmodel(bench: Bench) -> None:
    from lightgbm import LGBMClassifier
    from sklearn.model_selection import GroupKFold, cross_val_predict

    file, fields = _london(bench, bench.scale)
    parameters = {"INPUT": file, "TARGET": "travel_mode", "FEATURES": fields}
    parameters |= {"GROUP_FIELD": "household_id", "OUTPUT": bench.path("predicted.csv")}
    parameters["MODEL"] = bench.path("london.urbimodel")

    def script() -> None:
        trips, model = pd.read_csv(file), LGBMClassifier(verbose=-1)
        x, y, groups = trips[fields], trips["travel_mode"], trips["household_id"]
        p = cross_val_predict(model, x, y, groups=groups, cv=GroupKFold(5), method="predict_proba")
        trips = trips.assign(predicted=p.argmax(axis=1)).join(pd.DataFrame(p).add_prefix("p_"))
        trips.to_csv(bench.path("peer.csv"))
        model.fit(x, y).booster_.save_model(bench.path("peer.txt"))

    def scores(name: str) -> str:
        trips = pd.read_csv(bench.path(name))
        chosen = trips.filter(regex="^p_").to_numpy()[trips.index, trips["travel_mode"]]
        right = (trips["predicted"] == trips["travel_mode"]).mean()
        return f"{right:.1%} and {np.exp(np.log(chosen).mean()):.1%}"

    label = f"{26_320 * bench.scale:,.0f} London trips, five folds and the final model"
    row = bench.tool(label, "trainmodel", parameters, {"LightGBM's defaults": script}, goal=1)
    if row.peers:
        row.note = f"Accuracy and GMPCA {scores('predicted.csv')}; LightGBM {scores('peer.csv')}."


def bench_predict(bench: Bench) -> None:
    import lightgbm

    file, fields = _london(bench, 8 * bench.scale)
    trips = pd.read_csv(file, nrows=26_320)
    booster = lightgbm.LGBMClassifier(verbose=-1).fit(trips[fields], trips["travel_mode"]).booster_
    booster.save_model(bench.path("lightgbm.txt"))
    model = Model(
        "lightgbm", "travel_mode", [*"0123"], describe(trips[fields]), from_lightgbm(booster)
    )
    save_model(model, Path(bench.path("lightgbm.urbimodel")))

    def script() -> None:
        trips = pd.read_csv(file)
        p = lightgbm.Booster(model_file=bench.path("lightgbm.txt")).predict(trips[fields])
        trips = trips.assign(predicted=p.argmax(axis=1)).join(pd.DataFrame(p).add_prefix("p_"))
        trips.to_csv(bench.path("peer.csv"))

    parameters = {"INPUT": file, "MODEL": bench.path("lightgbm.urbimodel")}
    parameters["OUTPUT"] = bench.path("applied.csv")
    label = f"400 trees on {8 * 26_320 * bench.scale:,.0f} trips"
    if bench.tool(label, "predict", parameters, {"pandas and LightGBM": script}).peers:
        ours, theirs = (pd.read_csv(bench.path(n))["p_3"] for n in ("applied.csv", "peer.csv"))
        np.testing.assert_allclose(ours, theirs, atol=1e-9)

    x = trips[fields].to_numpy(np.float32).repeat(round(4 * bench.scale), axis=0)
    np.random.default_rng(0).shuffle(x)
    peer = {"LightGBM": lambda: booster.predict(x, num_threads=1)}
    bench.call(
        f"400 trees on {len(x):,} rows in memory, one thread",
        lambda: model.predictor.predict(x),
        peer,
    )


def bench_comparemodels(bench: Bench) -> None:
    _eleven_learners(bench, round(3000 * bench.scale))


def bench_full_comparemodels(bench: Bench) -> None:
    _eleven_learners(bench, 12_000)
    parameters = _comparison(bench, 80_000)
    bench.tool("eleven learners on 80,000 trips, five folds", "comparemodels", parameters)


def _eleven_learners(bench: Bench, count: int) -> None:
    parameters = _comparison(bench, count) | {"FOLDS_BY": _ONE_SPLIT}
    file = str(parameters["INPUT"])
    theirs: list[float] = []
    peer = {"scikit-learn script": lambda: theirs.extend(_plain_comparison(file))}
    label = f"eleven learners on {count:,} trips (a size that the script finishes), one 70/30 split"
    row = bench.tool(label, "comparemodels", parameters, peer, goal=2)
    if row.peers:
        ours = pd.read_csv(parameters["OUTPUT"])["accuracy"]
        row.note = (
            f"Best accuracy {ours.max():.1%} and mean {ours.mean():.1%}; "
            f"the script's {max(theirs):.1%} and {np.mean(theirs):.1%}."
        )


def _comparison(bench: Bench, count: int) -> dict[str, Any]:
    file = bench.path(f"trips_{count}.csv")
    survey.trips(City(max(1, count / _TRIPS_AT_SIZE_ONE))).head(count).to_csv(file, index=False)
    inputs = {"INPUT": file, "TARGET": "mode", "FEATURES": _TRIP_FIELDS}
    return inputs | {"GROUP_FIELD": "household_id", "OUTPUT": bench.path("scores.csv")}


def _plain_comparison(file: str) -> list[float]:
    """The libraries' defaults, on the same split, with every core where they can use it."""
    import joblib
    from lightgbm import LGBMClassifier
    from sklearn import ensemble
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import scale
    from sklearn.svm import SVC
    from sklearn.tree import DecisionTreeClassifier
    from xgboost import XGBClassifier

    trips = pd.read_csv(file)
    x = scale(pd.get_dummies(trips[_TRIP_FIELDS]).to_numpy(float))
    y, groups = pd.Categorical(trips["mode"]).codes, pd.Categorical(trips["household_id"]).codes
    held = make_folds(len(y), scheme="split", groups=groups.astype(int), classes=y).of_row == 0
    singles = {
        "svm": SVC(probability=True),
        "xgboost": XGBClassifier(n_jobs=1),
        "lightgbm": LGBMClassifier(n_jobs=1, verbose=-1),
        "adaboost": ensemble.AdaBoostClassifier(),
        "cart": DecisionTreeClassifier(max_depth=10),
        "gbdt": ensemble.GradientBoostingClassifier(),
        "forest": ensemble.RandomForestClassifier(),
    }
    members = list(singles.items())
    votes = [ensemble.VotingClassifier(members[:2], voting=kind) for kind in ("hard", "soft")]
    stack = ensemble.StackingClassifier(members, SVC(), n_jobs=-1)
    with warnings.catch_warnings(), joblib.parallel_config("threading"):
        warnings.simplefilter("ignore")
        fitted = [m.fit(x[~held], y[~held]) for m in (LogisticRegression(), *votes, stack)]
        return [model.score(x[held], y[held]) for model in (*fitted, *stack.estimators_)]


def _london(bench: Bench, copies: float) -> tuple[str, list[str]]:
    file = bench.data("lpmc/lpmc_2014_15.csv")
    header, *lines = Path(file).read_text().splitlines(keepends=True)
    if copies != 1:
        file = bench.path(f"london_{copies:g}.csv")
        repeated = lines * int(np.ceil(copies))
        Path(file).write_text(header + "".join(repeated[: round(copies * len(lines))]))
    return file, header.strip().split(",")[2:]
