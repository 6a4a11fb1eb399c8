"""The gravity model over a network of links: each link's strength and each place's flows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from ...arrays import Floats, Integers
from ...errors import InputError
from ...privacy import Tally
from ...progress import Progress
from ...ranges import sums_by
from ...tables.times.periods import Period
from .links import LinkCounts, whole_if_possible
from .places import Places

Decay = Literal["exponential", "power", "Gaussian"]

_SHORTEST_KM = 0.1  # a power law has no value at zero


@dataclass(frozen=True)
class GravityNetwork:
    places: Places
    flows: pd.DataFrame
    """By place: `degree`, `inflow` and `outflow`, then the flows of each period."""
    origins: Integers
    destinations: Integers
    links: pd.DataFrame
    """`count`, `strength`, `distance`, `people` (NaN if unknown), then each period's count."""
    decay: Decay
    alpha: float
    by_place: Tally
    by_distance: Tally


def gravity_network(
    counted: LinkCounts,
    places: Places,
    periods: Sequence[Period],
    decay: Decay,
    alpha: float,
    progress: Progress,
) -> GravityNetwork:
    """An `alpha` of 0 is fitted to the links' lengths."""
    size, counts, destinations = len(places.xy), counted.counts.data, counted.counts.indices
    if not len(counts):
        raise InputError(
            "There are no links: nobody goes from one place to another within a day. Check the "
            "user and time fields, or choose a smaller PLACE_SIZE."
        )
    origins = np.repeat(np.arange(size, dtype=np.int32), np.diff(counted.counts.indptr))
    degree = sums_by(origins, counts, size) + sums_by(destinations, counts, size)
    kilometres = places.kilometres(origins, destinations)
    if not alpha:
        alpha = _fitted(decay, kilometres, counts)
        progress.note(f"The {decay} distance decay is fitted to the links: α = {alpha:.4g}.")
    progress.advance(0.5)

    # In place, as there can be tens of millions of links.
    strength: Floats = degree[origins]
    strength *= degree[destinations]
    low, high = strength.min(), strength.max()
    strength -= low if high > low else low - 1
    strength /= high - low or 1
    strength *= _decayed(decay, alpha, kilometres)
    metres = np.multiply(kilometres, 1000, out=kilometres)
    by_suffix = {"": counts} | {
        f"_{period.name}": np.asarray(matrix[origins, destinations]).ravel()
        for period, matrix in zip(periods, counted.by_period, strict=True)
    }
    flows = {"degree": whole_if_possible(degree)}
    links = {
        "count": counts,
        "strength": strength,
        "distance": metres,
        "people": np.full(len(counts), np.nan) if counted.people is None else counted.people.data,
    }
    for suffix, amounts in by_suffix.items():
        flows[f"inflow{suffix}"] = sums_by(destinations, strength * amounts, size)
        flows[f"outflow{suffix}"] = sums_by(origins, strength * amounts, size)
        links[f"count{suffix}"] = whole_if_possible(amounts)
    return GravityNetwork(
        places,
        pd.DataFrame(flows),
        origins,
        destinations,
        pd.DataFrame(links, copy=False),
        decay,
        alpha,
        counted.by_place,
        counted.by_distance,
    )


def _decayed(decay: Decay, alpha: float, kilometres: Floats) -> Floats:
    if decay == "power":
        return np.maximum(kilometres, _SHORTEST_KM) ** -alpha
    return np.exp(-alpha * (kilometres**2 if decay == "Gaussian" else kilometres))


def _fitted(decay: Decay, kilometres: Floats, counts: Floats) -> float:
    """The maximum-likelihood α, if the links' lengths were distributed as the decay function."""
    if decay == "power":
        lengths = np.log(np.maximum(kilometres / _SHORTEST_KM, 1))
    else:
        lengths = 2 * kilometres**2 if decay == "Gaussian" else kilometres
    mean = float(np.average(lengths, weights=counts))
    return (decay == "power") + (1 / mean if mean else 0.0)
