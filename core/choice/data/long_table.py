"""Reads a long table's choice sets, and the values of the fields that a model uses."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ...arrays import Integers
from ...errors import listed
from ...privacy import FEWEST_PEOPLE, RARE, rare_classes, with_rare_pooled
from ...tables.categories import match_labels
from ...tables.column import Column
from ...tables.panels import group_field_of_choices
from ...tables.table import Table
from ..formula import Formula, Values, parse_formula
from ..model import LogitModel
from ..scenario import Change
from ..terms import Specification
from .pairing import AVAILABLE
from .sets import ChoiceSituations, LongTable, group_choices

_USED_BOTH_WAYS = "it is used both as a number and as 'text'. Write numbers without quotes."
_ANY = (-np.inf, np.inf)
_MEANINGS = {"available": "what is available", "person": "who chose", "weight": "each weight"}


def read_for_estimation(
    table: Table, roles: Mapping[str, str | None], specification: Specification
) -> tuple[ChoiceSituations, Values]:
    """`roles` names the fields of the observation, the alternative and so on."""
    fields = _with_usual_fields(table, roles, {})
    formulas = [parse_formula(formula) for _, formula, _ in specification.further_terms]
    named = specification.named_fields
    long_table = _long_table(table, fields)
    if "person" not in fields:
        used = [*fields.values(), *named, *(name for each in formulas for name in each.fields)]
        long_table = _with_found_people(long_table, table, list(map(table.stored_name, used)))
    sets = group_choices(long_table, table.progress)
    variables = table.variables([n for n in named if not any(n in f.numbers for f in formulas)])
    for name in variables.select_dtypes(float):
        if any(name in formula.words for formula in formulas):
            raise table.error(_USED_BOTH_WAYS, name)
    values = {name: column.values for name, column in variables.items()}
    sets, values = _without_coded(sets, table, values | formula_values(table, formulas))
    people = np.repeat(np.arange(sets.people), np.diff(sets.starts[sets.person_starts]))
    for name in variables.select_dtypes("category"):
        if not any(name in formula.words for formula in formulas):
            values[name] = _with_rare_pooled(values[name], people, table.column(name))
    return sets, values


def read_for_prediction(
    table: Table, roles: Mapping[str, str | None], model: LogitModel, changes: Sequence[Change]
) -> tuple[ChoiceSituations, Values]:
    """The same for a model to predict on. It needs no choices."""
    usual = {role: name for role, name in model.fields.items() if role != "choice"}
    fields = _with_usual_fields(table, roles, usual)
    formulas = [parse_formula(term.formula) for term in model.terms]
    formulas += [change.condition for change in changes if change.condition]
    values = formula_values(table, formulas)
    sets = group_choices(_long_table(table, fields), table.progress)
    sets, values = _without_coded(sets, table, values)
    for name, known in model.classes.items():
        if RARE in known and isinstance(labels := values.get(name), pd.Categorical):
            codes = match_labels(labels, known)
            codes[(codes < 0) & (labels.codes >= 0)] = known.index(RARE)
            values[name] = pd.Categorical.from_codes(codes, known)
    return sets, values


def formula_values(table: Table, formulas: Sequence[Formula]) -> dict[str, Any]:
    numbers = dict.fromkeys(name for formula in formulas for name in formula.numbers)
    words = dict.fromkeys(name for formula in formulas for name in formula.words)
    if both := [name for name in numbers if name in words]:
        raise table.error(_USED_BOTH_WAYS, both[0])
    tested = {name for formula in formulas for name in formula.tested}
    values = {
        name: table.numbers(name, allow_empty=True, known=_ANY if name in tested else None)
        for name in numbers
    }
    return values | {name: table.labels(name) for name in words}


def _with_rare_pooled(labels: pd.Categorical, people: Integers, source: Column) -> pd.Categorical:
    """The report and the model file name every class."""
    pooled = with_rare_pooled(labels, people)
    if pooled is not labels:
        source.progress.note(
            f"{source.where}: classes of fewer than {FEWEST_PEOPLE} people become one, '{RARE}'.",
            private=f"They are {listed(rare_classes(labels, people))}.",
        )
    return pooled


def _without_coded(
    sets: ChoiceSituations, table: Table, values: Values
) -> tuple[ChoiceSituations, dict[str, Any]]:
    """The observations with no code for "missing" in an available row, and their values."""
    for name in values:
        if name in table.coded and (coded := table.coded[name][sets.rows]).any():
            count, sets = len(sets), sets.without(coded)
            table.progress.left_out(count - len(sets), f"observations with no '{name}'")
    return sets, {name: column[sets.rows] for name, column in values.items()}


def _with_usual_fields(
    table: Table, given: Mapping[str, str | None], usual: Mapping[str, str]
) -> dict[str, str]:
    """The field of each role: the one given, or else the usual one if the layer has it."""
    fields = {role: name for role, name in given.items() if name}
    for role, name in {"available": AVAILABLE, **usual}.items():
        if role in fields:
            continue
        if role in ("observation", "alternative"):
            fields[role] = name
        elif table.has(name):
            table.progress.note(f"The field '{name}' says {_MEANINGS[role]}.")
            fields[role] = name
        elif name != AVAILABLE:
            table.progress.warn(f"The layer lacks the model's {role} field, '{name}'.")
    return fields


def _long_table(table: Table, fields: dict[str, str]) -> LongTable:
    readers: dict[str, Callable[[str], Any]] = {
        "observation": partial(_observations, table),
        "person": table.people,
        "weight": table.weights,
    }
    columns = {role: readers.get(role, table.labels)(name) for role, name in fields.items()}
    return LongTable(table.name, fields, **columns)


def _with_found_people(long_table: LongTable, table: Table, used: list[str]) -> LongTable:
    observation = long_table.observation.codes
    name = group_field_of_choices(table.columns, observation, used)
    if name is None:
        return long_table
    table.progress.note(
        f"Choices with the same '{name}' are taken as one person's, and the robust errors allow "
        "for that. PERSON_FIELD overrules this."
    )
    people, of_observation = table.people(name), np.full(observation.max() + 2, -1)
    np.maximum.at(of_observation, observation, people.codes)
    person = pd.Categorical.from_codes(of_observation[observation], dtype=people.dtype)
    return replace(long_table, person=person)


def _observations(table: Table, name: str) -> pd.Categorical:
    """Plain serial numbers stay numbers: as text ids they would take longer than the fit."""
    values = table.column(name).values
    with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
        numbers = values.cast(pa.int64())
        if not numbers.null_count and numbers.cast(values.type).equals(values):
            return pd.Categorical(numbers.to_numpy())
    return table.ids(name)
