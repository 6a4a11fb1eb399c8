"""The plain forms of linear models, neural networks and kernel machines."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ...arrays import Floats
from ...model_file import stored
from .encoding import Encoding
from .links import LINKS, apply_link, require


@stored("network")
@dataclass(frozen=True, eq=False)
class Network:
    """Layers with ReLU between them. With one layer it is a linear or logit model."""

    encoding: Encoding
    weights: list[Floats]
    biases: list[Floats]
    link: str

    def __post_init__(self) -> None:
        widths = [self.encoding.width, *map(len, self.biases)]
        shapes = [layer.shape for layer in self.weights]
        require(self.link in LINKS and shapes == list(pairwise(widths)), "layers")

    @property
    def is_linear(self) -> bool:
        return len(self.weights) == 1 and all(len(knots) <= 1 for knots in self.encoding.knots)

    def predict(self, x: Floats) -> Floats:
        return apply_link(self.link, self.encoding.through(self._raw, x))

    def _raw(self, signal: Floats) -> Floats:
        for weights, bias in zip(self.weights[:-1], self.biases, strict=False):
            signal = np.maximum(signal @ weights + bias, 0)
        return signal @ self.weights[-1] + self.biases[-1]


@stored("kernel machine")
@dataclass(frozen=True, eq=False)
class KernelMachine:
    """raw = bias + Σ weight exp(-gamma |input - centre|²). Centres are means of several rows."""

    encoding: Encoding
    centres: Floats
    gamma: float
    weights: Floats
    bias: Floats
    link: str

    def __post_init__(self) -> None:
        require(
            self.link in LINKS
            and self.centres.shape == (len(self.weights), self.encoding.width)
            and self.weights.shape[1:] == self.bias.shape,
            "centres",
        )

    def predict(self, x: Floats) -> Floats:
        return apply_link(self.link, self.encoding.through(self._raw, x))

    def _raw(self, inputs: Floats) -> Floats:
        return rbf_kernel(inputs, self.centres, self.gamma) @ self.weights + self.bias


def rbf_kernel(inputs: Floats, centres: Floats, gamma: float) -> Floats:
    """Between each row and each centre. scikit-learn's checks would take longer than this."""
    exponent = inputs @ (2 * gamma * centres.T)
    exponent -= gamma * (inputs**2).sum(axis=1)[:, None]
    exponent -= gamma * (centres**2).sum(axis=1)
    return np.exp(exponent, out=exponent)
