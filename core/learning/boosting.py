"""Newton boosting on binned variables, round by round."""

from dataclasses import replace

import numpy as np

from ..arrays import Floats, Mask
from .binned import Binned, empty_nodes, empty_stats, new_scratch
from .examples import LearnerSettings
from .links import apply_link
from .tree_boosting import boost
from .tree_layout import COUNT
from .trees import TreeEnsemble


class BoostedTrees:
    step = 10

    def __init__(self, binned: Binned, held: Mask, settings: LearnerSettings) -> None:
        examples, length = binned.examples, len(held)
        self._binned, self._held = binned, held
        self._rules = rules = binned.rules(settings, settings.penalty)
        self._scratch = new_scratch(rules, length, settings.seed)
        self._base = examples.without_variables().take(~held).base
        start = np.exp(self._base) if examples.class_count else self._base
        self._state = np.repeat(start[:, None], length, axis=1)
        self._arguments = (
            binned.bins,
            np.ascontiguousarray(examples.targets.T),
            examples.relative_weights,
            np.where(held, 0.0, settings.row_share),
            examples.class_count > 0,
            float(settings.learning_rate),
            self._state,
            empty_stats(rules, length),
            empty_stats(rules, length if rules.scores > 1 else 0),
            np.empty((2, length), np.uint32),
            rules,
        )
        self._parts: list[TreeEnsemble] = []

    def advance(self, rounds: int) -> None:
        nodes, starts = empty_nodes(self._rules, rounds), np.zeros(rounds + 1, np.int64)
        boost(*self._arguments, nodes, starts, self._scratch)
        if not self._held.any():
            link = self._binned.examples.link
            self._parts.append(self._binned.ensemble(nodes, starts, link, self._base, COUNT))

    def held_out(self) -> Floats:
        examples, state = self._binned.examples, self._state.compress(self._held, axis=1).T
        return apply_link(examples.link, np.log(state) if examples.class_count else state)

    def predictor(self) -> TreeEnsemble:
        return replace(TreeEnsemble.sum_of(self._parts), base=self._base)
