"""The table that pairs the taps' lines and fare boxes with the ids in the other tables."""

import pandas as pd

from ...errors import listed
from ...networks.transit.network import TransitNetwork
from ...tables.categories import match_labels
from ...tables.names import find_name
from ...tables.table import Table
from ..ids import IdMap, rows_of_both_kinds

ID_MAP_ADVICE = (
    "Choose another field, or give an id map (ID_MAP): the id in the taps, then its match."
)
_KINDS = ("line", "vehicle")


class IdMapTable:
    def __init__(self, table: Table) -> None:
        self._table = table
        kind = find_name("kind", table.field_names)
        names = [name for name in table.field_names if name not in ("fid", "FID", kind)]
        if len(names) < 2:
            raise table.error("an id map needs two fields: the id in the taps, then its match.")
        self.pairs = table.ids(names[0]), table.ids(names[1])
        self._kinds = match_labels(table.labels(kind), _KINDS) if kind else None
        if self._kinds is not None and (self._kinds < 0).any():
            raise table.error(f"write one of {listed(_KINDS)} in every row.", kind)

    def of(self, kind: str) -> IdMap:
        rows = slice(None) if self._kinds is None else self._kinds == _KINDS.index(kind)
        return self.pairs[0][rows], self.pairs[1][rows]

    def require_kinds(
        self, lines: tuple[pd.Index, TransitNetwork], vehicles: tuple[pd.Index, pd.Index]
    ) -> None:
        if self._kinds is None and len(rows := rows_of_both_kinds(self.pairs, lines, vehicles)):
            raise self._table.error(
                f"the rows of {listed(self.pairs[0][rows])} could pair lines or vehicles. Add a "
                f"field 'kind' that says which, with the values {listed(_KINDS)}."
            )
