from __future__ import annotations

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from qgis.core import QgsProcessingUtils

from ...core import mobility
from ...core.errors import InputError
from ...framework.inputs import DECIMAL_MARK, Crs
from ...framework.parameters import Text, advanced, optional
from ...framework.studies import BEIJING
from ...framework.time_parameters import TimeParameters
from ...framework.tool import Tool
from .shared.record_files import Folder, RecordFiles
from .shared.stays import StayParameters

if TYPE_CHECKING:
    from ...core.mobility.files.file_stays import Records

MOST_RECORDS_TO_MEMORY = 50_000_000


class StayPointsFiles(Tool):
    """Finds stay points in CSV or Parquet files that are too large to open as layers.

    The stays are those of Stay points. The files may be larger than memory and need not be
    grouped by user: the records are partitioned by user into working files, of about 40 bytes a
    record, which are removed afterwards. The work is done on this computer, or on a Dask
    cluster. For millions of stays, a .parquet output is the quickest.
    """

    title = "Stay points from large files"
    studies = (BEIJING,)
    keywords = "big data, dask, cluster, parquet, csv, phone, signalling, cdr, gps"

    INPUT = RecordFiles(
        "Records (a file or a folder)",
        "CSV, gzipped CSV or Parquet, in any order. For all the files in a folder, type its path.",
    )
    USER_FIELD = Text("User column", "The person, phone or vehicle.", required=True)
    TIME_FIELD = Text("Time column", "The date and time of each record.", required=True)
    DATE_FIELD = advanced(Text("Date column", "Where the time column holds only the time of day."))
    PLACE_FIELD = Text("Place column", "The tower or cell of each phone record.")
    X_FIELD = Text("X or longitude column", "In the CRS below.", required=True)
    Y_FIELD = Text("Y or latitude column", "In the CRS below.", required=True)
    CRS = Crs("CRS of X and Y", "EPSG:4326 for longitude and latitude.")
    DECIMAL_MARK = DECIMAL_MARK
    stays = StayParameters()
    time_rules = TimeParameters()
    SCHEDULER = advanced(
        Text(
            "Dask scheduler",
            "The address of a cluster that you trust, such as tcp://host:8786. QGIS needs Dask, "
            "from Install libraries. The workers need the urbimetry package, and the records and "
            "the working folder at the same paths.",
        )
    )
    WORK_FOLDER = advanced(
        optional(Folder("Working folder", "Left empty, the temporary folder of Processing."))
    )

    def execute(self) -> None:
        from ...layers.crs import LONLAT
        from ...layers.space import Space
        from ...layers.writing.drafts import DraftFolder
        from ...reports.mobility.stays import stays_report

        records = self._records()
        self.use_plane(Space(LONLAT if records.web_mercator else self.CRS), self.CRS)
        folder = self.WORK_FOLDER or Path(QgsProcessingUtils.tempFolder())
        with DraftFolder(folder, private=True) as scratch:
            result = mobility.stay_points_files(
                records, work_folder=scratch, progress=self.progress.part(0.02, 1), **self.settings
            )
            with closing(result.parts()) as parts:
                self.stays.write(parts)
        self.stays.REPORT.write(stays_report, result.summary)

    def _records(self) -> Records:
        """Dask's workers have no GDAL, so they take only what needs no reprojection."""
        import pyarrow as pa

        from ...layers.crs import reference, same_crs
        from ...layers.layer_table import LayerTable

        records = mobility.open_records(
            self.INPUT,
            user_field=self.USER_FIELD,
            time_field=self.TIME_FIELD,
            x_field=self.X_FIELD,
            y_field=self.Y_FIELD,
            date_field=self.DATE_FIELD,
            place_field=self.PLACE_FIELD,
            decimal_mark=self.DECIMAL_MARK,
            time_rules=self.time_rules,
            progress=self.progress.part(0, 0.02),
        )
        to_memory = self.stays.OUTPUT.target.startswith("memory:")
        if records.expected > MOST_RECORDS_TO_MEMORY and to_memory:
            raise InputError(
                f"The stays of over {MOST_RECORDS_TO_MEMORY:,} records may not fit in a temporary "
                "layer. Save OUTPUT to a .parquet or .gpkg file."
            )
        name, crs = records.pieces[0].name, self.CRS
        sample = LayerTable(name, pa.table({}), self.progress, crs, coordinates=records.sample)
        unit, web_mercator = sample.true_metres_per_unit(), same_crs(crs, "EPSG:3857")
        if not (unit or web_mercator or reference(crs).IsGeographic()):
            raise InputError(
                f"{reference(crs).GetName()} is not true to scale where these records lie. Give "
                "longitude and latitude, or open the file in Stay points, which takes any CRS."
            )
        return replace(
            records, metres_per_unit=unit, web_mercator=web_mercator, longitude=sample.longitude()
        )
