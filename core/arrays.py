"""Names for the arrays that pass between modules."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Floats = NDArray[np.floating[Any]]
"""NaN is unknown."""
Integers = NDArray[np.integer[Any]]
Mask = NDArray[np.bool_]
Geometries = NDArray[np.object_]
"""shapely geometries; None where a feature has none."""
