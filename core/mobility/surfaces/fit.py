"""Chooses how to interpolate a set of samples, and scores that by leaving each one out."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial
from typing import Annotated, Literal

import numpy as np

from ...arrays import Floats
from ...errors import InputError
from ...progress import Progress
from ...threads import in_parallel
from ...within import Within
from .interpolation import Interpolator, Samples
from .variogram import MODELS, Lags, Variogram, fit_variogram, measure_lags

ENOUGH_SAMPLES = 100
MOST_FOR_ALL = 5000
MOST_NEIGHBOURS = 256
_USUAL_NEIGHBOURS = 32
_FEW_SAMPLES = 250
_MOST_COMPARED = 3000
_LEAST_GAIN = 0.03


@dataclass(frozen=True)
class Interpolation:
    """How a surface is estimated. What is None is fitted or chosen.

    Args:
        cell_size: In metres. By default a round size that gives 400 to 1,000 cells across.
        method: Ordinary "kriging", or "inverse distance".
        variogram: "spherical", "exponential" or "Gaussian". By default the model with the least
            leave-one-out error.
        nugget: The semivariance at the least distance.
        partial_sill: How far the semivariance rises.
        range: The metres at which the rise ends, or reaches 95%.
        neighbours: The nearest samples that each cell uses; 0 is all.
        power: Of inverse distance.
        seed: For the samples on which variograms are fitted and compared.
    """

    cell_size: Annotated[float | None, Within(least=1e-06)] = None
    method: Literal["kriging", "inverse distance"] = "kriging"
    variogram: Literal["", "spherical", "exponential", "Gaussian"] = ""
    nugget: float | None = None
    partial_sill: float | None = None
    range: Annotated[float | None, Within(positive=True)] = None
    neighbours: int | None = None
    power: Annotated[float, Within(most=10)] = 2
    seed: int = 1


@dataclass(frozen=True)
class SurfaceFit:
    interpolator: Interpolator
    lags: Callable[[], Lags]
    """Measured only when a fit or a plot needs them."""
    trials: list[tuple[Variogram | None, float]]
    """Each variogram tried (None is inverse distance), and its RMSE on the compared samples."""
    compared: int
    left_out: Floats
    """Each sample's estimate from the others."""
    standard_errors: Floats

    @property
    def residuals(self) -> Floats:
        return self.left_out - self.interpolator.samples.values

    @property
    def rmse(self) -> float:
        return _root_mean_square(self.residuals)

    @property
    def rmse_of_mean(self) -> float:
        """Of estimating each sample as the mean of the others."""
        values = self.interpolator.samples.values
        return float(values.std() * len(values) / (len(values) - 1))

    @property
    def doubts(self) -> list[str]:
        """Reasons not to rely on the surface."""
        doubts, count = [], len(self.left_out)
        if count < ENOUGH_SAMPLES:
            doubts.append(
                f"{count} locations are too few for a useful surface, which takes about "
                f"{ENOUGH_SAMPLES}. Read it as a sketch, or map the points themselves."
            )
        if not np.ptp(self.interpolator.samples.values):
            doubts.append("every location has the same value, so the surface is flat.")
        elif self.rmse > (1 - _LEAST_GAIN) * self.rmse_of_mean:
            doubts.append(
                f"the surface does no better than the mean, or hardly (leave-one-out RMSE "
                f"{self.rmse:.4g} against {self.rmse_of_mean:.4g}). Nearby values say little "
                "about each other, so do not read a pattern into it."
            )
        return doubts


def fit_surface(
    samples: Samples, settings: Interpolation, progress: Progress, floor: float = -np.inf
) -> SurfaceFit:
    """Estimates below the `floor` are raised to it."""
    is_kriging = settings.method == "kriging"
    if is_kriging and settings.nugget == settings.partial_sill == 0:
        raise InputError("NUGGET and PARTIAL_SILL are both 0. Leave one empty to have it fitted.")
    neighbours = _neighbour_count(settings.neighbours, len(samples), progress)
    shuffled = np.random.default_rng(settings.seed).permutation(len(samples))
    lags = cache(partial(measure_lags, samples.tree, samples.values, shuffled))
    models = [settings.variogram] if settings.variogram else list(MODELS)
    variograms = [
        fit_variogram(lags, model, settings.nugget, settings.partial_sill, settings.range)
        for model in (models if is_kriging else [])
    ]
    rows = np.sort(shuffled[:_MOST_COMPARED])
    candidates = [
        Interpolator(samples, neighbours, variogram, settings.power, floor)
        for variogram in [*variograms, None]
    ]

    tried = in_parallel(lambda c: c.leaving_out(rows, progress), candidates, progress.part(0, 0.5))
    scores = [_root_mean_square(estimates - samples.values[rows]) for estimates, _ in tried]
    # Models that differ only by rounding tie, and the first of them wins.
    least = min(scores[:-1], default=scores[-1])
    best = next(index for index, score in enumerate(scores) if score <= least * (1 + 1e-9))
    chosen, left_out = candidates[best], tried[best]
    if (used := chosen.variogram) is not None:
        progress.note(
            f"Variogram: {used.model}, nugget {used.nugget:.6g}, partial sill "
            f"{used.partial_sill:.6g}, range {used.range:.6g}."
        )
    if len(rows) < len(samples):
        left_out = chosen.leaving_out(np.arange(len(samples)), progress.part(0.5, 1))
    trials = [(each.variogram, rmse) for each, rmse in zip(candidates, scores, strict=True)]
    return SurfaceFit(chosen, lags, trials, len(rows), *left_out)


def _neighbour_count(asked: int | None, samples: int, progress: Progress) -> int:
    if asked is None:
        return samples if samples <= _FEW_SAMPLES else _USUAL_NEIGHBOURS
    if asked == 0 or asked >= samples:
        if samples <= MOST_FOR_ALL:
            return samples
        progress.warn(
            f"{samples:,} samples are too many to use all for every cell; the limit is "
            f"{MOST_FOR_ALL:,}. Each cell uses its {_USUAL_NEIGHBOURS} nearest."
        )
        return _USUAL_NEIGHBOURS
    if asked > MOST_NEIGHBOURS:
        raise InputError(f"NEIGHBOURS is {asked:,}. Give at most {MOST_NEIGHBOURS}, or 0 for all.")
    return asked


def _root_mean_square(values: Floats) -> float:
    return float(np.sqrt(np.mean(values**2)))
