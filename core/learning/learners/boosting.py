"""Gradient boosting by LightGBM, XGBoost and scikit-learn, round by round for early stopping."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...arrays import Floats, Mask
from ..data.examples import Examples
from ..models.links import apply_link
from ..models.trees import TreeEnsemble
from .ordinal import OrdinalEncoding
from .settings import LearnerSettings
from .tree_conversion import (
    from_lightgbm,
    from_sklearn_trees,
    from_xgboost,
    with_new_gaps_on_larger_side,
)

_QUIET_AND_SINGLE = {"num_threads": 1, "verbose": -1}  # folds run side by side instead


def lightgbm_bins(examples: Examples, max_bins: int) -> Any:
    """LightGBM's histogram bins. They read no target, so all folds can share them."""
    import lightgbm

    options = {"max_bin": max_bins, "min_data_in_bin": 1, "feature_pre_filter": False}
    categorical = np.flatnonzero(examples.categories).tolist()
    return lightgbm.Dataset(
        examples.x, categorical_feature=categorical, params=options | _QUIET_AND_SINGLE
    ).construct()


class LightGbm:
    rounds_per_check = 10

    def __init__(
        self, examples: Examples, held: Mask, settings: LearnerSettings, bins: Any, by_node: bool
    ) -> None:
        """`by_node` draws the variables at each split, not once for each tree."""
        import lightgbm

        self._train, self._x = examples.take(~held), examples.x[held]
        train = self._train
        rows = bins.subset(np.flatnonzero(~held).tolist()).construct()
        rows.set_label(train.standardised(train.y)).set_weight(train.relative_weights)
        rows.set_init_score(np.repeat(train.standardised(train.base), len(train)))
        objectives = {"identity": "regression", "logistic": "binary", "softmax": "multiclass"}
        options = {
            "objective": objectives[train.link],
            "num_class": len(train.base),
            "learning_rate": settings.learning_rate,
            "num_leaves": max(2, settings.leaves or 1024),
            "max_depth": settings.depth,
            "min_data_in_leaf": settings.min_leaf,
            "min_data_per_group": settings.min_leaf,
            "bagging_fraction": settings.subsample,
            "bagging_freq": 1,
            "feature_fraction_bynode" if by_node else "feature_fraction": settings.feature_fraction,
            "lambda_l2": settings.penalty,
            "force_row_wise": True,
            "metric": "none",
            "seed": settings.seed,
        }
        self._booster = lightgbm.Booster(bins.params | options, rows)
        self._raw, self._scored = np.tile(train.base, (len(self._x), 1)), 0

    def add_rounds(self, rounds: int) -> None:
        import lightgbm

        # LightGBM keeps its verbosity by thread, and sets it only as it reads parameters.
        lightgbm.Dataset(np.zeros((1, 1)), params=_QUIET_AND_SINGLE).construct()
        for _ in range(rounds):
            self._booster.update()

    def validation_predictions(self) -> Floats:
        if self._booster.current_iteration() > self._scored:
            added = self._booster.predict(self._x, self._scored, raw_score=True, num_threads=1)
            self._raw = self._raw + self._train.scale * added.reshape(self._raw.shape)
            self._scored = self._booster.current_iteration()
        return apply_link(self._train.link, self._raw)

    def predictor(self) -> TreeEnsemble:
        weighted = bool(np.ptp(self._train.relative_weights))
        trees = from_lightgbm(self._booster, self._train.base, weighted=weighted)
        trees = with_new_gaps_on_larger_side(trees, self._train.x)
        return replace(trees, value=self._train.scale * trees.value)


class XgBoost:
    rounds_per_check = 10

    def __init__(self, examples: Examples, held: Mask, settings: LearnerSettings) -> None:
        import xgboost

        self._train = train = examples.take(~held)
        objectives = {
            "identity": "reg:squarederror",
            "logistic": "binary:logistic",
            "softmax": "multi:softprob",
        }
        self._rows, self._held = (
            xgboost.DMatrix(
                part.x,
                train.standardised(part.y),
                weight=part.relative_weights,
                base_margin=np.tile(train.standardised(train.base), (len(part), 1)),
                feature_types=["c" if count else "q" for count in train.categories],
                enable_categorical=True,
                nthread=1,
            )
            for part in (train, examples.take(held if held.any() else np.arange(1)))
        )
        # XGBoost measures a leaf by the sum of its Hessians, not its rows.
        hessian = np.mean(train.mean * (1 - train.mean)) if train.class_count else 1
        options = {
            "objective": objectives[train.link],
            "num_class": train.class_count if train.class_count > 2 else 0,
            "tree_method": "hist",
            "learning_rate": settings.learning_rate,
            "max_depth": settings.depth,
            "max_leaves": settings.leaves,
            "grow_policy": "depthwise" if settings.depth else "lossguide",
            "min_child_weight": settings.min_leaf * hessian,
            "subsample": settings.subsample,
            "colsample_bytree": settings.feature_fraction,
            "max_bin": settings.max_bins,
            "reg_lambda": settings.penalty,
            "nthread": 1,
            "seed": settings.seed,
            "seed_per_iteration": True,  # its generator is shared by all models on a thread
            "verbosity": 0,
        }
        self._booster = xgboost.Booster(options, [self._rows, self._held])

    def add_rounds(self, rounds: int) -> None:
        for _ in range(rounds):
            self._booster.update(self._rows, self._booster.num_boosted_rounds())

    def validation_predictions(self) -> Floats:
        raw = self._booster.predict(self._held, output_margin=True, strict_shape=True)
        return apply_link(
            self._train.link, self._train.centre + self._train.scale * raw.astype(float)
        )

    def predictor(self) -> TreeEnsemble:
        trees = from_xgboost(self._booster, self._train.base)
        return replace(trees, value=self._train.scale * trees.value)


class SklearnBoosting:
    """In place of LightGBM where that cannot load. It is several times slower."""

    rounds_per_check = 10

    def __init__(self, examples: Examples, held: Mask, settings: LearnerSettings) -> None:
        from sklearn.ensemble import GradientBoostingClassifier, GradientBoostingRegressor

        from .sklearn_trees import tree_options

        self._train, self._x = examples.take(~held), examples.x[held]
        self._encoding = OrdinalEncoding.of(self._train, settings.max_bins)
        train, bins = self._train, self._encoding.encoded()
        # It refuses a class with no row, so each gets one more, of almost no weight.
        extra = np.arange(train.class_count)
        self._data = (
            np.vstack([bins, bins[np.zeros_like(extra)]]),
            np.append(train.standardised(train.y), extra),
            np.append(train.relative_weights, np.full(len(extra), 1e-3)),
        )
        kind = GradientBoostingClassifier if train.class_count else GradientBoostingRegressor
        self._model = kind(
            n_estimators=0,
            learning_rate=settings.learning_rate,
            subsample=settings.subsample,
            warm_start=True,
            **tree_options(settings),
        )

    def add_rounds(self, rounds: int) -> None:
        self._model.n_estimators += rounds
        self._model.fit(*self._data)

    def validation_predictions(self) -> Floats:
        return self.predictor().predict(self._x)

    def predictor(self) -> TreeEnsemble:
        model, train, first = self._model, self._train, self._data[0][:1]
        members = model.estimators_.ravel()
        values = np.concatenate([member.tree_.value[:, 0] for member in members])
        values *= model.learning_rate * train.scale
        trees = from_sklearn_trees(
            members, values, train.link, np.zeros_like(train.base), scores_apart=True
        )
        raw = model.decision_function(first) if train.class_count else model.predict(first)
        base = train.centre + train.scale * raw.ravel() - trees.raw(first)[0]
        return self._encoding.decoded(replace(trees, base=base))
