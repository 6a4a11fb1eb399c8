"""What a running tool writes rasters to."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from numpy.typing import DTypeLike
from qgis.core import (
    QgsProcessingUtils,
    QgsRasterLayer,
)

from ..core.arrays import Array
from ..core.grid import Grid
from ..core.rasters import BandStack
from ..layers.styles import RasterStyle
from ..layers.writing.destination import Destination
from ..layers.writing.raster_writer import RasterWriter, raster_format
from .layer_results import LayerResult

if TYPE_CHECKING:
    from .job import Job


class RasterResult(LayerResult):
    def __init__(self, job: Job, name: str) -> None:
        super().__init__(job, name)
        self._look: tuple[RasterStyle, Array] | None = None
        if self.wanted:
            self.destination = Destination(Path(self.target))
            raster_format(self.destination.path)

    def write(
        self, values: Array, grid: Grid, style: RasterStyle, *, nodata: float | None = None
    ) -> None:
        """One band."""
        if self.wanted:
            with self.open(grid, style, dtype=values.dtype, nodata=nodata) as raster:
                raster.put(values)

    def write_stack(self, stack: BandStack, style: RasterStyle) -> None:
        if self.wanted:
            with self.open(stack.grid, style, stack.names) as raster:
                for band in stack.bands:
                    raster.put(stack.values(band), band=band)

    @contextmanager
    def open(
        self,
        grid: Grid,
        style: RasterStyle,
        band_names: Sequence[str] = (),
        *,
        dtype: DTypeLike = "float32",
        nodata: float | None = None,
    ) -> Iterator[RasterWriter]:
        """To write several bands, or tile by tile. Ask `wanted` first."""
        if self.destination is None:
            raise RuntimeError(f"{self.name} is not wanted.")
        names = band_names or [self.job.definition(self.name).description()]
        with RasterWriter(
            self.destination.draft, grid, dtype, names, self.job.quiet_progress, nodata
        ) as writer:
            yield writer
        self._look = style, writer.sample()

    def apply_style(self, layer: QgsRasterLayer) -> None:
        if self._look is not None:
            style, sample = self._look
            layer.setRenderer(style.renderer(layer, sample))

    def commit(self) -> str | None:
        if self.destination is not None and super().commit():
            self.uri = self.target
            # A blank layer, as opening the file would compute statistics for a default style.
            self.keep_style_with(QgsRasterLayer(), self.destination)
            self.load_if_asked(QgsProcessingUtils.LayerHint.Raster)
        return self.uri or None
