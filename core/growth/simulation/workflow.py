"""From a start map, a potential and a demand to simulated land cover."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal

import numpy as np

from ...arguments import checked
from ...arrays import Integers
from ...errors import InputError, listed
from ...grid import NO_CLASS, CellSizes, ClassGrid, Grid
from ...progress import Progress
from ...rasters import ArrayRaster, Raster
from ...tables.frames import TableLike
from ...tool_result import ToolResult
from ...within import Within
from ..class_text import TypedRows, allowed_transitions, state_totals, urban_values
from ..cover import Scheme, cross_table
from ..potential.model import GrowthModel
from ..study_area import StudyArea, as_list
from .allocation import AllocationRules, Automaton, GrowthRun
from .demand import Quota, Supply
from .potentials import model_drivers, potential_of_model, potential_of_raster


@dataclass(frozen=True, repr=False)
class GrowthSimulation(ToolResult):
    """Its maps are worked out on first use."""

    scheme: Scheme
    automaton: Automaton
    run: GrowthRun
    """The first, which is the best guess."""
    sizes: CellSizes
    _start: ClassGrid
    _grid: Grid
    _changes: Integers
    _runs: int
    _period: tuple[float, float] | None

    @cached_property
    def land_cover(self) -> ArrayRaster:
        """The start map with the first run's changes, in whole numbers: see its `nodata`."""
        cells = self.run.land_cover(self._start, self.scheme)
        return ArrayRaster(cells, self._grid, "simulated", nodata=np.iinfo(cells.dtype).max)

    @cached_property
    def probability(self) -> ArrayRaster:
        """The share of the runs in which each cell changed."""
        return ArrayRaster(self.run.shares(self._changes, self._runs), self._grid, "probability")

    @cached_property
    def year(self) -> ArrayRaster:
        """When each cell changes if the pace is even; NaN where it does not."""
        if self._period is None:
            raise InputError("The year of conversion needs `start_year` and `end_year`.")
        return ArrayRaster(self.run.years(*self._period), self._grid, "year")


@checked
def simulate_growth(
    start: Raster,
    model: GrowthModel | None = None,
    drivers: Raster | Sequence[Raster] = (),
    *,
    potential: Raster | None = None,
    urban_classes: str | Sequence[int] = "",
    demand: int | None = None,
    demand_map: Raster | None = None,
    demand_table: TypedRows = (),
    start_year: float | None = None,
    end_year: float | None = None,
    restricted: TableLike | Raster | None = None,
    allowed: TypedRows = (),
    scenario: Raster | Sequence[Raster] = (),
    replaces: str = "",
    rule: Literal["ranked", "threshold"] = "ranked",
    runs: Annotated[int, Within(least=1, most=10_000)] = 1,
    steps: Annotated[int, Within(most=200)] = 0,
    new_patches: Annotated[float, Within(most=100)] = 0,
    threshold: float = 0.8,
    disturbance: Annotated[float, Within(most=10)] = 1,
    seed: int = 1,
    progress: Progress | None = None,
) -> GrowthSimulation:
    """Turn the likeliest cells urban, or change every class, until demand is met exactly.

    The ranked rule takes the cells of highest potential P. The threshold rule takes those where

        P × Ω × (1 + (-ln γ)^α) > threshold

    Here Ω is the urban share of the 24 cells around, and γ is random between 0 and 1.

    Args:
        start: The land cover to grow from.
        model: From `growth_potential`.
        drivers: Those that the model learnt from, matched by name.
        potential: In place of a model. Higher values change first.
        urban_classes: By default the model's. With none, every class may change.
        demand: How many cells become urban. With no demand of any kind, the model's past rates
            hold for one more interval.
        demand_map: A later land cover, of which only the amounts are used.
        demand_table: Pairs of a class and its cells at the end.
        start_year: That of the start map.
        end_year: With no other demand, the model's past rates are projected to this year.
        restricted: Land that never changes: polygons, or a raster's non-zero cells.
        allowed: Pairs of a class and one that it may turn into. By default, all.
        scenario: Rasters that replace drivers.
        replaces: Those drivers' names, separated by commas. By default, the rasters' own.
        rule: How cells are chosen.
        runs: Further runs are random draws, and show in `probability`.
        steps: How often the potential is worked out anew. 0 chooses by the amount of change.
        new_patches: The least percentage of growth that starts away from its class.
        threshold: For the threshold rule.
        disturbance: Its α.

    Example:
        >>> grid = Grid(0, 30, 30, 30, rows=1, columns=4)
        >>> start = ArrayRaster(np.array([[2, 1, 1, 1]]), grid)
        >>> scores = ArrayRaster(np.array([[0, 0.9, 0.1, 0.5]]), grid)
        >>> simulate_growth(start, potential=scores, urban_classes=[2], demand=2).land_cover.cells
        array([[2, 2, 1, 2]], dtype=uint8)
    """
    progress, scenario = progress or Progress.in_python(), as_list(scenario)
    if (model is None) == (potential is None):
        raise InputError("Give either MODEL, with its DRIVERS, or POTENTIAL.")
    if potential and scenario:
        raise InputError("SCENARIO needs MODEL, since a POTENTIAL raster cannot respond to it.")
    urban = _urban(urban_values(urban_classes), model)
    wanted = _Demand(demand, demand_map, demand_table, _period(start_year, end_year))
    wanted.check(model, urban)
    bands = model_drivers(model, as_list(drivers), scenario, replaces) if model else []
    rasters = dict.fromkeys([potential, demand_map, *(raster for raster, _ in bands)])
    area = StudyArea.of(start, [*rasters, restricted], progress)
    scheme, cover, later = _read_maps(area, demand_map, model, urban)
    area.check_memory(len(bands) + 2 * len(scheme.targets))

    states = scheme.states(cover)
    if model:
        score, known = potential_of_model(model, bands, area, scheme, states)
    elif potential:
        score, known = potential_of_raster(potential, area, scheme)
    settled = known | (states == scheme.targets[0]) if urban else known
    area.count_unknown(states, settled, "with no potential, which stay as they are")
    free = known & (states != NO_CLASS) & ~area.marked(restricted)
    supply = Supply.of(scheme, states, free, allowed_transitions(allowed, scheme))
    if later:
        area.count_unknown(states, later.codes != NO_CLASS, "of DEMAND_MAP that are nodata")
        quotas = supply.for_map(cross_table(states, scheme.states(later), len(scheme)), progress)
    else:
        quotas = wanted.quotas(supply, model, progress)

    steps = steps or (model.steps_for(sum(quota.cells for quota in quotas)) if model else 1)
    rules = AllocationRules(
        steps, threshold if rule == "threshold" else None, disturbance, new_patches / 100
    )
    automaton = Automaton(states, free, quotas, score, rules)
    run, changes = automaton.simulate(runs, seed, progress.part(0.1, 0.95))
    return GrowthSimulation(
        scheme, automaton, run, area.sizes, cover, area.grid, changes, runs, wanted.period
    )


@dataclass(frozen=True)
class _Demand:
    cells: int | None
    later_map: Raster | None
    totals: TypedRows
    period: tuple[float, float] | None

    def check(self, model: GrowthModel | None, urban: list[int]) -> None:
        ways = [self.cells is not None, self.later_map is not None, len(self.totals) > 0]
        if sum(ways) > 1 or not (any(ways) or model):
            raise InputError("Give one of DEMAND, DEMAND_MAP and DEMAND_TABLE.")
        if self.cells is not None and not urban:
            raise InputError(
                "DEMAND counts new urban cells, so it needs URBAN_CLASSES. For all classes, give "
                "DEMAND_MAP or DEMAND_TABLE."
            )
        if not any(ways) and self.period and model and not model.years:
            raise InputError(
                "The model does not know how many years lay between its maps, so it cannot project "
                "to END_YEAR. Train it again with YEARS, or give the demand."
            )

    def quotas(self, supply: Supply, model: GrowthModel | None, progress: Progress) -> list[Quota]:
        """For any demand but a map's."""
        if self.cells is not None:
            return supply.for_gain(self.cells)
        scheme = supply.scheme
        past = model.transitions_in(scheme) if model else np.zeros(supply.allowed.shape, np.int64)
        if len(self.totals):
            return supply.for_totals(state_totals(self.totals, scheme), past, progress)
        if model and self.period:
            return supply.for_markov(past, (self.period[1] - self.period[0]) / model.years)
        return supply.for_markov(past, 1)


def _period(first: float | None, last: float | None) -> tuple[float, float] | None:
    if last is None:
        return None
    if first is None or not 0 < last - first <= 1000:
        raise InputError("END_YEAR needs a START_YEAR in the thousand years before it.")
    return first, last


def _urban(urban: list[int], model: GrowthModel | None) -> list[int]:
    if model and urban and set(urban) != set(model.scheme.urban):
        raise InputError(
            f"URBAN_CLASSES is {listed(urban, 20)}, but the model was trained with "
            f"{listed(model.scheme.urban, 20) or 'all classes changing'}. Leave it empty, or "
            "train again."
        )
    return urban or (model.scheme.urban if model else [])


def _read_maps(
    area: StudyArea, demand_map: Raster | None, model: GrowthModel | None, urban: list[int]
) -> tuple[Scheme, ClassGrid, ClassGrid | None]:
    """The start map and the demand map, and a scheme with their classes and the model's."""
    start, learnt = area.template, model.scheme.classes if model else []
    cover, *others = area.covers([start, *filter(None, [demand_map])], [*urban, *learnt])
    later, values = others[0] if others else None, list(cover.values)
    if model:
        model.check_cell_size(area.sizes.metres)
        area.warn_of_new_classes(start, cover, learnt, "the model")
        values += model.scheme.values
    if demand_map and later:
        area.warn_of_new_classes(demand_map, later, cover.values, f"'{start.name}'")
        values += later.values
    return area.scheme(urban, values), cover, later
