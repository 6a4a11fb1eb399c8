"""What a model predicts: probabilities, their response to each variable, and calibration."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..arrays import Floats
from ..errors import InputError, listed
from ..progress import Progress
from ..ranges import sums_by
from ..tables.categories import match_labels
from ..threads import stream
from .data.alternatives import nest_indices
from .data.sets import ChoiceSituations
from .formula import Values
from .likelihood import closed_form
from .likelihood.design import Design
from .model import LogitModel
from .terms import design_matrix

MOST_PAIRED_ALTERNATIVES = 50
_ROWS_PER_BLOCK = 8_192
_MOST_CALIBRATION_STEPS = 50
_EFFECT_COLUMNS = dict.fromkeys(["variable", "changed", "alternative"], "string") | dict.fromkeys(
    ["marginal_effect", "elasticity", "share_change", "weighted_effect"], "float64"
)

_Predicted = tuple[Design, Floats, Floats]
"""A block, its rows' probabilities, and its pairs' derivatives."""


@dataclass(frozen=True)
class LogitPredictor:
    model: LogitModel
    sets: ChoiceSituations

    def check_known(self, values: Values) -> None:
        """A new alternative or class would silently be taken for the base."""
        model, sets = self.model, self.sets
        if model.nests or any(term.alternatives for term in model.terms):
            sets.refuse(
                ~sets.among(model.alternatives),
                "offers {alternative}, which the model does not know. It knows "
                f"{listed(model.alternatives, 20)}.",
                sets.table.fields["alternative"],
            )
        for name, known in model.classes.items():
            if isinstance(column := values.get(name), pd.Categorical):
                new = (match_labels(column, known) < 0) & (column.codes >= 0)
                problem = f"has the class '{column[new.argmax()]}', which the model does not know."
                sets.refuse(new, f"{problem} It knows {listed(known, 20)}.", name)

    def probabilities(
        self, values: Values, progress: Progress, offsets: Floats | None = None
    ) -> Floats:
        """`offsets` are added to the alternatives' utilities."""
        parts = self._predict(values, offsets, False, progress)
        return np.concatenate([probability for _, probability, _ in parts])

    def calibrate(self, values: Values, shares: Floats, progress: Progress) -> Floats:
        """The offsets with which the predicted shares equal these, by Newton's method."""
        count = len(shares)
        offsets = np.zeros(count)
        for step in range(_MOST_CALIBRATION_STEPS):
            done = 1 - 0.7**step
            predicted, jacobian = np.zeros(count), np.zeros((count, count))
            for block, probability, derivatives in self._predict(
                values, offsets, True, progress.part(done, done)
            ):
                amounts = probability * block.weights[block.observation_of]
                predicted += np.bincount(block.alternative, amounts, count)
                jacobian += _by_alternatives(block, derivatives[:, 0], count)
            gap = shares * len(self.sets) - predicted
            if np.abs(gap).max() < 1e-9 * len(self.sets):
                return offsets
            move = np.linalg.lstsq(jacobian, gap, rcond=1e-10)[0]
            offsets += move / max(1.0, np.abs(move).max())
        worst = self.sets.alternatives[int(np.abs(gap).argmax())]
        raise InputError(
            f"No constants give these shares: that of '{worst}' is out of reach. An alternative's "
            "share cannot exceed that of the observations to which it is available."
        )

    def effects(self, values: Values, progress: Progress) -> pd.DataFrame:
        """How each alternative's share responds to each variable of each alternative.

        A variable of the person changes in all alternatives at once. `weighted_effect` weighs each
        observation by its probability of the alternative that changes: that is one weight for all
        that respond, so that these effects too sum to zero.
        """
        names = np.array(self.sets.alternatives, object)
        count = len(names)
        if count > MOST_PAIRED_ALTERNATIVES:
            progress.warn(f"There are no effects for over {MOST_PAIRED_ALTERNATIVES} alternatives.")
            return pd.DataFrame(columns=list(_EFFECT_COLUMNS)).astype(_EFFECT_COLUMNS)
        marginal = self._marginal_utilities(values)
        sums, amounts = np.zeros((len(marginal), 3, count, count)), np.zeros(count)
        for block, probability, derivatives in self._predict(values, None, True, progress):
            _, second = block.pairs
            weighted = probability * block.weights[block.observation_of]
            amounts += np.bincount(block.alternative, weighted, count)
            for totals, (name, derivative) in zip(sums, marginal.items(), strict=True):
                change = np.einsum("ij,ij->i", derivatives, derivative[block.rows][second])
                level = np.nan_to_num(values[name][block.rows][second])
                proportional = np.where(level == 0, 0, change) * level
                parts = (change, proportional, change * probability[second])
                totals += [_by_alternatives(block, part, count) for part in parts]

        rows = []
        for totals, name in zip(sums, marginal, strict=True):
            changed, changed_amounts = names, amounts
            if not self.sets.varies_within(values[name]):
                changed, changed_amounts = np.array(["all"]), np.array([np.nan])
                totals = totals.sum(axis=2, keepdims=True)
            for j in np.flatnonzero((totals[:2] != 0).any(axis=(0, 1))):
                for i in np.flatnonzero(amounts):
                    divisors = [len(self.sets), amounts[i], changed_amounts[j]]
                    effect, elasticity, pwse = totals[:, i, j] / divisors
                    rows.append((name, changed[j], names[i], effect, elasticity, effect, pwse))
        return pd.DataFrame(rows, columns=list(_EFFECT_COLUMNS)).astype(_EFFECT_COLUMNS)

    def _marginal_utilities(self, values: Values) -> dict[str, Floats]:
        """By field: how each row's fixed utility moves with it, then each random term."""
        mixing, marginal = self.model.mixing, dict[str, Floats]()
        slot = {int(index): 1 + n for n, index in enumerate(mixing.random)}
        for name, column in values.items():
            if isinstance(column, pd.Categorical):
                continue
            derivative = np.zeros((len(column), 1 + len(slot)))
            for index, term in enumerate(self.model.terms):
                if name in term.fields:
                    coefficient = 1 if index in slot else mixing.means[index]
                    derivative[:, slot.get(index, 0)] += coefficient * term.derivative(
                        name, self.sets, values
                    )
            marginal[name] = derivative
        return marginal

    def _predict(
        self, values: Values, offsets: Floats | None, with_derivatives: bool, progress: Progress
    ) -> Iterator[_Predicted]:
        model, sets = self.model, self.sets
        matrix = design_matrix(model.terms, sets, values)
        offset = np.zeros(len(matrix)) if offsets is None else offsets[sets.alternative]
        likeliest = np.lexsort((matrix @ model.mixing.medians + offset, sets.observation_of))
        design = Design.of(matrix, sets, likeliest[sets.starts[1:] - 1])
        design = replace(design, person_starts=np.arange(len(sets) + 1))  # blocks may part people
        fixed = (
            design.x @ model.mixing.fixed + offset - offset[design.reference][sets.observation_of]
        )
        predict = self._block_prediction(with_derivatives)
        return stream(
            lambda block: (block, *predict(block, fixed[block.rows])),
            design.blocks(_ROWS_PER_BLOCK),
            progress,
        )

    def _block_prediction(
        self, with_derivatives: bool
    ) -> Callable[[Design, Floats], tuple[Floats, Floats]]:
        model = self.model
        if len(model.draws):
            from .likelihood.simulated import mixed_prediction

            drawn = np.ascontiguousarray(model.mixing.drawn(model.draws))
            return lambda block, fixed: mixed_prediction(
                block, fixed, model.mixing.random, drawn, with_derivatives
            )
        nest_of = nest_indices(self.sets.alternatives, model.nests)
        return lambda block, fixed: closed_form.nested_prediction(
            closed_form.Nesting.of(block, nest_of), fixed, model.nest_scales, with_derivatives
        )


def _by_alternatives(block: Design, of_pairs: Floats, count: int) -> Floats:
    """Weighted sums: a row per alternative that responds, a column per one that changes."""
    first, second = block.pairs
    cell = block.alternative[first] * count + block.alternative[second]
    weighted = of_pairs * block.weights[block.observation_of[first]]
    return sums_by(cell, weighted, count**2).reshape(count, count)
