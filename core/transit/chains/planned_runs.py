"""The timetable's calls around the taps of one day."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_matrix
from scipy.sparse.csgraph import connected_components

from ...arrays import Integers
from ...networks.transit.timetable import Timetable
from ..headways import usual_headways
from ..periods import Periods

_MARGIN = 7200.0


def planned_calls(
    taps: pd.DataFrame, timetable: Timetable, lines: Integers, periods: Periods
) -> pd.DataFrame:
    """The runs of these lines, on the clock of the taps.

    Runs through which riders stay on board follow each other, and share a `chain`.
    """
    start, end = (timetable.instant(local) for local in (taps.local.min(), taps.local.max()))
    runs = timetable.runs(start - _MARGIN, end + _MARGIN)
    runs["chain"] = _chains(timetable.through_runs(runs), len(runs))
    runs = runs[runs.chain.isin(runs.chain[runs.line.isin(lines)])]
    runs = runs.sort_values(["chain", "departure"], kind="stable")

    calls = timetable.visits(runs)
    run, local = calls.run.to_numpy(), timetable.local(calls.departure.to_numpy())
    calls = calls.assign(
        **{name: runs[name].array[run] for name in ("trip", "line", "direction", "chain")},
        has_fixed_time=runs.headway.isna().to_numpy()[run],
        period=periods.period(local),
    )
    if taps.seconds.equals(taps.local):
        shift = local - calls.departure
    else:  # nothing, unless the feed names another zone than the taps have
        shift = np.median(timetable.local(taps.seconds.to_numpy()) - taps.local)
    return calls.assign(
        headway=usual_headways(calls, calls.period.to_numpy()),
        arrival=calls.arrival + shift,
        departure=calls.departure + shift,
    )


def _chains(through: pd.DataFrame, count: int) -> Integers:
    """Where a train splits or two join, the first branch counts."""
    through = through.drop_duplicates("before").drop_duplicates("after")
    links = coo_matrix((np.ones(len(through)), (through.before, through.after)), (count, count))
    return connected_components(links, directed=False)[1]
