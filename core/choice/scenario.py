"""Scenarios such as "cost of transit x 0.8", and observed shares, as users type them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..arrays import Floats
from ..errors import InputError, listed
from ..progress import Progress
from ..tables.names import find_name, split_list
from .data.alternatives import find_alternatives
from .data.sets import ChoiceSituations
from .formula import Formula, Values, classes_of, parse_formula
from .model import LogitModel

_NUMBER = r"[-+]?(?:\d+(?:[.,]\d*)?|\.\d+)(?:e[-+]?\d+)?"
_CHANGE = re.compile(
    rf"(?P<subject>.+?) ?(?P<sign>[×*/+=-]|(?<= )x) ?(?P<amount>{_NUMBER}) ?(?P<percent>%)?"
    r"(?: where (?P<condition>.+))?",
    re.IGNORECASE,
)
_SHARE = re.compile(rf"([^=:]+)[=:]\s*({_NUMBER})(?: ?%)? ?(?:[,;\n]|$)", re.IGNORECASE)
_OPERATIONS = {"*": np.multiply, "/": np.divide, "+": np.add, "-": np.subtract}
_MOST_CHARACTERS = 1000


@dataclass(frozen=True)
class Change:
    text: str
    field: str
    alternatives: list[str]
    """Empty: all."""
    sign: str
    amount: float
    condition: Formula | None

    def applied(
        self,
        model: LogitModel,
        sets: ChoiceSituations,
        values: Values,
        original: Values,
        progress: Progress,
    ) -> Floats:
        """The field's new values. A condition looks at those from before the scenario."""
        column, where = values[self.field], f"SCENARIO: '{self.text}'"
        touched = sets.among(self.alternatives or sets.alternatives)
        if self.condition is not None:
            classes = {n: c + model.classes.get(n, []) for n, c in classes_of(original).items()}
            self.condition.check_classes(classes, where)
            holds = self.condition(original, len(column))
            if unknown := (touched & np.isnan(holds)).sum():
                progress.warn(f"{where} passes over {unknown:,} rows whose condition is NULL.")
            touched = touched & (holds > 0)
        new = self.amount if self.sign == "=" else _OPERATIONS[self.sign](column, self.amount)
        new = np.where(touched, new, column)
        users = (t.alternatives or sets.alternatives for t in model.terms if self.field in t.fields)
        touched = touched & sets.among([name for names in users for name in names])
        if not (touched & (new != column)).any():
            progress.warn(f"{where} changes no value that the model uses.")
        if negative := (touched & (new < 0) & (column >= 0)).sum():
            progress.warn(f"{where} makes {negative:,} values negative.")
        return new


def parse_scenario(text: str, model: LogitModel) -> list[Change]:
    """Changes are on lines of their own, or between semicolons."""
    fields = sorted({name for term in model.terms for name in parse_formula(term.formula).numbers})
    changes = []
    for line in split_list(text, ";\n"):
        parts = len(line) < _MOST_CHARACTERS and _CHANGE.fullmatch(" ".join(line.split()))
        if not parts:
            raise InputError(
                f"SCENARIO: '{line[:80]}' is not a change. Write, for example, 'cost of transit "
                "x 0.8', 'time of car + 10%' or 'cost of car + 5 where distance < 3'."
            )
        field, named = _subject(parts["subject"], fields)
        sign, amount = re.sub("[xX×]", "*", parts["sign"]), _number(parts["amount"])
        if parts["percent"] and sign in "+-":
            sign, amount = "*", float(_OPERATIONS[sign](1, amount / 100))
        elif parts["percent"]:
            sign, amount = sign.replace("=", "*"), amount / 100
        if sign == "/" and amount == 0:
            raise InputError(f"SCENARIO: '{line}' divides by zero. Give another number.")
        found = find_alternatives(named, model.alternatives, "SCENARIO")
        condition = parse_formula(parts["condition"]) if parts["condition"] else None
        changes.append(Change(line, field, found, sign, amount, condition))
    return changes


def parse_shares(text: str, alternatives: Sequence[str]) -> dict[str, float]:
    """From "car = 60, transit = 40": shares, percentages or counts."""
    rest = re.sub(" +", " ", text).strip()
    amounts: dict[str, float] = {}
    while (entry := _SHARE.match(rest)) and len(amounts) < len(alternatives):
        names = find_alternatives(entry[1], alternatives, "OBSERVED_SHARES")
        if len(names) != 1 or names[0] in amounts:
            break
        amounts[names[0]], rest = _number(entry[2]), rest[entry.end() :]
    if rest or len(amounts) < len(alternatives) or min(amounts.values()) <= 0:
        raise InputError(
            f"OBSERVED_SHARES needs one share above zero for each of {listed(alternatives, 20)}, "
            "as in 'car = 60, transit = 40'."
        )
    return {name: amount / sum(amounts.values()) for name, amount in amounts.items()}


def _subject(text: str, fields: Sequence[str]) -> tuple[str, str]:
    """The field, and the alternatives after "of". A field's own name may hold that word."""
    cuts = [gap.span() for gap in re.finditer(" (?:of|for) ", text, re.IGNORECASE)]
    for start, end in reversed([*cuts, (len(text), len(text))]):
        if field := find_name(text[:start].strip('"'), fields):
            return field, text[end:]
    raise InputError(
        f"SCENARIO: '{text}' does not start with a numeric variable of the model. "
        f"Those are {listed(fields, 20)}."
    )


def _number(text: str) -> float:
    number = float(text.replace(",", "."))
    if re.fullmatch(r"[-+]?[1-9]\d{0,2},\d{3}", text) or abs(number) > 1e100:
        raise InputError(f"The number '{text}' is unclear. Write it as in 1234.5.")
    return number
