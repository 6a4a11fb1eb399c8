"""Matching the ids of lines, vehicles and stops between tables that spell them differently."""

import numpy as np
import pandas as pd

from ..arrays import Integers
from ..errors import listed
from ..networks.transit.network import TransitNetwork
from ..ranges import take_or_fill
from ..tables.categories import match_ids, match_labels
from ..tables.column import Column

IdMap = tuple[pd.Categorical, pd.Categorical]
"""An id as the taps have it, and as the other tables do."""
NO_NETWORK = "Give the network: a GTFS feed (GTFS) or a layer of stops (STOPS)."
_ANOTHER_FIELD = "Choose another field."


def find_lines(
    ids: pd.Categorical,
    source: Column,
    network: TransitNetwork,
    id_map: IdMap | None = None,
    advice: str = _ANOTHER_FIELD,
) -> Integers:
    lines, where = network.lines, f"the lines of '{network.name}'"
    found = find_ids(
        ids, source, lines.index, where, names=lines["name"], id_map=id_map, advice=advice
    )
    whole = np.array([network.joined.get(line, line) for line in range(len(lines))], np.int32)
    return take_or_fill(whole, found, -1)


def find_ids(
    ids: pd.Categorical,
    source: Column,
    known: pd.Index,
    where: str,
    *,
    names: pd.Series | None = None,
    id_map: IdMap | None = None,
    advice: str = _ANOTHER_FIELD,
) -> Integers:
    """Each row's index among the known ids, or -1. Their names serve where those match more rows.

    It is an error if nothing matches; otherwise the ids that do not are named in the log.
    """
    indices = _by_id_or_name(ids, known, names)
    if id_map is not None:
        own, other = match_ids(id_map[0], ids.categories), _by_id_or_name(id_map[1], known, names)
        pairs = pd.Series(other, own)[(own >= 0) & (other >= 0)].groupby(level=0)
        if len(twice := ids.categories[pairs.nunique().loc[lambda count: count > 1].index]):
            raise source.error(
                f"the id map gives {listed(twice)} two meanings. Keep one row for each."
            )
        mapped = pairs.first().reindex(ids.codes, fill_value=-1).to_numpy(np.int32)
        indices = np.where(mapped >= 0, mapped, indices)
    unknown = ids.categories[np.unique(ids.codes[(indices < 0) & (ids.codes >= 0)])]
    if (indices < 0).all():
        raise source.error(
            f"none of its ids, such as {listed(unknown)}, is in {where}, which has "
            f"{listed(known)}. {advice}"
        )
    if len(unknown):
        source.progress.warn(
            f"{source.where}: {len(unknown):,} id(s) are not in {where}.",
            private=f"They are {listed(unknown)}.",
        )
    return indices


def _by_id_or_name(ids: pd.Categorical, known: pd.Index, names: pd.Series | None) -> Integers:
    each = pd.Categorical.from_codes(np.arange(len(ids.categories)), ids.categories)
    rows = np.bincount(ids.codes + 1, minlength=len(each) + 1)[1:]
    found = match_ids(each, known)
    if (found < 0).any():
        options = [found, match_labels(each, list(known))]
        if names is not None:
            options.append(match_labels(each, list(names)))
        found = max(options, key=lambda indices: rows[indices >= 0].sum())
    return np.append(found, -1).astype(np.int32)[ids.codes]


def rows_of_both_kinds(
    id_map: IdMap, lines: tuple[pd.Index, TransitNetwork], vehicles: tuple[pd.Index, pd.Index]
) -> Integers:
    """One map serves lines and vehicles, which is ambiguous where both are numbered alike."""
    rows = np.flatnonzero(np.asarray(id_map[0], object) != np.asarray(id_map[1], object))
    rows = rows[(match_ids(id_map[0], lines[0]) >= 0)[rows]]
    rows = rows[(match_ids(id_map[0], vehicles[0]) >= 0)[rows]]
    if not len(rows):
        return rows
    known = lines[1].lines
    is_line = _by_id_or_name(id_map[1], known.index, known["name"]) >= 0
    return rows[(is_line & (_by_id_or_name(id_map[1], vehicles[1], None) >= 0))[rows]]


def joined_cards(cards: pd.Categorical, others: pd.Categorical, source: Column) -> pd.Categorical:
    """The cards of two tables, one after the other."""
    known = match_ids(others, cards.categories)
    if (known < 0).all():
        source.progress.warn(
            f"{source.where}: none of its cards is among the other taps', so no rides join up.",
            private=f"They read {listed(others.categories)}, and those {listed(cards.categories)}.",
        )
    new = others.copy()
    new[known >= 0] = None
    new = new.remove_unused_categories()
    codes = np.where(new.codes >= 0, len(cards.categories) + new.codes.astype(int), known)
    return pd.Categorical.from_codes(
        np.append(cards.codes, codes), cards.categories.append(new.categories)
    )
