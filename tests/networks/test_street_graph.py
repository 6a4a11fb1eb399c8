import numpy as np
import pytest
import shapely

from urbimetry.core.networks.streets.graph import street_graph
from urbimetry.core.progress import Progress


def graph(*lines, **settings):
    drawn = np.array([line and shapely.LineString(line) for line in lines])
    return street_graph(drawn, Progress(), **settings)


ACROSS = [(0, 0), (200, 0)]


def test_lines_meet_at_shared_inner_vertices():
    found = graph([(0, 0), (100, 0), (200, 0)], None, [(100, -50), (100, 0), (100, 50)])
    assert found.intersections(0).tolist() == [[100, 0]]
    assert found.line.tolist() == [0, 0, 2, 2]


def test_a_bridge_is_no_intersection_unless_crossings_are_joined():
    lines = ACROSS, [(100, -50), (100, 50)]
    assert len(graph(*lines).intersections(0)) == 0
    assert graph(*lines, join_crossings=True).intersections(0).tolist() == [[100, 0]]


def test_a_side_street_joins_a_line_that_has_no_vertex_there():
    assert len(graph(ACROSS, [(100, 0.01), (100, 50)]).intersections(0)) == 1


def test_a_street_drawn_twice_counts_once_whatever_its_vertices():
    found = graph(ACROSS, ACROSS[::-1], [(50, 0), (120, 0), (300, 0)])
    assert found.length.sum() == pytest.approx(300)
    assert found.doubled_metres == pytest.approx(350)
    assert len(found.intersections(0)) == 0


def test_the_junctions_of_a_dual_carriageway_count_once():
    found = graph(ACROSS, [(0, 12), (200, 12)], [(100, -50), (100, 0), (100, 12), (100, 50)])
    assert len(found.intersections(5)) == 2
    assert found.intersections(20).tolist() == [[100, 6]]
