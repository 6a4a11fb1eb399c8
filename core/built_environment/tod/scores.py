"""How well the potential finds stations that it has not seen, beside baselines."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...arrays import Array, Floats, Integers, Mask
from ...learning.data.folds import make_folds
from ...learning.evaluation.scores import auc, average_precision, scores_by_class
from ...learning.learners.trainer import fit
from ...libraries import load_problem
from ...progress import Progress
from ...threads import cancellable, in_parallel
from .baselines import baselines
from .cells import TodCells
from .learners import TodSettings
from .potential import held_out_potential

TRUSTED_STATIONS = 30
_RESAMPLES = 400
_STUDY_OTHERS_PER_STATION = 300 / 83
_STUDY_REPEATS = 10
_STUDY_SETTINGS = {"rounds": 50, "min_leaf": 1, "penalty": 0.0}


@dataclass(frozen=True)
class AucEstimate:
    """With its 95% interval."""

    value: float
    low: float
    high: float

    def __format__(self, spec: str) -> str:
        return f"{self.value:{spec}} ({self.low:{spec}} to {self.high:{spec}})"


@dataclass(frozen=True)
class TodAssessment:
    cells: TodCells
    potential: Floats
    baselines: dict[str, Floats]
    auc: AucEstimate
    """Over the judged cells, as are `baseline_aucs` and `gain`."""
    baseline_aucs: dict[str, float]
    best_baseline: str
    gain: AucEstimate
    """In AUC, over the best baseline."""

    @property
    def baseline_auc(self) -> float:
        """Of the bare POI count or, without one, of the field that ranks the stations best."""
        return next(iter(self.baseline_aucs.values()))

    @property
    def all_cells_auc(self) -> float:
        return auc(self.cells.has_station, self.potential)

    @property
    def judged_cells(self) -> str:
        return "all cells" if self.cells.judged.all() else "cells with a POI"

    @property
    def doubts(self) -> list[str]:
        found, count = [], int(self.cells.has_station.sum())
        if count < TRUSTED_STATIONS:
            found.append(
                f"Only {count} cells have a station: too few to trust the map, which needs about "
                f"{TRUSTED_STATIONS}. Take it as a first sketch, or widen the study area."
            )
        if not self.auc.low > 0.5:
            found.append("The map does not clearly find stations better than chance.")
        elif not self.gain.low > 0:
            found.append(
                f"The map is not clearly better than ranking cells by {self.best_baseline}."
            )
        return found

    def tell(self, progress: Progress) -> None:
        others = "; ".join(f"{name} {value:.3f}" for name, value in self.baseline_aucs.items())
        progress.note(
            f"AUC over {self.judged_cells}, held out by spatial block: {self.auc:.3f}. "
            f"With no model: {others}."
        )
        for doubt in self.doubts:
            progress.warn(doubt)


@dataclass(frozen=True)
class TodComparison:
    rivals: dict[str, Floats]
    """The potential by each of the study's learners, on the same folds and draws."""
    by_study: pd.DataFrame
    other_grids: list[TodAssessment]


def assess(cells: TodCells, settings: TodSettings, progress: Progress) -> TodAssessment:
    """Intervals come from drawing whole blocks again, because neighbouring cells are alike."""
    potential = held_out_potential(cells, settings, progress.part(0, 0.95))
    plain, judged = baselines(cells, progress.part(0.95, 1)), cells.judged
    has_station, blocks = cells.has_station[judged], cells.blocks(2 * settings.folds)[judged]
    plain_aucs = {name: auc(has_station, score[judged]) for name, score in plain.items()}
    best = max(plain_aucs, key=plain_aucs.__getitem__)

    count = blocks.max() + 1
    draws = np.random.default_rng(settings.seed).multinomial(count, [1 / count] * count, _RESAMPLES)
    draws = np.vstack([np.ones(count), draws[draws[:, blocks[has_station]].any(axis=1)]])
    ours, theirs = (
        _block_aucs(has_station, score[judged], blocks, draws) for score in (potential, plain[best])
    )
    estimate, gain = (
        AucEstimate(values[0], *np.nanquantile(values[1:], (0.025, 0.975)))
        for values in (ours, ours - theirs)
    )
    return TodAssessment(cells, potential, plain, estimate, plain_aucs, best, gain)


def ranking_scores(has_station: Mask, score: Floats, threshold: float) -> dict[str, float]:
    """At the real share of stations. A NaN threshold picks no cell."""
    picked = score > threshold
    hits = (picked & has_station).sum() if picked.any() else np.nan
    return {
        "AUC": auc(has_station, score),
        "Average precision": average_precision(has_station, score),
        "Precision": hits / max(int(picked.sum()), 1),
        "Recall": hits / has_station.sum(),
    }


def compare(
    cells: TodCells, other_grids: list[TodCells], settings: TodSettings, progress: Progress
) -> TodComparison:
    learners = ["forest", "tree", "xgboost"]
    if problem := cancellable(lambda: load_problem("xgboost"), progress.part(0, 0)):
        progress.note(f"The report does not compare XGBoost. {problem}")
        learners.pop()
    count = len(learners) + 1 + len(other_grids)
    steps = progress.steps(count)
    return TodComparison(
        {
            learner: held_out_potential(cells, replace(settings, learner=learner), next(steps))
            for learner in learners
            if learner != settings.learner
        },
        _study_scores(cells, learners, settings.seed, next(steps)),
        [assess(grid, settings, next(steps)) for grid in other_grids],
    )


def _study_scores(
    cells: TodCells, learners: list[str], seed: int, progress: Progress
) -> pd.DataFrame:
    """As the study scores: 3.6 other cells to a station, split 70/30 at random. Mean of ten."""
    examples = cells.learner.examples
    stations = np.flatnonzero(cells.has_station & cells.is_example)
    others = np.flatnonzero(~cells.has_station)

    def one_draw(repeat: int) -> pd.DataFrame:
        drawn = np.random.default_rng([seed, repeat]).permutation(others)
        sample = examples.take(
            np.append(stations, drawn[: round(_STUDY_OTHERS_PER_STATION * len(stations))])
        )
        folds = make_folds(len(sample), seed=seed + repeat, scheme="split", classes=sample.y)
        train, test = sample.take(folds.of_row != 0), sample.take(folds.of_row == 0)
        rows = {}
        for learner in learners:
            p = fit(learner, train, progress, seed=seed, **_STUDY_SETTINGS).predict(test.x)
            of_stations = scores_by_class(test.y, p).loc[1, ["precision", "recall", "f1", "auc"]]
            rows[learner] = {"accuracy": (p.argmax(axis=1) == test.y).mean(), **of_stations}
        return pd.DataFrame(rows).T

    repeats = pd.concat(in_parallel(one_draw, range(_STUDY_REPEATS), progress))
    return repeats.groupby(level=0, sort=False).mean()


def _block_aucs(has_station: Mask, score: Floats, blocks: Integers, draws: Array) -> Floats:
    """The AUC for each row of `draws`, which says how many times each block counts."""
    count = draws.shape[1]
    wins = np.zeros((count, count))
    for block in range(count):
        others = np.sort(score[(blocks == block) & ~has_station])
        below = sum(np.searchsorted(others, score[has_station], side) for side in ("left", "right"))
        wins[:, block] = np.bincount(blocks[has_station], below / 2, count)
    stations, others = (draws @ np.bincount(blocks, side) for side in (has_station, ~has_station))
    return ((draws @ wins) * draws).sum(axis=1) / np.where(others > 0, stations * others, np.nan)
