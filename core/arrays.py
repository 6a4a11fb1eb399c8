"""Names for the arrays that pass between modules."""

from typing import Any

import numpy as np

# Not NDArray: from NumPy 2.5 that is an alias which hides `ndarray` from the checks on type hints.
_Shape = tuple[Any, ...]
Array = np.ndarray[_Shape, np.dtype[Any]]
Floats = np.ndarray[_Shape, np.dtype[np.floating[Any]]]
"""NaN is unknown."""
Integers = np.ndarray[_Shape, np.dtype[np.integer[Any]]]
Mask = np.ndarray[_Shape, np.dtype[np.bool_]]
Geometries = np.ndarray[_Shape, np.dtype[np.object_]]
"""shapely geometries; None where a feature has none."""
