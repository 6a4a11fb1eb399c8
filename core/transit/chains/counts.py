"""Riders at each stop and on each run, with the placed rides expanded to all of them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...arrays import Floats, Integers, Mask
from ...ranges import sums_by
from ..periods import PERIODS
from .boarding import UNTIMED


@dataclass(frozen=True)
class Balance:
    """boardings = slope x alightings + intercept, over the stop areas where anyone did either."""

    slope: float
    intercept: float
    r: float
    boardings: Floats
    alightings: Floats


def expansion_factors(group: Integers, counted: Mask, placed: Mask) -> Floats:
    """For each placed row, how many counted rows of its group it stands for."""
    size = group.max(initial=0) + 1
    everyone, known = (np.bincount(group[rows], minlength=size) for rows in (counted, placed))
    return np.where(placed, (everyone / np.maximum(known, 1))[group], np.nan)


def stop_counts(rides: pd.DataFrame, stop_count: int) -> pd.DataFrame:
    """By stop. A ride counts at both ends in the period in which it began."""
    placed = rides.weight.notna().to_numpy()
    period, weight = (rides[name].to_numpy()[placed] for name in ("period", "weight"))
    totals, by_period = {}, dict[str, Floats]()
    for name, stop in (("boardings", rides.board_stop), ("alightings", rides.alight_stop)):
        cell = period * stop_count + stop.to_numpy()[placed]
        counts = sums_by(cell, weight, len(PERIODS) * stop_count).reshape(-1, stop_count)
        totals[name] = counts.sum(axis=0)
        by_period |= {f"{name}_{each}": row for each, row in zip(PERIODS, counts, strict=True)}
    return pd.DataFrame(totals | by_period)


def balance(counts: pd.DataFrame, stop_area: Integers) -> Balance:
    """The two kerbs of a street are one stop area: a rider leaves from one and returns to the
    other."""
    on, off = (sums_by(stop_area, counts[name]) for name in ("boardings", "alightings"))
    on, off = on[on + off > 0], off[on + off > 0]
    if len(on) < 3 or not (np.ptp(on) and np.ptp(off)):
        return Balance(np.nan, np.nan, np.nan, on, off)
    slope, intercept = np.polyfit(off, on, 1)
    return Balance(slope, intercept, np.corrcoef(on, off)[0, 1], on, off)


def run_loads(rides: pd.DataFrame, calls: pd.DataFrame) -> tuple[pd.DataFrame, Floats]:
    """By the calls of the runs that were boarded: `boardings`, `alightings` and the `load` on
    leaving. And each stage's mean load. Rides expand to all the taps on their own run."""
    board, alight = rides.board.to_numpy(), rides.alight.to_numpy()
    run = calls.run.to_numpy()
    on_run = (board >= 0) & (calls.source.to_numpy()[board] != UNTIMED)
    placed = on_run & (alight >= 0)
    weight = expansion_factors(run[board], on_run, placed)[placed]
    board, alight = board[placed], alight[placed]
    on, off = (np.bincount(rows, weight, len(calls)) for rows in (board, alight))
    load = np.cumsum(on - off).round(6) + 0.0  # adding zero turns -0 into 0

    carried, mean = np.append(0, np.cumsum(load)), np.full(len(rides), np.nan)
    mean[placed] = (carried[alight] - carried[board]) / (alight - board)
    used = np.flatnonzero((np.bincount(run, on + off) > 0)[run])
    loads = {"boardings": on[used], "alightings": off[used], "load": load[used]}
    return pd.DataFrame(loads, used, copy=False), mean
