"""Reads an OpenStreetMap file through GDAL's OSM driver, with the wanted tags as columns."""

from collections.abc import Mapping, Sequence
from pathlib import Path

import pyarrow as pa

from ...errors import InputError
from ...progress import Progress
from ...threads import cancellable, in_parallel
from .xml_order import in_order

GEOMETRY = "wkb_geometry"
_KINDS = ("points", "lines", "multipolygons", "multilinestrings", "other_relations")


def read_osm(
    path: Path,
    keys: Mapping[str, Sequence[str]],
    area_keys: Sequence[str],
    folder: Path,
    progress: Progress,
) -> dict[str, pa.Table]:
    """For each of `points`, `lines` and `multipolygons` in `keys`, those tags and `GEOMETRY`.

    A closed way is an area if it has one of the `area_keys`. Working files go to `folder`.
    """
    settings = [f"closed_ways_are_polygons={','.join(area_keys)}", "attribute_name_laundering=no"]
    for kind in _KINDS:
        settings += [
            f"[{kind}]",
            "other_tags=no",
            f"attributes={','.join(keys.get(kind, ['name']))}",
        ]
    configuration = folder / "osmconf.ini"
    configuration.write_text("\n".join(settings) + "\n", encoding="utf-8")
    file = cancellable(lambda: in_order(path, folder, progress), progress.part(0, 0.1))
    tables = in_parallel(
        lambda kind: _read_kind(file, path.name, kind, configuration, progress),
        list(keys),
        progress,
    )
    return dict(zip(keys, tables, strict=True))


def _read_kind(
    path: Path, name: str, kind: str, configuration: Path, progress: Progress
) -> pa.Table:
    from osgeo import gdal  # here, as all else in `core` works without GDAL

    # The fast index needs rising, positive ids, which files saved by an editor lack.
    fast = "YES" if path.suffix.lower() == ".pbf" else "NO"
    options = [f"CONFIG_FILE={configuration}", f"USE_CUSTOM_INDEXING={fast}"]
    failures: list[str] = []

    def collect(level: int, number: int, message: str) -> None:
        if level >= gdal.CE_Failure:  # a stream would end there as if the file did
            failures.append(message)

    batches = []
    # The index of a large file would otherwise spill into the working folder.
    scratch = gdal.config_option("CPL_TMPDIR", str(configuration.parent))
    with scratch, gdal.ExceptionMgr(useExceptions=False):
        gdal.PushErrorHandler(collect)
        try:
            dataset = gdal.OpenEx(str(path), gdal.OF_VECTOR, ["OSM"], options)
            if dataset is not None:
                dataset.ExecuteSQL(f"SET interest_layers = {kind}")
                source = dataset.GetLayer(kind).GetArrowArrayStreamInterface(["INCLUDE_FID=NO"])
                with pa.RecordBatchReader.from_stream(source) as stream:
                    schema = stream.schema
                    for batch in stream:
                        progress.check()
                        batches.append(batch)
        finally:
            gdal.PopErrorHandler()
    if dataset is None or failures:
        cause = f" ({failures[0].strip()})" if dataset is not None else ""
        raise InputError(
            f"'{name}' is damaged or is no OpenStreetMap file{cause}. Choose a whole .osm.pbf "
            "or .osm file, and unpack it if it is compressed."
        )
    return pa.Table.from_batches(batches, schema)
