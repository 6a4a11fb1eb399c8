"""Reads land cover, drivers and polygons onto one grid."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np
import shapely

from ..arrays import Floats, Geometries, Integers, Mask
from ..class_maps import read_class_maps
from ..errors import InputError, listed
from ..grid import NO_CLASS, CellSizes, ClassGrid, Grid
from ..progress import Progress
from ..rasters import Raster
from ..tables.frames import TableLike, as_table
from ..tables.names import folded, unique_names
from ..tables.table import Table
from .cover import LARGEST_VALUE, MOST_CLASSES, Scheme
from .polygons import covered

Band = tuple[Raster, int]

MOST_BYTES = 16e9
MOST_BANDS = 100


@dataclass(frozen=True)
class StudyArea:
    """The grid of the main raster, which every other input is put on."""

    template: Raster
    grid: Grid
    sizes: CellSizes
    progress: Progress

    @classmethod
    def of(cls, template: Raster, others: Iterable[object], progress: Progress) -> "StudyArea":
        """Checks that the rasters among the other inputs fit the template."""
        area = cls(template, template.grid, template.cell_sizes(), progress)
        rasters = [each for each in others if isinstance(each, Raster)]
        area.check_memory(sum(len(raster.bands) for raster in rasters))
        for raster in rasters:
            raster.align_with(template)
        return area

    def check_memory(self, bands: int) -> None:
        """For so many bands of floats, beside the maps and what is made of them."""
        rows, columns = self.grid.shape
        if (needed := rows * columns * (30 + 4 * bands)) > MOST_BYTES:
            raise self.template.error(
                f"{columns:,} x {rows:,} cells would need {needed / 1e9:,.0f} GB of memory; the "
                f"limit is {MOST_BYTES / 1e9:.0f} GB. Clip it or use larger cells."
            )

    def covers(self, rasters: Sequence[Raster], real: Sequence[int]) -> list[ClassGrid]:
        """The template first. The `real` values are classes, however like a border they lie."""
        covers = read_class_maps(rasters, self.grid, real)
        for raster, cover in zip(rasters, covers, strict=True):
            self._require_land_cover(raster, cover)
        first = covers[0]
        if len(first.values) == 1 and first.values[0] in real and (first.codes == NO_CLASS).any():
            raise self.template.error(
                f"every cell is of class {first.values[0]} or nodata, and nodata cannot change. If "
                "it stands for land that is not urban, make it 0 with 'Fill NoData cells'."
            )
        return covers

    def _require_land_cover(self, raster: Raster, cover: ClassGrid) -> None:
        if not cover.values:
            raise self._no_data(raster)
        if len(cover.values) > MOST_CLASSES:
            raise raster.error(
                f"it holds {len(cover.values)} different values, from {cover.values[0]} to "
                f"{cover.values[-1]}, so it is continuous, not land cover (at most "
                f"{MOST_CLASSES} classes). Reclassify it first."
            )
        if (extreme := max(cover.values, key=abs)) not in range(-LARGEST_VALUE, LARGEST_VALUE + 1):
            raise raster.error(
                f"it holds {extreme}, which is too large for a class. If that marks nodata, say so "
                "in the layer's properties, under Transparency."
            )

    def states(self, urban: list[int], *rasters: Raster) -> tuple[Scheme, list[Integers]]:
        """The maps, the template first, under one scheme of classes."""
        covers = self.covers(rasters, urban)
        for raster, cover in zip(rasters[1:], covers[1:], strict=True):
            self.warn_of_new_classes(raster, cover, covers[0].values, f"'{rasters[0].name}'")
        scheme = self.scheme(urban, [value for cover in covers for value in cover.values])
        return scheme, [scheme.states(cover) for cover in covers]

    def scheme(self, urban: list[int], values: Sequence[int]) -> Scheme:
        absent = [value for value in urban if value not in values]
        if absent and absent == urban:
            raise self.template.error(
                f"it has none of the urban classes {listed(urban)}. Its classes are "
                f"{listed(sorted(set(values)), 20)}; correct URBAN_CLASSES."
            )
        if absent:
            self.progress.warn(f"The urban classes {listed(absent)} are on none of the maps.")
        return Scheme.of(values, urban)

    def warn_of_new_classes(
        self, raster: Raster, cover: ClassGrid, known: Sequence[int], owner: str
    ) -> None:
        for code, value in enumerate(cover.values):
            if value not in known:
                self.progress.warn(
                    f"Layer '{raster.name}' has {np.count_nonzero(cover.codes == code):,} cells "
                    f"of class {value}, which {owner} lacks."
                )

    def band(self, raster: Raster, band: int | None = None) -> Floats:
        values = raster.values(band, onto=self.grid)
        if np.isnan(np.fmin.reduce(values, axis=None)):
            raise self._no_data(raster)
        return values

    def geometries(self, table: Table, *, polygons: bool = False) -> Geometries:
        """The table gives them in the grid's own coordinates."""
        geometries = table.geometries()
        missing = shapely.is_missing(geometries) | shapely.is_empty(geometries)
        self.progress.left_out(missing.sum(), f"features of '{table.name}' with no geometry")
        if polygons and (shapely.get_dimensions(geometries) < 2).all():
            raise table.error("it holds no polygons. Choose another layer.")
        if polygons and not shapely.intersects(shapely.box(*self.grid.bounds), geometries).any():
            raise table.error(
                f"it does not overlap '{self.template.name}'. Check both layers' extent and CRS."
            )
        geometries[missing] = None
        return geometries

    def marked(self, areas: TableLike | Raster | None) -> Mask:
        """The cells in these polygons, or where this raster is neither zero nor nodata."""
        if areas is None:
            return np.zeros(self.grid.shape, bool)
        if not isinstance(areas, Raster):
            table = as_table(areas, "restricted areas", self.progress)
            return covered(self.geometries(table, polygons=True), self.grid)
        marks = areas.classes(onto=self.grid)
        zero = marks.values.index(0) if 0 in marks.values else NO_CLASS
        return (marks.codes != zero) & (marks.codes != NO_CLASS)

    def count_unknown(self, first: Integers, known: Mask, what: str) -> None:
        """Account for the cells of the first map that are not `known`."""
        unknown = int(np.count_nonzero((first != NO_CLASS) & ~known))
        self.progress.left_out(unknown, f"cells {what}")

    def _no_data(self, raster: Raster) -> InputError:
        return raster.error(
            f"every cell within '{self.template.name}' is nodata. Check its extent and its "
            "nodata value."
        )


def named_bands(rasters: Sequence[Raster]) -> dict[str, Band]:
    """Each band by its description or, if that does not tell it apart, with its layer's name."""
    bands = [(raster, band) for raster in rasters for band in raster.bands]
    if len(bands) > MOST_BANDS:
        raise InputError(
            f"The layers {listed(raster.name for raster in rasters)} hold {len(bands):,} bands; "
            f"the limit is {MOST_BANDS}. Keep those that matter."
        )
    names = [raster.band_name(band) for raster, band in bands]
    uses = Counter(map(folded, names))
    names = [
        name if uses[folded(name)] == 1 or name == raster.name else f"{raster.name}_{name}"
        for name, (raster, _) in zip(names, bands, strict=True)
    ]
    if (distinct := unique_names(names)) != names:
        rasters[0].progress.warn(
            f"Only their order tells layers of one name apart: {listed(distinct, 30)}."
        )
    return dict(zip(distinct, bands, strict=True))


def as_list(rasters: Raster | Sequence[Raster]) -> list[Raster]:
    return [rasters] if isinstance(rasters, Raster) else list(rasters)
