"""The report of a growth simulation."""

import numpy as np

from ...core.grid import NO_CLASS
from ...core.growth.cover import cross_table, in_new_patches
from ...core.growth.legends import ALREADY_URBAN, OUTCOMES, PERSISTENCE, state_colours
from ...core.growth.simulation.workflow import GrowthSimulation
from ..page import Report
from .parts import change_tables, class_map

_UNCHANGED, _HELD, _URBAN = range(NO_CLASS - 3, NO_CLASS)


def simulation_report(report: Report, result: GrowthSimulation) -> None:
    scheme, automaton, run, sizes = result.scheme, result.automaton, result.run, result.sizes
    start, became = automaton.start, run.states.ravel()[run.cells]
    apart = sum(in_new_patches(start, run.states, int(state)) for state in np.unique(became))
    report.headline(
        {
            "Demand (cells)": sum(quota.cells for quota in automaton.quotas),
            "Cells changed": len(run.cells),
            "Hectares changed": float(sizes.hectares[run.cells // start.shape[1]].sum()),
            "In new patches": f"{apart / max(1, len(run.cells)):.1%}",
            "Steps": automaton.rules.steps,
        }
    )
    report.text(
        "This is one possible future, not a forecast of single cells. 'Validate growth' on a past "
        "interval shows how often such cells are right."
    )
    codes = np.where(automaton.free, np.uint8(_UNCHANGED), np.uint8(_HELD))
    if scheme.urban:
        codes[start == scheme.targets[0]] = _URBAN
    codes[start == NO_CLASS] = NO_CLASS
    codes.ravel()[run.cells] = became
    colours = state_colours(scheme)
    legend = {n: (f"Becomes {scheme.names[n].lower()}", colours[n]) for n in scheme.targets} | {
        _URBAN: OUTCOMES[ALREADY_URBAN],
        _HELD: ("Restricted, or no potential", "#ccddaa"),
        _UNCHANGED: ("Unchanged", OUTCOMES[PERSISTENCE][1]),
    }
    class_map(report, codes, legend, sizes, "Simulated change")
    transitions = cross_table(start, run.states, len(scheme))
    change_tables(report, scheme, start, run.states, transitions, sizes)
