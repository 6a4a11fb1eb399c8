"""Riders at stations that have no count, from those that have one."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from ...arguments import checked
from ...arrays import Array, Floats, Integers, Mask
from ...learning.data.examples import Examples
from ...learning.models.model import Model, as_matrix, category_counts, describe
from ...progress import Progress
from ...tables.frames import TableLike, as_table
from ...tables.table import Table
from ...threads import one_blas_thread
from ...tool_result import ToolResult
from ..stations.locations import positions, station_names
from .fields import plain_inputs, read_inputs
from .regression import Basis, fit, predict
from .validation import HeldOut, random_folds, regions, widest

FEWEST_COUNTED, FEW_COUNTED = 15, 50
_USUAL_GAPS = 0.95
"""A station further from a counted one than this share of those are lies in a new region."""


@dataclass(frozen=True, repr=False)
class RidershipForecast(ToolResult):
    stations: pd.DataFrame
    """For each station: `predicted`, `low`, `high`, `residual`, `is_forecast` and `unusual`."""
    scores: pd.DataFrame
    """For "random" folds and held-out "regions": `r2` of log riders, the median relative `error`,
    both also for the plain rule, and the intervals' `coverage`."""
    model: Model
    plain_fields: list[str]
    elasticities: pd.Series
    """By field of numbers: the change in riders, in per cent, that goes with 1% more of it."""
    riders: Floats
    names: Array
    xy: Floats


@one_blas_thread()
@checked
def forecast_ridership(
    stations: TableLike,
    *,
    riders_field: str,
    features: Sequence[str] = (),
    name_field: str | None = None,
    seed: int = 1,
    progress: Progress | None = None,
) -> RidershipForecast:
    """Learn from the stations that have a count of riders, and forecast the others.

        ln riders = a + Σ b ln x + a smooth function of the same x

    Four in five stations lie between `low` and `high`. A station that has a count is predicted by
    a model that did not see it.

    Args:
        stations: The result of `station_areas`, or any table of stations.
        riders_field: Over any period. A station with none, or 0, is forecast.
        features: The fields to learn from. If empty, those of `station_areas`.
        name_field: The stations' names. If None, a column such as `name`.
        seed: For the random folds.

    Example:
        >>> stations = pd.DataFrame({"people": np.linspace(2000, 20_000, 40)})
        >>> stations["riders"] = (stations.people / 4).where(stations.index != 19)
        >>> found = forecast_ridership(stations, riders_field="riders", features=["people"])
        >>> float(stations.people[19].round(-2)), float(found.stations.predicted[19].round(-2))
        (10800.0, 2700.0)
    """
    progress = progress or Progress.in_python()
    stations = as_table(stations, "stations", progress)
    xy = positions(stations) if stations.has_geometry else np.full((len(stations), 2), np.nan)
    riders = _read_riders(stations, riders_field)
    frame = read_inputs(stations, riders_field, features, riders > 0)
    faults = {"with no explanatory value at all": frame.isna().all(axis=1).to_numpy()}
    if stations.has_geometry:
        faults["with no position"] = np.isnan(xy[:, 0])
    usable = progress.usable("stations", faults)
    counted, is_forecast = usable & (riders > 0), usable & ~(riders > 0)
    _check_counts(stations, riders_field, riders[counted])

    variables = describe(frame[counted])
    x = as_matrix(variables, frame)
    # In an order of their own, so that the order of the rows decides nothing.
    rows = np.flatnonzero(counted)[np.lexsort((*x[counted].T.astype(np.float32), riders[counted]))]
    observed = np.log(riders[rows])
    basis = Basis.of(Examples(x[rows], observed, category_counts=category_counts(variables)))
    terms, plain = basis.terms(x), plain_inputs(stations, list(frame), counted).loc[rows]
    schemes = {"random": random_folds(xy[rows], seed), "regions": regions(xy[rows])}
    held_out = {
        name: HeldOut.of(terms[rows], plain.to_numpy(), observed, folds, step)
        for (name, folds), step in zip(schemes.items(), progress.steps(2), strict=True)
        if folds is not None
    }

    fitted = fit(terms[rows], observed)
    model = Model("Ridership regression", riders_field, [], variables, basis.predictor(fitted))
    table = _intervals(*predict(fitted, terms), rows, xy, held_out)
    table["residual"] = np.where(counted, riders - table.predicted, np.nan)
    table["is_forecast"] = pd.array(is_forecast, "Int32")
    table["unusual"] = _unusual(model, x, is_forecast, progress)
    usual = held_out["random"].own_limits()
    scores = {
        name: each.scores(widest(usual, each.own_limits())) for name, each in held_out.items()
    }
    return RidershipForecast(
        stations.per_row(table.where(pd.Series(usable), axis=0)),
        pd.DataFrame(scores).T,
        model,
        list(plain),
        _elasticities(model, x[rows]),
        riders,
        station_names(stations, name_field, "Station"),
        xy,
    )


def _read_riders(stations: Table, field: str) -> Floats:
    riders = stations.numbers(field, allow_empty=True)
    if np.isnan(riders).all():
        raise stations.error(
            "every value is empty (NULL). If it was joined, the ids did not match, as 0500 and "
            "500 do not.",
            field,
        )
    if (riders < 0).any():
        raise stations.error(
            f"it holds {np.nanmin(riders):g}, but riders cannot be negative.", field
        )
    if closed := np.count_nonzero(riders == 0):
        stations.progress.note(f"{closed:,} stations have 0 riders, so they are forecast.")
    return riders


def _check_counts(stations: Table, field: str, counts: Floats) -> None:
    if len(counts) < FEWEST_COUNTED:
        raise stations.error(
            f"only {len(counts)} stations have riders, and a forecast needs at least "
            f"{FEWEST_COUNTED}. Add the stations of other lines, or of a similar city.",
            field,
        )
    if not np.ptp(counts):
        raise stations.error("every station has the same riders. Choose another field.", field)
    if len(counts) < FEW_COUNTED:
        stations.progress.warn(
            f"Only {len(counts)} stations have riders, so the scores and intervals are rough."
        )


def _intervals(
    logs: Floats, deviations: Floats, counted: Integers, xy: Floats, held_out: dict[str, HeldOut]
) -> pd.DataFrame:
    """A station far from all that are counted takes the larger errors of held-out regions."""
    random = held_out["random"]
    limits = np.tile(random.limits(), (len(logs), 1))
    if "regions" in held_out:
        tree = KDTree(xy[counted])
        usual = np.quantile(tree.query(xy[counted], [2])[0], _USUAL_GAPS)
        is_far = tree.query(np.nan_to_num(xy))[0] > usual
        limits[is_far] = widest(random.limits(), held_out["regions"].limits())
    logs[counted], deviations[counted] = random.predicted, random.deviation
    limits[counted] = random.own_limits()
    low, high = np.exp(logs + deviations * limits.T)
    return pd.DataFrame({"predicted": np.exp(logs), "low": low, "high": high})


def _unusual(model: Model, x: Floats, is_forecast: Mask, progress: Progress) -> pd.Categorical:
    """The fields in which a forecast station is unlike any counted one, or unknown."""
    unknown, outside = (each & is_forecast[:, None] for each in (np.isnan(x), model.outside(x)))
    model.warn_of_unfamiliar(
        f"{outside.any(axis=1).sum():,} station(s)", outside.sum(axis=0), progress
    )
    if unknown.any():
        lacking = ", ".join(np.array(model.names)[unknown.any(axis=0)])
        progress.warn(
            f"{unknown.any(axis=1).sum():,} forecast station(s) lack some of {lacking}, and are "
            "taken to be ordinary in that."
        )
    return model.names_where(unknown | outside)


def _elasticities(model: Model, x: Floats) -> pd.Series:
    before, found = model.predictor.predict(x), {}
    for column, variable in enumerate(model.variables):
        if not variable.categories and variable.low >= 0:
            raised = x * np.where(np.arange(x.shape[1]) == column, 1.1, 1)
            change = np.log(model.predictor.predict(raised) / before)[np.isfinite(x[:, column])]
            found[variable.name] = change.mean() / np.log(1.1)
    return pd.Series(found, dtype=float)
