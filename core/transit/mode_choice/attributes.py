"""Commuters' trips as choices between transit and a private mode, with six attributes of each."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...arrays import Floats, Integers, Mask
from ...errors import InputError
from ...networks.fares import Fares
from ...networks.streets.routes import Router
from ...progress import Progress
from ..commuters import working_days
from ..periods import Periods
from .access import Access
from .habits import metres_between
from .level_of_service import BusNetwork, service_from_journeys
from .private_trips import JOURNEY, with_private_trips

ALTERNATIVES = ("private", "transit")
ATTRIBUTES = ("time", "distance", "cost", "comfort", "walk", "wait")


@dataclass(frozen=True)
class ChoiceSetRules:
    periods: Periods
    fares: Fares
    least_metres: float
    fill_blank_days: bool
    capacity: float
    car_ownership: float
    draw_unknowns: bool
    """Whether owners and zones are drawn at random, or each trip gets their mean effect."""
    seed: int


@dataclass(frozen=True)
class Riders:
    journeys: pd.DataFrame
    """`card`, `local`, `arrival`, `origin`, `destination` and the measures of
    `level_of_service`."""
    xy: Floats
    """Of each stop area."""
    commuter: Mask
    has_car: Floats
    """For each card: 1, 0 or NaN."""


@dataclass(frozen=True)
class ModeChoices:
    trips: pd.DataFrame
    """`card`, `local`, `period`, `origin`, `destination`, `zone`, `evidence` and `source`."""
    attributes: dict[str, Floats]
    """A row per trip and a column per alternative."""

    @property
    def by_transit(self) -> Mask:
        return self.trips.evidence.to_numpy() == JOURNEY


def mode_choices(
    riders: Riders,
    buses: BusNetwork | None,
    router: Router,
    access: Access,
    rules: ChoiceSetRules,
    progress: Progress,
) -> ModeChoices:
    periods, xy = rules.periods, riders.xy
    local = riders.journeys.local.to_numpy()
    journeys = riders.journeys.assign(day=periods.day(local), period=periods.period(local))
    trips = _commuters_trips(journeys, riders, rules, progress)
    progress.advance(0.1)

    service = service_from_journeys(trips, journeys, len(xy))
    if buses is not None and (service.source < 0).any():
        found = buses.service(trips[service.source < 0], xy, progress.part(0.1, 0.3))
        service.loc[found.index] = found
    advice = "" if buses else " (SEGMENTS would measure most)"
    unmeasured = f"between stop areas that no other journey joins{advice}"
    trips = _without(trips, service.source < 0, unmeasured, progress)
    trips = trips.join(_with_usual_values(service.loc[trips.index], trips.period, progress))

    ends = xy[trips.origin], xy[trips.destination]
    routes = router.route(*ends, trips.period.to_numpy(), progress.part(0.3, 1))
    trips = trips.assign(car_minutes=routes.minutes, car_metres=routes.metres)
    trips = _without(trips, trips.car_metres.isna(), "with no route by car", Progress())  # logged
    trips = _without(
        trips, ~trips.origin.isin(access.stop_area), "from stops near no zone", progress
    )

    rng = np.random.default_rng(rules.seed)
    card, origin = trips.card.to_numpy(), trips.origin.to_numpy()
    has_car = _owners(riders, rules, rng)[card]
    # A card that boards at one stop area comes from one zone, day after day.
    habits, habit = np.unique(card.astype(np.int64) * len(xy) + origin, return_inverse=True)
    entry = access.drawn(origin, rng.random(len(habits))[habit])
    walks = access.walks[entry] if rules.draw_unknowns else access.mean_walks(origin)

    fares, metres = rules.fares, trips.car_metres.to_numpy()
    by_car, by_taxi = fares.car(metres), fares.taxi(metres, trips.local.to_numpy())
    sides = {
        "time": (trips.car_minutes, trips.time),
        "distance": (metres, trips.distance),
        "cost": (
            has_car * by_car + (1 - has_car) * by_taxi,
            fares.transit(trips.stages, trips.rail_stages),
        ),
        "comfort": (np.ones(len(trips)), (1 - trips.load / rules.capacity).clip(0)),
        "walk": (walks[:, 1], walks[:, 0] + trips.walk),
        "wait": (np.zeros(len(trips)), trips.wait),
    }
    attributes = {name: np.column_stack(sides[name]) for name in ATTRIBUTES}
    return ModeChoices(trips.assign(zone=access.zone[entry]), attributes)


def _commuters_trips(
    journeys: pd.DataFrame, riders: Riders, rules: ChoiceSetRules, progress: Progress
) -> pd.DataFrame:
    days = working_days(journeys[["card", "day"]].drop_duplicates().day.to_numpy(), progress)
    counted = np.isin(journeys.day, days) & riders.commuter[journeys.card]
    if not counted.any():
        raise InputError(
            "No commuter has a journey on a weekday. Give a working week of journeys, or a table "
            "of the same cards as COMMUTERS."
        )
    if others := (~counted).sum():
        progress.note(f"{others:,} journeys of other riders or on days off only measure transit.")
    filled = days if rules.fill_blank_days else days[:0]
    trips = with_private_trips(
        journeys[counted], riders.xy, rules.periods, rules.least_metres, filled, progress
    )
    apart = pd.Series(metres_between(riders.xy, trips.origin, trips.destination))
    trips = _without(trips, apart.isna(), "with an unknown stop", progress)
    # So short a trip cannot be seen when it is private, and would always seem to choose transit.
    short = f"of at most {rules.least_metres:,.0f} m"
    return _without(trips, apart <= rules.least_metres, short, progress)


def _without(
    trips: pd.DataFrame, unwanted: pd.Series, why: str, progress: Progress
) -> pd.DataFrame:
    unwanted = unwanted[trips.index]
    if unwanted.all():
        raise InputError(
            f"Only trips {why} are left, so there are no choices. Check that the layers cover the "
            "same area, and that the journeys have times and both stops."
        )
    progress.left_out(unwanted.sum(), f"trips {why}")
    return trips[~unwanted]


def _with_usual_values(
    service: pd.DataFrame, period: pd.Series, progress: Progress
) -> pd.DataFrame:
    """Rail has no loads, and a line with one run no headway."""
    for name, attribute in (("load", "comfort"), ("wait", "wait"), ("walk", "transfer walk")):
        unknown = service[name].isna()
        if unknown.all():
            progress.warn(f"No journey has a {name}, so the {attribute} of transit is NULL.")
        elif unknown.any():
            progress.note(f"{unknown.sum():,} trips take their period's mean {attribute}.")
            usual = service[name].groupby(period).transform("mean").fillna(service[name].mean())
            service = service.assign(**{name: service[name].fillna(usual)})
    return service


def _owners(riders: Riders, rules: ChoiceSetRules, rng: np.random.Generator) -> Floats:
    """Each card's probability of having a car: 1 or 0 where it is known or drawn."""
    unknown: Integers = np.flatnonzero(riders.commuter & np.isnan(riders.has_car))
    has_car = riders.has_car.copy()
    has_car[unknown] = rules.car_ownership
    if rules.draw_unknowns:
        has_car[unknown] = rng.permutation(len(unknown)) < round(rules.car_ownership * len(unknown))
    return has_car
