"""The overlay against GEOS, on shapes with holes, several parts and shared edges."""

import numpy as np
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st

from urbimetry.core.built_environment.cells import cells_over
from urbimetry.core.built_environment.raster_overlay import raster_amounts
from urbimetry.core.geometry import overlay
from urbimetry.core.geometry.overlay import (
    overlay_lines,
    overlay_points,
    overlay_polygons,
    without_overlaps,
    zone_sums,
)
from urbimetry.core.grid import NO_CLASS, ClassGrid
from urbimetry.core.progress import Progress

CORNER = np.array([500_000, 5_000_000])
seeds = st.integers(0, 10_000)


def blobs(random, count, origin=CORNER, side=1000):
    """Discs and squares, merged and holed."""

    def some(number, size):
        centres = shapely.points(random.uniform(0, side, (number, 2)).round(-1) + origin)
        cap = random.choice(["round", "square"])
        return shapely.union_all(
            shapely.buffer(centres, size * side, quad_segs=3, cap_style=str(cap))
        )

    shapes = np.array([shapely.difference(some(4, 0.2), some(5, 0.05)) for _ in range(count)])
    shapes[::2] = shapely.reverse(shapes[::2])
    return shapes


@given(seeds)
def test_shared_areas_equal_geos(seed):
    random = np.random.default_rng(seed)
    zones, polygons = blobs(random, 4), blobs(random, 5)
    found = overlay_polygons(zones, polygons, Progress()).by_class(np.arange(5), 5)
    expected = shapely.area(shapely.intersection(zones[:, None], polygons))
    np.testing.assert_allclose(found, expected, atol=1e-3)


@given(seeds)
def test_areas_shared_with_simple_polygons_equal_geos(seed):
    random = np.random.default_rng(seed)
    polygons = blobs(random, 3)
    corners = CORNER + random.uniform(0, 1000, (6, 3, 2)).round(-1)
    triangles = shapely.polygons(corners)[shapely.is_valid(shapely.polygons(corners))]
    cells = cells_over(polygons, 250, bool(seed % 2), Progress())
    for zones, others in ((np.append(cells, triangles), polygons), (triangles, triangles.copy())):
        found = overlay_polygons(zones, others, Progress())
        expected = shapely.area(shapely.intersection(zones[:, None], others))
        np.testing.assert_allclose(
            found.by_class(np.arange(len(others)), len(others)), expected, 1e-9, 1e-4
        )


def test_sums_taken_in_parts_equal_geos(monkeypatch):
    monkeypatch.setattr(overlay, "_PAIRS_AT_A_TIME", 7)
    random = np.random.default_rng(1)
    zones, polygons = blobs(random, 4), np.append(blobs(random, 8), shapely.box(0, 0, 1, 1))
    found, missed = zone_sums(
        zones, polygons, lambda inside: inside.by_class(np.arange(9), 9), Progress()
    )
    expected = shapely.area(shapely.intersection(zones[:, None], polygons))
    np.testing.assert_allclose(found, expected, atol=1e-3)
    assert missed.tolist() == [False] * 8 + [True]


@given(seeds)
def test_trimmed_polygons_add_up_to_each_class_union(seed):
    polygons, codes = blobs(np.random.default_rng(seed), 7), np.array([0, 0, 0, 1, 1, 0, 0])
    polygons[6] = polygons[5]
    areas = np.bincount(codes, shapely.area(without_overlaps(polygons, codes, Progress())))
    assert areas == pytest.approx([shapely.union_all(polygons[codes == c]).area for c in (0, 1)])


@given(seeds)
def test_raster_cover_equals_geos_on_each_cell(seed):
    random = np.random.default_rng(seed)
    zones = shapely.transform(blobs(random, 3, (-100, -100)), lambda xy: xy / 100)
    codes = random.choice(np.array([0, 1, 2, NO_CLASS], np.uint8), (6, 7))
    row_areas = np.linspace(1, 2, 6)
    found = raster_amounts(zones, ClassGrid(codes, (1, 2, 3)), row_areas, Progress())
    row, column = np.indices(codes.shape)
    cells = shapely.box(column, row, column + 1, row + 1)
    for zone, amounts in zip(zones, found, strict=True):
        cover = shapely.area(shapely.intersection(cells, zone)) * row_areas[:, None]
        assert amounts == pytest.approx([cover[codes == c].sum() for c in range(3)], abs=1e-6)


@given(seeds)
def test_points_in_overlapping_zones_equal_geos(seed):
    random = np.random.default_rng(seed)
    zones, xy = blobs(random, 4), random.uniform(-300, 1300, (300, 2)) + CORNER
    expected = [shapely.contains_xy(zone, xy).sum() for zone in zones]
    assert overlay_points(zones, xy, Progress()).by_zone().tolist() == expected


@pytest.mark.parametrize("hexagons", [False, True])
def test_points_on_every_corner_and_edge_count_once(hexagons):
    cells = cells_over(shapely.box([0], 0, 2000, 2000), 500, hexagons, Progress())
    xy = np.unique(shapely.get_coordinates(shapely.segmentize(cells, 200)).round(9), axis=0)
    corners = np.unique(shapely.get_coordinates(cells), axis=0)
    xy = np.vstack([corners, xy[shapely.contains_xy(shapely.union_all(cells).buffer(-1), xy)]])
    assert sorted(overlay_points(cells, xy, Progress()).feature) == list(range(len(xy)))
    assert shapely.area(cells) == pytest.approx(500**2)
    assert shapely.union_all(cells).area == pytest.approx(len(cells) * 500**2)


def test_a_line_along_a_border_counts_in_both_zones_despite_rounding():
    zones = shapely.box([0, 100], 0, [100, 200], 100)
    line = shapely.linestrings([[(100 + 1e-9, 0), (100 - 2e-9, 100)]])
    assert overlay_lines(zones, line, Progress()).by_zone() == pytest.approx([100, 100])
