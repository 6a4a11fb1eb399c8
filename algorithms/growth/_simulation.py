"""Turns the inputs of a simulation into land, potential and demand."""

from dataclasses import dataclass

import numpy as np

from ...core.arrays import Integers, Mask
from ...core.errors import InputError, listed
from ...core.grid import NO_CLASS, ClassGrid
from ...core.growth.allocation import AllocationRules, Automaton
from ...core.growth.class_text import allowed_transitions, state_totals, urban_classes
from ...core.growth.cover import Scheme, cross_table
from ...core.growth.demand import Quota, Supply
from ...core.growth.model import GrowthModel
from ...core.model_file import load_model
from ...core.progress import Progress
from ._potential import model_drivers, potential_of_model, potential_of_raster
from ._study_area import StudyArea
from .simulation_settings import SimulationSettings


@dataclass(frozen=True)
class Simulation:
    area: StudyArea
    cover: ClassGrid
    scheme: Scheme
    automaton: Automaton


def read_simulation(given: SimulationSettings, progress: Progress) -> Simulation:
    model = _model(given)
    urban = _urban(given, model)
    _check_demand(given, model, urban)
    drivers = model_drivers(given, model) if model else []
    rasters = dict.fromkeys([given.POTENTIAL, given.DEMAND_MAP, *(r for r, _ in drivers)])
    area = StudyArea.of(given.START, [*rasters, given.RESTRICTED], progress)

    maps = [given.START, *filter(None, [given.DEMAND_MAP])]
    cover, *others = area.covers(maps, [*urban, *(model.scheme.classes if model else ())])
    later = others[0] if others else None
    if model:
        model.check_cell_size(area.sizes.metres)
        area.warn_of_new_classes(given.START, cover, model.scheme.classes, "the model")
    if given.DEMAND_MAP and later:
        area.warn_of_new_classes(given.DEMAND_MAP, later, cover.values, f"'{given.START.name}'")
    owners = filter(None, [cover, later, model.scheme if model else None])
    scheme = area.scheme(urban, [value for owner in owners for value in owner.values])
    area.check_memory(len(drivers) + 2 * len(scheme.targets))
    start = scheme.states(cover)
    if model:
        potential, known = potential_of_model(model, drivers, area, scheme, start)
    elif given.POTENTIAL:
        potential, known = potential_of_raster(given.POTENTIAL, area, scheme)
    settled = known | (start == scheme.targets[0]) if urban else known
    area.count_unknown(start, settled, "with no potential, which stay as they are")
    free = known & (start != NO_CLASS) & ~area.marked(given.RESTRICTED)

    quotas = _quotas(given, model, area, scheme, start, free, later)
    rules = AllocationRules(
        given.STEPS or (model.steps_for(sum(quota.cells for quota in quotas)) if model else 1),
        given.THRESHOLD if given.RULE == "threshold" else None,
        given.DISTURBANCE,
        given.NEW_PATCHES / 100,
    )
    return Simulation(area, cover, scheme, Automaton(start, free, quotas, potential, rules))


def _quotas(
    given: SimulationSettings,
    model: GrowthModel | None,
    area: StudyArea,
    scheme: Scheme,
    start: Integers,
    free: Mask,
    later: ClassGrid | None,
) -> list[Quota]:
    supply = Supply.of(scheme, start, free, allowed_transitions(given.ALLOWED, scheme))
    past = model.transitions_in(scheme) if model else np.zeros(supply.allowed.shape, np.int64)
    if later:
        area.count_unknown(start, later.codes != NO_CLASS, "of DEMAND_MAP that are nodata")
        return supply.for_map(cross_table(start, scheme.states(later), len(scheme)), area.progress)
    if given.DEMAND is not None:
        return supply.for_gain(given.DEMAND)
    if given.DEMAND_TABLE:
        return supply.for_totals(state_totals(given.DEMAND_TABLE, scheme), past, area.progress)
    if model and given.START_YEAR is not None and given.END_YEAR is not None:
        return supply.for_markov(past, (given.END_YEAR - given.START_YEAR) / model.years)
    return supply.for_markov(past, 1)


def _model(given: SimulationSettings) -> GrowthModel | None:
    if (given.MODEL is None) == (given.POTENTIAL is None):
        raise InputError("Give either MODEL, with its DRIVERS, or POTENTIAL.")
    if given.POTENTIAL and given.SCENARIO:
        raise InputError("SCENARIO needs MODEL, since a POTENTIAL raster cannot respond to it.")
    return load_model(given.MODEL, GrowthModel) if given.MODEL else None


def _urban(given: SimulationSettings, model: GrowthModel | None) -> list[int]:
    urban = urban_classes(given.URBAN_CLASSES)
    if model and urban and set(urban) != set(model.scheme.urban):
        raise InputError(
            f"URBAN_CLASSES is {listed(urban, 20)}, but the model was trained with "
            f"{listed(model.scheme.urban, 20) or 'all classes changing'}. Leave it empty, or "
            "train again."
        )
    return urban or (model.scheme.urban if model else [])


def _check_demand(given: SimulationSettings, model: GrowthModel | None, urban: list[int]) -> None:
    ways = (given.DEMAND is not None) + bool(given.DEMAND_MAP) + bool(given.DEMAND_TABLE)
    if ways > 1 or not (ways or model):
        raise InputError("Give one of DEMAND, DEMAND_MAP and DEMAND_TABLE.")
    if given.DEMAND is not None and not urban:
        raise InputError(
            "DEMAND counts new urban cells, so it needs URBAN_CLASSES. For all classes, give "
            "DEMAND_MAP or DEMAND_TABLE."
        )
    first, last = given.START_YEAR, given.END_YEAR
    if last is not None and not (first is not None and 0 < last - first <= 1000):
        raise InputError("END_YEAR needs a START_YEAR in the thousand years before it.")
    if not ways and last is not None and model and not model.years:
        raise InputError(
            "The model does not know how many years lay between its maps, so it cannot project "
            "to END_YEAR. Train it again with YEARS, or give the demand."
        )
