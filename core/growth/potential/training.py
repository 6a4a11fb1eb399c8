"""Learns, from two maps, where each class gains land."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from ...arrays import Floats, Integers, Mask
from ...errors import InputError
from ...grid import NO_CLASS, CellSizes
from ...learning.data.examples import Examples
from ...learning.data.folds import assign_folds
from ...learning.evaluation.scores import auc
from ...learning.learners.trainer import fit_without
from ...progress import Progress
from ...threads import in_parallel
from ..cover import Scheme, cross_table
from .features import Feature, Landscape, Tile
from .model import Blocks, Gain, GrowthModel, blas_limit, checksum

FOLDS = 5
_BLOCKS = 100
_MOST_GAINS, _MOST_STAYS = 20_000, 60_000
_FEWEST_GAINS = 30


@dataclass(frozen=True)
class TrainingSettings:
    learner: str
    features: Callable[[Scheme, int, int], list[Feature]]
    stays_per_gain: float
    seed: int

    def learner_options(self, learner: str, rows: int) -> dict[str, Any]:
        """Change is rare and comes in patches, so all of these learn cautiously."""
        by_learner: dict[str, dict[str, Any]] = {
            "boosted": {
                "rounds": 100,
                "learning_rate": 0.09,
                "leaves": 16,
                "min_leaf": int(np.clip(rows // 150, 2, 100)),
                "subsample": 0.7,
                "feature_fraction": 0.25,
                "max_bins": 16,
                "penalty": min(20, rows / 500),
            },
            "forest": {"rounds": 100, "min_leaf": max(2, rows // 600), "leaves": 80},
            "network": {
                "hidden": (16,),
                "rounds": int(np.clip(300_000 // rows, 6, 40)),
                "learning_rate": 0.01,
            },
        }
        return by_learner.get(learner, {}) | {"seed": self.seed}


@dataclass(frozen=True)
class GainFit:
    """One class's gain, and the sample of cells that it was learnt from."""

    target: int
    gain: Gain
    examples: Examples
    cells: Integers
    """Indices in the flattened grid."""
    folds: Integers
    gained: int
    """In the whole map."""

    @cached_property
    def probabilities(self) -> Floats:
        return self.gain.held_out(self.examples.x, self.folds)

    @cached_property
    def auc(self) -> float:
        return auc(self.examples.y, self.probabilities)


@dataclass(frozen=True)
class GrowthTraining:
    model: GrowthModel
    fits: list[GainFit]
    landscape: Landscape
    end: Integers
    sizes: CellSizes

    def mean(self, per_fit: Sequence[Any]) -> Any:
        """Each class counts by the land that it gained."""
        return np.average(per_fit, axis=0, weights=[fit.gained for fit in self.fits])

    @property
    def auc(self) -> float:
        return float(self.mean([fit.auc for fit in self.fits]))


def train(
    landscape: Landscape,
    end: Integers,
    driver_names: Sequence[str],
    sizes: CellSizes,
    years: float,
    settings: TrainingSettings,
    progress: Progress,
) -> GrowthTraining:
    scheme, start = landscape.scheme, landscape.states
    usable = landscape.measured & (end != NO_CLASS)
    changed = usable & (start != end)
    targets = [target for target in scheme.targets if (changed & (end == target)).any()]
    if not targets:
        raise InputError(
            f"No cell with data {'became urban' if scheme.urban else 'changed'} between START and "
            "END, so there is nothing to learn. Check their order and URBAN_CLASSES."
        )
    blocks = _blocks(usable, changed, settings.seed)
    fits = [
        _fit_gain(landscape, end, usable, target, blocks, settings, step)
        for target, step in zip(targets, progress.steps(len(targets)), strict=True)
    ]
    model = GrowthModel(
        settings.learner,
        scheme,
        list(driver_names),
        sizes.metres,
        years,
        cross_table(start, end, len(scheme)),
        [fit.gain for fit in fits],
        blocks,
        checksum(landscape, [scheme.values[target] for target in targets]),
    )
    return GrowthTraining(model, fits, landscape, end, sizes)


def _blocks(usable: Mask, changed: Mask, seed: int) -> Blocks:
    """About a hundred squares, dealt so that each fold has a like amount of change."""
    side = max(1, round((np.count_nonzero(usable) / _BLOCKS) ** 0.5))
    shape = tuple(math.ceil(length / side) for length in usable.shape)
    cells = np.flatnonzero(changed)
    rows, columns = np.divmod(cells[:: math.ceil(len(cells) / _MOST_GAINS)], usable.shape[1])
    every_block = np.arange(math.prod(shape))
    units = np.concatenate([every_block, rows // side * shape[1] + columns // side])
    return Blocks(
        side, assign_folds(units, FOLDS, seed)[every_block].reshape(shape).astype(np.uint8)
    )


def _fit_gain(
    landscape: Landscape,
    end: Integers,
    usable: Mask,
    target: int,
    blocks: Blocks,
    settings: TrainingSettings,
    progress: Progress,
) -> GainFit:
    scheme, name = landscape.scheme, landscape.scheme.names[target]
    open_cells, rng = usable & (landscape.states != target), np.random.default_rng(settings.seed)
    gains, stays = (np.flatnonzero(open_cells & side) for side in (end == target, end != target))
    gain_count = min(len(gains), _MOST_GAINS)
    stay_count = min(len(stays), _MOST_STAYS, math.ceil(settings.stays_per_gain * gain_count))
    chosen = np.zeros(end.shape, bool)
    for pool, count in ((gains, gain_count), (stays, stay_count)):
        chosen.ravel()[rng.choice(pool, count, replace=False)] = True

    features = settings.features(scheme, target, len(landscape.drivers))
    x, cells = _features_of(landscape, target, features, chosen, progress.part(0, 0.15))
    rows, columns = (index // blocks.side for index in np.divmod(cells, end.shape[1]))
    folds = blocks.folds[rows, columns]
    if not stay_count or folds.min() == folds.max():
        raise InputError(
            f"{name} gained {len(gains):,} cells and left {len(stays):,}: too few of one kind to "
            "learn from. Use a larger area."
        )
    y, units = end.ravel()[cells] == target, rows * blocks.folds.shape[1] + columns
    examples, learner = Examples(x, y.astype(np.int8), 2, units=units), settings.learner
    if gain_count < _FEWEST_GAINS:
        learner = "linear"
        progress.warn(
            f"{name} gained only {gain_count} cells, so its potential is a logistic model's, "
            "and rough."
        )
    options = settings.learner_options(learner, len(y))
    held = [folds == fold for fold in (FOLDS, *range(FOLDS))]  # the first holds nothing out
    with blas_limit(settings.learner):
        whole, *parts = fit_without(learner, examples, held, progress.part(0.15, 1), **options)
    odds_factor = (stay_count / len(stays)) / (gain_count / len(gains))
    gain = Gain(scheme.values[target], features, whole, parts, odds_factor)
    return GainFit(target, gain, examples, cells, folds, len(gains))


def _features_of(
    landscape: Landscape, target: int, features: list[Feature], chosen: Mask, progress: Progress
) -> tuple[Floats, Integers]:
    def of_tile(window: tuple[slice, slice]) -> tuple[Floats, Integers]:
        rows, columns = np.nonzero(chosen[window])
        cells = (rows + window[0].start) * chosen.shape[1] + columns + window[1].start
        return Tile(landscape, window, target).features(features, chosen[window]), cells

    windows = [window for window in landscape.tiles if chosen[window].any()]
    matrices, cells = zip(*in_parallel(of_tile, windows, progress), strict=True)
    return np.concatenate(matrices), np.concatenate(cells)
