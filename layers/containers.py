"""GeoPackages and SQLite files, which hold several layers."""

from pathlib import Path

from osgeo import gdal

_ANY_CONTENT = gdal.OF_VECTOR | gdal.OF_RASTER
_LISTS_OF_LAYERS = ("gpkg_contents", "gpkg_geometry_columns")


def layer_names(path: Path) -> list[str]:
    """The file, opened with no layer's name, gives the first."""
    with gdal.OpenEx(str(path), _ANY_CONTENT) as container:
        return [container.GetLayer(n).GetName() for n in range(container.GetLayerCount())]


def replace_layer(path: Path, name: str, draft: Path) -> None:
    """With the draft's, in a single transaction. The others stay, in a GeoPackage in order."""
    literal = "'" + name.replace("'", "''") + "'"
    with gdal.OpenEx(str(path), gdal.OF_UPDATE | _ANY_CONTENT) as container:
        is_geopackage = container.GetDriver().GetDescription() == "GPKG"
        this_layer = f"lower(table_name) = lower({literal})"
        places = []
        for listing in _LISTS_OF_LAYERS if is_geopackage else ():
            query = f"SELECT CAST(rowid AS TEXT) FROM {listing} WHERE {this_layer}"  # nosec B608
            with container.ExecuteSQL(query) as rows:
                places += [(listing, int(row.GetField(0))) for row in rows]
        options = ["-overwrite", "-preserve_fid", "-ds_transaction", "-gt", "unlimited"]
        options += [] if layer_names(draft) else [name]  # SQLite lists no table without geometry
        gdal.VectorTranslate(container, str(draft), options=options)
        # GDAL lists it last, so that the styles' table might now come first.
        for listing, place in places:
            update = f"UPDATE OR IGNORE {listing} SET rowid = {place} WHERE {this_layer}"  # nosec B608
            container.ExecuteSQL(update)
