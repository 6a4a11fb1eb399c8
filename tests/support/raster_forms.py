"""One raster in the forms that users have. Each takes a GeoTIFF and a path with no ending."""

import numpy as np
from osgeo import gdal, gdal_array, osr
from qgis.core import QgsRasterLayer, QgsRasterRange

from support import cells

FOOT = 1200 / 3937


def rewritten(source, stem, change, kind="float32", nodata=-9999, placing=None):
    """An open copy, with `change` made to its bands of floats, in which NaN is nodata."""
    with gdal.Open(source) as old:
        bands = change(cells(source).reshape(-1, old.RasterYSize, old.RasterXSize))
        new = gdal.GetDriverByName("GTiff").Create(
            f"{stem}.tif",
            *bands.shape[::-1],
            gdal_array.NumericTypeCodeToGDALTypeCode(np.dtype(kind)),
        )
        new.SetProjection(old.GetProjection())
        new.SetGeoTransform(placing or old.GetGeoTransform())
        for number, values in enumerate(bands, 1):
            band = new.GetRasterBand(number)
            band.SetDescription(old.GetRasterBand(number).GetDescription())
            band.WriteArray(values if nodata is None else np.nan_to_num(values, nan=nodata))
            if nodata is not None:
                band.SetNoDataValue(nodata)
    return new


def saved(dataset):
    path = dataset.GetDescription()
    dataset.Close()
    return path


def with_a_hole(source, stem):
    def punch(bands):
        rows, columns = (slice(side // 3, side // 3 + 1 + side // 12) for side in bands.shape[1:])
        bands[:, rows, columns] = np.nan
        return bands

    kind = ("uint8", 255) if _holds_classes(source) else ()
    return saved(rewritten(source, stem, punch, *kind))


def esri_ascii_or_imagine(source, stem):
    ending = ".asc" if cells(source).ndim == 2 else ".img"
    return saved(gdal.Translate(f"{stem}{ending}", source))


def imagine_with_pyramids_that_average(source, stem):
    dataset = gdal.Translate(f"{stem}.img", source, outputType=gdal.GDT_Float32)
    dataset.BuildOverviews("AVERAGE", [2, 4])
    return saved(dataset)


def virtual_with_a_mask_for_nodata(source, stem):
    dataset = rewritten(source, stem, lambda bands: np.nan_to_num(bands, nan=77), nodata=None)
    dataset.CreateMaskBand(gdal.GMF_PER_DATASET)
    known = ~np.isnan(cells(source)).reshape(-1, dataset.RasterYSize, dataset.RasterXSize)
    dataset.GetRasterBand(1).GetMaskBand().WriteArray(255 * known.all(axis=0))
    return saved(gdal.Translate(f"{stem}.vrt", saved(dataset)))


def second_table_of_a_geopackage(source, stem):
    if cells(source).ndim == 3:  # it holds one band of numbers
        return source
    for table in ("other", "wanted"):
        options = [f"RASTER_TABLE={table}", "APPEND_SUBDATASET=YES"]
        floats = {"outputType": gdal.GDT_Float32, "creationOptions": options}
        gdal.Translate(f"{stem}.gpkg", source, **floats).Close()
    return QgsRasterLayer(f"GPKG:{stem}.gpkg:wanted", stem.name)


def doubles_with_nan_undeclared(source, stem):
    return saved(rewritten(source, stem, np.copy, "float64", None))


def nodata_zero_and_a_colour_table_or_the_lowest_float(source, stem):
    if not _holds_classes(source):
        lowest = np.finfo("float32").min
        return saved(rewritten(source, stem, lambda b: np.nan_to_num(b, nan=lowest), nodata=None))
    dataset = gdal.Translate("", saved(rewritten(source, stem, np.copy, "uint16", 0)), format="MEM")
    colours = gdal.ColorTable()
    colours.CreateColorRamp(0, (200, 0, 0), 9, (0, 0, 200))
    dataset.GetRasterBand(1).SetColorTable(colours)
    dataset = gdal.Translate(f"{stem}.tif", dataset)
    return saved(dataset)


def nodata_set_in_the_layers_properties(source, stem):
    """In place of the file's own, which is a true value."""
    dataset = rewritten(source, stem, lambda bands: np.nan_to_num(bands, nan=-77.7), nodata=1)
    layer = QgsRasterLayer(saved(dataset), stem.name)
    for band in range(1, layer.bandCount() + 1):
        layer.dataProvider().setUseSourceNoDataValue(band, False)
        layer.dataProvider().setUserNoDataValue(band, [QgsRasterRange(-77.7, -77.7)])
    return layer


def scaled_and_offset(source, stem):
    dataset = rewritten(source, stem, lambda bands: (bands + 10) * 4, "float64")
    for band in range(1, dataset.RasterCount + 1):
        dataset.GetRasterBand(band).SetScale(0.25)
        dataset.GetRasterBand(band).SetOffset(-10)
    return saved(dataset)


def south_up(source, stem):
    (west, width, _, north, _, height), rows = placing_of(source), cells(source).shape[-2]
    placing = (west, width, 0, north + rows * height, 0, -height)
    return saved(rewritten(source, stem, lambda bands: bands[:, ::-1], placing=placing))


def rotated_a_quarter(source, stem):
    (west, width, _, north, _, height), columns = placing_of(source), cells(source).shape[-1]
    placing = (west + columns * width, 0, -width, north, height, 0)
    return saved(rewritten(source, stem, lambda b: np.rot90(b, axes=(1, 2)), placing=placing))


def in_feet(source, stem):
    dataset = rewritten(source, stem, np.copy, placing=np.divide(placing_of(source), FOOT).tolist())
    crs = osr.SpatialReference()
    crs.ImportFromProj4(dataset.GetSpatialRef().ExportToProj4().replace("=m ", "=us-ft "))
    dataset.SetSpatialRef(crs)
    return saved(dataset)


def warped(source, stem, crs):
    resampling = "near" if _holds_classes(source) else "bilinear"
    return saved(gdal.Warp(f"{stem}.tif", source, dstSRS=crs, resampleAlg=resampling))


def empty_raster(path, like, side, bands=1):
    """A virtual raster of side x side cells, as wide as another."""
    with gdal.ExceptionMgr(), osr.ExceptionMgr(), gdal.Open(like) as old:
        west, width, _, north, _, _ = old.GetGeoTransform()
        cell = width * old.RasterXSize / side
        new = gdal.GetDriverByName("VRT").Create(str(path), side, side, bands)
        new.SetGeoTransform((west, cell, 0, north, 0, -cell))
        new.SetProjection(old.GetProjection())
        return saved(new)


def placing_of(source):
    with gdal.Open(str(source)) as dataset:
        return dataset.GetGeoTransform()


def _holds_classes(source):
    with gdal.Open(source) as dataset:
        return dataset.GetRasterBand(1).DataType == gdal.GDT_Byte


LOSSLESS = [
    esri_ascii_or_imagine,
    imagine_with_pyramids_that_average,
    virtual_with_a_mask_for_nodata,
    second_table_of_a_geopackage,
    doubles_with_nan_undeclared,
    nodata_zero_and_a_colour_table_or_the_lowest_float,
    nodata_set_in_the_layers_properties,
    scaled_and_offset,
    south_up,
    rotated_a_quarter,
    in_feet,
]
