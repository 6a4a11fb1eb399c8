"""Field names: finding the one that was meant, and making new ones that do not clash."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

SHAPEFILE_BYTES = 10


def folded(text: str) -> str:
    """The text without the differences that people do not mean: case, spacing, Unicode form."""
    return " ".join(unicodedata.normalize("NFKC", text).replace("\ufeff", "").casefold().split())


def split_list(items: str | Sequence[str], separators: str = ",;\n") -> list[str]:
    """A list that may have been typed as one text."""
    parts = re.split(f"[{separators}]", items) if isinstance(items, str) else map(str, items)
    return [part.strip() for part in parts if part.strip()]


def find_name(wanted: str, names: Sequence[str]) -> str | None:
    if wanted in names:
        return wanted
    matches = [name for name in names if folded(name) == folded(wanted)]
    return matches[0] if len(matches) == 1 else None


def find_cut_name(wanted: str, names: Sequence[str]) -> str | None:
    """Among names that a shapefile has cut to ten bytes, unless it had to number a twin."""
    if any(len(name.encode()) > SHAPEFILE_BYTES for name in names):
        return None
    cut = _cut(wanted, SHAPEFILE_BYTES)
    twin = re.escape(_cut(wanted, SHAPEFILE_BYTES - 2)) + r"_?\d+"
    match = find_name(cut, names)
    has_twin = any(re.fullmatch(twin, name, re.IGNORECASE) for name in names if name != match)
    return None if has_twin else match


def unique_names(names: Iterable[str], most_bytes: int | None = None) -> list[str]:
    """The names, each later twin with a suffix. Case does not tell names apart in GDAL."""
    taken: set[str] = set()
    result = []
    for name in names:
        candidate, copy = _cut(name, most_bytes), 1
        while candidate.casefold() in taken:
            copy += 1
            suffix = f"_{copy}"
            candidate = _cut(name, most_bytes and most_bytes - len(suffix)) + suffix
        taken.add(candidate.casefold())
        result.append(candidate)
    return result


def _cut(name: str, most_bytes: int | None) -> str:
    return name.encode()[:most_bytes].decode(errors="ignore")
