"""Runs the Python that QGIS embeds as a program of its own."""

import os
import subprocess  # nosec B404
import sys
import time
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from ..core.errors import InputError
from ..core.progress import Progress

_CANCEL_POLL_SECONDS = 0.05
_TRIAL_IMPORT = """
import sys
sys.path.append(sys.argv[1])
try:
    for module in sys.argv[2:]:
        __import__(module)
except Exception as error:
    sys.exit(f"{type(error).__name__}: {error}")
"""


@dataclass(frozen=True)
class Python:
    program: Path
    scratch: Path
    """A folder for what it prints."""

    def import_error(self, modules: list[str], folder: Path, progress: Progress) -> str | None:
        """What importing them raises with the folder last on the path. One may also crash."""
        status, said = self.run(["-c", _TRIAL_IMPORT, str(folder), *modules], {}, progress)
        return (said.strip() or f"Python crashed with the code {status}") if status else None

    def run(
        self, arguments: list[str], settings: Mapping[str, str], progress: Progress
    ) -> tuple[int, str]:
        """Its exit status, and what it printed. `settings` are environment variables."""
        path = os.pathsep.join(filter(None, [settings.get("PYTHONPATH"), *sys.path]))
        environment = {**os.environ, **settings, "PYTHONPATH": path, "PYTHONIOENCODING": "utf-8"}
        printed = self.scratch / "printed.txt"
        with printed.open("wb") as output:
            # QGIS's own Python, with no shell.
            process = subprocess.Popen(  # nosec B603
                [self.program, *arguments],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=subprocess.STDOUT,
                env=environment,
                creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            )
        try:
            started = time.monotonic()
            while process.poll() is None:
                # It does not say how far it is, so the bar slows as it nears the step's end.
                progress.advance(1 - 20 / (20 + time.monotonic() - started))
                time.sleep(_CANCEL_POLL_SECONDS)
        finally:
            process.kill()
            process.wait()
        return process.returncode, printed.read_text(encoding="utf-8", errors="replace")


def find_python(executable: str = sys.executable, prefix: str = sys.exec_prefix) -> Path:
    """The interpreter that QGIS embeds. On Windows and macOS `sys.executable` is QGIS itself."""
    program = Path(executable)
    if program.name.lower().startswith("python"):
        return program
    names = (f"python3.{sys.version_info.minor}", "python.exe", "python3", "python")
    folders = (Path(prefix), Path(prefix, "bin"), program.parent / "bin", program.parent)
    for candidate in (folder / name for folder in folders for name in names):
        if candidate.is_file():
            return candidate
    raise InputError(
        f"QGIS's Python was not found in '{prefix}' or '{program.parent}'. Install the missing "
        "libraries with pip yourself."
    )
