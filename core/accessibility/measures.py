"""The measures of accessibility, worked out for a few origins at a time."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from ..arrays import Floats
from ..cluster import spread
from ..networks.routing.planner import origin_tasks
from ..networks.routing.routers import Router, in_minutes
from ..progress import Progress
from .given_matrix import GivenMatrix

Measure = Literal["cumulative", "exponential", "catchment", "nearest"]


@dataclass(frozen=True)
class Access:
    """Called with some origins, it gives each a row, with a column for each opportunity."""

    times: Router | GivenMatrix
    opportunities: Floats
    """A row for each kind."""
    measure: Measure
    cutoff: float
    decay: float

    def __call__(self, origins: slice) -> Floats:
        if self.measure == "nearest":
            minutes = self._minutes(origins, np.inf)
            least = [
                minutes[:, each > 0].min(axis=1, initial=np.inf) for each in self.opportunities
            ]
            return np.nan_to_num(np.column_stack(least), posinf=np.nan)
        if self.measure == "exponential":
            weights = np.exp(-self.decay * self._minutes(origins, np.inf))
        else:
            weights = self.within_cutoff(origins)
        return np.einsum("od,kd->ok", weights, self.opportunities)

    def within_cutoff(self, origins: slice) -> Floats:
        return (self._minutes(origins, self.cutoff) <= self.cutoff).astype(float)

    def _minutes(self, origins: slice, wanted: float) -> Floats:
        return in_minutes(self.times.seconds(origins, 60 * wanted + 1))


@dataclass(frozen=True)
class _Demand:
    """The people of some origins who reach each destination."""

    access: Access
    population: Floats

    def __call__(self, origins: slice) -> Floats:
        return np.einsum("o,od->d", self.population[origins], self.access.within_cutoff(origins))


def measure_access(
    access: Access, population: Floats, scheduler: str, progress: Progress
) -> Floats:
    """`population` has a value for each origin."""
    tasks = origin_tasks(len(population), access.opportunities.shape[1])
    if access.measure == "catchment":  # it routes twice, so as not to hold the matrix
        work = _Demand(access, population)
        demand = sum(spread(work, tasks, scheduler, progress.part(0, 0.5)), np.zeros(1))
        per_person = access.opportunities / np.where(demand > 0, demand, np.inf)
        access, progress = replace(access, opportunities=per_person), progress.part(0.5, 1)
    return np.vstack(list(spread(access, tasks, scheduler, progress)))
