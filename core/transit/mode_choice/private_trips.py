"""The trips that commuters made without their card: the breaks in each day's chain of journeys."""

import numpy as np
import pandas as pd

from ...arrays import Floats, Integers, Mask
from ...errors import InputError
from ...progress import Progress
from ...ranges import group_starts
from ...tables.times.time_text import DAY
from ..periods import HOUR, Periods
from .habits import Habits, metres_between

EVIDENCE = ("journey", "break in the day's chain", "day without taps")
JOURNEY, BREAK, BLANK_DAY = range(3)
_NOON = 12 * HOUR
_MOST_CARD_DAYS = 20_000_000


def with_private_trips(
    journeys: pd.DataFrame,
    xy: Floats,
    periods: Periods,
    least_metres: float,
    days: Integers,
    progress: Progress,
) -> pd.DataFrame:
    """All trips, with the `evidence` for each, and the `period` in which to measure it.

    Journeys have `card`, `day`, `local` and `arrival` on the local clock, and an `origin` and
    `destination` in `xy`, or -1. A card's usual day fills those of `days` with no journey.
    """
    if (card_days := journeys.card.nunique() * len(days)) > _MOST_CARD_DAYS:
        raise InputError(
            f"The commuters times their weekdays are {card_days:,}, and the limit is "
            f"{_MOST_CARD_DAYS:,}. Take one month of journeys, or turn BLANK_DAYS off."
        )
    journeys = journeys.sort_values(["card", "local"], kind="stable")
    journeys = journeys.assign(clock=journeys.local - journeys.day * DAY)
    ridden = journeys.assign(evidence=JOURNEY)
    trips = pd.concat([ridden, _breaks(journeys, xy, periods, least_metres)])
    trips = trips[["card", "day", "clock", "origin", "destination", "evidence"]]
    trips = trips.sort_values(["card", "day", "clock"], kind="stable", ignore_index=True)
    habits = Habits(journeys, xy, least_metres)
    trips = habits.as_usual(_with_missed_taps(trips, habits, progress))
    trips = pd.concat([trips, _blank_days(trips, days)])
    trips["local"] = trips.day * DAY + trips.pop("clock")
    trips["period"] = periods.period(trips.pop("usual_clock").to_numpy())
    return trips.sort_values(["card", "local"], kind="stable", ignore_index=True)


def _breaks(
    journeys: pd.DataFrame, xy: Floats, periods: Periods, least_metres: float
) -> pd.DataFrame:
    """A day runs from home to home. Where a journey starts far from the last end, a trip lies."""
    first = group_starts(journeys.card.to_numpy(), journeys.day.to_numpy())
    last, home = np.roll(first, -1), _homes(journeys, first)
    ended = (journeys.arrival - journeys.day * DAY).fillna(journeys.clock).to_numpy()
    ours = journeys[["card", "day"]]
    before = ours.assign(
        origin=np.where(first, home, np.roll(journeys.destination, 1)),
        destination=journeys.origin,
        earliest=np.where(first, np.nan, np.roll(ended, 1)),
        latest=journeys.clock,
    )
    after = ours.assign(
        origin=journeys.destination, destination=home, earliest=ended, latest=np.nan
    )
    gaps = pd.concat([before, after[last]], ignore_index=True)
    gaps = gaps[metres_between(xy, gaps.origin, gaps.destination) > least_metres]

    # It leaves when the card usually leaves that stop area, or else in the peak, if the day allows.
    habits = journeys.groupby(["card", "origin"]).clock.median()
    usual = habits.reindex(pd.MultiIndex.from_frame(gaps[["card", "origin"]])).to_numpy()
    peak = np.where(gaps.earliest.isna(), *periods.peaks.mean(axis=1))
    clock = (
        ((gaps.earliest + gaps.latest) / 2).fillna(gaps.earliest + HOUR).fillna(gaps.latest - HOUR)
    )
    for guess in (peak, usual):
        fits = np.isfinite(guess) & ~(gaps.earliest > guess) & ~(gaps.latest < guess)
        clock = clock.mask(fits, guess)
    return gaps.assign(clock=clock, evidence=BREAK)


def _with_missed_taps(trips: pd.DataFrame, habits: Habits, progress: Progress) -> pd.DataFrame:
    """A journey and a break that add up to one of the card's habits are one trip by transit.

    A tap was missed, or a stop misplaced. As a private trip, the piece would seem to shun a short
    and easy ride.
    """
    one_day = ~group_starts(trips.card.to_numpy(), trips.day.to_numpy())[1:]
    rows = np.flatnonzero(one_day & (np.diff(trips.evidence) != 0))
    ridden = trips.take(rows + (trips.evidence.to_numpy()[rows] != JOURNEY))
    whole = ridden.assign(
        origin=trips.origin.to_numpy()[rows], destination=trips.destination.to_numpy()[rows + 1]
    )
    fits = metres_between(habits.xy, whole.origin, whole.destination) > habits.near
    fits &= habits.find(whole) >= 0
    fits[fits] = np.diff(rows[fits], prepend=-2) > 1  # no trip is a part of two
    if fits.any():
        progress.note(f"{fits.sum():,} breaks complete a usual journey, and count as missed taps.")
    return pd.concat([trips.drop(np.append(rows[fits], rows[fits] + 1)), whole[fits]])


def _homes(journeys: pd.DataFrame, first: Mask) -> Integers:
    """For each journey, the stop area where its card most often starts a morning or ends a day."""
    mornings = journeys[first & (journeys.clock < _NOON)]
    evenings = journeys[np.roll(first, -1) & (journeys.clock >= _NOON)]
    votes = pd.concat(
        [
            mornings[["card"]].assign(stop_area=mornings.origin, vote=1.0),
            evenings[["card"]].assign(
                stop_area=evenings.destination, vote=0.6
            ),  # inferred, not seen
        ]
    )
    votes = votes[votes.stop_area >= 0].groupby(["card", "stop_area"], as_index=False).sum()
    homes = votes.sort_values("vote", ascending=False, kind="stable").drop_duplicates("card")
    return homes.set_index("card").stop_area.reindex(journeys.card, fill_value=-1).to_numpy()


def _blank_days(trips: pd.DataFrame, days: Integers) -> pd.DataFrame:
    """A usual day has the card's commonest number of trips, as many as can be by transit."""
    known = trips.assign(
        unknowns=(trips.evidence == BREAK) + np.where(trips.destination < 0, 10, 0)
    )
    seen = known.groupby(["card", "day"], as_index=False).unknowns.agg(["size", "sum"])
    seen["alike"] = seen.groupby(["card", "size"]).day.transform("size")
    usual = seen.sort_values(["alike", "sum", "size", "day"], ascending=[False, True, True, True])
    usual = trips.merge(usual.drop_duplicates("card")[["card", "day"]]).drop(columns="day")
    every = pd.MultiIndex.from_product([seen.card.unique(), days], names=["card", "day"])
    blank = every[~every.isin(pd.MultiIndex.from_frame(seen[["card", "day"]]))]
    return blank.to_frame(index=False).merge(usual).assign(evidence=BLANK_DAY)
