"""The work of `choicesets`: reads the outputs of the other transit tools, and writes its own."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from ...core.arrays import Floats, Integers, Mask
from ...core.errors import listed
from ...core.geometry.coordinates import line_ends
from ...core.tables.categories import match_ids
from ...core.tables.times import Times
from ...core.transit.access import Access
from ...core.transit.commuters import find_commuters
from ...core.transit.mode_choices import (
    ALTERNATIVES,
    ChoiceSetRules,
    ModeChoices,
    Riders,
    mode_choices,
)
from ...core.transit.network import places_of
from ...core.transit.periods import PERIODS, on_clock
from ...core.transit.private_trips import EVIDENCE
from ...core.transit.transit_offer import SOURCES, BusNetwork
from ...layers.space import Space
from ...layers.styles import Graduated, Plain
from ...layers.table import Table
from ...reports.transit.choice_sets import choice_sets_report
from ._roads import RoadTables

if TYPE_CHECKING:
    from .choice_sets import ChoiceSets

_JOURNEY_STOPS, _SEGMENT_STOPS = ("first_stop", "last_stop"), ("from_stop", "to_stop")
_AMOUNTS = ("metres", "transfers", "rail_stages", "walk", "load")
_BY_PERIOD = [f"{name}_{period}" for name in ("speed", "headway") for period in PERIODS]
_USUAL_SHARES = (0.6, 0.5)  # of weekdays and of departures in the peaks, as in `findcommuters`


def make_choice_sets(tool: ChoiceSets) -> None:
    progress = tool.progress
    rules = ChoiceSetRules(
        tool.periods,
        tool.fares,
        tool.BREAK_DISTANCE,
        tool.BLANK_DAYS,
        tool.CAPACITY,
        tool.CAR_OWNERSHIP,
        tool.UNKNOWNS == "drawn",
        tool.SEED,
    )
    wait = tool.INPUT.find(tool.TRANSIT_WAIT) or "wait"
    table = tool.INPUT.read(
        "card", "departure", "arrival", tool.TRANSIT_TIME, wait, *_JOURNEY_STOPS, *_AMOUNTS
    )
    segments = None
    if tool.SEGMENTS is not None:
        segments = tool.SEGMENTS.read("line", "direction", "metres", *_SEGMENT_STOPS, *_BY_PERIOD)
    zones, roads = tool.ZONES.read(tool.ZONE_FIELD, whole=True), RoadTables(tool)
    space = tool.space(roads.streets, table, zones, roads.gps, segments)
    stops = _Stops({_JOURNEY_STOPS: table, _SEGMENT_STOPS: segments}, space)
    cards, times = table.ids("card"), table.times("departure", tool.time_rules)
    riders = _riders(tool, table, cards, times, stops, wait)

    router = roads.router(space, times, progress.part(0.15, 0.45))
    areas = zones.geometries(space)
    access = Access.of(stops.xy, areas, tool.BUFFER, router.roads, progress.part(0.45, 0.5))
    buses = None if segments is None else _buses(segments, stops)
    result = mode_choices(riders, buses, router, access, rules, progress.part(0.5, 0.85))

    ids = zones.ids(tool.ZONE_FIELD) if tool.ZONE_FIELD else np.arange(len(zones)) + 1
    shapes = space.shapes(stops.xy, table.crs).take(result.trips.origin.to_numpy().repeat(2))
    tool.OUTPUT.write(_long_columns(result, cards, times, ids, stops.place_names), shapes, Plain())
    tool.OUTPUT_ZONES.extend(zones, result.by_zone(len(zones)), Graduated("transit_share"))
    tool.TRANSIT_SHARE.set(result.by_transit.mean())
    tool.REPORT.write(choice_sets_report, result)


class _Stops:
    """The stops at the ends of these layers' lines. Those across a street are one place."""

    def __init__(self, tables: dict[tuple[str, str], Table | None], space: Space) -> None:
        self.ids: dict[str, pd.Categorical] = {}
        found = []
        for fields, table in tables.items():
            if table is None:
                continue
            self.ids |= {name: table.ids(name) for name in fields}
            # One line for each pair of stops is enough, however many rode it.
            pairs = pd.DataFrame({name: self.ids[name].codes for name in fields})
            rows, shapes = np.flatnonzero(~pairs.duplicated()), table.shapes
            lines = replace(table, stored_shapes=shapes and shapes.take(rows)).geometries(space)
            for name, xy in zip(fields, line_ends(lines), strict=True):
                found.append(pd.DataFrame(xy).groupby(self.ids[name][rows], observed=True).first())
        stops = pd.concat(found).dropna()
        stops = stops.set_axis(stops.index.astype(str)).groupby(level=0).first()
        self.names, self.place = stops.index, places_of(stops.to_numpy(), np.zeros(len(stops)))[0]
        self.place_names = self.names[np.unique(self.place, return_index=True)[1]]
        self.xy: Floats = stops.groupby(self.place).mean().to_numpy()

    def stops(self, field: str) -> Integers:
        return match_ids(self.ids[field], self.names)

    def places(self, field: str) -> Integers:
        return np.append(self.place, -1)[self.stops(field)].astype(np.int64)


def _riders(
    tool: ChoiceSets, table: Table, cards: pd.Categorical, times: Times, stops: _Stops, wait: str
) -> Riders:
    amounts = {name: table.numbers(name, allow_empty=True) for name in _AMOUNTS}
    journeys = pd.DataFrame(
        {
            "card": cards.codes.astype(np.int64),
            "local": times.local_seconds(),
            "arrival": table.times("arrival", tool.time_rules).local_seconds(),
            "origin": stops.places("first_stop"),
            "destination": stops.places("last_stop"),
            "time": table.numbers(tool.TRANSIT_TIME),
            "distance": amounts.pop("metres"),
            "stages": amounts.pop("transfers") + 1,
            "wait": table.numbers(wait, allow_empty=True),
            **amounts,
        }
    )
    usable = (journeys.card >= 0) & journeys.local.notna()
    table.progress.left_out((~usable).sum(), "journeys with no card or departure")
    return Riders(journeys[usable], stops.xy, *_commuters(tool, journeys[usable], cards.categories))


def _commuters(tool: ChoiceSets, journeys: pd.DataFrame, cards: pd.Index) -> tuple[Mask, Floats]:
    """Whether each card commutes, and whether it has a car."""
    has_car, source = np.full(len(cards), np.nan), tool.COMMUTERS
    if source is None:
        card, local = journeys.card.to_numpy(), journeys.local.to_numpy()
        shares, step = _USUAL_SHARES, tool.progress.part(0.1, 0.15)
        found = find_commuters(card, local, len(cards), tool.periods, shares, step)
        return found.cards.commuter.to_numpy(), has_car
    marked, owning = source.find("commuter"), source.find("has_car")
    table = source.read("card", marked, owning, geometry=False)
    ids, commuter = table.ids("card"), np.zeros(len(cards), bool)
    card = match_ids(ids, cards)
    if (card < 0).all():
        raise table.error(
            f"none of its cards ({listed(ids.categories)}) is among those of the journeys "
            f"({listed(cards)}). Make both from the same taps.",
            "card",
        )
    commuter[card[(card >= 0) & (table.numbers(marked) > 0 if marked else True)]] = True
    if owning:
        has_car[card[card >= 0]] = table.numbers(owning).clip(0, 1)[card >= 0]
    return commuter, has_car


def _buses(table: Table, stops: _Stops) -> BusNetwork:
    line, direction = table.ids("line"), table.ids("direction", allow_empty=True)
    way = line.codes.astype(np.int64) * (len(direction.categories) + 1) + direction.codes + 1
    calls = np.column_stack([stops.stops(name) for name in _SEGMENT_STOPS])
    known = (calls >= 0).all(axis=1)
    speeds, headways = np.split(
        np.array([table.numbers(name, allow_empty=True)[known] for name in _BY_PERIOD]), 2
    )
    metres = table.numbers("metres")[known]
    return BusNetwork(way[known], calls[known], stops.place[calls[known]], metres, speeds, headways)


def _long_columns(
    result: ModeChoices,
    cards: pd.Categorical,
    times: Times,
    zone_ids: Integers | pd.Categorical,
    place_names: pd.Index,
) -> dict[str, Any]:
    trips = result.trips
    twice = trips.take(np.arange(len(trips)).repeat(2))
    local = Times(twice.local.round().to_numpy(), None)
    alternative, taken = np.tile([0, 1], len(trips)), result.by_transit.astype(int).repeat(2)
    return {
        "observation": np.arange(len(trips)).repeat(2) + 1,
        "person": pd.Categorical.from_codes(twice.card, cards.categories),
        "alternative": pd.Categorical.from_codes(alternative, ALTERNATIVES),
        "chosen": (alternative == taken).astype(np.int32),
        **{name: values.ravel() for name, values in result.attributes.items()},
        "departure": times.at(on_clock(local, times)).stamps(),
        "period": pd.Categorical.from_codes(twice.period, list(PERIODS.values())),
        "origin": pd.Categorical.from_codes(twice.origin, place_names),
        "destination": pd.Categorical.from_codes(twice.destination, place_names),
        "zone": zone_ids[twice.zone.to_numpy()],
        "evidence": pd.Categorical.from_codes(twice.evidence, EVIDENCE),
        "source": pd.Categorical.from_codes(twice.source.astype(int), SOURCES),
    }
