"""Reads the tables of the choice tools in the form that `core.choice` takes."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ...core.arrays import Array, Integers
from ...core.choice.formula import Formula, Values, field_or_formula, parse_formula
from ...core.choice.model import LogitModel
from ...core.choice.pairing import AVAILABLE, Pairing
from ...core.choice.scenario import Change
from ...core.choice.sets import ChoiceSituations, LongTable, choice_sets
from ...core.choice.terms import CONSTANT, Specification
from ...core.errors import listed
from ...core.privacy import FEWEST_PEOPLE, RARE, rare_classes, with_rare_pooled
from ...core.tables.categories import match_labels
from ...core.tables.column import Column
from ...core.tables.names import find_name
from ...core.tables.numbers import holds_numbers
from ...core.tables.panels import group_field_of_choices
from ...layers.table import Table
from ...layers.vector_reader import VectorInput
from .logit_settings import LogitSettings

_USED_BOTH_WAYS = "it is used both as a number and as 'text'. Write numbers without quotes."
_ANY = (-np.inf, np.inf)
_MEANINGS = {"available": "what is available", "person": "who chose", "weight": "each weight"}


def read_choices(tool: LogitSettings) -> tuple[ChoiceSituations, Values, Specification]:
    """The choice sets to estimate on, the values of every field that is used, and the model."""
    source = tool.INPUT
    specification = Specification(
        tool.VARIABLES,
        tool.SPECIFIC_VARIABLES,
        tool.PERSON_VARIABLES,
        _further_terms(tool.TERMS, source.field_names if tool.TERMS else []),
        tool.CONSTANTS,
        tool.BASE,
        tool.RANDOM,
        tool.LOGNORMAL,
        tool.NESTS,
    )
    fields = _with_usual_fields(source, tool.roles, {})
    formulas = [parse_formula(formula) for _, formula, _ in specification.further_terms]
    named = specification.named_fields
    used = [*fields.values(), *named, *(name for each in formulas for name in each.fields)]
    table = source.read(*used, *(() if "person" in fields else source.field_names), geometry=False)
    long_table = _long_table(table, fields)
    if "person" not in fields:
        long_table = _with_found_people(long_table, table, [table.actual_names[n] for n in used])
    sets = choice_sets(long_table, table.progress)
    variables = table.variables([n for n in named if not any(n in f.numbers for f in formulas)])
    for name in variables.select_dtypes(float):
        if any(name in formula.words for formula in formulas):
            raise table.error(_USED_BOTH_WAYS, name)
    values = {name: column.values for name, column in variables.items()}
    sets, values = _without_coded(sets, table, values | _read_values(table, formulas))
    people = np.repeat(np.arange(sets.people), np.diff(sets.starts[sets.person_starts]))
    for name in variables.select_dtypes("category"):
        if not any(name in formula.words for formula in formulas):
            values[name] = _with_rare_pooled(values[name], people, table.column(name))
    return sets, values, specification


def _with_rare_pooled(labels: pd.Categorical, people: Integers, source: Column) -> pd.Categorical:
    """The report and the model file name every class."""
    pooled = with_rare_pooled(labels, people)
    if pooled is not labels:
        source.progress.note(
            f"{source.where}: classes of fewer than {FEWEST_PEOPLE} people become one, '{RARE}'.",
            private=f"They are {listed(rare_classes(labels, people))}.",
        )
    return pooled


def read_rows(
    source: VectorInput,
    roles: Mapping[str, str | None],
    model: LogitModel,
    changes: Sequence[Change],
    zone_field: str | None,
) -> tuple[Table, ChoiceSituations, Values]:
    """The same for a model to predict on, with the whole table. It needs no choices."""
    usual = {role: name for role, name in model.fields.items() if role != "choice"}
    fields = _with_usual_fields(source, roles, usual)
    formulas = [parse_formula(term.formula) for term in model.terms]
    formulas += [change.condition for change in changes if change.condition]
    used = [*fields.values(), *(name for each in formulas for name in each.fields)]
    table = source.read(*used, zone_field, whole=True)
    sets = choice_sets(_long_table(table, fields), table.progress)
    sets, values = _without_coded(sets, table, _read_values(table, formulas))
    for name, known in model.classes.items():
        if RARE in known and isinstance(labels := values.get(name), pd.Categorical):
            places = match_labels(labels, known)
            places[(places < 0) & (labels.codes >= 0)] = known.index(RARE)
            values[name] = pd.Categorical.from_codes(places, known)
    return table, sets, values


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
    source: VectorInput, given: Mapping[str, str | None], usual: Mapping[str, str]
) -> dict[str, str]:
    """The field of each role: the one given, or else the usual one if the layer has it."""
    fields = {role: name for role, name in given.items() if name}
    for role, name in {"available": AVAILABLE, **usual}.items():
        if role in fields:
            continue
        if role in ("observation", "alternative"):
            fields[role] = name
        elif source.find(name):
            source.progress.note(f"The field '{name}' says {_MEANINGS[role]}.")
            fields[role] = name
        elif name != AVAILABLE:
            source.progress.warn(f"The layer lacks the model's {role} field, '{name}'.")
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


def _read_values(table: Table, formulas: Sequence[Formula]) -> dict[str, Array | pd.Categorical]:
    numbers = dict.fromkeys(name for formula in formulas for name in formula.numbers)
    words = dict.fromkeys(name for formula in formulas for name in formula.words)
    for name in (*numbers, *words):
        if find_name(table.actual_names.get(name, name), table.columns.column_names) is None:
            offered = listed(table.columns.column_names, 30)
            raise table.error(f"it has no field '{name}'. Choose one of {offered}.")
        if name in numbers and name in words:
            raise table.error(_USED_BOTH_WAYS, name)
    tested = {name for formula in formulas for name in formula.tested}
    values = {
        name: table.numbers(name, allow_empty=True, known=_ANY if name in tested else None)
        for name in numbers
    }
    return values | {name: table.labels(name) for name in words}


def _further_terms(rows: Iterable[list[str]], fields: Sequence[str]) -> list[tuple[str, str, str]]:
    """The dialog's rows as a name, a formula and alternatives."""
    terms = []
    for text, alternatives in rows:
        is_constant = text.lower() in ("", CONSTANT, "constant") and not find_name(text, fields)
        name, formula = ("constant", CONSTANT) if is_constant else (text, text)
        terms.append((name, field_or_formula(formula, fields), alternatives))
    return terms


def read_paired(table: Table, pairing: Pairing) -> tuple[Table, dict[str, dict[str, Array]]]:
    """The table less the columns that become variables as they are, and those variables."""
    names = table.columns.column_names
    sources = dict.fromkeys(text for columns in pairing.values() for text in columns.values())
    whole = {text: name for text in sources if (name := find_name(text, names))}
    formulas = {text: parse_formula(text) for text in sources if text not in whole}
    wanted = (name for formula in formulas.values() for name in formula.fields)
    table.actual_names |= {name: find_name(name, names) or name for name in wanted} | whole
    values = _read_values(table, list(formulas.values()))

    numbers = {text: formula(values, len(table)) for text, formula in formulas.items()}
    numbers |= {
        t: table.numbers(t, allow_empty=True) for t in whole if holds_numbers(table.column(t))
    }

    def read(text: str, as_numbers: bool) -> Array:
        if as_numbers or text in formulas:
            return numbers[text] if text in numbers else table.numbers(text, allow_empty=True)
        labels = table.labels(text, allow_empty=True)
        return np.append(np.array(labels.categories, object), np.array(None))[labels.codes]

    variables = {}
    for variable, columns in pairing.items():
        # A variable is of one kind, so beside numbers a word is an unknown value.
        own = [numbers[text] for text in columns.values() if text in numbers]
        numeric = len(own) == len(columns) or bool(np.isfinite(own).any())
        variables[variable] = {
            name: read(text, numeric or variable == AVAILABLE) for name, text in columns.items()
        }
    rest = [name for name in names if name not in whole.values()]
    return replace(table, columns=table.columns.select(rest)), variables
