"""Gives the Python package the requirements that the plugin states."""

import runpy
from pathlib import Path
from typing import Any

from hatchling.metadata.plugin.interface import MetadataHookInterface


class Requirements(MetadataHookInterface):
    def update(self, metadata: dict[str, Any]) -> None:
        stated = runpy.run_path(str(Path(self.root, "core", "requirements.py")))
        always: list[str] = []
        for_cluster: list[str] = []
        for library in stated["LIBRARIES"]:
            lines = for_cluster if library.needed_by == "a cluster" else always
            lines += stated["pip_requirements"](library)
        metadata["requires-python"] = f">={stated['LOWEST_PYTHON']}"
        metadata["dependencies"] = always
        metadata["optional-dependencies"] = {"cluster": for_cluster}
