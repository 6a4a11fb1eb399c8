"""Maps in a report: shapes in the tool's plane, with a scale bar."""

from collections.abc import Iterable
from itertools import pairwise
from typing import TYPE_CHECKING, Any

import numpy as np
import shapely

from ..core.arrays import Floats, Geometries
from ..core.class_breaks import class_edges
from ..core.geometry.coordinates import simple_parts
from ..core.geometry.strays import strays
from ..core.palette import NO_DATA, RAMPS
from ..core.tables.geometry import centroids
from ..core.tables.numbers import as_figure
from .page import Report
from .plots import short

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.patches import Patch

_PIXELS_ACROSS = 1000
_MOST_OUTLINES = 10_000
"""More polygons are a few pixels each, so they are drawn as an image."""
_MARGIN = 0.05
_LEGEND_MARKER_AREA = 30
_SIDES = np.array([(1, 1), (-1, 1), (1, -1), (-1, -1)])
_LABEL_SHARE = 0.015
"""Of the map's size: about how far the middle of a label is from its point."""


def map_axes(report: Report, caption: str, xy: Floats, margin: float = 0) -> "Axes":
    """An empty map of these points and so many metres round them. Strays set no extent."""
    xy = xy[np.isfinite(xy).all(axis=1)]
    xy = xy[~strays(xy)]
    margin = max(margin + _MARGIN * float(np.ptp(xy, axis=0).max()), 1)
    (west, south), (east, north) = xy.min(axis=0) - margin, xy.max(axis=0) + margin
    height = float(np.clip(6.5 * (north - south) / (east - west), 3, 6.5))
    axes = report.figure(caption, height).subplots()
    axes.set(xlim=(west, east), ylim=(south, north), aspect="equal")
    axes.set_axis_off()
    _scale_bar(axes, east - west)
    return axes


def draw_areas(axes: "Axes", areas: Geometries, colours: Any) -> None:
    """Polygons, with one colour for all or one for each."""
    from matplotlib.collections import PathCollection
    from matplotlib.colors import to_rgba_array

    colours = np.broadcast_to(to_rgba_array(colours), (len(areas), 4))
    width = np.ptp(axes.get_xlim())
    if len(areas) > _MOST_OUTLINES:
        _draw_pixels(axes, areas, colours)
        return
    polygons, owner = simple_parts(
        shapely.simplify(areas, width / _PIXELS_ACROSS / 2, preserve_topology=False)
    )
    kept = shapely.area(polygons) > 0
    shapes = PathCollection(_paths(polygons[kept]), linewidths=0.2, rasterized=True, zorder=0)
    shapes.set_color(colours[owner[kept]])
    axes.add_collection(shapes, autolim=False)


def draw_graduated(axes: "Axes", areas: Geometries, values: Floats) -> list["Patch"]:
    """In classes of like size. Gives their entries for the legend."""
    from matplotlib.colors import LinearSegmentedColormap, to_rgba
    from matplotlib.patches import Patch

    known = values[np.isfinite(values)]
    edges = class_edges(known, centred=False)
    ramp = LinearSegmentedColormap.from_list("", RAMPS["blue"])(np.linspace(0, 0.9, len(edges) - 1))
    colours = ramp[np.searchsorted(edges[1:-1], np.nan_to_num(values))]
    colours[np.isnan(values)] = to_rgba(NO_DATA)
    draw_areas(axes, areas, colours)
    labels = [f"{as_figure(low)} to {as_figure(high)}" for low, high in pairwise(edges)]
    handles = [Patch(color=colour, label=label) for colour, label in zip(ramp, labels, strict=True)]
    if len(known) < len(values):
        handles.append(Patch(color=NO_DATA, label="No data"))
    return handles


def add_legend(axes: "Axes", title: str, handles: Iterable[Any] = ()) -> None:
    """Beside the map: these entries, and all that was drawn with a label."""
    from matplotlib.collections import PathCollection

    entries = [*handles, *axes.get_legend_handles_labels()[0]]
    legend = axes.figure.legend(
        handles=entries, title=short(title), alignment="left", loc="outside right upper"
    )
    for marker in legend.legend_handles:
        if isinstance(marker, PathCollection):
            marker.set_sizes([_LEGEND_MARKER_AREA])


def label_points(axes: "Axes", xy: Floats, labels: Iterable[object]) -> None:
    """Each on the side of its point that is furthest from the labels before it."""
    box = {"boxstyle": "round,pad=0.1", "facecolor": "white", "alpha": 0.8, "linewidth": 0}
    spans = np.ptp([axes.get_xlim(), axes.get_ylim()], axis=1)
    taken = np.full((1, 2), np.inf)
    for point, label in zip(xy, labels, strict=True):
        places = point + _SIDES * spans.max() * _LABEL_SHARE
        room = np.hypot(*(places[:, None] - taken).T).min(axis=0)
        side = np.minimum(room, 2 * spans.max() * _LABEL_SHARE).argmax()
        taken, (across, up) = np.vstack([taken, places[side]]), _SIDES[side]
        axes.annotate(
            short(label),
            tuple(point),
            (3 * across, 2 * up),
            textcoords="offset points",
            horizontalalignment="left" if across > 0 else "right",
            verticalalignment="bottom" if up > 0 else "top",
            fontsize=8,
            bbox=box,
        )


def _paths(polygons: Geometries) -> list[Any]:
    from matplotlib.path import Path

    # Matplotlib knows a hole by its turning the other way, which normalising sees to.
    _, xy, (ring_starts, first_rings) = shapely.to_ragged_array(shapely.normalize(polygons))
    codes = np.full(len(xy), Path.LINETO)
    codes[ring_starts[:-1]] = Path.MOVETO
    return [Path(xy[a:b], codes[a:b]) for a, b in pairwise(ring_starts[first_rings])]


def _draw_pixels(axes: "Axes", areas: Geometries, colours: Floats) -> None:
    """Each pixel takes the colour of the nearest centre, if it is within that area's reach."""
    from scipy.spatial import KDTree

    xy = centroids(areas)
    rows = np.flatnonzero(np.isfinite(xy[:, 0]))
    extent = (*axes.get_xlim(), *axes.get_ylim())
    step = max(extent[1] - extent[0], extent[3] - extent[2]) / (_PIXELS_ACROSS / 2)
    pixels = np.dstack(np.meshgrid(np.arange(*extent[:2], step), np.arange(*extent[2:], step)))
    reach = np.maximum(0.75 * np.sqrt(shapely.area(areas[rows])), 2 * step)
    gap, nearest = KDTree(xy[rows]).query(pixels + step / 2, distance_upper_bound=reach.max())
    nearest = nearest.clip(0, len(rows) - 1)
    image = colours[rows[nearest]] * (gap <= reach[nearest])[..., None]
    axes.imshow(image, extent=extent, origin="lower", interpolation="none", zorder=0)


def _scale_bar(axes: "Axes", width: float) -> None:
    from mpl_toolkits.axes_grid1.anchored_artists import AnchoredSizeBar

    decade = 10 ** np.floor(np.log10(width / 5))
    metres = max(step * decade for step in (1, 2, 5) if step * decade <= width / 5)
    label = f"{metres / 1000:g} km" if metres >= 1000 else f"{metres:g} m"
    bar = AnchoredSizeBar(axes.transData, metres, label, "lower left", pad=0.4)
    bar.patch.set(linewidth=0, alpha=0.8)
    axes.add_artist(bar)
