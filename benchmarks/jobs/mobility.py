import resource
import time
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow.csv
import pyarrow.parquet
import shapely

from ...core.progress import Progress
from ...core.tables.times.readings import Times
from ...sample.city import CRS, City
from ...sample.datasets import SampleLayer
from ...sample.parts import land
from ...sample.parts.phones import RECORDS_A_DAY, PhoneNetwork
from .. import mobility_peers as peers
from ..harness import Bench
from ..mobility_data import write_gps_tracks, write_phone_records

COLUMNS = {
    "USER_FIELD": "user",
    "TIME_FIELD": "time",
    "X_FIELD": "lon",
    "Y_FIELD": "lat",
    "CRS": "EPSG:4326",
}
TOWERS = COLUMNS | {"PLACE_FIELD": "tower"}


def bench_staypoints(bench: Bench) -> None:
    from ...core.mobility.stays.detection import find_stays
    from ...core.mobility.stays.types import Fixes, StayRules

    few, many = (_phone_records(bench, f"{n}.csv", n) for n in (50_000, 1_000_000))
    label = "phone records, CSV to GeoPackage"
    _against_trackintel(bench, f"{50_000 * bench.scale:,.0f} {label}", few, TOWERS, 2)
    bench.rows[-1].note += "; at the size that trackintel does in seconds"
    parameters = TOWERS | {"INPUT": many, "OUTPUT": bench.path("stays.gpkg")}
    bench.tool(f"{bench.scale:g}M {label}", "staypoints", parameters)

    tracks = bench.folder / "tracks.csv"
    write_gps_tracks(bench.data("geolife/points.csv"), round(1e6 * bench.scale), tracks)
    label = f"{bench.scale:g}M GPS fixes in long tracks, CSV to GeoPackage"
    _against_trackintel(bench, label, str(tracks), COLUMNS, 40)

    table = pyarrow.csv.read_csv(many).to_pandas()

    def in_memory() -> None:
        seconds = table["time"].to_numpy("datetime64[s]").astype(float)
        xy = np.column_stack([table["lon"], table["lat"]])
        fixes = Fixes(pd.Categorical(table["user"]), Times(seconds, None), xy)
        find_stays(fixes, StayRules(500, 30, 1440, False, 300, 0), Progress())

    label = f"`staypoints`: {bench.scale:g}M phone records, in memory"
    row = bench.call(label, in_memory, {"TransBigData": lambda: peers.transbigdata_stays(table)})
    row.note = "The peer's grid method is cruder, and finds other stays"


def bench_staypointsfiles(bench: Bench) -> None:
    _against_reading(bench, 3_500_000)


def bench_flownetwork(bench: Bench) -> None:
    stays, output, theirs = (
        _stays(bench, 8, 50_000),
        bench.path("places.gpkg"),
        bench.path("p.gpkg"),
    )
    label = f"the stays of {50_000 * bench.scale:,.0f} people"
    parameters = {"INPUT": stays, "PLACE_FIELD": "place", "OUTPUT": output}
    peer = {"GeoPandas": lambda: peers.pandas_flows(stays).to_file(theirs)}
    if bench.tool(label, "flownetwork", parameters, peer).peers:
        ours, expected = (_read(file).set_index("place")["inflow"] for file in (output, theirs))
        np.testing.assert_allclose(ours, expected[ours.index], rtol=1e-6)


def bench_gravityflowkriging(bench: Bench) -> None:
    stays = _stays(bench, 1, 20_000)
    parameters = {"INPUT": stays, "PLACE_FIELD": "place", "CELL_SIZE": 50}
    parameters |= {name: bench.path(f"{name}.tif") for name in ("INFLOW", "OUTFLOW")}
    label = f"the stays of {20_000 * bench.scale:,.0f} people, to two 50 m surfaces"
    peer = {"GeoPandas and PyKrige": lambda: peers.pykrige_flow_surfaces(stays, 50)}
    bench.tool(label, "gravityflowkriging", parameters, peer).note = "Each fits its own variogram"


def bench_aggregateflows(bench: Bench) -> None:
    city, count = City(0.25), round(200_000 * bench.scale)
    random, blocks = city.random("trips"), city.blocks
    ends = [city.scatter(blocks[name], count, random) for name in ("residents", "jobs")]
    counts = pd.DataFrame({"count": random.integers(1, 9, count)})
    trips = bench.save(
        "trips.gpkg", SampleLayer("", counts, shapely.linestrings(np.stack(ends, 1)))
    )
    zones, output = bench.save("zones.gpkg", land.zones(city)), bench.path("flows.gpkg")
    parameters = {"INPUT": trips, "ZONES": zones, "ZONE_FIELD": "zone_id", "OUTPUT": output}
    peer = {"GeoPandas": lambda: peers.geopandas_zone_flows(trips, zones, bench.path("p.gpkg"))}
    if bench.tool(f"{count:,} links, 60 zones", "aggregateflows", parameters, peer).peers:
        ours, theirs = (_read(file)["count"] for file in (output, bench.path("p.gpkg")))
        np.testing.assert_allclose(ours, theirs, atol=8)  # a link that ends on a border may differ


def bench_full_trackintel(bench: Bench) -> None:
    records = _phone_records(bench, "records.csv", 1_000_000)
    label = f"{bench.scale:g}M phone records, CSV to GeoPackage, beside trackintel"
    _against_trackintel(bench, label, records, TOWERS, 100)


def bench_full_diary(bench: Bench) -> None:
    names = {"user_id": "user", "timestamp": "time", "longitude": "lon", "latitude": "lat"}
    fixes = pd.read_csv(bench.data("ssi_gps_diary/points.csv.gz")).rename(columns=names)
    fixes.to_csv(source := bench.path("fixes.csv"), index=False)
    times = pd.to_datetime(fixes["time"])

    def agreement(stays: pd.DataFrame, user: str, start: str, end: str) -> str:
        still = np.zeros(len(fixes), bool)
        for who, since, until in stays[[user, start, end]].itertuples(index=False):
            still |= (fixes["user"] == who) & times.between(since, until)
        return f"{(still == fixes['stop']).mean():.2%}"

    output, theirs = bench.path("stays.gpkg"), bench.path("trackintel.gpkg")
    for metres, minutes in ((500, 30), (200, 10), (100, 5)):
        settings = {"INPUT": source, "DISTANCE": metres, "DURATION": minutes, "OUTPUT": output}
        peer = {"trackintel": partial(peers.trackintel_stays, source, theirs, metres, minutes)}
        label = f"{len(fixes):,} GPS fixes with a diary, {metres} m and {minutes} min"
        if (row := bench.tool(label, "staypoints", COLUMNS | settings, peer)).peers:
            row.note = (
                f"{agreement(_read(output), 'user', 'arrival', 'departure')} agree with the diary; "
                f"trackintel {agreement(_read(theirs), 'user_id', 'started_at', 'finished_at')}"
            )


def bench_full_csv(bench: Bench) -> None:
    _against_reading(bench, 35_000_000)


def bench_full_beijing(bench: Bench) -> None:
    people, cells_across = (
        round(346_302_792 * bench.scale / RECORDS_A_DAY),
        round(4325 * bench.scale**0.5),
    )
    city = City(116.6 * bench.scale)
    network = PhoneNetwork(city, round(20_978 * bench.scale))
    write_phone_records(network, people, records := bench.folder / "records")
    west, south = city.bounds[:2]
    extent = f"{west},{west + 30 * cells_across},{south},{south + 30 * cells_across} [{CRS}]"
    surfaces = {name: bench.path(f"{name}.tif") for name in ("INFLOW", "OUTFLOW")}
    stays, steps = bench.folder / "stays.parquet", [0.0]

    def whole_study() -> None:
        steps[:] = [time.perf_counter()]
        _run("staypointsfiles", TOWERS, INPUT=str(records), OUTPUT=str(stays))
        steps.append(time.perf_counter())
        grid = {"EXTENT": extent, "CELL_SIZE": 30}
        _run("gravityflowkriging", surfaces | grid, INPUT=str(stays), PLACE_FIELD="place")
        steps.append(time.perf_counter())

    row = bench.call(
        f"`staypointsfiles` and `gravityflowkriging`: {people * RECORDS_A_DAY:,} Parquet records "
        f"of {people:,} users at {network.tower_count:,} towers, to two surfaces of "
        f"{cells_across**2:,} cells",
        whole_study,
    )
    row.note = (
        f"{pyarrow.parquet.read_metadata(stays).num_rows:,} stays in {steps[1] - steps[0]:.0f} s, "
        f"flows and surfaces in {steps[2] - steps[1]:.0f} s; the whole process peaks at "
        f"{resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:,.0f} MB"
    )


def _run(tool: str, settings: dict[str, Any], **more: Any) -> None:
    import processing

    processing.run(f"urbimetry:{tool}", settings | more)


def _read(path: str) -> Any:
    import geopandas

    return geopandas.read_file(path, layer=0)


def _phone_records(bench: Bench, name: str, records: int, city_size: float = 8) -> str:
    people = round(records * bench.scale / RECORDS_A_DAY)
    write_phone_records(PhoneNetwork.of(City(city_size)), people, bench.folder / name)
    return bench.path(name)


def _stays(bench: Bench, city_size: float, people: int) -> str:
    records = _phone_records(bench, "records", people * RECORDS_A_DAY, city_size)
    _run("staypointsfiles", TOWERS, INPUT=records, OUTPUT=bench.path("stays.gpkg"))
    return bench.path("stays.gpkg")


def _against_trackintel(
    bench: Bench, label: str, source: str, columns: dict[str, str], goal: float
) -> None:
    ours, theirs = bench.path("stays.gpkg"), bench.path("trackintel.gpkg")
    # trackintel times a stay to the first fix outside, and has no filter for ping-pong.
    parameters = columns | {"INPUT": source, "OUTPUT": ours, "END_RULE": 1}
    peer = {"trackintel": partial(peers.trackintel_stays, source, theirs)}
    row = bench.tool(label, "staypoints", parameters, peer, goal)
    if row.peers:
        counts = len(_read(ours)), len(_read(theirs))
        np.testing.assert_allclose(*counts, rtol=0.2)
        row.note = "{:,} stays against its {:,}".format(*counts)


def _against_reading(bench: Bench, records: int) -> None:
    source = _phone_records(bench, "records.csv", records)
    parameters = TOWERS | {"INPUT": source, "OUTPUT": bench.path("stays.parquet")}
    label = f"{records * bench.scale / 1e6:g}M phone records, CSV to Parquet"
    peer = {"pyarrow, only reading": lambda: pyarrow.csv.read_csv(source)}
    row = bench.tool(label, "staypointsfiles", parameters, peer, goal=0.25)
    row.note = f"{Path(source).stat().st_size / 1e6:,.0f} MB of text"
