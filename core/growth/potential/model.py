"""The saved growth model, and the potential that it gives on any map."""

import zlib
from collections.abc import Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Integers
from ...errors import InputError, listed
from ...learning.models.links import Predictor, require
from ...learning.models.model import FORMS
from ...model_file import Saved, stored
from ...progress import Progress
from ...tables.names import find_name
from ...threads import in_parallel, one_blas_thread
from ..cover import NEIGHBOURHOOD, Scheme, neighbour_count
from .features import OF_DRIVER, Feature, Landscape, Tile

_MOST_CELL_SIZE_RATIO = 1.15
_LARGEST_STEP, _MOST_STEPS = 1.25, 10
_TOKEN_PROBABILITY = 1e-6


@stored("spatial blocks")
@dataclass(frozen=True, eq=False)
class Blocks:
    side: int
    """In cells."""
    folds: Integers
    """Each block's fold."""

    def __post_init__(self) -> None:
        require(self.side > 0 and self.folds.ndim == 2, "blocks")

    def folds_in(self, window: tuple[slice, slice]) -> Integers:
        return self.folds[np.ix_(*(np.arange(p.start, p.stop) // self.side for p in window))]


@stored("class gain")
@dataclass(frozen=True, eq=False)
class Gain:
    """Where one class gains land."""

    value: int
    features: list[Feature]
    predictor: Predictor
    fold_predictors: list[Predictor]
    """Each learnt without the blocks of one fold."""
    odds_factor: float
    """Undoes the sampling, in which cells that changed are over-represented."""

    def __post_init__(self) -> None:
        for predictor in (self.predictor, *self.fold_predictors):
            require(isinstance(predictor, FORMS) and self.odds_factor > 0, "parts")
            no_rows = np.empty((0, len(self.features)), np.float32)
            require(predictor.predict(no_rows).shape[1] == 2, "classes")

    def probability(self, predictor: Predictor, x: Floats) -> Floats:
        stays, turns = predictor.predict(x).T
        return self.odds_factor * turns / (self.odds_factor * turns + stays)

    def held_out(self, x: Floats, folds: Integers) -> Floats:
        """Each row's probability, by the predictor that did not learn from its fold."""
        probabilities = np.empty(len(x))
        for fold, predictor in enumerate(self.fold_predictors):
            if (own := folds == fold).any():
                probabilities[own] = self.probability(predictor, x.T.compress(own, axis=1).T)
        return probabilities


@stored("growth model")
@dataclass(frozen=True, eq=False)
class GrowthModel(Saved):
    """What `growth_potential` has learnt, for `simulate_growth`."""

    learner: str
    scheme: Scheme
    drivers: list[str]
    cell_metres: float
    years: float
    """Between the two maps that it learnt from; 0 where that was not given."""
    transitions: Integers
    gains: list[Gain]
    blocks: Blocks
    start_checksum: int
    """Recognises the map that it learnt from."""

    def __post_init__(self) -> None:
        require(self.transitions.shape == (len(self.scheme),) * 2, "classes")
        require(set(self.scheme.urban[:1]) <= set(self.scheme.values), "classes")
        for gain in self.gains:
            require(len(gain.fold_predictors) > self.blocks.folds.max(), "blocks")
            for feature in gain.features:
                known = (
                    range(len(self.drivers)) if feature.kind in OF_DRIVER else self.scheme.values
                )
                require(feature.subject in known, "features")

    @property
    def gained(self) -> Integers:
        """The cells that each state gained between the two maps."""
        cells: Integers = self.transitions.sum(axis=0) - np.diag(self.transitions)
        return cells

    def drivers_among(self, names: Sequence[str]) -> list[str]:
        """The one of these names that stands for each of the model's drivers."""
        found = [find_name(name, names) for name in self.drivers]
        if None in found or len(names) != len(found):
            raise InputError(
                f"The model was trained on the drivers {listed(self.drivers, 30) or '(none)'}, but "
                f"DRIVERS holds {listed(names, 30) or 'none'}. Give the same ones, in any order; "
                "SCENARIO replaces one by a raster of another name."
            )
        return [name for name in found if name is not None]

    def check_cell_size(self, metres: float) -> None:
        if not 1 / _MOST_CELL_SIZE_RATIO < metres / self.cell_metres < _MOST_CELL_SIZE_RATIO:
            raise InputError(
                f"The model learnt its neighbourhoods on cells of {self.cell_metres:,.0f} m, but "
                f"START has cells of {metres:,.0f} m. Resample the map, or train again."
            )

    def transitions_in(self, scheme: Scheme) -> Integers:
        """For a scheme that has the model's classes and perhaps more."""
        states = [scheme.state(value) for value in self.scheme.values]
        transitions = np.zeros((len(scheme), len(scheme)), np.int64)
        transitions[np.ix_(states, states)] = self.transitions
        return transitions

    def steps_for(self, cells: int) -> int:
        """So many that no step is much more change than the model learnt from."""
        most = _LARGEST_STEP * max(1, int(self.gained[self.scheme.targets].sum()))
        return int(np.clip(np.ceil(cells / most), 1, _MOST_STEPS))

    def learnt_from(self, landscape: Landscape) -> bool:
        return self.start_checksum == checksum(landscape, [gain.value for gain in self.gains])

    def potential(
        self, landscape: Landscape, target: int, progress: Progress, *, held_out: bool
    ) -> Floats:
        """Each cell's probability of turning into the target state in one interval.

        If `held_out`, it comes from the predictor that did not see the cell's block.
        """
        potential = np.where(landscape.measured, np.float32(0), np.float32(np.nan))
        open_cells = landscape.measured & (landscape.states != target)
        gain = next((g for g in self.gains if g.value == landscape.scheme.values[target]), None)
        if gain is None:  # it never gained, so all that can be said is that patches spread
            share = neighbour_count(landscape.states == target) / np.float32(NEIGHBOURHOOD**2)
            return potential + np.where(open_cells, _TOKEN_PROBABILITY * share, 0)

        # A class that never gave way, as water seldom does, comes last whatever lies around it.
        past = self.transitions_in(landscape.scheme)
        for state in np.flatnonzero(past.any(axis=1) & (past[:, target] == 0)).tolist():
            open_cells &= landscape.states != state

        def fill(window: tuple[slice, slice]) -> None:
            if not (cells := open_cells[window]).any():
                return
            x = Tile(landscape, window, target).features(gain.features, cells)
            if held_out:
                potential[window][cells] = gain.held_out(x, self.blocks.folds_in(window)[cells])
            else:
                potential[window][cells] = gain.probability(gain.predictor, x)

        with blas_limit(self.learner):
            in_parallel(fill, landscape.tiles, progress)
        return potential


def blas_limit(learner: str) -> AbstractContextManager[None]:
    """Trees use no BLAS, and are spared the libraries that limiting it takes."""
    return one_blas_thread() if learner in ("linear", "network") else nullcontext()


def checksum(landscape: Landscape, values: Sequence[int]) -> int:
    """Of the grid's shape, and of where these classes lie."""
    total = zlib.crc32(str(landscape.states.shape).encode())
    for value in values:
        inside = landscape.states == landscape.scheme.state(value)
        total = zlib.crc32(np.packbits(inside).tobytes(), total)
    return total
