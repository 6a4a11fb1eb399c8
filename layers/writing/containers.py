"""GeoPackages and SQLite files, which hold several layers."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from osgeo import gdal
from qgis.PyQt.QtCore import QLockFile

from ...core.errors import InputError
from ...core.progress import Progress
from .drafts import process_lock

_ANY_CONTENT = gdal.OF_VECTOR | gdal.OF_RASTER
_POLL_MILLISECONDS = 100
_LISTS_OF_LAYERS = ("gpkg_contents", "gpkg_geometry_columns")


def layer_names(path: Path) -> list[str]:
    """The file, opened with no layer's name, gives the first."""
    with gdal.OpenEx(str(path), _ANY_CONTENT) as container:
        return [container.GetLayer(n).GetName() for n in range(container.GetLayerCount())]


@contextmanager
def reserved(path: Path, progress: Progress) -> Iterator[None]:
    """Wait until no other run writes to it, and make sure that no other program does."""
    lock = process_lock(path.with_name(f".{path.name}.lock"))
    while not lock.tryLock(_POLL_MILLISECONDS):
        if lock.error() != QLockFile.LockError.LockFailedError:  # a full disk shows soon enough
            break
        progress.check()
    try:
        if path.is_file() and path.stat().st_size:
            _require_unlocked(path)
        yield
    finally:
        lock.unlock()


def _require_unlocked(path: Path) -> None:
    try:
        with gdal.OpenEx(str(path), gdal.OF_UPDATE | _ANY_CONTENT) as container:
            container.ExecuteSQL("BEGIN EXCLUSIVE")
            container.ExecuteSQL("END")
    except RuntimeError as error:
        raise InputError(
            f"'{path}' cannot be changed, so no output was written. Close it in any other "
            f"program, or save elsewhere. GDAL said: {error}"
        ) from None


def replace_layer(path: Path, name: str, draft: Path) -> None:
    """With the draft's, in a single transaction. The others stay, in a GeoPackage in order."""
    literal = "'" + name.replace("'", "''") + "'"
    with gdal.OpenEx(str(path), gdal.OF_UPDATE | _ANY_CONTENT) as container:
        is_geopackage = container.GetDriver().GetDescription() == "GPKG"
        this_layer = f"lower(table_name) = lower({literal})"
        row_ids = []
        for listing in _LISTS_OF_LAYERS if is_geopackage else ():
            query = f"SELECT CAST(rowid AS TEXT) FROM {listing} WHERE {this_layer}"  # nosec B608
            with container.ExecuteSQL(query) as rows:
                row_ids += [(listing, int(row.GetField(0))) for row in rows]
        options = ["-overwrite", "-preserve_fid", "-ds_transaction", "-gt", "unlimited"]
        options += [] if layer_names(draft) else [name]  # SQLite lists no table without geometry
        gdal.VectorTranslate(container, str(draft), options=options)
        # GDAL lists it last, so that the styles' table might now come first.
        for listing, row_id in row_ids:
            update = f"UPDATE OR IGNORE {listing} SET rowid = {row_id} WHERE {this_layer}"  # nosec B608
            container.ExecuteSQL(update)
