"""The segments of the streets, cut where trips start and end."""

from dataclasses import dataclass

import numpy as np

from ...arrays import Floats, Integers, Mask
from ...ranges import group_starts
from .graph import SNAP_METRES, StreetGraph
from .network import Snaps


@dataclass(frozen=True)
class Pieces:
    """In the order and direction in which their lines were drawn."""

    nodes: Floats
    start: Integers
    end: Integers
    metres: Floats
    segment: Integers
    node_of_point: Integers
    """-1 for a point that meets no street."""


def cut_at(graph: StreetGraph, snaps: Snaps) -> Pieces:
    on_street = np.flatnonzero(snaps.segment >= 0)
    every, length = np.arange(len(graph.start)), graph.length[snaps.segment[on_street]]
    cut = snaps.along[on_street]
    cut = np.where(cut < SNAP_METRES, 0, np.where(cut > length - SNAP_METRES, length, cut))
    segment = np.concatenate([every, every, snaps.segment[on_street]])
    along = np.concatenate([np.zeros(len(every)), graph.length, cut])
    order = np.lexsort((along, segment))  # stable, so a junction comes before a cut on it
    distinct = group_starts(segment[order], along[order])
    rows = order[distinct]
    segment, along, is_cut = segment[rows], along[rows], rows >= 2 * len(every)
    node = np.concatenate([graph.start, graph.end, on_street])[rows]
    node[is_cut] = len(graph.nodes) + np.arange(is_cut.sum())
    start, end = (graph.nodes[side[segment[is_cut]]] for side in (graph.start, graph.end))
    cuts = start + (along / graph.length[segment])[is_cut, None] * (end - start)

    node_of_row = np.empty(len(order), int)
    node_of_row[order] = node[np.cumsum(distinct) - 1]
    node_of_point = np.full(len(snaps.segment), -1)
    node_of_point[on_street] = node_of_row[2 * len(every) :]
    piece = np.flatnonzero(np.diff(segment) == 0)
    return Pieces(
        np.vstack([graph.nodes, cuts]),
        node[piece],
        node[piece + 1],
        along[piece + 1] - along[piece],
        segment[piece],
        node_of_point,
    )


def directed_edges(
    start: Integers, end: Integers, allowed: Mask
) -> tuple[Integers, Integers, Integers, Integers]:
    """In order of their tails: each edge's piece, whether it runs against that, its tail and head.

    `allowed` has a row for the direction from start to end, and one for the other.
    """
    against, piece = np.nonzero(allowed)
    ends = np.array([start, end], np.int32)
    by_tail = np.argsort(ends[against, piece], kind="stable")
    piece, against = piece[by_tail], against[by_tail]
    return piece, against, ends[against, piece], ends[1 - against, piece]
