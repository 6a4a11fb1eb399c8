"""The kinds of file that the sample city is made of."""

import importlib
import io
import pkgutil
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import pandas as pd

from ..core.arrays import Array
from ..core.grid import Grid
from ..core.rasters import ArrayRaster
from . import parts
from .city import City


@dataclass(frozen=True)
class SampleLayer:
    about: str
    columns: pd.DataFrame
    geometry: Array | None = None
    """shapely geometries, or rows of x and y, in the city's CRS."""

    def frame(self) -> pd.DataFrame:
        if self.geometry is None:
            return self.columns
        if self.geometry.dtype == object:
            return self.columns.assign(geometry=self.geometry)
        return self.columns.assign(x=self.geometry[:, 0], y=self.geometry[:, 1])


@dataclass(frozen=True)
class SampleRaster:
    about: str
    values: Array
    grid: Grid


@dataclass(frozen=True)
class SampleFile:
    about: str
    content: bytes


Dataset = SampleLayer | SampleRaster | SampleFile


def makers() -> list[Callable[[City], dict[str, Dataset]]]:
    """The `datasets` function of each part, which gives its files by name."""
    names = sorted(module.name for module in pkgutil.iter_modules(parts.__path__))
    return [importlib.import_module(f"{parts.__name__}.{name}").datasets for name in names]


def sample_city(size: float = 0.1, seed: int = 1) -> dict[str, Any]:
    """The city's tables as DataFrames and its rasters as `ArrayRaster`, in metres.

    Each has the name of its file in the tool's output, without the ending. The GTFS feed and the
    OpenStreetMap extract are bytes.
    """
    city, found = City(size, seed), dict[str, Any]()
    for make in makers():
        for file, dataset in make(city).items():
            name = file.partition(".")[0]
            if isinstance(dataset, SampleRaster):
                found[name] = ArrayRaster(dataset.values, dataset.grid, name)
            elif isinstance(dataset, SampleLayer):
                found[name] = dataset.frame()
            elif file.endswith(".csv"):
                found[name] = pd.read_csv(io.BytesIO(dataset.content))
            else:
                found[name] = dataset.content
    return found
