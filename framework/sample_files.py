"""Saves the sample city's datasets."""

from pathlib import Path

from ..core.errors import InputError, listed
from ..core.progress import Progress
from ..core.threads import stream
from ..layers.wkb import Shapes
from ..layers.writing.destination import Destination
from ..layers.writing.features import Features
from ..layers.writing.raster_writer import RasterWriter
from ..layers.writing.vector_writer import write_file
from ..sample.city import CRS, City
from ..sample.datasets import Dataset, SampleFile, SampleRaster, makers

_TITLE = "A synthetic city made by Urbimetry"
_ABOUT = "ABOUT.txt"


def write_city(city: City, destination: Destination, progress: Progress) -> None:
    destination.draft.mkdir()
    listing = []
    # One part is saved while the next are made. The last, transit, takes longest to save.
    for datasets in stream(lambda make: make(city), makers()[::-1], progress):
        _check_nothing_is_lost([*datasets, _ABOUT], destination.path)
        for name, dataset in datasets.items():
            write_dataset(dataset, destination.draft / name, progress.part(0, 0))
            listing.append(f"{name}: {dataset.about}")
    head = f"{_TITLE} (size {city.size:g}, seed {city.seed}).\nNothing in it is real.\n"
    (destination.draft / _ABOUT).write_text(
        "\n".join([head, *sorted(listing)]) + "\n", encoding="utf-8"
    )


def _check_nothing_is_lost(names: list[str], folder: Path) -> None:
    """Users have files called zones.gpkg too. Only an earlier sample city may be replaced."""
    if (folder / _ABOUT).is_file() and (folder / _ABOUT).read_bytes().startswith(_TITLE.encode()):
        return
    if taken := [name for name in names if (folder / name).exists()]:
        raise InputError(
            f"The folder '{folder}' has its own {listed(taken)}, which the sample city would "
            "replace. Choose a new or empty folder."
        )


def write_dataset(dataset: Dataset, path: Path, progress: Progress) -> None:
    if isinstance(dataset, SampleFile):
        path.write_bytes(dataset.content)
    elif isinstance(dataset, SampleRaster):
        with RasterWriter(
            path, dataset.grid, dataset.values.dtype, [path.stem], progress
        ) as raster:
            raster.put(dataset.values)
    else:
        shapes = None if dataset.geometry is None else Shapes.of(dataset.geometry, CRS)
        write_file(Features.of(dict(dataset.columns), shapes), path, path.stem, progress)
