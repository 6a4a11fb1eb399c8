from pathlib import Path

from qgis.core import QgsProcessingUtils

from ...core.errors import InputError
from ...framework.parameters import Text, advanced, optional
from ...framework.studies import BEIJING
from ...framework.time_parameters import TimeParameters
from ...framework.tool import Tool
from .record_settings import Folder, RecordSettings
from .stay_settings import StaySettings

MOST_RECORDS_TO_MEMORY = 50_000_000


class StayPointsFiles(Tool, RecordSettings, StaySettings):
    """Finds stay points in CSV or Parquet files that are too large to open as layers.

    The stays are those of Stay points. The files may be larger than memory and need not be
    grouped by user: the records are dealt out by user into working files, of about 40 bytes a
    record, which are removed afterwards. The work is done on this computer, or on a Dask
    cluster. For millions of stays, a .parquet output is the quickest.
    """

    time_rules = TimeParameters()

    title = "Stay points from large files"
    studies = (BEIJING,)
    keywords = "big data, dask, cluster, parquet, csv, phone, signalling, cdr, gps"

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
        from ...core.mobility.file_stays import Records, stays_of_files
        from ...core.mobility.record_columns import RecordColumns
        from ...layers.crs import LONLAT
        from ...layers.drafts import DraftFolder
        from ...reports.mobility.stays import stays_report
        from ._stays import in_crs, write_stays

        names = self.USER_FIELD, self.TIME_FIELD, self.X_FIELD, self.Y_FIELD
        columns = RecordColumns(
            *names, self.DATE_FIELD, self.PLACE_FIELD, self.DECIMAL_MARK, self.time_rules
        )
        records = Records.open(self.INPUT, columns, self.progress.part(0, 0.02))
        if records.expected > MOST_RECORDS_TO_MEMORY and self.OUTPUT.target.startswith("memory:"):
            raise InputError(
                f"The stays of over {MOST_RECORDS_TO_MEMORY:,} records may not fit in a temporary "
                "layer. Save OUTPUT to a .parquet or .gpkg file."
            )
        records = in_crs(records, self.CRS)
        rules = self.stay_rules(with_places=bool(self.PLACE_FIELD))
        folder = self.WORK_FOLDER or Path(QgsProcessingUtils.tempFolder())
        crs = LONLAT if records.web_mercator else self.CRS
        work = self.progress.part(0.02, 1)
        with (
            DraftFolder(folder, private=True) as scratch,
            stays_of_files(records, rules, self.SCHEDULER, scratch, work) as parts,
        ):
            summary = write_stays(self.OUTPUT, parts, self.CRS, crs)
        summary.tell(self.progress)
        self.REPORT.write(stays_report, summary)
