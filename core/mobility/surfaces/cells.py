"""The cells on which a surface is estimated."""

import numpy as np

from ...arrays import Floats
from ...errors import InputError
from ...grid import MOST_CELLS, Grid
from ...threads import slices

MOST_COLUMNS = 100_000
_CELLS_PER_STRIP = 2**16
_ROW_STEP = 32  # halves into blocks that fill SIMD lanes
_USUAL_CELLS_ACROSS = 1000


def round_size(edges: Floats) -> float:
    """A cell size such as 20, 50 or 100 that gives 400 to 1,000 cells across these bounds."""
    least = max(edges[2:] - edges[:2]) / _USUAL_CELLS_ACROSS
    decade = 10 ** np.floor(np.log10(least))
    return float(next(step * decade for step in (1, 2, 5, 10) if step * decade >= least))


def snapped(edges: Floats, size: float) -> Floats:
    """Widened to multiples of the cell size, so that surfaces line up."""
    steps = (edges / size).round(6)
    return size * np.append(np.floor(steps[:2]), np.ceil(steps[2:]))


def strips_of(grid: Grid) -> list[slice]:
    """The rows that are estimated together."""
    if grid.columns > MOST_COLUMNS or grid.rows * grid.columns > MOST_CELLS:
        raise InputError(
            f"The surface would have {grid.columns:,} x {grid.rows:,} cells; the limit is "
            f"{MOST_COLUMNS:,} across and {MOST_CELLS:,} in all. Choose larger cells or a smaller "
            "extent or template."
        )
    return slices(grid.rows, _ROW_STEP * max(1, _CELLS_PER_STRIP // grid.columns // _ROW_STEP))
