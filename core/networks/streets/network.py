"""The streets that one mode may use, and where a trip joins them."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components

from ...arrays import Floats, Geometries, Integers, Mask
from ...progress import Progress
from ...tables.table import Table
from ...threads import cancellable, in_parallel, slices
from .graph import SNAP_METRES, StreetGraph, street_graph
from .rules import StreetMode, StreetRules, speed_limit, street_rules
from .tags import StreetTags

USUAL_KM_PER_HOUR = 30.0
"""A car's, on a street of which nothing is known."""
_USERS = {"walk": "walking", "bicycle": "cycling", "car": "cars"}
_LONGEST_SCRAP, _SCRAP_SHARE = 5000.0, 0.1
"""A cut-off piece is a scrap if it is under these metres, and this share of the largest piece."""
_JOINED_SHARE = 0.5
_ON_THE_STREET, _WAY_ROUND = 1.0, 200.0
_POINTS_PER_TASK = 10_000


class Snaps(NamedTuple):
    """Where points meet the nearest street."""

    segment: Integers
    """-1 for a point with no street within reach."""
    along: Floats
    gap: Floats

    @classmethod
    def joined(cls, parts: "Sequence[Snaps]") -> "Snaps":
        return cls(*map(np.concatenate, zip(*parts, strict=True)))


@dataclass(frozen=True)
class StreetNetwork:
    name: str
    mode: StreetMode
    graph: StreetGraph
    rules: StreetRules
    stated_km_per_hour: Floats
    """By line, from the field `speed`. NaN where it has none."""
    allowed: Mask
    """For each segment, whether it may be travelled as drawn (row 0) and against that (row 1)."""
    usable: Integers
    """The segments at which trips may start and end."""
    on_island: Mask
    """By segment: whether it is usable, but in a piece far smaller than the main one."""

    @classmethod
    def read(
        cls, streets: Table, mode: StreetMode, progress: Progress, *, join_crossings: bool = False
    ) -> "StreetNetwork":
        """From lines, with whichever of OpenStreetMap's tags they have."""
        lines, rules = streets.geometries(), street_rules(StreetTags(streets), mode)
        is_line = shapely.get_dimensions(lines) == 1
        progress.left_out((~is_line).sum(), f"features of '{streets.name}' with no line")
        if closed := (is_line & ~rules.is_open).sum():
            progress.note(f"{closed:,} lines of '{streets.name}' are not for {_USERS[mode]}.")
        lines = np.where(is_line & rules.is_open, lines, np.array(None))
        graph = street_graph(lines, progress, levels=rules.level, join_crossings=join_crossings)
        if not len(graph.start):
            raise streets.error(f"it has no street for {_USERS[mode]}. Choose another as ROADS.")
        progress.check()

        signs = rules.sign[graph.line]
        allowed = np.array([signs >= 0, signs <= 0])
        if graph.doubled_metres and signs.any():
            _allow_both_lines(graph, lines, rules.sign, allowed)
        stated = np.full(len(streets), np.nan)
        if mode == "car" and streets.has("speed"):
            stated = streets.quantities("speed", speed_limit)
        usable, on_island = _without_scraps(graph, allowed, mode, progress)
        return cls(streets.name, mode, graph, rules, stated, allowed, usable, on_island)

    @property
    def car_km_per_hour(self) -> Floats:
        """By line: as stated, else by its tags. NaN where nothing is known."""
        stated = self.stated_km_per_hour
        return np.where(stated > 0, stated, self.rules.km_per_hour)

    @cached_property
    def tree(self) -> shapely.STRtree:
        """Of the usable segments."""
        return shapely.STRtree(self.graph.segments[self.usable])

    def snap(self, xy: Floats, reach: float, progress: Progress) -> Snaps:
        tree = cancellable(lambda: self.tree, progress.part(0, 0))
        segment = _nearest(tree, self.usable, xy, progress)
        along, gap = self._foot(xy, segment)
        has_doors = self.rules.has_doors[self.graph.line] & ~self.on_island
        others = self.usable[has_doors[self.usable]]
        beside = np.flatnonzero((segment >= 0) & ~has_doors[segment] & (gap > _ON_THE_STREET))
        if len(beside) and len(others):
            tree = shapely.STRtree(self.graph.segments[others])
            other = _nearest(tree, others, xy[beside], progress.part(1, 1))
            is_near = self._foot(xy[beside], other)[1] < np.minimum(gap[beside] + _WAY_ROUND, reach)
            segment[beside[is_near]] = other[is_near]
            along, gap = self._foot(xy, segment)
        return Snaps(np.where(gap <= reach, segment, -1), along, gap)

    def _foot(self, xy: Floats, segment: Integers) -> tuple[Floats, Floats]:
        """How far along its segment each point lies, and how far from it."""
        graph = self.graph
        start, length = graph.nodes[graph.start[segment]], graph.length[segment]
        heading = (graph.nodes[graph.end[segment]] - start) / length[:, None]
        along = np.clip(((xy - start) * heading).sum(axis=1), 0, length)
        return along, np.hypot(*(xy - start - along[:, None] * heading).T)


def _nearest(tree: shapely.STRtree, segments: Integers, xy: Floats, progress: Progress) -> Integers:
    found, known = np.full(len(xy), -1), np.flatnonzero(np.isfinite(xy).all(axis=1))

    def search(part: slice) -> None:
        point, nearest = tree.query_nearest(shapely.points(xy[known[part]]), all_matches=False)
        found[known[part][point]] = segments[nearest]

    in_parallel(search, slices(len(known), _POINTS_PER_TASK), progress)
    return found


def _allow_both_lines(
    graph: StreetGraph, lines: Geometries, signs: Integers, allowed: Mask
) -> None:
    """A two-way street may be drawn as two one-way lines, of which the graph keeps one."""
    one_way = np.flatnonzero(~allowed.all(axis=0))
    start, end = graph.nodes[graph.start[one_way]], graph.nodes[graph.end[one_way]]
    early, late = (shapely.points(start + share * (end - start)) for share in (0.25, 0.75))
    own, line = shapely.STRtree(lines).query(early, "dwithin", 2 * SNAP_METRES)
    covers = shapely.distance(late[own], lines[line]) <= 2 * SNAP_METRES
    own, line = own[covers], line[covers]
    first, second = (shapely.line_locate_point(lines[line], at[own]) for at in (early, late))
    way = signs[line] * np.sign(second - first)
    allowed[0, one_way[own[way >= 0]]] = allowed[1, one_way[own[way <= 0]]] = True


def _without_scraps(
    graph: StreetGraph, allowed: Mask, mode: StreetMode, progress: Progress
) -> tuple[Integers, Mask]:
    """A trip that starts on a cut-off scrap, such as a car park, would have no route.

    An island with a network of its own stays, and is marked.
    """
    ends = np.array([graph.start, graph.end])
    arcs = (np.ones(allowed.sum()), (ends[allowed], ends[::-1][allowed]))
    part = connected_components(csr_matrix(arcs, (len(graph.nodes),) * 2), connection="strong")[1]
    inside = part[graph.start] == part[graph.end]
    lengths = np.bincount(part[graph.start], np.where(inside, graph.length, 0))
    share = lengths.max() / graph.length.sum()
    if share < _JOINED_SHARE:
        progress.warn(
            f"Only {share:.0%} of the streets for {_USERS[mode]} can all be reached from each "
            "other, so many trips may have no route. Streets join only where a vertex of one "
            "lies on the other."
        )
    least = min(_LONGEST_SCRAP, _SCRAP_SHARE * lengths.max())
    usable = inside & (lengths[part[graph.start]] >= least)
    if graph.length[usable].sum() < _JOINED_SHARE * graph.length.sum():
        return np.arange(len(graph.start)), np.zeros(len(graph.start), bool)
    if not usable.all():
        progress.note(
            f"{graph.length[~usable].sum() / 1000:,.1f} km of the streets for {_USERS[mode]} are "
            "cut off from the rest, so no trip starts or ends on them."
        )
    is_small = lengths[part[graph.start]] < _SCRAP_SHARE * lengths.max()
    return np.flatnonzero(usable), usable & is_small
