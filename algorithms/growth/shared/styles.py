"""How the growth tools' rasters of classes look."""

import math

from ....core.growth.cover import Scheme
from ....core.growth.legends import ALREADY_URBAN, OUTCOMES, WRONG_HIT, state_colours
from ....core.palette import RAMPS
from ....layers.styles import Classes


def cover_style(scheme: Scheme) -> Classes:
    values, colours = scheme.classes, state_colours(scheme)
    return Classes(
        {value: f"{value} (urban)" if value in scheme.urban else str(value) for value in values},
        {value: colours[scheme.state(value)] for value in values},
    )


def year_style(first: float, last: float) -> Classes:
    years, ramp = range(math.floor(first) + 1, math.ceil(last) + 1), RAMPS["purple"][1:]
    colours = {year: ramp[n * len(ramp) // len(years)] for n, year in enumerate(years)}
    return Classes({year: str(year) for year in years}, colours)


def outcome_style(scheme: Scheme) -> Classes:
    codes = [code for code in OUTCOMES if code != (WRONG_HIT if scheme.urban else ALREADY_URBAN)]
    return Classes(*({code: OUTCOMES[code][part] for code in codes} for part in (0, 1)))
