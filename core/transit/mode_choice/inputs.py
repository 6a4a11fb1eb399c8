"""Reads the journeys, segments and commuters that the other transit functions give."""

import numpy as np
import pandas as pd

from ...arrays import Floats, Integers, Mask
from ...errors import listed
from ...networks.transit.network import group_stops
from ...tables.categories import match_ids
from ...tables.geometry import line_ends
from ...tables.table import Table
from ...tables.times.readings import TimeRules, Times
from ..periods import PERIODS
from .level_of_service import BusNetwork

_JOURNEY_STOPS, _SEGMENT_STOPS = ("first_stop", "last_stop"), ("from_stop", "to_stop")
_JOURNEY_AMOUNTS = ("metres", "transfers", "rail_stages", "walk", "load")
_SEGMENT_AMOUNTS = [f"{name}_{period}" for name in ("speed", "headway") for period in PERIODS]
JOURNEY_FIELDS = ("card", "departure", "arrival", *_JOURNEY_STOPS, *_JOURNEY_AMOUNTS)
SEGMENT_FIELDS = ("line", "direction", "metres", *_SEGMENT_STOPS, *_SEGMENT_AMOUNTS)


class StopAreas:
    """The stops at the ends of the journeys and segments. Those across a street are one area."""

    def __init__(self, journeys: Table, segments: Table | None) -> None:
        self._ids: dict[str, pd.Categorical] = {}
        found = []
        for fields, table in ((_JOURNEY_STOPS, journeys), (_SEGMENT_STOPS, segments)):
            if table is None:
                continue
            self._ids |= {name: table.ids(name) for name in fields}
            # One line for each pair of stops is enough, however many rode it.
            pairs = pd.DataFrame({name: self._ids[name].codes for name in fields})
            rows = np.flatnonzero(~pairs.duplicated())
            ends = line_ends(table.geometry_of(rows).geometries())
            for name, xy in zip(fields, ends, strict=True):
                found.append(pd.DataFrame(xy).groupby(self._ids[name][rows], observed=True).first())
        stops = pd.concat(found).dropna()
        stops = stops.set_axis(stops.index.astype(str)).groupby(level=0).first()
        self._stop_ids = stops.index
        self.of_stop = group_stops(stops.to_numpy(), np.zeros(len(stops)))[0]
        self.names = stops.index[np.unique(self.of_stop, return_index=True)[1]]
        self.xy: Floats = stops.groupby(self.of_stop).mean().to_numpy()

    def stops_in(self, field: str) -> Integers:
        return match_ids(self._ids[field], self._stop_ids)

    def areas_in(self, field: str) -> Integers:
        return np.append(self.of_stop, -1)[self.stops_in(field)].astype(np.int64)


def read_journeys(
    table: Table, areas: StopAreas, rules: TimeRules, time_field: str, wait_field: str
) -> tuple[pd.DataFrame, pd.Index, Times]:
    """Those with a card and a departure, as `Riders` has them; the cards' ids; and the clock."""
    cards, departures = table.ids("card"), table.times("departure", rules)
    amounts = {name: table.numbers(name, allow_empty=True) for name in _JOURNEY_AMOUNTS}
    journeys = pd.DataFrame(
        {
            "card": cards.codes.astype(np.int64),
            "local": departures.local_seconds(),
            "arrival": table.times("arrival", rules).local_seconds(),
            "origin": areas.areas_in("first_stop"),
            "destination": areas.areas_in("last_stop"),
            "time": table.numbers(time_field),
            "distance": amounts.pop("metres"),
            "stages": amounts.pop("transfers") + 1,
            "wait": table.numbers(
                wait_field if table.has(wait_field) else "wait", allow_empty=True
            ),
            **amounts,
        }
    )
    usable = (journeys.card >= 0) & journeys.local.notna()
    table.progress.left_out((~usable).sum(), "journeys with no card or departure")
    return journeys[usable], cards.categories, departures


def read_commuters(table: Table, cards: pd.Index) -> tuple[Mask, Floats]:
    """Whether each of the cards commutes, and whether it has a car."""
    ids = table.ids("card")
    card = match_ids(ids, cards)
    known = card >= 0
    if not known.any():
        raise table.error(
            f"none of its cards ({listed(ids.categories)}) is among those of the journeys "
            f"({listed(cards)}). Make both from the same taps.",
            "card",
        )
    commuter, has_car = np.zeros(len(cards), bool), np.full(len(cards), np.nan)
    commuting = known & (table.numbers("commuter") > 0) if table.has("commuter") else known
    commuter[card[commuting]] = True
    if table.has("has_car"):
        has_car[card[known]] = table.numbers("has_car").clip(0, 1)[known]
    return commuter, has_car


def read_bus_network(segments: Table, areas: StopAreas) -> BusNetwork:
    line, direction = segments.ids("line"), segments.ids("direction", allow_empty=True)
    route = line.codes.astype(np.int64) * (len(direction.categories) + 1) + direction.codes + 1
    stops = np.column_stack([areas.stops_in(name) for name in _SEGMENT_STOPS])
    known = (stops >= 0).all(axis=1)
    amounts = [segments.numbers(name, allow_empty=True)[known] for name in _SEGMENT_AMOUNTS]
    speeds, headways = np.split(np.array(amounts), 2)
    metres, stops = segments.numbers("metres")[known], stops[known]
    return BusNetwork(route[known], stops, areas.of_stop[stops], metres, speeds, headways)
