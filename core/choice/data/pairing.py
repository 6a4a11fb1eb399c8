"""Which column of a wide table holds which variable of which alternative."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence

from ...errors import InputError, listed
from ...progress import Progress
from ...tables.names import SHAPEFILE_BYTES, find_cut_name, folded
from .alternatives import find_alternatives

AVAILABLE = "available"
_AVAILABILITY = re.compile("avl?|avai|avail(a|ab|abl|able|abi|abil|ability)?")  # also cut short
# Between words, as in car_time, time.car, TimeCar and time2.
_WORD_BREAK = re.compile(r"[\s_.:-]+|(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])|(?<=\D)(?=\d+$)")

Pairing = dict[str, dict[str, str]]
"""By variable and alternative, the column or formula that holds it."""


def pair_columns(
    fields: Sequence[str],
    codes: Mapping[str, str],
    entries: Sequence[Sequence[str]],
    progress: Progress,
) -> Pairing:
    """By their names, and by the dialog's rows of variable, alternatives and column.

    `codes` gives the alternative that each value of the choice field stands for.
    """
    alternatives = list(dict.fromkeys(codes.values()))
    pairing = _pair_by_name(fields, {name: name for name in alternatives})
    pairing = pairing or _pair_by_name(fields, codes)
    for variable, named, source in entries:
        if not (variable and named and source):
            raise InputError(
                f"COLUMNS: the row '{variable}, {named}, {source}' has an empty cell. Each row "
                "needs a variable, an alternative and a column."
            )
        columns = pairing.setdefault(_spelling(_plain(variable), pairing), {})
        found = find_alternatives(named, alternatives, "COLUMNS")
        columns |= dict.fromkeys(found, source)
    for variable, columns in pairing.items():
        progress.note(f"{variable}: {', '.join(f'{a} from {c}' for a, c in columns.items())}.")
    if not pairing:
        progress.warn(
            f"No column is named after the alternatives {listed(alternatives)}. Name coded "
            "choices under ALTERNATIVES, or list the columns under COLUMNS."
        )
    return pairing


def _pair_by_name(fields: Sequence[str], spellings: Mapping[str, str]) -> Pairing:
    """A variable needs columns for two alternatives, so that `car_ownership` stays as it is."""
    known = {_bare(spelling): name for spelling, name in spellings.items()}
    whole = _uncut(fields, known)
    readings = {name: _readings(whole.get(name, name), known) for name in fields}
    counts = Counter(folded(variable) for found in readings.values() for variable, _ in found)
    pairing: Pairing = {}
    for name, found in readings.items():
        found = [(v, a) for v, a in found if counts[folded(v)] > 1 or v == AVAILABLE]
        if found:
            variable, alternative = max(found, key=lambda reading: counts[folded(reading[0])])
            columns = pairing.setdefault(_spelling(variable, pairing), {})
            if columns.setdefault(alternative, name) != name:
                raise InputError(
                    f"Both '{columns[alternative]}' and '{name}' could be the {variable} of "
                    f"'{alternative}'. Rename one of them."
                )
    return pairing


def _readings(field: str, known: Mapping[str, str]) -> list[tuple[str, str]]:
    """Each way to read a name as a variable and an alternative, the longest alternative first."""
    parts = _splits(field, known)
    readings = [(_plain(variable), known[_bare(field[span])]) for variable, span in parts]
    return sorted(readings, key=lambda reading: -len(reading[1]))


def _splits(field: str, known: Mapping[str, str]) -> Iterator[tuple[str, slice]]:
    """The variable, and where in the name the alternative stands."""
    for gap in _WORD_BREAK.finditer(field):
        before, after = slice(0, gap.start()), slice(gap.end(), len(field))
        for variable, alternative in ((after, before), (before, after)):
            if field[variable] and _bare(field[alternative]) in known:
                yield field[variable], alternative


def _uncut(fields: Sequence[str], known: Mapping[str, str]) -> dict[str, str]:
    """The names that a shapefile cut short: beside car_time, transit_ti was transit_time."""
    guesses = defaultdict(list)
    cut_names = {folded(name) for name in fields if len(name) == SHAPEFILE_BYTES}
    for field in fields:
        for _, span in _splits(field, known):
            for other in known:
                guess = field[: span.start] + other + field[span.stop :]
                is_cut = (
                    len(guess) > SHAPEFILE_BYTES and folded(guess[:SHAPEFILE_BYTES]) in cut_names
                )
                if is_cut and (cut_name := find_cut_name(guess, fields)):
                    guesses[cut_name].append(guess)
    longest = {cut_name: max(found, key=len) for cut_name, found in guesses.items()}
    return {s: whole for s, whole in longest.items() if all(map(whole.startswith, guesses[s]))}


def _bare(name: str) -> str:
    return re.sub(r"[\s_.:]|(?<=.)-", "", folded(name))


def _plain(variable: str) -> str:
    return AVAILABLE if _AVAILABILITY.fullmatch(folded(variable)) else variable


def _spelling(variable: str, pairing: Pairing) -> str:
    return next((known for known in pairing if folded(known) == folded(variable)), variable)
