"""A multilayer perceptron, fitted by scikit-learn."""

import numpy as np

from ...arrays import Floats, Mask
from ..data.examples import Examples
from ..models.encoding import Encoding
from ..models.networks import Network
from .settings import LearnerSettings


class NeuralNetwork:
    rounds_per_check = 2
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

    def add_rounds(self, rounds: int) -> None:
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

    def validation_predictions(self) -> Floats:
        return self.predictor().predict(self._x)

    def predictor(self) -> Network:
        *weights, last_weights = (layer.astype(float) for layer in self._network.coefs_)
        *biases, last_bias = (layer.astype(float) for layer in self._network.intercepts_)
        weights.append(last_weights * self._train.scale)
        biases.append(last_bias * self._train.scale + self._train.centre)
        return Network(self._encoding, weights, biases, self._train.link)
