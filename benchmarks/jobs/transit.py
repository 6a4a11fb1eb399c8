import contextlib
import io
import shutil
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely

from ...sample.city import CRS, City
from ...sample.datasets import SampleFile, SampleLayer
from ...sample.parts.transit import Transit
from ...sample.transit import buses
from ...sample.transit.buses import DAY, stamps, stop_points
from ...sample.transit.feed import gtfs
from ..harness import Bench

_PING_SECONDS = 10
_DAYS_PER_PART = 70
_PINGS_A_DAY, _TAPS_A_CARD_AND_DAY = 184_000, 1.5
"""In the city of size 1."""


def bench_stoparrivals(bench: Bench) -> None:
    transit = Transit(City(), round(bench.scale), _PING_SECONDS)
    parameters, pings = _arrival_job(bench, transit)
    theirs = bench.path("transbigdata.csv")
    peer = {"TransBigData": lambda: _busgps_arriveinfo(parameters["INPUT"], transit, theirs)}
    row = bench.tool(
        f"{pings:,} pings, {len(transit.lines)} lines", "stoparrivals", parameters, peer, 10
    )
    if row.peers:
        ours, other = _read(parameters["OUTPUT"]), pd.read_csv(theirs)
        other = other.rename(columns={"bus": "vehicle", "arrivetime": "arrival"})
        truth = transit.visits.assign(
            stop=transit.visits.stop + 1, arrival=stamps(transit.visits.arrival)
        )
        right, their_right = _share_near(ours, truth), _share_near(other, truth)
        assert right > 0.9 and _share_near(other, ours) > 0.8
        row.note = (
            f"Within 30 s of a true arrival: {right:.0%} of ours, {their_right:.0%} of theirs."
        )


def bench_tripchains(bench: Bench) -> None:
    import processing

    transit = Transit(City(), round(2 * bench.scale), cards=15_000)
    arrivals = _arrival_job(bench, transit)[0]
    processing.run("urbimetry:stoparrivals", arrivals)
    parameters, taps = _chain_job(bench, transit, arrivals)
    theirs = bench.path("pandas.gpkg")
    peer = {"pandas script": lambda: _chain_with_pandas(parameters, theirs)}
    row = bench.tool(f"{taps:,} taps", "tripchains", parameters, peer)
    if row.peers:
        ours, other = (_read(path).set_index("tap_id") for path in (parameters["OUTPUT"], theirs))
        ours = ours[ours.rule == "next boarding"]
        agreed = (other.alight_stop.reindex(ours.index) == ours.alight_stop).mean()
        assert agreed > 0.8, agreed
        row.note = (
            "No library does this job. The script has no last resort, confidence, weights or "
            f"loads; it agrees on {agreed:.0%} of the rides placed by the next boarding."
        )


def bench_findcommuters(bench: Bench) -> None:
    taps = Transit(City(), days=20, cards=round(10_000 * bench.scale)).bus_taps()
    parameters = {"INPUT": bench.save("taps.csv", taps), "CARD_FIELD": "card", "TIME_FIELD": "time"}
    parameters["OUTPUT"] = bench.path("cards.csv")

    def with_pandas() -> None:
        table = pd.read_csv(parameters["INPUT"], parse_dates=["time"]).sort_values(["card", "time"])
        table["day"] = (table.time - pd.Timedelta(hours=3)).dt.normalize()
        table = table[table.day.dt.weekday < 5]
        gap = table.groupby(["card", "day"]).time.diff()
        hour = (table.time - table.time.dt.normalize()) / pd.Timedelta(hours=1)
        peak = hour.between(6.5, 9, "left") | hour.between(16.5, 18, "left")
        table["peak"] = peak.astype(float).mask(gap < pd.Timedelta(hours=1))
        cards = table.groupby("card").agg(days=("day", "nunique"), peak=("peak", "mean"))
        cards["commuter"] = (cards.days >= 0.6 * table.day.nunique()) & (cards.peak > 0.5)
        cards.to_csv(bench.path("pandas.csv"))

    peer = {"pandas": with_pandas}
    if bench.tool(f"{len(taps.columns):,} taps", "findcommuters", parameters, peer).peers:
        ours, theirs = (pd.read_csv(bench.path(name)) for name in ("cards.csv", "pandas.csv"))
        assert (ours.commuter == theirs.commuter).all()


def bench_full_transit(bench: Bench) -> None:
    """Ten million pings and a million taps."""
    days = round(bench.scale * 1e7 / _PINGS_A_DAY)
    cards = round(0.1 * _PINGS_A_DAY / _TAPS_A_CARD_AND_DAY)
    transit = Transit(City(), days, _PING_SECONDS, cards)
    arrivals, pings = _arrival_job(bench, transit)
    chains, taps = _chain_job(bench, transit, arrivals)
    del transit
    bench.tool(f"{pings:,} pings", "stoparrivals", arrivals)
    bench.tool(f"{taps:,} taps", "tripchains", chains | {"JOURNEYS": bench.path("journeys.gpkg")})


def _arrival_job(bench: Bench, transit: Transit) -> tuple[dict[str, Any], int]:
    count, visits = 0, transit.visits
    with Path(bench.path("gps.csv")).open("wb") as file:  # in parts, to spare memory
        for _, part in visits.groupby(visits.arrival // (_DAYS_PER_PART * DAY)):
            columns, xy = buses.pings(transit.city, transit.lines, part, transit.ping_seconds)
            saved = Path(
                bench.save("part.csv", SampleLayer("", columns.assign(x=xy[:, 0], y=xy[:, 1])))
            )
            with saved.open("rb") as rows:
                if count:
                    rows.readline()
                shutil.copyfileobj(rows, file)
            saved.unlink()
            count += len(xy)
    parameters = {
        "INPUT": bench.path("gps.csv"),
        "GTFS": bench.save("gtfs.zip", SampleFile("", gtfs(transit.city, transit.lines))),
        "OUTPUT": bench.path("arrivals.gpkg"),
    }
    fields = {"VEHICLE_FIELD": "bus", "TIME_FIELD": "time", "LINE_FIELD": "route"}
    return parameters | fields | {"X_FIELD": "x", "Y_FIELD": "y", "CRS": CRS}, count


def _chain_job(
    bench: Bench, transit: Transit, arrivals: dict[str, Any]
) -> tuple[dict[str, Any], int]:
    taps = transit.bus_taps()
    parameters = {
        "INPUT": bench.save("taps.csv", taps),
        "ID_MAP": bench.save("id_map.csv", transit.id_map()),
        "ARRIVALS": arrivals["OUTPUT"],
        "GTFS": arrivals["GTFS"],
        "OUTPUT": bench.path("stages.gpkg"),
    }
    fields = {"CARD_FIELD": "card", "TIME_FIELD": "time", "LINE_FIELD": "line"}
    return parameters | fields | {"VEHICLE_FIELD": "fare_box"}, len(taps.columns)


def _read(path: str) -> pd.DataFrame:
    import geopandas

    return geopandas.read_file(path, layer=0)


def _share_near(arrivals: pd.DataFrame, others: pd.DataFrame) -> float:
    types = {"vehicle": int, "stop": int, "arrival": "datetime64[s]"}
    first, second = (
        t[list(types)].astype(types).sort_values("arrival") for t in (arrivals, others)
    )
    pairs = pd.merge_asof(
        first,
        second.assign(found=True),
        on="arrival",
        by=["vehicle", "stop"],
        direction="nearest",
        tolerance=pd.Timedelta(seconds=30),
    )
    return float(pairs.found.notna().mean())


def _busgps_arriveinfo(source: str, transit: Transit, target: str) -> None:
    """It takes one line and one day at a time, and tells neither directions nor runs apart."""
    import geopandas
    import transbigdata

    def in_degrees(geometry: Any, **columns: Any) -> Any:
        return geopandas.GeoDataFrame(columns, geometry=geometry, crs=CRS).to_crs(4326)

    gps, found = pd.read_csv(source, parse_dates=["time"]), []
    gps[["lon", "lat"]] = in_degrees(shapely.points(gps.x, gps.y)).get_coordinates()
    points = shapely.points(stop_points(transit.city))
    for line in transit.lines:
        stops = np.unique(line.stops)
        one_way = line.path[: len(line.path) // (1 + line.direction.max())]
        with contextlib.redirect_stdout(io.StringIO()), warnings.catch_warnings():
            warnings.simplefilter("ignore")
            arrivals = transbigdata.busgps_arriveinfo(
                gps[gps.route == line.name],
                in_degrees([shapely.LineString(one_way)]),
                in_degrees(points[stops], stop=stops + 1),
                ["bus", "time", "lon", "lat", "stop"],
                stopbuffer=30,
                mintime=60,
            )
        found.append(arrivals)
    pd.concat(found).to_csv(target)


def _chain_with_pandas(parameters: dict[str, Any], target: str) -> None:
    """The script that an analyst would write: clocks, both stops of each ride, and transfers."""
    import geopandas

    visits = _read(parameters["ARRIVALS"])
    times = (visits[["arrival", "departure"]] - pd.Timestamp(0)) / pd.Timedelta(seconds=1)
    visits = pd.concat(
        [visits[["vehicle", "run", "stop"]], times, visits.to_crs(CRS).get_coordinates()], axis=1
    ).sort_values("arrival")
    taps = pd.read_csv(parameters["INPUT"], dtype=str)
    taps["vehicle"] = taps.fare_box.map(
        pd.read_csv(parameters["ID_MAP"], dtype=str, index_col=0).in_gps
    )
    taps["seconds"] = (pd.to_datetime(taps.time) - pd.Timestamp(0)) / pd.Timedelta(seconds=1)
    stays, shifts, errors = visits.groupby("vehicle"), np.arange(-1800, 1801, 15), {}
    for vehicle, own in taps.groupby("vehicle").seconds:
        arrival, departure = stays.get_group(vehicle)[["arrival", "departure"]].to_numpy().T
        moments = own.to_numpy()[:: len(own) // 200 + 1] - shifts[:, None]
        stay = np.searchsorted(arrival, moments).clip(1) - 1
        errors[vehicle] = shifts[(moments <= departure[stay]).sum(axis=1).argmax()]
    taps["seconds"] -= taps.vehicle.map(errors)

    stages = pd.merge_asof(
        taps.sort_values("seconds"), visits, left_on="seconds", right_on="arrival", by="vehicle"
    ).sort_values(["card", "seconds"])
    days = stages.groupby(["card", stages.seconds // DAY])[["x", "y"]]
    stages[["next_x", "next_y"]] = days.shift(-1).fillna(days.transform("first"))
    ahead = stages.merge(visits, on="run", suffixes=("", "_off"))
    ahead["walk"] = np.hypot(ahead.x_off - ahead.next_x, ahead.y_off - ahead.next_y)
    ahead = ahead[ahead.arrival_off > ahead.arrival]
    near = ahead[ahead.walk <= 770]
    chained = near.loc[near.groupby("tap_id").walk.idxmin()]
    uses = stages.groupby(["card", "stop"]).size().rename("uses")
    usual = ahead[~ahead.tap_id.isin(chained.tap_id)].join(uses, ["card", "stop_off"], "inner")
    best = pd.concat([chained, usual.loc[usual.groupby("tap_id").uses.idxmax()]])
    best["geometry"] = shapely.linestrings(
        best[["x", "y", "x_off", "y_off"]].to_numpy().reshape(-1, 2, 2)
    )
    best = best[["tap_id", "stop_off", "arrival_off", "walk", "geometry"]]
    stages = stages[[*taps.columns, "stop"]].merge(best, "left", on="tap_id")
    before = stages[["card", "walk", "arrival_off"]].shift()
    soon = stages.seconds - before.arrival_off <= 16.9 * 60
    stages["journey"] = (~((stages.card == before.card) & (before.walk <= 500) & soon)).cumsum()
    stages = stages.rename(columns={"stop_off": "alight_stop"})
    geopandas.GeoDataFrame(stages, crs=CRS).to_file(target)
