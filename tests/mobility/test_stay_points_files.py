import errno
import gzip
import time
import unicodedata
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import shapely
from hypothesis import given
from hypothesis import strategies as st
from qgis.core import QgsProcessingException, QgsVectorLayer
from qgis.PyQt.QtCore import Qt

from cases.mobility import phone_records
from support import Log, frame, run
from support.tracks import assert_same_stays, spans
from urbimetry.core.errors import InputError
from urbimetry.core.mobility.files import file_stays, file_tasks, record_files
from urbimetry.core.mobility.files.partitions import partition_by_user, plain_ids
from urbimetry.core.mobility.files.record_columns import column_of

COLUMNS = {"USER_FIELD": "user", "TIME_FIELD": "time", "X_FIELD": "x", "Y_FIELD": "y"}
HEADER = "user,time,x,y,note\n"
STAY = "a,2024-03-26 08:00:00,500000,5000000,\na,2024-03-26 09:00:00,500000,5000000,\n"


@pytest.fixture(autouse=True)
def small_pieces(monkeypatch):
    monkeypatch.setattr(record_files, "BYTES_PER_PIECE", 300_000)
    monkeypatch.setattr(record_files, "ROWS_PER_CHUNK", 7_000)
    monkeypatch.setattr(file_stays, "RECORDS_PER_PARTITION", 30_000)


@pytest.fixture
def work(tmp_path):
    """The working folder, which every run must leave empty."""
    (folder := tmp_path / "work").mkdir()
    yield folder
    assert not list(folder.iterdir())


@pytest.fixture
def stays_in(tmp_path, work):
    def stays_in(files, log=None, **parameters):
        (folder := tmp_path / "records").mkdir(exist_ok=True)
        for name, content in files.items():
            if isinstance(content, pd.DataFrame):
                (folder / name).write_bytes(content.to_parquet(row_group_size=3000))
            else:
                (folder / name).write_bytes(
                    content.encode() if isinstance(content, str) else content
                )
        given = {"INPUT": folder, "CRS": "EPSG:32631", "WORK_FOLDER": work, **COLUMNS}
        return frame(run("staypointsfiles", log, **given | parameters)["OUTPUT"])

    return stays_in


def test_mixed_files_in_many_pieces_give_the_stays_of_staypoints(city, stays_in):
    records = pd.read_csv(city / "phone_records.csv").sample(frac=1, random_state=1)
    a, b, c, d = (records[n::4] for n in range(4))
    german = c.astype({"user": float, "x": float}).to_csv(sep=";", decimal=",", index=False)
    files = {
        "a.parquet": a.assign(time=pd.to_datetime(a.time)),
        "b.parquet": b.astype({"user": float, "tower": str}).astype({"tower": "category"}),
        "c.csv": "\ufeffPhone records\n\n" + german.replace("user", "User ").replace("\n", "\r\n"),
        "d.csv.gz": gzip.compress(d[d.columns[::-1]].to_csv(index=False).encode()),
        "_SUCCESS.csv": "",
    }
    log = Log()
    stays = stays_in(files, log, PLACE_FIELD="tower", CRS="EPSG:32628")
    assert_same_stays(stays, frame(city.result("staypoints")["OUTPUT"]))
    assert f"{records.duplicated(['user', 'time']).sum()} fixes at the same time" in log.text


def test_geolife_in_degrees_gives_the_stays_of_staypoints(data):
    columns = {"TIME_FIELD": "datetime", "X_FIELD": "lon", "Y_FIELD": "lat", "CRS": "EPSG:4326"}
    given = COLUMNS | columns | {"INPUT": data / "geolife/points.csv", "TIME_ZONE": "Asia/Shanghai"}
    files, layer = (
        frame(run(tool, **given)["OUTPUT"]) for tool in ("staypointsfiles", "staypoints")
    )
    assert_same_stays(files, layer)


def test_ids_with_leading_zeros_stay_apart_across_files(stays_in):
    files = {f"{n}.csv": HEADER + STAY.replace("a,", f"{n},") for n in ("7", "007", "9" * 19)}
    assert sorted(stays_in(files).user) == ["007", "7", "9" * 19]


def test_empty_shares_spoil_neither_the_zone_nor_the_legend(stays_in, tmp_path, monkeypatch):
    monkeypatch.setattr(file_stays, "RECORDS_PER_PARTITION", 0.25)
    output = tmp_path / "stays.parquet"
    stays = stays_in({"a.csv": HEADER + STAY}, TIME_ZONE="+08:00", UNMARKED_TIMES=0, OUTPUT=output)
    assert [time.isoformat() for time in stays.arrival] == ["2024-03-26T16:00:00+08:00"]
    saved = QgsVectorLayer(str(output))
    assert {entry.label() for entry in saved.renderer().categories()} == {"Home", "Work", "Other"}
    assert stays_in({}, DURATION=61).empty


def test_web_mercator_is_measured_on_the_ground(stays_in):
    text = STAY.replace("5000000", "8399738").replace("09:00:00,500000", "09:00:00,500990")
    stays = stays_in({"a.csv": HEADER + text}, CRS="EPSG:3857")
    assert shapely.get_coordinates(stays.geometry)[0] == pytest.approx(
        [500_495, 8_399_738], abs=0.1
    )


def test_parquet_times_keep_their_zone(stays_in):
    times = pd.to_datetime(["2024-03-26 08:00", "2024-03-26 09:00"]).tz_localize("Asia/Shanghai")
    stays = stays_in({"a.parquet": pd.DataFrame({"user": 1, "time": times, "x": 5e5, "y": 5e6})})
    assert stays.arrival[0].isoformat() == "2024-03-26T08:00:00+08:00"


def test_bad_rows_are_named_by_file_and_line_in_the_log_alone(stays_in, tmp_path):
    filler = "b,2024-03-26 07:00:00,500000,5000000,\n" * 20_000
    dirt = '\nc,yesterday,1,2,\nc,2024-03-26 08:00:00,1,2,3,4\nc,2024-03-26 08:00:00,1,2,"open\n'
    log, short = Log(), STAY.replace(",\n", "\n")
    stays = stays_in({"Alice.csv": HEADER + filler + dirt + short}, log, REPORT=tmp_path / "r.html")
    assert spans(stays) == ["08:00-09:00"]
    assert (
        "'Alice.csv': value(s) of column 'time' are not times, first 'yesterday' in line 20,003"
        in log.text
    )
    assert "'Alice.csv': line(s) have more values than the header, first line 20,004" in log.text
    assert "no user" not in log.text
    assert "Alice" not in (tmp_path / "r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("b.csv", "person,time,x,y\n1,2,3,4\n", "'b.csv' has no column 'user'"),
        ("b.csv", "", "'b.csv' is empty"),
        ("b.parquet", b"PAR1 cut short", "'b.parquet' cannot be read"),
        ("b.csv.gz", gzip.compress((HEADER + STAY * 9000).encode())[:-20], "'b.csv.gz' cannot be"),
        ("b.csv", HEADER + STAY.replace("2024-03-26", "03/04/2024"), "'03/04/2024'.*DATE_ORDER"),
        ("b.csv", HEADER + STAY.replace("2024-03-26", "45/67/2024"), "'b.csv'.*'45/67/2024'"),
        ("b.csv", (HEADER + STAY).encode("utf-16"), "'b.csv' is UTF-16, or neither text"),
        ("b.csv", HEADER + STAY.replace(":00,", ":00Z,"), "state an offset.*TIME_ZONE"),
        ("0.csv", HEADER + "a,noon,1,2,\n", "'0.csv', column 'time': most values are not times"),
    ],
    ids=[
        "column",
        "empty",
        "parquet",
        "gzip",
        "dates",
        "no dates",
        "binary",
        "zones",
        "times",
    ],
)
def test_a_bad_file_is_named(stays_in, name, content, message):
    with pytest.raises(QgsProcessingException, match=message):
        stays_in({"a.csv": HEADER + STAY, name: content})


def test_the_output_may_not_replace_one_of_the_files(stays_in, tmp_path):
    with pytest.raises(QgsProcessingException, match="would overwrite"):
        stays_in({"a.csv": HEADER + STAY}, OUTPUT=tmp_path / "records/a.csv")


@pytest.mark.parametrize("failing", ["records-3", "stays-2"])
def test_a_full_disk_is_named_and_leaves_nothing(city, work, tmp_path, monkeypatch, failing):
    save = file_tasks._save

    def until_full(path, schema, batches):
        save(path, schema, batches)
        if path.name.startswith(failing):
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(file_tasks, "_save", until_full)
    with pytest.raises(QgsProcessingException, match="No space left.*WORK_FOLDER"):
        run("staypointsfiles", **phone_records(city), WORK_FOLDER=work, OUTPUT=tmp_path / "s.gpkg")
    assert list(tmp_path.iterdir()) == [work]


def test_too_many_records_for_a_temporary_layer_are_refused_at_once(city, monkeypatch):
    limit = "urbimetry.algorithms.mobility.stay_points_files.MOST_RECORDS_TO_MEMORY"
    monkeypatch.setattr(limit, 1000)
    with pytest.raises(QgsProcessingException, match="Save OUTPUT to a .parquet"):
        run("staypointsfiles", **phone_records(city))


def test_too_little_room_is_found_before_the_work(city, work, monkeypatch):
    monkeypatch.setattr(file_stays, "_WORKING_BYTES_A_RECORD", 10**12)
    with pytest.raises(QgsProcessingException, match="GB free. Set WORK_FOLDER"):
        run("staypointsfiles", **phone_records(city), WORK_FOLDER=work)


@pytest.mark.parametrize("moment", [15, 60])
def test_a_cancel_leaves_nothing(city, work, tmp_path, moment):
    log = Log()
    log.progressChanged.connect(
        lambda percent: percent > moment and log.cancel(), Qt.ConnectionType.DirectConnection
    )
    with pytest.raises(QgsProcessingException, match="Cancelled"):
        run(
            "staypointsfiles",
            log,
            **phone_records(city),
            WORK_FOLDER=work,
            OUTPUT=tmp_path / "s.gpkg",
        )
    time.sleep(0.2)  # for the tasks that were running
    assert list(tmp_path.iterdir()) == [work]


@given(st.lists(st.integers(0, 10**15), min_size=1, max_size=30))
def test_every_spelling_of_an_id_is_dealt_to_one_share(ids):
    def shares(values):
        plain = plain_ids(column_of(pa.table({"id": values}), "id"), "")
        rows = pa.record_batch({"id": plain, "row": np.arange(len(ids))})
        return [share["row"].to_pylist() for share in partition_by_user(rows, "id", 7)]

    for spelling in ("{}", " {}\xa0", "{}.0", "{},00", "{:,}"):
        assert shares([spelling.format(n) for n in ids]) == shares(ids)


@pytest.mark.parametrize("spelling", ["{}000", "user.{}@example.org", "用户{}"])
def test_shares_are_even(spelling):
    rows = pa.record_batch({"id": [spelling.format(n) for n in range(8000)]})
    assert max(map(len, partition_by_user(rows, "id", 8))) < 1200


@pytest.mark.parametrize("zone", ["", "Europe/Paris"])
@pytest.mark.parametrize("dates", [("03/04/2024", "25/04/2024"), ("04/03/2024", "04/25/2024")])
def test_one_file_settles_the_date_order_of_another(stays_in, dates, zone):
    files = {f"{n}.csv": HEADER + STAY.replace("2024-03-26", day) for n, day in enumerate(dates)}
    stays = stays_in(files, TIME_ZONE=zone)
    assert [f"{time:%d %b}" for time in stays.arrival] == ["03 Apr", "25 Apr"]


@pytest.mark.parametrize("zone", ["", "+08:00"])
def test_packed_times_after_midnight_are_read_like_those_of_the_rest(stays_in, zone):
    clocks = {"a.csv": (5, 40), "b.csv": (815, 4500), "c.csv": (13_000, 230_000)}
    files = {
        name: "user,day,time,x,y\n" + "".join(f"{name},20240326,{t},5e5,5e6\n" for t in times)
        for name, times in clocks.items()
    }
    stays = stays_in(files, DATE_FIELD="day", DURATION=0.5, TIME_ZONE=zone)
    assert list(stays.minutes) == pytest.approx([35 / 60, 36.75, 1290])


@pytest.mark.parametrize(
    "text",
    [
        (HEADER + STAY).replace("\n", "\r"),
        "note,user,time,x,y\n" + STAY.replace(",\n", "\n").replace("a,", '"two,\n""lines""",a,'),
    ],
    ids=["old Mac", "line breaks in values"],
)
def test_what_opens_as_a_layer_is_read_here_too(stays_in, text):
    log = Log()
    assert spans(stays_in({"a.csv": text}, log)) == ["08:00-09:00"]
    assert not log.warnings


@given(st.text('a1,"\n\r ', max_size=30))
def test_any_lines_give_rows_or_a_clear_error(tmp_path_factory, text):
    path = tmp_path_factory.getbasetemp() / "fuzzed.csv"
    path.write_bytes(f"{HEADER}{STAY}{text}\n".encode())
    with suppress(InputError):
        (piece,) = record_files.cut_file(path, ["user", "time"])
        assert next(piece.chunks()).columns["user"].to_pylist()[:2] == ["a", "a"]


def test_files_of_other_kinds_are_counted(stays_in):
    log = Log()
    stays_in({"a.csv": HEADER + STAY, "b.txt": HEADER + STAY}, log)
    assert "Left out: 1 file(s) whose names do not end in .csv" in log.text


def test_utc_far_from_greenwich_follows_the_longitude(stays_in):
    stays = stays_in({"a.csv": HEADER + STAY.replace(":00,", ":00Z,")}, CRS="EPSG:32650")
    assert spans(stays) == ["16:00-17:00"]


def test_an_id_that_a_spreadsheet_respelt_is_one_user(stays_in, monkeypatch):
    monkeypatch.setattr(file_stays, "RECORDS_PER_PARTITION", 0.25)
    spellings = {8: "12000", 9: '"12,000"', 10: "1.2E+04", 11: "NULL", 12: "NULL"}
    files = {
        f"{h}.csv": f"{HEADER}{id},2024-03-26 {h}:00,5e5,5e6,\n" for h, id in spellings.items()
    }
    assert spans(stays_in(files)) == ["08:00-10:00"]


def test_files_of_plain_text_in_two_encodings_hold_one_user(stays_in):
    first, second = (
        HEADER + line + "\n" for line in STAY.replace("a,", "Bäckerei Café,").split("\n")[:2]
    )
    stays = stays_in({"1.txt": first.encode("cp1252"), "2.txt": second})
    assert [unicodedata.normalize("NFC", user) for user in stays.user] == ["Bäckerei Café"]
    assert list(stays.minutes) == [60]
