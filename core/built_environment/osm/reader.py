"""Reads an OpenStreetMap file through GDAL's OSM driver, with the wanted tags as columns."""

from collections.abc import Mapping, Sequence
from functools import reduce
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
import shapely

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
    file = cancellable(lambda: in_order(path, folder, progress), progress.part(0, 0.1))
    # GDAL drops an area that is the outer ring of a multipolygon, but keeps it as a line.
    keys = {**keys, "lines": sorted({*keys["lines"], *keys["multipolygons"]})}

    def read(kind: str) -> pa.Table:
        configuration = folder / f"{kind}.ini"
        settings = _settings(keys[kind], area_keys if kind == "multipolygons" else [])
        configuration.write_text(settings, encoding="utf-8")
        return _read_kind(file, path.name, kind, configuration, progress)

    found = dict(zip(keys, in_parallel(read, list(keys), progress), strict=True))
    areas = found["multipolygons"]
    rings = _outer_rings(found["lines"], areas, area_keys)
    return found | {"multipolygons": pa.concat_tables([areas, rings], promote_options="default")}


def _settings(keys: Sequence[str], area_keys: Sequence[str]) -> str:
    lines = [f"closed_ways_are_polygons={','.join(area_keys)}", "attribute_name_laundering=no"]
    for kind in _KINDS:
        lines += [f"[{kind}]", "osm_id=yes", "other_tags=no", f"attributes={','.join(keys)}"]
    return "\n".join(lines) + "\n"


def _outer_rings(lines: pa.Table, areas: pa.Table, area_keys: Sequence[str]) -> pa.Table:
    """The closed ways that are missing among the areas, unless one of those repeats their tags."""
    tagged = reduce(pc.or_, (lines[key].is_valid() for key in area_keys), pa.scalar(False))
    missing = pc.invert(pc.is_in(lines["osm_id"], areas["osm_way_id"].combine_chunks()))
    names = [name for name in areas.column_names if name in lines.column_names]
    ways = lines.filter(pc.and_(missing, tagged)).select(names)
    outlines = shapely.from_wkb(ways[GEOMETRY].to_numpy(), on_invalid="ignore")
    is_ring = shapely.is_closed(outlines) & (shapely.get_num_points(outlines) > 3)

    relations = areas.filter(areas["osm_id"].is_valid())
    edges = shapely.boundary(shapely.from_wkb(relations[GEOMETRY].to_numpy(), on_invalid="ignore"))
    way, relation = shapely.STRtree(edges).query(outlines, "covered_by")
    own, theirs = (table.select(area_keys).to_pandas().fillna("") for table in (ways, relations))
    own, theirs = own.to_numpy()[way], theirs.to_numpy()[relation]
    is_ring[way[((own == theirs) | (own == "")).all(axis=1)]] = False

    polygons = [shapely.MultiPolygon([shapely.Polygon(ring)]).wkb for ring in outlines[is_ring]]
    field = areas.schema.field(GEOMETRY)
    rings = ways.filter(pa.array(is_ring, pa.bool_())).drop_columns([GEOMETRY])
    return rings.append_column(field, pa.array(polygons, field.type))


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
