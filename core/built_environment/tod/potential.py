"""Each cell's potential, from models that left its block of the city out."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from ...arrays import Floats, Mask
from ...learning.data.folds import assign_folds
from ...learning.models.ensembles import averaged
from ...learning.models.links import Predictor
from ...learning.models.model import Model
from ...progress import Progress
from ...threads import cancellable, stream
from .cells import TodCells
from .learners import TodSettings

_FEWEST_VALUES_FOR_THREADS = 200_000


def held_out_potential(cells: TodCells, settings: TodSettings, progress: Progress) -> Floats:
    """The mean over many draws, each with the blocks dealt to the folds anew."""
    learner, blocks = cells.learner, cells.blocks(settings.folds)
    x, y = learner.examples.x, learner.examples.y
    firsts = np.unique(blocks, return_index=True)[1]
    deals = [
        assign_folds(blocks, settings.folds, settings.seed * 1000 + n, y)[firsts]
        for n in range(settings.draws)
    ]

    def score_fold(task: tuple[int, int]) -> tuple[Mask, Floats]:
        held = (deals[task[0]] == task[1])[blocks]
        random = np.random.default_rng([settings.seed, *task])
        model = learner.fit(np.flatnonzero(cells.is_example & ~held), settings, random, progress)
        return held, model.predict(x[held])[:, 1]

    total = np.zeros(len(y))
    tasks = [(draw, fold) for draw, folds in enumerate(deals) for fold in np.unique(folds)]
    for held, scores in _fits(score_fold, tasks, cells, progress):
        total[held] += scores
    return total / settings.draws


def final_model(cells: TodCells, settings: TodSettings, progress: Progress) -> Model:
    """From all the cells, for another city."""
    learner, rows = cells.learner, np.flatnonzero(cells.is_example)

    def fit(draw: int) -> Predictor:
        return learner.fit(rows, settings, np.random.default_rng([settings.seed, draw]), progress)

    model = averaged(list(_fits(fit, range(settings.draws), cells, progress)))
    return Model(
        "TOD potential",
        "has_station",
        ["0", "1"],
        learner.variables,
        model,
        whole_classes=True,
        surroundings=cells.surroundings,
    )


def _fits(
    fit: Callable[[Any], Any], tasks: Sequence[Any], cells: TodCells, progress: Progress
) -> Iterator[Any]:
    """Small fits are mostly Python, and take half as long again if two wait for each other."""
    if cells.learner.examples.x.size >= _FEWEST_VALUES_FOR_THREADS:
        return stream(fit, tasks, progress)
    return (
        cancellable(partial(fit, task), progress.part(done / len(tasks), (done + 1) / len(tasks)))
        for done, task in enumerate(tasks)
    )
