"""The learners, in the order of the dialog. This loads with QGIS, so it imports nothing."""

LEARNERS = {
    "blend": "Blend of a logit and a forest",
    "forest": "Random forest",
    "tree": "Decision tree",
    "xgboost": "XGBoost",
}
