"""Writes the outputs of `tripchains`."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import pyarrow as pa
import shapely

from ...core.arrays import Floats, Integers
from ...core.palette import BLUE, GREEN, GREY, ORANGE, PURPLE, SKY
from ...core.ranges import taken
from ...core.transit.alighting import RULES
from ...core.transit.boarding import PLANNED
from ...core.transit.chains import Chains
from ...core.transit.rides import TIMINGS
from ...core.transit.taps import Status
from ...layers.styles import Categories, Graduated
from ...layers.wkb import Shapes
from ...reports.transit.chains import chains_report
from ._chain_inputs import ChainInputs

if TYPE_CHECKING:
    from .trip_chains import TripChains

_RULE_COLOURS = dict(zip(RULES, (GREEN, BLUE, SKY, ORANGE, PURPLE, GREY), strict=True))


def write_chains(tool: TripChains, given: ChainInputs, chains: Chains) -> None:
    table, rail, network = given.tables.table, given.tables.rail, given.network
    style = Categories("rule", colours=_RULE_COLOURS, unknown="Not placed")
    for output, source, first in ((tool.OUTPUT, table, 0), (tool.RAIL_STAGES, rail, len(table))):
        if source is not None and output.wanted:
            columns, shapes = _stages(given, chains, pd.RangeIndex(first, first + len(source)))
            output.extend(source, columns, style, shapes=shapes)
    tool.progress.advance(0.85)
    if tool.JOURNEYS.wanted:
        tool.JOURNEYS.write(*_journeys(given, chains.journeys), Graduated("metres"))
    if tool.LOADS.wanted and len(chains.loads):
        loads = chains.loads.join(chains.calls)
        tool.LOADS.write(*_loads(given, loads), _by_size("load", loads.load, "red"))
    elif tool.LOADS.wanted:
        tool.progress.warn("There are no loads: no tap was matched to a run or a timetabled trip.")
    names = {"stop": network.stops.index, "name": network.stops["name"].to_numpy()}
    tool.STOP_COUNTS.write(
        {**names, **chains.stop_counts.round(2)},
        given.space.shapes(network.xy, given.crs),
        _by_size("boardings", chains.stop_counts.boardings, "blue"),
    )
    tool.PLACED_SHARE.set(chains.placed_share)
    tool.BALANCE.set(chains.balance.r)
    tool.EXIT_ACCURACY.set(chains.hidden_exits.right.mean())
    tool.REPORT.write(chains_report, chains, network)


def _by_size(field: str, values: pd.Series, ramp: str) -> Graduated:
    """Most counts are small, so quantiles would not set the busy places apart."""
    edges = {float(f"{values.max() * share:.1g}") for share in (0.04, 0.12, 0.3, 0.6)}
    breaks = sorted({0.0, *np.ceil(list(edges)), max(np.ceil(values.max()), 1.0)})
    return Graduated(field, ramp, breaks, sized=True)


def _stages(
    given: ChainInputs, chains: Chains, rows: pd.RangeIndex
) -> tuple[dict[str, Any], Shapes]:
    stages, stage = chains.stages, chains.stages.index.get_indexer(rows)

    def of(name: str, missing: float = np.nan) -> Floats:
        return taken(stages[name].to_numpy(), stage, missing)

    on, off, journey = of("board_stop", -1), of("alight_stop", -1), of("journey", 0)
    columns = {
        "status": pd.Categorical.from_codes(chains.status[rows], [s.text for s in Status]),
        "board_stop": given.network.stop_ids(on),
        "alight_stop": given.network.stop_ids(off),
        "board_time": given.tables.times.at(of("seconds")).stamps(),
        "alight_time": given.tables.times.at(of("alight_seconds")).stamps(),
        "rule": pd.Categorical.from_codes(of("rule", -1), RULES),
        "confidence": of("confidence").round(3),
        "timing": pd.Categorical.from_codes(of("timing", -1), TIMINGS),
        "run": _run_names(given, chains.calls, of("board", -1)),
        "metres": of("metres").round(1),
        "load": of("load").round(2),
        "journey": pd.arrays.IntegerArray(journey.astype(np.int64), journey == 0),
        "weight": of("weight"),
        "tied": of("tied", False),
    }
    return columns, _stop_to_stop(given, on, off)


def _journeys(given: ChainInputs, journeys: pd.DataFrame) -> tuple[dict[str, Any], Shapes]:
    on, off, clock = journeys.board_stop, journeys.alight_stop, given.tables.times
    columns = {
        "journey": journeys.journey,
        "card": pd.Categorical.from_codes(journeys.card, given.tables.cards.categories),
        "day": pd.arrays.ArrowExtensionArray(
            pa.array(journeys.day.to_numpy(np.int32), pa.date32())
        ),
        "first_stop": given.network.stop_ids(on),
        "last_stop": given.network.stop_ids(off),
        "departure": clock.at(journeys.seconds).stamps(),
        "arrival": clock.at(journeys.alight_seconds).stamps(),
        "minutes": ((journeys.alight_seconds - journeys.seconds) / 60).round(2),
        **journeys[["ride_minutes", "metres", "walk", "wait", "usual_wait"]].round(2),
        "transfers": journeys.stages - 1,
        **journeys[["rail_stages", "load", "confidence"]].round(3),
        "weight": journeys.weight,
    }
    return columns, _stop_to_stop(given, on.to_numpy(), off.to_numpy())


def _loads(given: ChainInputs, loads: pd.DataFrame) -> tuple[dict[str, Any], Shapes]:
    stop = loads.stop.to_numpy()
    columns = {
        "run": _run_names(given, loads, np.arange(len(loads))),
        "vehicle": pd.Categorical.from_codes(loads.vehicle.fillna(-1).astype(int), given.vehicles),
        "line": given.network.line_ids(loads.line),
        "direction": loads.direction,
        "stop": given.network.stop_ids(stop),
        "departure": given.tables.times.at(loads.departure).stamps(),
        **loads[["boardings", "alightings", "load"]].round(2),
    }
    following = np.where(loads.end > loads.onward, np.roll(stop, -1), -1)
    return columns, _stop_to_stop(given, stop, following)


def _run_names(given: ChainInputs, calls: pd.DataFrame, rows: Integers) -> pd.Categorical:
    timetable = given.network.timetable
    names = np.append(given.runs, timetable.trips.id if timetable else [])
    trip, source = (taken(calls[name].to_numpy(float), rows) for name in ("trip", "source"))
    trip = np.nan_to_num(trip + len(given.runs) * (source == PLANNED), nan=-1).astype(int)
    codes, distinct = pd.factorize(names)
    return pd.Categorical.from_codes(taken(codes, trip, -1), distinct.astype(str))


def _stop_to_stop(given: ChainInputs, first: Integers, last: Integers) -> Shapes:
    """Each pair of stops is drawn once, however many rode it."""
    xy = given.space.to_crs(given.network.xy, given.crs)
    key = np.where((first >= 0) & (last >= 0), first.astype(np.int64) * len(xy) + last, -1)
    pair, pairs = pd.factorize(key)
    lines = shapely.linestrings(xy[np.column_stack(np.divmod(pairs, len(xy)))])
    lines[pairs < 0] = None
    return Shapes.of(lines, given.crs).uniform().take(pair)
