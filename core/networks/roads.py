"""Streets that a car can drive: which way, and where a trip joins them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow.compute as pc
import shapely
from scipy.sparse import csr_matrix
from scipy.sparse.csgraph import connected_components

from ..arrays import Floats, Geometries, Integers, Mask
from ..errors import InputError, listed
from ..progress import Progress
from ..tables.categories import match_labels, to_labels
from ..tables.column import Column
from ..tables.names import folded
from ..tables.table import Table
from ..tables.text import as_text
from ..threads import cancellable, in_parallel, slices
from .street_graph import SNAP_METRES, StreetGraph, street_graph

_FORWARD = ("yes", "true", "y", "1", "ft")
_BACKWARD = ("-1", "reverse", "tf")
_BOTH = ("no", "false", "n", "0", "b", "both", "reversible", "alternating")
_NO_CARS = (
    *("footway", "path", "steps", "cycleway", "pedestrian", "bridleway", "corridor", "elevator"),
    *("platform", "busway", "bus_guideway", "construction", "proposed"),
)
"""Values of OpenStreetMap's highway tag."""
_MAIN_SHARE = 0.8
_POINTS_PER_TASK = 10_000


def _one_way_tags(other_tags: Column) -> pd.Categorical:
    """From the field in which QGIS packs the tags of an OpenStreetMap file."""
    tags, ways = as_text(other_tags.values), ("yes", "1", "-1")
    tagged = [pc.match_substring(tags, f'"oneway"=>"{way}"').fill_null(False) for way in ways]
    codes = np.select([rows.to_numpy() for rows in tagged], range(len(ways)), -1)
    return pd.Categorical.from_codes(codes, ways).remove_unused_categories()


def _one_way_signs(labels: pd.Categorical, where: str) -> Integers:
    """1 for a line that is driven only as drawn, -1 only against that, and 0 both ways."""
    signs = dict.fromkeys(_FORWARD, 1) | dict.fromkeys(_BACKWARD, -1) | dict.fromkeys(_BOTH, 0)
    values = [folded(label) for label in labels.categories]
    if "b" in values:  # Geofabrik's from, to and both; without B they could be false and true
        signs |= {"f": 1, "t": -1}
    if unknown := [value for value in values if value not in signs]:
        raise InputError(
            f"{where}: {listed(unknown)} does not say which way a street runs. Use yes for the "
            "way it is drawn, -1 for the other, and no or NULL for both."
        )
    return np.array([*(signs[value] for value in values), 0])[labels.codes]


@dataclass(frozen=True)
class Snaps:
    """Where points meet the nearest street."""

    segment: Integers
    """-1 for a point with no street within reach."""
    along: Floats
    gap: Floats


@dataclass(frozen=True)
class Roads:
    graph: StreetGraph
    allowed: Mask
    """For each segment, whether it may be driven as drawn (row 0) and against that (row 1)."""
    usable: Integers
    """The segments at which trips may start and end."""

    @classmethod
    def of(cls, lines: Geometries, signs: Integers, progress: Progress) -> "Roads":
        graph = street_graph(lines, progress)
        if not len(graph.start):
            raise InputError("No street has any length. Choose another layer as ROADS.")
        progress.check()
        allowed = np.array([signs[graph.line] >= 0, signs[graph.line] <= 0])
        if graph.doubled_metres and signs.any():
            _allow_both_lines(graph, lines, signs, allowed)
        return cls(graph, allowed, _main_network(graph, allowed, progress))

    @classmethod
    def read(cls, streets: Table, progress: Progress) -> "Roads":
        """From lines, with `highway` and `oneway` where they have those."""
        lines, signs = streets.geometries(), np.zeros(len(streets), int)
        unusable = shapely.get_dimensions(lines) != 1
        progress.left_out(unusable.sum(), f"features of '{streets.name}' with no line")
        if streets.has("highway"):
            closed = match_labels(streets.labels("highway", allow_empty=True), _NO_CARS) >= 0
            progress.left_out(closed.sum(), f"ways of '{streets.name}' that are not for cars")
            unusable |= closed
        if streets.has("oneway"):
            column = streets.column("oneway")
            labels = _one_way_tags(column) if column.name == "other_tags" else to_labels(column)
            signs = _one_way_signs(labels, column.where)
        else:
            progress.note(
                f"Layer '{streets.name}' has no one-way field, so all streets run both ways."
            )
        return cls.of(np.where(unusable, np.array(None), lines), signs, progress)

    @cached_property
    def _tree(self) -> shapely.STRtree:
        return shapely.STRtree(self.graph.segments[self.usable])

    def snap(self, xy: Floats, reach: float, progress: Progress) -> Snaps:
        graph, segment = self.graph, np.full(len(xy), -1)
        tree = cancellable(lambda: self._tree, progress.part(0, 0))
        known = np.flatnonzero(np.isfinite(xy).all(axis=1))

        def snap_some(part: slice) -> None:
            point, nearest = tree.query_nearest(shapely.points(xy[known[part]]), all_matches=False)
            segment[known[part][point]] = self.usable[nearest]

        in_parallel(snap_some, slices(len(known), _POINTS_PER_TASK), progress)
        start, length = graph.nodes[graph.start[segment]], graph.length[segment]
        heading = (graph.nodes[graph.end[segment]] - start) / length[:, None]
        along = np.clip(((xy - start) * heading).sum(axis=1), 0, length)
        gap = np.hypot(*(xy - start - along[:, None] * heading).T)
        return Snaps(np.where(gap <= reach, segment, -1), along, gap)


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


def _main_network(graph: StreetGraph, allowed: Mask, progress: Progress) -> Integers:
    """A trip that starts on a cut-off scrap, such as a car park, would have no route."""
    ends = np.array([graph.start, graph.end])
    arcs = (np.ones(allowed.sum()), (ends[allowed], ends[::-1][allowed]))
    part = connected_components(csr_matrix(arcs, (len(graph.nodes),) * 2), connection="strong")[1]
    lengths = np.bincount(
        part[graph.start], np.where(part[graph.start] == part[graph.end], graph.length, 0)
    )
    share = lengths.max() / graph.length.sum()
    if share < _MAIN_SHARE:
        progress.warn(
            f"Only {share:.0%} of the streets can all be reached from each other, so many trips "
            "may have no route. Streets join only where a vertex of one lies on the other."
        )
        return np.arange(len(graph.start))
    main = (part[ends] == lengths.argmax()).all(axis=0)
    if not main.all():
        progress.note(
            f"{graph.length[~main].sum() / 1000:,.1f} km of streets are cut off from the rest, "
            "so no trip starts or ends on them."
        )
    return np.flatnonzero(main)
