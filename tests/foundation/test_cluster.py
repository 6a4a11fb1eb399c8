"""A real Dask scheduler and two worker processes on loopback, which cannot import QGIS."""

import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import pytest
from qgis.core import QgsProcessingException
from qgis.PyQt.QtCore import Qt

from cases.mobility import phone_records
from support import Log, frame, run
from support.contract import inputs_of
from support.tracks import assert_same_stays
from urbimetry.core import cluster as dask_cluster
from urbimetry.core.mobility.files import file_stays, record_files

pytestmark = pytest.mark.xdist_group("cluster")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    import distributed

    folder, plugin = tmp_path_factory.mktemp("cluster"), Path(__file__).resolve().parents[2]
    # What pip installs: the methods alone.
    (folder / "urbimetry").mkdir()
    shutil.copy(plugin / "__init__.py", folder / "urbimetry")
    (folder / "urbimetry/core").symlink_to(plugin / "core")
    for absent in ("qgis", "osgeo", "PyQt5"):
        (folder / f"{absent}.py").write_text("raise ImportError('not on a worker')")
    about, processes = folder / "scheduler.json", []

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, "--scheduler-file", about]
        command += ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
        environment = os.environ | {"PYTHONPATH": str(folder)}
        processes.append(subprocess.Popen(command, cwd=folder, env=environment))

    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", folder)
        with distributed.Client(
            scheduler_file=str(about), timeout=90, set_as_default=False
        ) as client:
            client.wait_for_workers(2, 90)
            yield client, processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture
def stays_on(city, tmp_path, monkeypatch):
    monkeypatch.setattr(record_files, "BYTES_PER_PIECE", 200_000)
    monkeypatch.setattr(file_stays, "RECORDS_PER_PARTITION", 16_000)

    def stays_on(address, log=None):
        given = phone_records(city) | {"SCHEDULER": address, "WORK_FOLDER": tmp_path}
        return frame(run("staypointsfiles", log, **given)["OUTPUT"])

    yield stays_on
    assert not list(tmp_path.iterdir())


def when(percent, act):
    log, done = Log(), []
    log.progressChanged.connect(
        lambda now: now > percent and not done and done.append(act()),
        Qt.ConnectionType.DirectConnection,
    )
    return log


def test_a_cluster_gives_the_local_result(cluster, stays_on, city):
    client, _ = cluster
    stays = stays_on(client.scheduler.address)
    assert stays.equals(stays_on(""))
    assert_same_stays(stays, frame(city.result("staypoints")["OUTPUT"]))
    assert min(client.run(lambda dask_worker: dask_worker.state.executed_count).values()) > 1


@pytest.mark.parametrize(
    ("tool", "changes"),
    [("traveltimes", {}), ("traveltimes", {"MODE": 3}), ("accessibility", {"MEASURE": 2})],
)
def test_origins_spread_over_workers_give_the_local_result(cluster, city, tool, changes):
    client, inputs = cluster[0], inputs_of(tool, city) | changes
    done = lambda: client.run(lambda dask_worker: dask_worker.state.executed_count)  # noqa: E731
    before = done()
    spread = frame(run(tool, **inputs, SCHEDULER=client.scheduler.address)["OUTPUT"])
    assert spread.equals(frame(run(tool, **inputs)["OUTPUT"]))
    assert sum(done().values()) - sum(before.values()) > 3


def test_a_cancel_on_a_cluster_leaves_nothing(cluster, stays_on):
    log = when(15, lambda: log.cancel())
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        stays_on(cluster[0].scheduler.address, log)


def test_workers_that_lack_the_package_are_named(cluster, stays_on, monkeypatch):
    monkeypatch.setattr(dask_cluster, "_name_on_workers", lambda _: "urbimetry_absent.tasks:run")
    with pytest.raises(QgsProcessingException, match="cannot load Urbimetry.*Install"):
        stays_on(cluster[0].scheduler.address)


def test_a_worker_killed_midway_changes_nothing(cluster, stays_on):
    client, workers = cluster
    stays = stays_on(client.scheduler.address, when(15, workers[0].kill))
    assert len(client.nthreads()) == 1
    assert stays.equals(stays_on(""))


def test_a_cluster_that_loses_its_last_worker_is_named(cluster, stays_on, monkeypatch):
    client, workers = cluster
    monkeypatch.setattr(dask_cluster, "_WORKER_SECONDS", 1)
    with pytest.raises(QgsProcessingException, match="cannot do the work"):
        stays_on(client.scheduler.address, when(15, lambda: [each.kill() for each in workers]))


def test_an_address_where_no_scheduler_answers_is_named(stays_on, monkeypatch):
    monkeypatch.setattr(dask_cluster, "_CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(
            QgsProcessingException, match=f"No Dask scheduler answers at '{address}'"
        ):
            stays_on(address)
