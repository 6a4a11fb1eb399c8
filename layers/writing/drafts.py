"""Folders for drafts and working files, which outlive their run only until the next one.

A run that is killed cannot remove them, and they may hold people's records. So each is locked by
its process and listed in the QGIS profile, and a later run removes those whose process is gone.
"""

import secrets
import shutil
from contextlib import suppress
from pathlib import Path

from qgis.core import QgsApplication
from qgis.PyQt.QtCore import QLockFile

_PREFIX = ".urbimetry-"


class DraftFolder:
    def __init__(self, parent: Path, *, private: bool = False) -> None:
        """It may be private only if nothing is to be moved out of it: on Windows a file keeps the
        access list of the folder that it was made in."""
        for other in parent.glob(f"{_PREFIX}*"):
            _remove_if_abandoned(other)
        self._folder = parent.absolute() / f"{_PREFIX}{secrets.token_hex(4)}"
        self._folder.mkdir(0o700 if private else 0o777)
        self._lock = process_lock(self._folder / "lock")
        self._lock.tryLock(0)
        self.path = self._folder / "files"
        self.path.mkdir()
        with suppress(OSError):  # a read-only profile stops no tool
            _register().mkdir(exist_ok=True)
            (_register() / self._folder.name).write_text(str(self._folder), encoding="utf-8")

    def remove(self) -> None:
        self._lock.unlock()
        _remove(self._folder)

    def __enter__(self) -> Path:
        return self.path

    def __exit__(self, *failure: object) -> None:
        self.remove()


def process_lock(path: Path) -> QLockFile:
    """One that holds for as long as its process lives."""
    lock = QLockFile(str(path))
    lock.setStaleLockTime(0)
    return lock


def remove_abandoned_drafts() -> None:
    for entry in _register().glob(f"{_PREFIX}*"):
        with suppress(OSError, ValueError):
            folder = Path(entry.read_text(encoding="utf-8"))
            if folder.name == entry.name and folder.parent.exists():  # or its disk is unplugged
                _remove_if_abandoned(folder)


def _remove_if_abandoned(folder: Path) -> None:
    if not folder.exists():
        _remove(folder)
    elif (folder / "files").exists() and (lock := process_lock(folder / "lock")).tryLock(0):
        lock.unlock()
        _remove(folder)


def _remove(folder: Path) -> None:
    """What a cancelled task still holds open stays listed for the next run."""
    shutil.rmtree(folder, ignore_errors=True)
    if not folder.exists():
        with suppress(OSError):
            (_register() / folder.name).unlink()


def _register() -> Path:
    return Path(QgsApplication.qgisSettingsDirPath(), "urbimetry-drafts")
