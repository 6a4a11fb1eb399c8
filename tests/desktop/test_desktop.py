"""The plugin in the real QGIS window. Screenshots are left in the test's temporary folder."""

import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest

from profiles import profile_with

pytestmark = pytest.mark.xdist_group("desktop")


@pytest.fixture(scope="module")
def findings(tmp_path_factory, qgis_version):
    folder = tmp_path_factory.mktemp("desktop")
    profile_with(folder, "urbimetry").symlink_to(Path(__file__).resolve().parents[2])
    command = ["qgis", "--nologo", "--noversioncheck", "--profiles-path", str(folder)]
    command += ["--code", str(Path(__file__).with_name("driver.py"))]
    screen = ["xvfb-run", "--auto-servernum", "--server-args=-screen 0 1800x1200x24"]
    on_screen = shutil.which("xvfb-run") is not None
    if not on_screen and qgis_version < 34400:
        pytest.skip("needs Xvfb: this QGIS crashes in its clipboard when it starts with no screen")
    environment = {
        "URBIMETRY_FINDINGS": str(folder),
        "QT_QPA_PLATFORM": "xcb" if on_screen else "offscreen",
        "DISPLAY": "none",  # QGIS will not start without one; xvfb-run sets its own
    }
    subprocess.run(
        screen * on_screen + command, env=os.environ | environment, timeout=600, check=True
    )
    found = json.loads((folder / "findings.json").read_text())
    assert not found["errors"], "\n".join(found["errors"])
    return found


def test_loading_the_plugin_imports_nothing_heavy(findings):
    assert findings["heavy"] == []


def test_every_dialog_opens_with_help_and_an_icon(findings):
    assert len(findings["dialogs"]) > 25
    for name, dialog in findings["dialogs"].items():
        assert dialog["help"] > 200, name
        assert dialog["icon"], name


def test_a_result_loads_styled_and_named(findings):
    assert findings["layers"] == {"Land-use mix": "graduatedSymbol"}


def test_cancel_leaves_nothing(findings):
    assert findings["left_by_cancel"] == []


def test_batch_mode_runs_three_cell_sizes(findings):
    counts, renderers = zip(*findings["batch"], strict=True)
    assert counts[0] > counts[1] > counts[2] > 0
    assert "singleSymbol" not in renderers


def test_a_study_runs_from_its_dialog_and_loads_its_maps_styled(findings):
    expected = {"Land-use mix": "graduatedSymbol", "Zone types": "categorizedSymbol"}
    assert findings["study_layers"] == expected


def test_each_study_opens_whole_in_the_model_designer(findings):
    assert list(findings["models"].values()) == [[]] * 5


def test_unloading_leaves_nothing_and_reloading_restores_everything(findings):
    assert findings["left_by_unload"] == []
    assert findings["tools_lost_by_reload"] == 0
    assert findings["clusters_after_reload"] >= 1
