"""Learners that improve round by round, so that held-out rows can say when to stop."""

from dataclasses import replace
from typing import Any, Protocol

import numpy as np

from ..arrays import Floats, Mask
from .examples import Examples, LearnerSettings
from .library_trees import from_lightgbm, from_xgboost
from .links import Predictor, apply_link
from .smooth import Encoding, Perceptron
from .trees import TreeEnsemble


class Stepwise(Protocol):
    """Made from examples, a mask of those to hold out, and settings."""

    step: int
    """Rounds between looks at the held-out rows."""

    def advance(self, rounds: int) -> None: ...
    def held_out(self) -> Floats: ...
    def predictor(self) -> Predictor: ...


class LightGbm:
    step = 10

    def __init__(self, examples: Examples, held: Mask, settings: LearnerSettings) -> None:
        import lightgbm

        self._train, self._x = examples.take(~held), examples.x[held]
        train = self._train
        objectives = {"identity": "regression", "logistic": "binary", "softmax": "multiclass"}
        options: dict[str, Any] = {
            "objective": objectives[train.link],
            "num_class": len(train.base),
            "learning_rate": settings.learning_rate,
            "num_leaves": max(2, settings.leaves or 1024),
            "max_depth": settings.depth,
            "min_data_in_leaf": settings.min_leaf,
            "min_data_in_bin": 1,
            "bagging_fraction": settings.row_share,
            "bagging_freq": 1,
            "feature_fraction": settings.column_share,
            "max_bin": settings.cuts,
            "lambda_l2": settings.penalty,
            "feature_pre_filter": False,
            "force_col_wise": True,
            "num_threads": 1,
            "seed": settings.seed,
            "verbose": -1,
        }
        rows = lightgbm.Dataset(
            train.x,
            train.standardised(train.y),
            weight=train.relative_weights,
            init_score=np.repeat(train.standardised(train.base), len(train)),
            categorical_feature=np.flatnonzero(train.categories).tolist(),
            params=options,
        )
        self._booster = lightgbm.Booster(options, rows)
        self._raw, self._scored = np.tile(train.base, (len(self._x), 1)), 0

    def advance(self, rounds: int) -> None:
        for _ in range(rounds):
            self._booster.update()

    def held_out(self) -> Floats:
        if self._booster.current_iteration() > self._scored:
            added = self._booster.predict(self._x, self._scored, raw_score=True, num_threads=1)
            self._raw = self._raw + self._train.spread * added.reshape(self._raw.shape)
            self._scored = self._booster.current_iteration()
        return apply_link(self._train.link, self._raw)

    def predictor(self) -> TreeEnsemble:
        trees = from_lightgbm(self._booster, self._train.base)
        return replace(trees, value=self._train.spread * trees.value)


class XgBoost:
    step = 10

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
        # XGBoost measures a leaf by its curvature, not its rows.
        curvature = np.mean(train.mean * (1 - train.mean)) if train.class_count else 1
        options = {
            "objective": objectives[train.link],
            "num_class": train.class_count if train.class_count > 2 else 0,
            "tree_method": "hist",
            "learning_rate": settings.learning_rate,
            "max_depth": settings.depth,
            "max_leaves": settings.leaves,
            "grow_policy": "depthwise" if settings.depth else "lossguide",
            "min_child_weight": settings.min_leaf * curvature,
            "subsample": settings.row_share,
            "colsample_bytree": settings.column_share,
            "max_bin": settings.cuts,
            "reg_lambda": settings.penalty,
            "nthread": 1,
            "seed": settings.seed,
            "seed_per_iteration": True,  # its generator is shared by all models on a thread
            "verbosity": 0,
        }
        self._booster = xgboost.Booster(options, [self._rows, self._held])

    def advance(self, rounds: int) -> None:
        for _ in range(rounds):
            self._booster.update(self._rows, self._booster.num_boosted_rounds())

    def held_out(self) -> Floats:
        raw = self._booster.predict(self._held, output_margin=True, strict_shape=True)
        return apply_link(
            self._train.link, self._train.centre + self._train.spread * raw.astype(float)
        )

    def predictor(self) -> TreeEnsemble:
        trees = from_xgboost(self._booster, self._train.base)
        return replace(trees, value=self._train.spread * trees.value)


class NeuralNetwork:
    step = 2
    _FEWEST_ROWS_A_PASS = 2000  # a small table is repeated, or a pass would teach nothing

    def __init__(self, examples: Examples, held: Mask, settings: LearnerSettings) -> None:
        from sklearn.neural_network import MLPClassifier, MLPRegressor

        self._train, self._x = examples.take(~held), examples.x[held]
        self._encoding = Encoding.of(self._train, by_rank=True)
        self._inputs = self._encoding.apply(self._train.x)
        self._random = np.random.default_rng(settings.seed)
        self._network = (MLPClassifier if examples.class_count else MLPRegressor)(
            hidden_layer_sizes=tuple(settings.hidden),
            alpha=settings.penalty,
            learning_rate_init=settings.learning_rate,
            batch_size=256,
            shuffle=False,
            random_state=settings.seed,
        )

    def advance(self, rounds: int) -> None:
        train = self._train
        size = max(len(train), self._FEWEST_ROWS_A_PASS)
        reached = np.cumsum(train.relative_weights) * size / len(train)
        for _ in range(rounds):
            # Rows are drawn by weight, which older scikit-learn cannot take itself.
            rows = np.searchsorted(reached[:-1], np.arange(size) + self._random.random())
            self._random.shuffle(rows)
            inputs, y = self._inputs[rows], train.y[rows]
            if train.class_count:
                self._network.partial_fit(inputs, y.astype(int), classes=range(train.class_count))
            else:
                self._network.partial_fit(inputs, train.standardised(y))

    def held_out(self) -> Floats:
        return self.predictor().predict(self._x)

    def predictor(self) -> Perceptron:
        *weights, last_weights = (layer.astype(float) for layer in self._network.coefs_)
        *biases, last_bias = (layer.astype(float) for layer in self._network.intercepts_)
        weights.append(last_weights * self._train.spread)
        biases.append(last_bias * self._train.spread + self._train.centre)
        return Perceptron(self._encoding, weights, biases, self._train.link)
