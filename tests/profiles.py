"""A QGIS profile of its own, as on a user's machine. Unlike `support`, this needs no library."""

import json
import os
import subprocess
from pathlib import Path


def profile_with(folder, plugin_name):
    """Enable a plugin of this name in a new profile, and return where its folder belongs."""
    profile = folder / "profiles" / "default"
    (profile / "QGIS").mkdir(parents=True)
    (profile / "python" / "plugins").mkdir(parents=True)
    (profile / "QGIS" / "QGIS3.ini").write_text(
        f"[PythonPlugins]\n{plugin_name}=true\nprocessing=true\n"
        # QGIS would fetch news, fonts and its list of plugins from the internet.
        "[core]\nhttpsfeedqgisorg\\disabled=true\n[fonts]\ndownloadMissingFonts=false\n"
        "[plugin-manager]\nautomatically-check-for-updates=false\n"
    )
    return profile / "python" / "plugins" / plugin_name


def qgis_process(folder, *arguments, inputs=None, **environment):
    """In that profile, with the checkout off the import path."""
    entries = [environment.get("PYTHONPATH", ""), *os.environ["PYTHONPATH"].split(os.pathsep)]
    path = [entry for entry in entries if entry and not Path(entry, "urbimetry").exists()]
    environment |= {"QGIS_CUSTOM_CONFIG_PATH": str(folder), "PYTHONPATH": os.pathsep.join(path)}
    return subprocess.run(
        ["qgis_process", *arguments, *([] if inputs is None else ["-"])],
        input=json.dumps({"inputs": inputs}, default=str),
        env=os.environ | environment,
        cwd=folder,
        capture_output=True,
        encoding="utf-8",
        check=False,
    )


def run_tool(folder, tool, environment=None, **inputs):
    finished = qgis_process(folder, "run", f"urbimetry:{tool}", inputs=inputs, **environment or {})
    assert finished.returncode == 0, finished.stderr
    return json.loads(finished.stdout)["results"]
