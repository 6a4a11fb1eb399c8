"""How well a simulated map agrees with the observed one, above all where land changed."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, cached_property, reduce

import numpy as np
import pandas as pd

from ...arrays import Integers, Mask
from ...errors import InputError
from ...grid import NO_CLASS, CellSizes
from ...progress import Progress
from ..cover import Scheme, cross_table
from ..distance import distance_to_cells
from ..legends import ALREADY_URBAN, FALSE_ALARM, HIT, MISS, PERSISTENCE, WRONG_HIT
from ..simulation.allocation import highest
from ..simulation.demand import Supply

_FEWEST_COARSE_CELLS = 4
_REACHES = (3, 8, 24, np.inf)
"""In cells. Only the land within the first that holds enough of it is ranked."""
_COUNTED = {"hits": HIT, "misses": MISS, "false_alarms": FALSE_ALARM, "wrong_hits": WRONG_HIT}


@dataclass(frozen=True)
class MapComparison:
    """Three maps with the same nodata cells. With urban classes, 1 is urban and 0 is not."""

    start: Integers
    observed: Integers
    simulated: Integers
    state_count: int
    urban: bool

    @cached_property
    def outcomes(self) -> Integers:
        """HIT, MISS and so on, or NO_CLASS."""
        real, made = self.observed != self.start, self.simulated != self.start
        outcomes = _where(real, MISS) + _where(made, FALSE_ALARM)
        outcomes += _where(real & made & (self.observed != self.simulated), WRONG_HIT - HIT)
        if self.urban:
            outcomes = np.maximum(outcomes, _where(self.start == 1, ALREADY_URBAN))
        return outcomes | _where(self.start == NO_CLASS, NO_CLASS)

    def merit(self, cells: Integers | slice = slice(None)) -> dict[str, float]:
        """The figure of merit, NaN where nothing changed, and its parts.

        Over the whole map, or these indices in the flattened grid.
        """
        outcomes = self.outcomes.ravel()[cells]
        parts = {name: int(np.count_nonzero(outcomes == code)) for name, code in _COUNTED.items()}
        return {"fom": parts["hits"] / (sum(parts.values()) or np.nan), **parts}

    def scores(self, cells: Integers | slice = slice(None)) -> dict[str, float]:
        observed, simulated = self.observed.ravel()[cells], self.simulated.ravel()[cells]
        return self.merit(cells) | agreement(cross_table(observed, simulated, self.state_count))

    def kappa_of_no_change(self) -> float:
        return agreement(cross_table(self.observed, self.start, self.state_count))["kappa"]

    def coarser(self) -> pd.Series:
        """The figure of merit by block side, where any change in the right block is a hit."""
        changed = np.flatnonzero((self.outcomes > PERSISTENCE) & (self.outcomes <= WRONG_HIT))
        rows, columns = np.divmod(changed, self.start.shape[1])
        start, *ends = (m.ravel()[changed] for m in (self.start, self.observed, self.simulated))
        gains = pd.DataFrame({"row": rows, "column": columns})
        gains = pd.concat(
            gains.assign(state=end, real=1 - made, made=made)[end != start]
            for made, end in enumerate(ends)
        )
        merits, side = {}, 1
        while len(gains) and (side == 1 or side * _FEWEST_COARSE_CELLS <= max(self.start.shape)):
            gains = gains.groupby(["row", "column", "state"], as_index=False, sort=False).sum()
            blocks = gains.groupby(["row", "column"], sort=False)[["real", "made"]].sum()
            hits = np.minimum(gains.real, gains.made).sum()
            merits[side] = hits / np.maximum(blocks.real, blocks.made).sum()
            gains[["row", "column"]] //= 2
            side *= 2
        return pd.Series(merits, dtype=float)


@dataclass(frozen=True)
class GrowthValidation:
    """A simulation, beside nearest first's and perhaps a baseline run's, on the same cells."""

    simulated: MapComparison
    nearest: MapComparison
    baseline: MapComparison | None

    @classmethod
    def of(
        cls,
        scheme: Scheme,
        maps: Sequence[Integers],
        restricted: Mask,
        sizes: CellSizes,
        seed: int,
        progress: Progress,
    ) -> "GrowthValidation":
        """`maps` are the start, the observed, the simulated and perhaps the baseline."""
        unknown = _where(reduce(np.maximum, maps) == NO_CLASS, NO_CLASS)
        if unknown.min():
            raise InputError("No cell has data on all of the maps. Check their extents.")

        def comparable(states: Integers) -> Integers:
            return (_where(states == scheme.targets[0], 1) if scheme.urban else states) | unknown

        start, observed, *runs = map(comparable, maps)
        by_rule = nearest_first(
            scheme, maps[0], maps[2] | unknown, restricted, sizes, seed, progress
        )
        nearest, simulated, *baseline = (
            MapComparison(
                start, observed, run, 2 if scheme.urban else len(scheme), bool(scheme.urban)
            )
            for run in (comparable(by_rule), *runs)
        )
        return cls(simulated, nearest, baseline[0] if baseline else None)

    def by_zone(self, zones: Iterable[Integers], progress: Progress) -> pd.DataFrame:
        """A row for each zone's cells. A zone with no data has no scores."""
        rows = []
        for cells in zones:
            progress.check()
            row = self.simulated.scores(cells) | {"nearest_fom": self.nearest.merit(cells)["fom"]}
            if self.baseline is not None:
                other = self.baseline.scores(cells)
                row |= {f"{name}_gain": row[name] - other[name] for name in ("fom", "kappa")}
            rows.append(row)
        table = pd.DataFrame(rows)
        counts = dict.fromkeys(table.select_dtypes("integer"), "Int64")
        return table.astype(counts).mask(table.quantity.isna(), axis=0)


def agreement(table: Integers) -> dict[str, float]:
    """Kappa, and the disagreement in quantity and in allocation as shares of all cells."""
    cells = table.sum() or np.nan
    rows, columns = table.sum(axis=1), table.sum(axis=0)
    agreeing, by_chance = np.trace(table), (rows / cells) @ (columns / cells)
    surplus = np.abs(rows - columns).sum() / 2
    kappa = (agreeing / cells - by_chance) / (1 - by_chance) if by_chance < 1 else np.nan
    allocation = (cells - agreeing - surplus) / cells
    return {"kappa": kappa, "quantity": surplus / cells, "allocation": allocation}


def _where(mask: Mask, code: int) -> Integers:
    """0 elsewhere. Many times faster than `np.where`."""
    return mask.view(np.uint8) * np.uint8(code)


def nearest_first(
    scheme: Scheme,
    start: Integers,
    end: Integers,
    restricted: Mask,
    sizes: CellSizes,
    seed: int,
    progress: Progress,
) -> Integers:
    """As much change as `end` shows, put in the cells nearest to land of the gaining state.

    It spares the classes that `end` spares, or the rule would lose by building on water.
    """
    distance = cache(lambda target: distance_to_cells(start == target, sizes, progress).ravel())
    transitions = cross_table(start, end, len(scheme))
    present = transitions.sum(axis=1)
    free = (end != NO_CLASS) & (~restricted | (start != end))
    states, rng = start.copy(), np.random.default_rng([seed, 0])
    for quota in Supply(scheme, present, present, transitions > 0).for_map(transitions, progress):
        if not quota.cells:
            continue
        distances, open_cells = distance(quota.target), (free & quota.may_take(start)).ravel()
        for reach in _REACHES:
            near = open_cells & (distances <= reach * sizes.metres)
            if np.count_nonzero(near) >= quota.cells:
                break
        candidates = np.flatnonzero(near)
        taken = candidates[np.append(*highest(-distances[candidates], quota.cells, rng))]
        states.ravel()[taken], free.ravel()[taken] = quota.target, False
    return states
