"""What a user asks to be learnt: the usable rows of a table, with their names and folds."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ...arrays import Array, Integers
from ..models.links import Predictor
from ..models.model import Model, Variable
from .examples import Examples
from .folds import Folds


@dataclass(frozen=True)
class Problem:
    target: str
    classes: list[str]
    whole_classes: bool
    variables: list[Variable]
    examples: Examples
    folds: Folds
    rows: Integers
    """Each example's row in the table."""
    weight_field: str = ""
    group_field: str = ""
    segment_field: str = ""
    segments: list[str] = field(default_factory=list)
    segment_of_row: Integers = field(default_factory=lambda: np.empty(0, int))

    @property
    def names(self) -> list[str]:
        return [variable.name for variable in self.variables]

    @property
    def scored_classes(self) -> list[str]:
        return self.examples.choices.names if self.examples.choices else self.classes

    def model(
        self, learner: str, predictor: Predictor, by_segment: Sequence[Predictor] = ()
    ) -> Model:
        segments = (self.segment_field, self.segments) if by_segment else ("", [])
        described = (learner, self.target, self.classes, self.variables, predictor)
        return Model(
            *described,
            *segments,
            list(by_segment),
            self.whole_classes,
            weight_field=self.weight_field,
            group_field=self.group_field,
        )


def order_by_values(columns: Sequence[Array]) -> Integers:
    """Learners draw rows by their index. In this order, how a table was sorted does not matter."""
    table = pa.table({str(index): column for index, column in enumerate(columns)})
    order = pc.sort_indices(table, [(name, "ascending") for name in table.column_names])
    return np.array(order, np.int64)
