"""A long table as choice sets: each observation's available alternatives, person by person."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd

from ...arrays import Array, Floats, Integers, Mask
from ...errors import InputError
from ...progress import Progress
from ...ranges import group_starts
from ...tables.categories import match_labels

MOST_ALTERNATIVES = 200
"""Where time or memory grows with their square, or with the zones."""
_NO, _YES = ("0", "no", "false", "n", "f"), ("1", "yes", "true", "y", "t", "x")


@dataclass(frozen=True)
class LongTable:
    """The columns that give a long table its structure."""

    name: str
    fields: dict[str, str]
    """The field behind each of the columns below that the table has."""
    observation: pd.Categorical
    alternative: pd.Categorical
    choice: pd.Categorical | None = None
    person: pd.Categorical | None = None
    available: pd.Categorical | None = None
    weight: Floats | None = None


@dataclass(frozen=True)
class ChoiceSituations:
    table: LongTable
    rows: Integers
    """The table's rows, ordered by person, observation and alternative."""
    starts: Integers
    """Where each observation starts in `rows`, and where the last ends."""
    person_starts: Integers
    """The same for people, among the observations."""
    weights: Floats
    chosen: Integers | None = None
    """Each observation's choice, as an index in `rows`."""

    def __len__(self) -> int:
        return len(self.starts) - 1

    @property
    def people(self) -> int:
        return len(self.person_starts) - 1

    @property
    def is_panel(self) -> bool:
        """Whether the user named the people. Those that were only found serve the errors alone."""
        return "person" in self.table.fields

    @cached_property
    def alternatives(self) -> list[str]:
        return list(self.table.alternative.categories)

    @cached_property
    def offered(self) -> list[str]:
        """Those that are available in some observation."""
        return [self.alternatives[index] for index in np.flatnonzero(np.bincount(self.alternative))]

    @cached_property
    def alternative(self) -> Integers:
        return self.table.alternative.codes[self.rows].astype(np.intp)

    @cached_property
    def observation_of(self) -> Integers:
        """The observation of each row."""
        return np.repeat(np.arange(len(self)), np.diff(self.starts))

    def among(self, alternatives: Sequence[str]) -> Mask:
        """The rows of these alternatives."""
        return match_labels(self.table.alternative, alternatives)[self.rows] >= 0

    def varies_within(self, column: Floats | pd.Categorical) -> bool:
        """Whether a field describes the alternatives, rather than the person or the trip."""
        numbers = column.codes if isinstance(column, pd.Categorical) else column
        return not np.array_equal(
            numbers, numbers[self.starts[:-1]][self.observation_of], equal_nan=True
        )

    def require_few_alternatives(self, purpose: str) -> None:
        if len(self.alternatives) > MOST_ALTERNATIVES:
            raise InputError(
                f"Layer '{self.table.name}' has {len(self.alternatives):,} alternatives, and "
                f"{purpose} takes up to {MOST_ALTERNATIVES}. Check the alternative field."
            )

    def shares(self, probabilities: Array) -> Floats:
        amounts = probabilities * self.weights[self.observation_of]
        return np.bincount(self.alternative, amounts, len(self.alternatives)) / self.weights.sum()

    def observed_shares(self) -> Floats:
        return self.shares(np.bincount(self.choices, minlength=len(self.rows)))

    @property
    def choices(self) -> Integers:
        if self.chosen is None:
            raise RuntimeError("The table has no choice field.")
        return self.chosen

    def on_table(self, values: Floats) -> Floats:
        """Values of `rows` on the whole table: 0 where unavailable, NaN where left out."""
        result = np.where(self.table.observation.codes < 0, np.nan, 0.0)
        result[self.rows] = values
        return result

    def without(self, faulty: Mask) -> "ChoiceSituations":
        """Without the observations of these rows."""
        table, rows = self.table, self.rows[faulty]
        key = table.observation.codes.astype(np.int64)
        if table.person is not None:
            person = _filled_in(table.person.codes, key).astype(np.int64)
            key += person * len(table.observation.categories)
        codes = np.where(np.isin(key, key[rows]), -1, table.observation.codes)
        if (codes < 0).all():
            raise InputError(f"Layer '{table.name}': every observation has a missing value.")
        observation = pd.Categorical.from_codes(codes, dtype=table.observation.dtype)
        return group_choices(replace(table, observation=observation), Progress())

    def refuse(self, faulty: Mask, problem: str, field: str | None = None) -> None:
        """Stop at the first faulty row. `{alternative}` in the problem stands for its name."""
        if not faulty.any():
            return
        table, row = self.table, self.rows[faulty.argmax()]
        where = f"Layer '{table.name}'" + (f", field '{field}'" if field else "")
        whose = "" if table.person is None else f" of person '{table.person[row]}'"
        count = len(np.unique(self.observation_of[faulty]))
        raise InputError(
            f"{where}: observation '{table.observation[row]}'{whose} "
            + problem.replace("{alternative}", f"'{table.alternative[row]}'")
            + (f" This holds for {count:,} observations." if count > 1 else "")
        )


def group_choices(table: LongTable, progress: Progress) -> ChoiceSituations:
    sets = _grouped(table, progress)
    field = table.fields.get
    sets.refuse(
        sets.alternative < 0, "has a row that names no alternative (NULL).", field("alternative")
    )
    repeated = np.append(
        False, (np.diff(sets.alternative) == 0) & (np.diff(sets.observation_of) == 0)
    )
    sets.refuse(
        repeated,
        "lists {alternative} twice. Each choice needs an id of its own; where each person's "
        "choices are numbered from 1, give the person field too.",
        field("observation"),
    )
    available = np.ones(len(sets.rows), bool)
    if table.available is not None:
        flags = _flags(sets, table.available, table.fields["available"])
        sets.refuse(
            flags < 0,
            "does not say whether {alternative} is available (NULL). Fill in 1 or 0.",
            field("available"),
        )
        available = flags == 1
    counts = np.bincount(sets.observation_of, available).astype(np.intp)
    chosen = None
    if table.choice is not None:
        picked = _picked(sets, table.choice)
        sets.refuse(
            picked & ~available,
            "chose {alternative}, which is not available. Correct it, or filter it out.",
            field("available"),
        )
        chosen = np.flatnonzero(picked[available])
    sets.refuse(
        counts[sets.observation_of] == 0, "has no available alternative.", field("available")
    )
    return replace(
        sets,
        rows=sets.rows[available],
        starts=np.append(0, np.cumsum(counts)),
        weights=sets.weights if table.weight is None else _weights(sets, table.weight),
        chosen=chosen,
    )


def _grouped(table: LongTable, progress: Progress) -> ChoiceSituations:
    observation = table.observation.codes.astype(np.int64)
    rows = np.flatnonzero(observation >= 0)
    progress.left_out(len(observation) - len(rows), "rows with no observation id")
    person = observation
    if table.person is not None:
        person = _filled_in(table.person.codes, observation).astype(np.int64)
        unknown = person < 0
        person = np.where(unknown, len(table.person.categories) + observation, person)
        if unknown[rows].any():
            progress.warn("Each observation with no person id counts as a person of its own.")
    key = person * len(table.observation.categories) + observation
    rows = rows[np.lexsort((table.alternative.codes[rows], key[rows]))]
    starts = _run_bounds(key[rows])
    person_starts = _run_bounds(person[rows[starts[:-1]]])
    return ChoiceSituations(table, rows, starts, person_starts, np.ones(len(starts) - 1))


def _filled_in(person: Integers, observation: Integers) -> Integers:
    """Where an observation's id is one person's alone, that person on any row counts for all."""
    named = np.full(observation.max() + 2, -1)
    named[observation[person >= 0]] = person[person >= 0]
    whose = named[observation]
    return whose if ((person == whose) | (person < 0) | (observation < 0)).all() else person


def _run_bounds(keys: Integers) -> Integers:
    return np.append(np.flatnonzero(group_starts(keys)), len(keys))


def _flags(sets: ChoiceSituations, labels: pd.Categorical, field: str) -> Integers:
    """1, 0, or -1 for NULL."""
    index, codes = match_labels(labels, _NO + _YES)[sets.rows], labels.codes[sets.rows]
    strange = (index < 0) & (codes >= 0)
    value = labels.categories[codes[strange.argmax()]]
    sets.refuse(strange, f"has the value '{value}'. Use 1 and 0, or yes and no.", field)
    return np.where(index < 0, -1, index >= len(_NO))


def _picked(sets: ChoiceSituations, choice: pd.Categorical) -> Mask:
    """The choice is a flag on one row, or the chosen alternative's name."""
    field = sets.table.fields["choice"]
    named = match_labels(choice, sets.alternatives)[sets.rows]
    choices = np.maximum.reduceat(named, sets.starts[:-1])[sets.observation_of]
    # Where alternatives are called 0 and 1, flags differ within an observation and names do not.
    all_flags = (match_labels(choice, _NO + _YES)[choice.codes >= 0] >= 0).all()
    if (named >= 0).any() and (not all_flags or (named == choices).all()):
        sets.refuse(
            (named != choices) & (choice.codes[sets.rows] >= 0),
            "has different choices on its rows. Name one alternative, or mark its row with 1 and "
            "the others with 0.",
            field,
        )
        picked = choices == sets.alternative
    else:
        picked = _flags(sets, choice, field) == 1
    counts = np.bincount(sets.observation_of, picked)[sets.observation_of]
    sets.refuse(counts == 0, "has no chosen alternative. Mark one, or filter it out.", field)
    sets.refuse(counts > 1, "has more than one chosen alternative. Mark only one.", field)
    return picked


def _weights(sets: ChoiceSituations, weight: Floats) -> Floats:
    field, values = sets.table.fields["weight"], weight[sets.rows]
    weights = np.fmax.reduceat(values, sets.starts[:-1])
    sets.refuse(np.isnan(weights)[sets.observation_of], "has no weight (NULL). Fill it in.", field)
    sets.refuse(
        values < weights[sets.observation_of], "has different weights on its rows. Give one.", field
    )
    if not weights.any():
        raise InputError(f"Layer '{sets.table.name}', field '{field}': every weight is 0.")
    return weights
