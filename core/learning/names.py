"""The learners, in the order of the dialogs. This loads with QGIS, so it imports no library."""

from typing import Literal

Learner = Literal[
    "boosted",
    "forest",
    "lightgbm",
    "xgboost",
    "tree",
    "adaboost",
    "linear",
    "svm",
    "hard vote",
    "soft vote",
    "stack",
    "network",
]
JINAN_LEARNERS: dict[Learner, str] = {
    "boosted": "Boosted trees",
    "forest": "Random forest",
    "lightgbm": "LightGBM",
    "xgboost": "XGBoost",
    "tree": "Decision tree (CART)",
    "adaboost": "AdaBoost",
    "linear": "Logit or linear regression",
    "svm": "Support vector machine",
    "hard vote": "Hard voting",
    "soft vote": "Soft voting",
    "stack": "Stacking",
}
LEARNERS: dict[str, str] = dict(JINAN_LEARNERS.items(), network="Neural network")
CLASSIFIERS_ONLY = ("adaboost", "hard vote")


def learner_title(learner: str, classifies: bool) -> str:
    if learner == "linear":
        return "Multinomial logit" if classifies else "Linear regression"
    return LEARNERS.get(learner, learner)
