"""A simulation's potential, from a model with its drivers or from a raster."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...arrays import Integers, Mask
from ...errors import InputError, listed
from ...rasters import Raster
from ...tables.names import find_name, split_list
from ..cover import Scheme
from ..potential.features import Landscape
from ..potential.model import GrowthModel
from ..study_area import Band, StudyArea, named_bands
from .allocation import Potential, as_probabilities


def model_drivers(
    model: GrowthModel, drivers: Sequence[Raster], replacements: Sequence[Raster], replaces: str
) -> list[Band]:
    """In the model's order, with the scenario's in place of those that they replace."""
    bands, scenario = named_bands(drivers), named_bands(replacements)
    names = split_list(replaces) or list(scenario)
    replaced = [find_name(name, model.drivers) for name in names]
    if None in replaced or not len(replaced) == len(set(replaced)) == len(scenario):
        raise InputError(
            f"SCENARIO holds {listed(scenario, 30) or 'nothing'}. In REPLACES, name one of the "
            f"model's drivers for each: {listed(model.drivers, 30)}."
        )
    changes = dict(zip(replaced, scenario.values(), strict=True))
    matches = zip(model.drivers, model.drivers_among(list(bands)), strict=True)
    return [changes.get(name, bands[match]) for name, match in matches]


def potential_of_model(
    model: GrowthModel, drivers: list[Band], area: StudyArea, scheme: Scheme, start: Integers
) -> tuple[Potential, Mask]:
    """And the cells that have one."""
    landscape = Landscape(scheme, start, [area.band(*band) for band in drivers])
    if held_out := model.learnt_from(landscape):
        area.progress.note(
            "The model learnt from this very map, so each cell's potential comes from the part "
            "of the model that left its block out."
        )
    return lambda states, target, progress: model.potential(
        replace(landscape, states=states), target, progress, held_out=held_out
    ), landscape.measured


def potential_of_raster(raster: Raster, area: StudyArea, scheme: Scheme) -> tuple[Potential, Mask]:
    """And the cells that have one."""
    bands, names = named_bands([raster]), [scheme.names[target] for target in scheme.targets]
    if scheme.urban and (own := f"Class {scheme.urban[0]}") in bands:
        names = [own]
    chosen = list(bands.values())
    if set(names) <= set(bands):
        chosen = [bands[name] for name in names]
    elif len(chosen) != len(names) or any(name.startswith("Class ") for name in bands):
        raise raster.error(
            f"its bands are {listed(bands, 50)}, but it needs one for each of "
            f"{listed(names, 50)}. Check URBAN_CLASSES."
        )
    known, potentials = np.zeros(area.grid.shape, bool), {}
    for target, band in zip(scheme.targets, chosen, strict=True):
        values = area.band(*band)
        known |= ~np.isnan(values)
        potentials[target] = as_probabilities(values)
    return lambda states, target, progress: potentials[target], known
