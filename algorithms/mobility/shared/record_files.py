"""The declarations of records that are read straight from disk, and never opened as layers."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

from qgis.core import Qgis, QgsProcessingParameterDefinition, QgsProcessingParameterFile

from ....core.errors import InputError
from ....framework.parameters import File, Parameter, named

if TYPE_CHECKING:
    from ....framework.job import Job

_ENDINGS = (".csv", ".tsv", ".csv.gz", ".tsv.gz", ".parquet", ".pq")
_PLAIN_ENDINGS = (".txt", ".dat", ".txt.gz")
"""Only where there are no others: beside a CSV, such a file is a note on it."""


class RecordFiles(Parameter[list[Path]]):
    """One file, or those in a folder and below it."""

    is_setting = False

    def define(self, default: Any) -> QgsProcessingParameterDefinition:
        # QGIS holds the value to the filter, and its usual *.* would refuse a folder.
        return QgsProcessingParameterFile(self.name, self.label, fileFilter="All files (*)")

    def read(self, job: Job) -> list[Path]:
        path = named(self.name, File(self.label, self.help, "")).read(job).resolve()
        if not path.is_dir():
            return [path]
        found = [
            file
            for file in sorted(path.rglob("*"))
            if file.is_file()
            and not any(part.startswith((".", "_")) for part in file.relative_to(path).parts)
        ]
        for endings in (_ENDINGS, _PLAIN_ENDINGS):
            if files := [file for file in found if file.name.lower().endswith(endings)]:
                break
        else:
            raise InputError(f"The folder '{path}' holds no text or Parquet files. Choose another.")
        job.progress.left_out(
            len(found) - len(files), f"file(s) whose names do not end in {', '.join(endings)}"
        )
        for file in files:
            job.protect_file(file.name, file)
        return files

    def shown(self, value: list[Path]) -> str:
        return f"{len(value):,} file(s)"


class Folder(File):
    def __init__(self, label: str, help: str) -> None:
        super().__init__(label, help, "")

    def define(self, default: Any) -> QgsProcessingParameterDefinition:
        folder = Qgis.ProcessingFileParameterBehavior.Folder
        return QgsProcessingParameterFile(self.name, self.label, folder)
