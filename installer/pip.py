"""Finds pip, and has it plan and fetch packages."""

import importlib.metadata
import importlib.util
import json
import re
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote

from qgis.core import QgsNetworkAccessManager
from qgis.PyQt.QtNetwork import QNetworkProxy

from ..core.errors import InputError
from ..core.progress import Progress
from ..core.requirements import is_below
from .interpreter import Python

_LOWEST_PIP = "22.2"  # the first that can plan an installation
_INSTALL = ("-m", "pip", "install", "--only-binary=:all:", "--no-input", "--progress-bar=off")
_SETTINGS = {
    "PIP_DISABLE_PIP_VERSION_CHECK": "1",
    # These overrule the user's pip.conf, where they would forbid a folder of our own.
    "PIP_USER": "0",
    "PIP_REQUIRE_VIRTUALENV": "0",
}
_NO_CONNECTION = re.compile(
    r"Could not fetch URL http\S+ (connection error|timed out|.*ssl certificate|40[137]|50\d).*"
    r"|.*(ProxyError|SSLError|ConnectionError|ReadTimeoutError|ConnectTimeoutError).*"
)


class PipRefused(InputError):
    """pip failed, and not for want of a connection. The message is what it said."""


@dataclass(frozen=True)
class Pip:
    python: Python
    archive: Path | None
    """A wheel or ZIP to run pip from, where Python has none that will do."""

    @classmethod
    def find(cls, python: Python, own_folder: Path) -> "Pip":
        """Linux packages and the Flatpak of QGIS come without pip, or with one that is too old."""
        versions = [found.version for found in importlib.metadata.distributions(name="pip")]
        if versions and not is_below(versions[0], _LOWEST_PIP):
            return cls(python, None)
        archives = sorted(own_folder.glob("pip*.pyz")) + sorted(own_folder.glob("pip-*.whl"))
        if (ensurepip := importlib.util.find_spec("ensurepip")) and ensurepip.origin:
            archives += Path(ensurepip.origin).parent.glob("_bundled/pip-*.whl")
        if not archives:
            raise InputError(
                f"QGIS's Python needs pip {_LOWEST_PIP} or later. On Debian or Ubuntu, type "
                "'sudo apt install python3-pip' in a terminal. In the Flatpak, or without "
                "administrator rights, download pip.pyz from the page 'Installation' of pip's "
                f"documentation into '{own_folder}'. Then run this tool again."
            )
        return cls(python, archives[0])

    def plan(self, requirements: list[str], progress: Progress) -> list[str]:
        """The exact packages to add, with every installed one held at its version."""
        versions: dict[str, str] = {}
        for package in importlib.metadata.distributions():
            name = re.sub(r"[-_.]+", "-", package.metadata["Name"] or "").lower()
            if name and re.fullmatch(r"\d+(\.\d+)*", package.version or ""):
                versions.setdefault(name, package.version)
        pins, report = self.python.scratch / "pins.txt", self.python.scratch / "report.json"
        pins.write_text("".join(f"{n}=={v}\n" for n, v in versions.items()), encoding="utf-8")
        options = ["--dry-run", "--report", str(report), "--constraint", str(pins)]
        self._pip([*options, *requirements], progress)
        chosen = json.loads(report.read_text(encoding="utf-8"))["install"]
        return [f"{entry['metadata']['name']}=={entry['metadata']['version']}" for entry in chosen]

    def install(self, packages: list[str], folder: Path, progress: Progress) -> None:
        # --target ignores what is installed, so pip is told exactly what to fetch.
        self._pip(["--no-deps", "--target", str(folder), *packages], progress)

    def _pip(self, arguments: list[str], progress: Progress) -> None:
        # Only its full log tells an index that does not answer from one that lacks a package.
        log = self.python.scratch / "pip.log"
        log.write_bytes(b"")
        status, said = self.python.run(
            [*_INSTALL, "--log", str(log), *arguments], self._settings(), progress
        )
        if not status:
            return
        if failure := _NO_CONNECTION.search(log.read_text(encoding="utf-8", errors="replace")):
            raise InputError(
                "pip could not reach its index, so nothing was changed. Check the connection, and "
                f"the proxy under Settings > Options > Network. pip said: {failure[0][:400]}"
            )
        _, error, rest = said.partition("ERROR: ")
        raise PipRefused(" ".join((rest if error else said[-600:]).split())[:600].removesuffix("."))

    def _settings(self) -> dict[str, str]:
        settings = _SETTINGS | {"PYTHONPATH": str(self.archive or "")}
        # By the environment, since other users can read a command line and its password.
        if proxy := proxy_address(QgsNetworkAccessManager.instance().fallbackProxy()):
            settings["PIP_PROXY"] = proxy
        return settings


def proxy_address(proxy: QNetworkProxy) -> str:
    """Empty where QGIS leaves the choice to the system, as pip then does too."""
    if not proxy.hostName():
        return ""
    scheme = "socks5" if proxy.type() == QNetworkProxy.ProxyType.Socks5Proxy else "http"
    user, password = (quote(part, safe="") for part in (proxy.user(), proxy.password()))
    return f"{scheme}://{f'{user}:{password}@' if user else ''}{proxy.hostName()}:{proxy.port()}"
