"""Changes to existing lines, as a planner types them."""

import re
from dataclasses import dataclass

import numpy as np

from ...errors import InputError, listed
from ...networks.transit.network import TransitNetwork
from ...tables.names import folded, split_list

_NUMBER = r"(?P<number>\d{1,4}(?:[.,]\d{1,9})?)"
_FORMS = [
    re.compile(r"close (?:lines? )?(?P<lines>.+)"),
    re.compile(r"(?P<lines>.+?) ?[:=] ?closed?"),
    re.compile(rf"(?P<lines>.+?) ?: ?headway ?(?P<times>[x×*]) ?{_NUMBER}"),
    re.compile(rf"(?P<lines>.+?) ?: ?(?:headway ?=?|every) ?{_NUMBER}(?: ?min(?:ute)?s?)?"),
]
_ADVICE = "Write 'close 12', '12: headway x 2' or '12: headway 20', one on each line."


@dataclass(frozen=True)
class Change:
    lines: str
    """As typed."""
    factor: float = 1
    """On the headway. Infinite for a closed line."""
    least_headway: float = 0
    """In seconds."""

    @property
    def text(self) -> str:
        if self.least_headway:
            return f"headway of {self.least_headway / 60:g} minutes"
        return "closed" if np.isinf(self.factor) else f"headway × {self.factor:g}"


def parse_changes(text: str) -> list[Change]:
    changes = []
    for part in split_list(text, ";\n"):
        match = next(filter(None, (form.fullmatch(folded(part[:1000])) for form in _FORMS)), None)
        if match is None:
            raise InputError(f"'{part[:60]}' in CHANGES is no change. {_ADVICE}")
        found = match.groupdict()
        number = float(found.get("number", "inf").replace(",", "."))
        if number < 1:
            raise InputError(
                f"'{part[:60]}' in CHANGES asks for more service. To run a line more often, draw "
                "it in LINES."
            )
        is_factor = "times" in found or "number" not in found
        changes.append(Change(found["lines"], *((number, 0) if is_factor else (1, 60 * number))))
    return changes


def changes_by_line(changes: list[Change], network: TransitNetwork) -> dict[int, Change]:
    """A line is meant by its name or, where no line has that, by its id."""
    lines, found = network.lines, dict[int, Change]()
    names, ids = lines["name"].map(folded), lines.index.map(folded)
    for change in changes:
        is_one = change.lines in {*names, *ids}  # a name may hold a comma
        for line in [change.lines] if is_one else split_list(change.lines, ","):
            meant = np.flatnonzero(names == line if (names == line).any() else ids == line)
            if not len(meant):
                raise InputError(
                    f"'{line[:60]}' in CHANGES is no line of '{network.name}', which has "
                    f"{listed(network.line_labels.unique(), 30)}. Write its name or id."
                )
            if found.keys() & set(meant):
                raise InputError(f"CHANGES changes '{line[:60]}' twice. Keep one of them.")
            found |= dict.fromkeys(meant.tolist(), change)
    return found
