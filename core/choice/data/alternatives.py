"""Alternatives as users type them: by name, in lists and in nests."""

import re
from collections import Counter
from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...arrays import Integers
from ...errors import InputError, listed
from ...tables.categories import match_labels
from ...tables.names import folded, split_list


def find_alternatives(text: str, known: Sequence[str], where: str) -> list[str]:
    """The known spelling of each name in a list. A name may hold commas of its own."""
    spelling = {tuple(split_list(folded(name))): name for name in known}
    parts, found = split_list(text), []
    longest = max(map(len, spelling))
    while parts:
        keys = (tuple(map(folded, parts[:size])) for size in range(longest, 0, -1))
        if (key := next((key for key in keys if key in spelling), None)) is None:
            raise InputError(
                f"{where}: there is no alternative {listed(parts[:1])}. "
                f"The alternatives are {listed(known, 20)}."
            )
        found.append(spelling[key])
        del parts[: len(key)]
    return list(dict.fromkeys(found))


def parse_nests(text: str, alternatives: Sequence[str]) -> dict[str, list[str]]:
    """From text such as "rail: train, metro; road: bus, car". Names may be left out."""
    nests = {}
    for entry in split_list(text, ";\n"):
        *title, members = re.split("[:=]", entry, maxsplit=1)
        if re.search(r"\D[:=]", members):  # but 07:30 may be an alternative
            raise InputError(f"NESTS: '{entry[:80]}' names several nests. Put ';' between them.")
        found = find_alternatives(members, alternatives, "NESTS")
        name = "".join(title).strip() or ", ".join(found)
        if len(found) == len(alternatives):
            raise InputError(f"NESTS: '{entry}' holds every alternative. Leave one outside.")
        if name in nests:
            raise InputError(f"NESTS: two nests are named '{name}'. Give each its own name.")
        nests[name] = found
    counts = Counter(member for nest in nests.values() for member in nest)
    if twice := [member for member, count in counts.items() if count > 1]:
        raise InputError(f"NESTS: {listed(twice)} is in two nests. Keep it in one.")
    # One alternative is a nest of its own anyway.
    nests = {name: members for name, members in nests.items() if len(members) > 1}
    if text and not nests:
        raise InputError("NESTS: a nest needs two alternatives or more, as in 'train, bus'.")
    return nests


def nest_indices(alternatives: Sequence[str], nests: Sequence[Sequence[str]]) -> Integers:
    """Each alternative's nest; one past the last for those that have none."""
    indices = np.full(len(alternatives), len(nests))
    for index, members in enumerate(nests):
        indices[match_labels(pd.Categorical(alternatives), members) >= 0] = index
    return indices
