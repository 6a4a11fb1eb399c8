"""How much each variable matters to a model, in percent."""

from collections.abc import Callable, Hashable, Iterable, Sequence

import numpy as np
import pandas as pd

from ...arrays import Floats
from ...errors import InputError, listed
from ...progress import Progress
from ...tables.names import find_name, folded
from ...threads import in_parallel
from ..data.examples import Examples
from ..models.links import Predictor
from .scores import row_losses

_ROWS_PER_FOLD = 1000


def groups_of_variables(rows: Sequence[Sequence[str]], names: Sequence[str]) -> pd.Series | None:
    """The group of each variable, from rows of a name and a group, if there are any."""
    if unknown := [name for name, _ in rows if find_name(name, names) is None]:
        raise InputError(
            f"The groups of fields (VARIABLE_GROUPS) name {listed(unknown)}, which is not among "
            "the explanatory fields. Correct or remove that row."
        )
    spellings: dict[str, str] = {}
    groups = {find_name(name, names): spellings.setdefault(folded(g), g) for name, g in rows}
    return pd.Series({name: groups.get(name) or "Other" for name in names}) if rows else None


def as_percent(amounts: Floats) -> Floats:
    """NaN where no variable matters at all."""
    positive = np.maximum(amounts, 0)
    return 100 * positive / (positive.sum() or np.nan)


def permutation_losses(
    loss: Callable[[Floats], float], x: Floats, sources: Iterable[Hashable]
) -> pd.Series:
    """By source, of which each column has one. The rows of `x` must be in random order."""
    codes, names = pd.Index(sources).factorize()
    shuffled = np.roll(x, 1, axis=0)
    losses = [loss(np.where(codes == code, shuffled, x)) for code in range(len(names))]
    return pd.Series(losses, names) - loss(x)


def permutation_importance(
    tests: Sequence[tuple[Predictor, Examples]], seed: int, progress: Progress
) -> Floats:
    """The rise in loss when each variable is shuffled among rows that the predictor did not see."""

    def one_fold(test: tuple[Predictor, Examples]) -> Floats:
        predictor, held = test
        if not len(held):
            return np.zeros(held.x.shape[1])
        held = held.take(np.random.default_rng(seed).permutation(len(held))[:_ROWS_PER_FOLD])
        votes = getattr(predictor, "hard", False)

        def loss(x: Floats) -> float:
            progress.check()
            predicted = predictor.predict(x)
            if votes:  # a vote has no probabilities, so its misses are counted
                return float(held.relative_weights @ (predicted.argmax(axis=1) != held.y))
            return float(held.relative_weights @ row_losses(held.y, predicted))

        return permutation_losses(loss, held.x, range(held.x.shape[1])).to_numpy(float)

    return np.sum(in_parallel(one_fold, tests, progress), axis=0)
