"""The formats of raster outputs. This loads with QGIS, so it imports nothing."""

RASTER_DRIVERS = {
    "tif": "GTiff",
    "tiff": "GTiff",
    "img": "HFA",
    "asc": "AAIGrid",
    "sdat": "SAGA",
    "nc": "netCDF",
}
"""By ending, those of GDAL's drivers that keep every value."""
