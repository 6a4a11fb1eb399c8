"""Installs missing libraries with pip, all or nothing, beside what QGIS has."""

import importlib.metadata
import json
import os
import re
import subprocess  # nosec B404
import sys
import tempfile
import time
from pathlib import Path
from urllib.parse import quote

from qgis.core import QgsNetworkAccessManager
from qgis.PyQt.QtNetwork import QNetworkProxy

from ...core.errors import InputError
from ...core.progress import Progress
from ..libraries import LIBRARIES, missing_libraries, private_folder, use_private_libraries

_PIP_INSTALL = ("-m", "pip", "install", "--only-binary=:all:", "--no-input", "--progress-bar=off")
_CANCEL_POLL_SECONDS = 0.2


def install_missing(progress: Progress) -> int:
    """The number of packages installed."""
    missing = missing_libraries()
    if not missing:
        progress.note("Every library is there already.")
        return 0
    wanted = [LIBRARIES[name] for name in missing]
    progress.note(f"Missing: {', '.join(wanted)}.")
    _require_pip(wanted)
    folder = private_folder()
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".draft-", dir=folder.parent) as scratch:
        draft, log = Path(scratch, "libraries"), Path(scratch, "log.txt")
        packages = _resolve(wanted, Path(scratch), log, progress.part(0, 0.5))
        progress.note(f"Installing {', '.join(packages)}.")
        # --target ignores what is installed, so pip is told exactly what to fetch.
        install = [*_PIP_INSTALL, "--no-deps", "--target", str(draft), *packages]
        _python(install, "install the libraries", log, progress.part(0.5, 0.85))
        trial = f"import sys; sys.path.append(sys.argv[1]); import {', '.join(missing)}"
        _python(["-c", trial, str(draft)], "load the new libraries", log, progress.part(0.85, 1))
        folder.mkdir(exist_ok=True)
        draft.rename(folder / str(time.time_ns()))
    use_private_libraries()
    progress.note(f"Installed in '{folder}'. The tools are ready.")
    return len(packages)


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
        f"QGIS's Python was not found in '{prefix}' or '{program.parent}'. Install "
        f"{', '.join(LIBRARIES[name] for name in missing_libraries())} with pip yourself."
    )


def proxy_address(proxy: QNetworkProxy) -> str:
    """Empty where QGIS leaves the choice to the system, as pip then does too."""
    if not proxy.hostName():
        return ""
    scheme = "socks5" if proxy.type() == QNetworkProxy.ProxyType.Socks5Proxy else "http"
    user, password = (quote(part, safe="") for part in (proxy.user(), proxy.password()))
    return f"{scheme}://{f'{user}:{password}@' if user else ''}{proxy.hostName()}:{proxy.port()}"


def _require_pip(wanted: list[str]) -> None:
    """Linux packages of QGIS come without it, or with one too old to plan an installation."""
    versions = [found.version for found in importlib.metadata.distributions(name="pip")]
    if not versions or [int(part) for part in re.findall(r"\d+", versions[0])] < [22, 2]:
        raise InputError(
            "QGIS's Python needs pip 22.2 or later. Install or upgrade it (on Linux, the package "
            f"python3-pip), or install {', '.join(wanted)} yourself."
        )


def _resolve(wanted: list[str], scratch: Path, log: Path, progress: Progress) -> list[str]:
    """The exact packages to add, with every installed one held at its version."""
    versions: dict[str, str] = {}
    for package in importlib.metadata.distributions():
        name = re.sub(r"[-_.]+", "-", package.metadata["Name"] or "").lower()
        if name and re.fullmatch(r"\d+(\.\d+)*", package.version or ""):
            versions.setdefault(name, package.version)
    pins, report = scratch / "pins.txt", scratch / "report.json"
    pins.write_text("".join(f"{name}=={version}\n" for name, version in versions.items()))
    plan = [*_PIP_INSTALL, "--dry-run", "--report", str(report), "--constraint", str(pins)]
    _python([*plan, *wanted], "find versions that fit this QGIS", log, progress)
    chosen = json.loads(report.read_text(encoding="utf-8"))["install"]
    return [f"{entry['metadata']['name']}=={entry['metadata']['version']}" for entry in chosen]


def _python(arguments: list[str], purpose: str, log: Path, progress: Progress) -> None:
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(filter(None, sys.path)),
        "PYTHONIOENCODING": "utf-8",
        "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    }
    # By the environment, since other users can read a command line and its password.
    if proxy := proxy_address(QgsNetworkAccessManager.instance().fallbackProxy()):
        environment["PIP_PROXY"] = proxy
    with log.open("wb") as output:
        # QGIS's own Python, with no shell.
        process = subprocess.Popen(  # nosec B603
            [find_python(), *arguments],
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=subprocess.STDOUT,
            env=environment,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
    try:
        started = time.monotonic()
        while process.poll() is None:
            # pip does not say how far it is, so the bar slows as it nears the step's end.
            progress.advance(1 - 20 / (20 + time.monotonic() - started))
            time.sleep(_CANCEL_POLL_SECONDS)
    finally:
        process.kill()
        process.wait()
    if process.returncode:
        ending = "\n".join(log.read_text(encoding="utf-8", errors="replace").splitlines()[-8:])
        raise InputError(
            f"Could not {purpose}, so nothing was changed. Check the connection, and the proxy "
            f"under Settings > Options > Network. Python said:\n{ending}"
        )
