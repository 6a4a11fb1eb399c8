"""Round limits for the classes of a map, in a layer's style and in a report alike."""

import numpy as np

from .arrays import Array

_CLASS_COUNT = 6


def class_edges(values: Array, *, centred: bool) -> list[float]:
    """Quantiles of the values or, if `centred` on zero, of their sizes."""
    if not len(values):
        return []
    if centred:
        size = np.abs(values)
        inner = {
            _rounded(q) for q in np.quantile(size, (0.3, 0.65, 0.9)) if 0 < _rounded(q) < size.max()
        }
        positive = [*sorted(inner), _outward(size.max(), size.max(), np.ceil)]
        return [-edge for edge in reversed(positive)] + positive
    low, high = values.min(), values.max()
    # A value shared by many features, as zero often is, would use up most of the quantiles.
    rest = values[values > low] if high > low else values
    inner = {
        _rounded(q, high - low)
        for q in np.quantile(rest, np.arange(1, _CLASS_COUNT) / _CLASS_COUNT, method="lower")
    }
    between = sorted(edge for edge in inner if low < edge < high)
    return [_outward(low, high - low, np.floor), *between, _outward(high, high - low, np.ceil)]


def _rounded(value: float, spread: float = np.inf) -> float:
    """To two significant digits, or more where the values are close together."""
    scale = min(abs(value), spread)
    return round(float(value), 1 - int(np.floor(np.log10(scale)))) if scale else float(value)


def _outward(value: float, spread: float, direction: np.ufunc) -> float:
    """A round outer edge that still takes in the value."""
    step = 10.0 ** (np.floor(np.log10(spread or abs(value) or 1)) - 1)
    step = 1.0 if step > 1 and value < step else step
    edge = float(f"{direction(value / step) * step:.10g}")
    return float(max(edge, value) if direction is np.ceil else min(edge, value))
