import math
from pathlib import Path

import networkx as nx
import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from qgis.core import QgsProcessingException

from cases.mobility import phone_records
from support import Log, cells, frame, layer, run
from support.tracks import CORNER, TAXI_ENDS, assert_same_stays, lines, plain_links, points
from urbimetry.core.errors import InputError
from urbimetry.core.mobility.flows.day_links import add_up, link_visits
from urbimetry.core.mobility.flows.places import Places
from urbimetry.core.mobility.flows.visits import Visits
from urbimetry.core.progress import Progress
from urbimetry.core.tables.times.periods import Period, parse_periods
from urbimetry.layers.reading import plain_file

EAST = {"A": 0, "B": 1000, "C": 3000, "D": 7000}
# A-B twice, A-C, B-C: degrees 3, 3, 2, and degree products 9, 6, 6.
TWO_DAYS_OUT = [
    (1, "08:00", "A"),
    (1, "09:00", "B"),
    (1, "18:00", "C"),
    (2, "07:00", "A"),
    (2, "12:00", "B"),
]


def network(rows, log=None, **parameters):
    """Rows are a user, an arrival, perhaps a departure, and a place."""
    names = [*["user", "arrival", "departure"][: len(rows[0]) - 1], "place"]
    stays = points([(*row, EAST[row[-1]]) for row in rows], names)
    return tables(log, INPUT=stays, PLACE_FIELD="place", **parameters)


def tables(log=None, **parameters):
    result = run("flownetwork", log, LINKS="TEMPORARY_OUTPUT", **parameters)
    links = frame(result["LINKS"]).set_index(["origin", "destination"])
    return frame(result["OUTPUT"]).set_index("place"), links


def counts(links):
    return {origin + end: count for (origin, end), count in links["count"].items()}


def test_strength_and_flows_equal_the_hand_calculation():
    places, links = network([*TWO_DAYS_OUT, (3, "08:00", "C"), (3, "09:00", "D")])
    assert counts(links) == {"AB": 2, "AC": 1, "BC": 1, "CD": 1}
    assert list(places.degree) == [3, 3, 3, 1]
    alpha = 5 / (1 + 1 + 3 + 2 + 4)
    ab, ac, bc = (math.exp(-alpha * km) for km in (1, 3, 2))
    assert list(links.strength) == pytest.approx([ab, ac, bc, 0])
    assert list(places.inflow) == pytest.approx([0, 2 * ab, ac + bc, 0])
    assert list(places.outflow) == pytest.approx([2 * ab + ac, bc, 0, 0])
    assert links.geometry["B", "C"].coords[0][0] == CORNER[0] + 1000


@pytest.mark.parametrize(
    ("function", "alpha", "strength"),
    [
        (0, 0.5, math.exp(-1.5)),
        (1, 2, 1 / 9),
        (2, 0.1, math.exp(-0.9)),
        (0, 0, math.exp(-1)),
        (1, 0, 3 ** -(1 + 1 / math.log(30))),
        (2, 0, math.exp(-0.5)),
    ],
)
def test_decay_functions_on_one_link_of_3_km(function, alpha, strength):
    rows = [(1, "08:00", "A"), (1, "09:00", "C")]
    _, links = network(rows, DECAY_FUNCTION=function, DECAY=alpha)
    assert list(links.strength) == pytest.approx([strength])


def test_consecutive_links_skip_no_stay():
    assert counts(network(TWO_DAYS_OUT, LINK_RULE=1)[1]) == {"AB": 2, "BC": 1}


@pytest.mark.parametrize("rule", [0, 1])
def test_one_persons_last_stay_is_not_linked_to_the_nexts_first(rule):
    rows = [(1, "08:00", "A"), (1, "09:00", "B"), (2, "10:00", "C"), (2, "11:00", "D")]
    assert counts(network(rows, LINK_RULE=rule)[1]) == {"AB": 1, "CD": 1}


def test_a_nights_stay_starts_the_next_mornings_commute():
    rows = [
        (1, "2024-03-25 12:00", "2024-03-25 17:00", "C"),
        (1, "2024-03-25 19:00", "07:30", "A"),
        (1, "08:30", "17:00", "B"),
    ]
    assert counts(network(rows)[1]) == {"CA": 1, "AB": 1}


def test_days_are_local():
    rows = [(1, "15:00", "A"), (1, "17:00", "B"), (1, "2024-03-27 01:00", "C")]
    assert counts(network(rows)[1]) == {"AB": 1}
    assert counts(network(rows, TIME_ZONE="Asia/Shanghai", UNMARKED_TIMES=0)[1]) == {"BC": 1}


def test_periods_split_the_flows_by_arrival():
    places, links = network(TWO_DAYS_OUT, PERIODS="7-10; 10:00-07:00")
    assert list(links.count_0700_1000) == [1, 0, 0]
    assert list(links.count_1000_0700) == [1, 1, 1]
    np.testing.assert_allclose(places.inflow_0700_1000 + places.inflow_1000_0700, places.inflow)


@pytest.mark.parametrize("text", ["morning", "7-25", "07:60-09:00", "24:30-01:00", "7"])
def test_a_wrong_period_is_quoted(text):
    with pytest.raises(InputError, match=f"'{text}' in PERIODS"):
        parse_periods(text)


def test_periods_as_people_type_them():
    assert parse_periods(" 0730 TO 9.15,22-24:00\n6h30-7, ") == [
        Period(450, 555),
        Period(1320, 1440),
        Period(390, 420),
    ]


@given(st.text("0123456789:.-, toh", max_size=14) | st.text())
def test_any_period_text_parses_or_gets_a_clear_error(text):
    try:
        assert all(0 <= edge <= 1440 for p in parse_periods(text) for edge in (p.start, p.end))
    except InputError as error:
        assert "PERIODS" in str(error)


def test_without_a_place_field_places_are_the_centres_of_grid_cells():
    rows = [(1, "08:00", 10), (1, "09:00", 490), (1, "10:00", 1200)]
    places, links = tables(INPUT=points(rows, ["user", "arrival"]))
    assert [point.x - CORNER[0] for point in places.geometry] == [250, 1250]
    assert list(links["count"]) == [2]


def test_stays_that_lack_something_are_counted():
    rows = [
        (1, "08:00", "A", 0),
        (1, "09:00", "B", 900),
        (1, None, "B", 900),
        (1, "10:00", None, 0),
    ]
    log = Log()
    tables(log, INPUT=points(rows, ["user", "arrival", "place"]), PLACE_FIELD="place")
    assert "1 stays with no time" in log.text
    assert "1 stays with no place" in log.text


def test_no_links_and_no_input_are_explained():
    with pytest.raises(QgsProcessingException, match="no links"):
        network([(1, "08:00", "A"), (2, "09:00", "B")])
    with pytest.raises(QgsProcessingException, match="either stays .INPUT. or trips"):
        run("flownetwork")


def test_trips_count_by_their_field_and_those_that_go_nowhere_are_counted():
    ends = [(0, 1000), (0, 1100), (1000, 0), (20, 20)]
    log = Log()
    places, links = tables(log, TRIPS=lines({"n": [2, 3, 1, 9]}, ends), COUNT_FIELD="n")
    assert list(links["count"]) == [5, 1]
    assert list(places.inflow) == pytest.approx([1 / math.e, 5 / math.e])
    assert "1 trips that start and end at one place" in log.text


def test_shenzhens_taxi_trips_are_all_linked_or_counted(data):
    log, trips = Log(), data / "shenzhen_taxi_od/taxi_od.csv"
    timed = {"TRIP_TIME_FIELD": "stime", "PERIODS": "0-12, 12-24"}
    _, links = tables(log, TRIPS=trips, **TAXI_ENDS, **timed)
    assert f"{5088 - links['count'].sum()} trips that start and end at one place" in log.text
    assert (links.count_0000_1200 + links.count_1200_2400 == links["count"]).all()


def test_centralities_and_graphml_equal_networkx(tmp_path):
    rows = [*TWO_DAYS_OUT, (3, "08:00", "C"), (3, "09:00", "D"), (3, "10:00", "A")]
    places, links = network(rows, CENTRALITIES=True, GRAPH=tmp_path / "flows.graphml")
    graph = nx.read_graphml(tmp_path / "flows.graphml")
    assert nx.get_edge_attributes(graph, "count") == links["count"].to_dict()
    assert nx.get_node_attributes(graph, "inflow") == places.inflow.to_dict()
    between = nx.betweenness_centrality(graph, weight=lambda a, b, link: 1 / link["count"])
    assert places.betweenness.to_dict() == pytest.approx(between)
    assert places.pagerank.to_dict() == pytest.approx(nx.pagerank(graph, weight="count"), abs=1e-4)


def linked(people, arrival, departure, places, consecutive=False):
    visits = Visits(
        people, arrival, (departure // 86_400).astype(np.int32), places.astype(np.int32)
    )
    count = places.max() + 1
    nodes = Places(pd.RangeIndex(count), np.zeros((count, 2)))
    return add_up(link_visits(visits, nodes, [], consecutive, Progress()), Progress())


@given(st.integers(0, 10_000), st.booleans())
def test_shuffled_stays_over_several_days_equal_the_plain_loop(seed, consecutive):
    random = np.random.default_rng(seed)
    arrival, departure = np.cumsum(random.choice([1800.0, 7200, 50_000], (40, 2))).reshape(-1, 2).T
    order, users, places = (
        random.permutation(40),
        random.integers(2, size=40),
        random.integers(6, size=40),
    )
    stays = pd.DataFrame({"user": users, "place": places})
    stays["arrival"], stays["departure"] = (
        pd.to_datetime(t, unit="s") for t in (arrival, departure)
    )
    counted = linked(users[order], arrival[order], departure[order], places[order], consecutive)
    assert dict(counted.counts.todok().items()) == plain_links(stays, consecutive)


def test_very_many_stays_in_one_day_are_not_quadratic():
    count = 200_000
    seconds = np.arange(count) * 0.4
    counted = linked(np.zeros(count, int), seconds, seconds, np.arange(count) % 2)
    assert counted.counts.sum() == (count // 2) ** 2
    assert counted.people.max() == 1
    with pytest.raises(InputError, match="LINK_RULE"):
        linked(np.zeros(count, int), seconds, seconds, np.arange(count))


@pytest.mark.parametrize(("place_field", "name"), [("place", "s.parquet"), (None, "s.gpkg")])
def test_stays_read_in_parts_give_the_same_network(city, tmp_path, monkeypatch, place_field, name):
    records = phone_records(city) | {"TIME_ZONE": "Asia/Shanghai", "OUTPUT": tmp_path / name}
    saved = run("staypoints", **records)["OUTPUT"]
    whole = tables(INPUT=saved, PLACE_FIELD=place_field)
    monkeypatch.setattr(plain_file, "FEATURES_PER_PART", 1001)
    monkeypatch.setattr("urbimetry.core.mobility.flows.visits._NAMES_PER_SHARE", 300)
    monkeypatch.setattr("urbimetry.core.mobility.stays.tracks._ROWS_PER_BATCH", 250)
    for one, other in zip(whole, tables(INPUT=saved, PLACE_FIELD=place_field), strict=True):
        pd.testing.assert_frame_equal(one.drop(columns="geometry"), other.drop(columns="geometry"))


def test_the_sample_citys_surfaces_are_those_of_kriging_its_places(city):
    both = city.result("gravityflowkriging")
    for name in ("inflow", "outflow"):
        alone = run(
            "kriging", INPUT=city.result("flownetwork")["OUTPUT"], FIELD=name, CELL_SIZE=100
        )
        expected = cells(alone["OUTPUT"]).clip(0)
        np.testing.assert_allclose(cells(both[name.upper()]), expected, rtol=1e-4, atol=1e-3)


def test_geolifes_stays_are_told_that_they_are_too_few(data, tmp_path):
    fields = {"USER_FIELD": "user", "TIME_FIELD": "datetime", "X_FIELD": "lon", "Y_FIELD": "lat"}
    fixes = {"INPUT": data / "geolife/points.csv", "CRS": "EPSG:4326", "TIME_ZONE": "+08:00"}
    stays, log = run("staypoints", **fixes, **fields)["OUTPUT"], Log()
    result = run("gravityflowkriging", log, INPUT=stays, REPORT=tmp_path / "report.html")
    assert np.nanmin(cells(result["INFLOW"])) >= 0
    assert "too few for a useful surface" in " ".join(log.warnings)
    assert "too few for a useful surface" in Path(result["REPORT"]).read_text(encoding="utf-8")


def test_days_of_times_in_utc_far_from_greenwich_follow_the_longitude():
    rows = [(1, "2024-03-25 23:00Z", "A", 0), (1, "2024-03-26 01:00Z", "B", 1000)]
    stays = points(rows, ["user", "arrival", "place"], crs="EPSG:32650")
    assert counts(tables(INPUT=stays, PLACE_FIELD="place")[1]) == {"AB": 1}


def test_the_order_of_the_fixes_changes_no_stay_or_flow(city, tmp_path):
    records = pd.read_csv(city / "phone_records.csv").sample(frac=1, random_state=0)
    records.to_csv(tmp_path / "shuffled.csv", index=False)
    stays = run("staypoints", **phone_records(city) | {"INPUT": tmp_path / "shuffled.csv"})
    assert_same_stays(frame(stays["OUTPUT"]), frame(city.result("staypoints")["OUTPUT"]))
    places = tables(INPUT=stays["OUTPUT"], PLACE_FIELD="place")[0]
    assert list(places.inflow) == list(frame(city.result("flownetwork")["OUTPUT"]).inflow)


def test_trips_with_an_end_at_0_0_have_no_place():
    trips = {"slon": 114.0, "slat": 22.5, "elon": [114.1, 0], "elat": [22.5, 0]}
    log = Log()
    assert len(tables(log, TRIPS=layer(trips), **TAXI_ENDS)[0]) == 2
    assert "1 trips with no origin or no destination" in log.text


def test_a_cell_centred_on_a_grid_place_is_no_spike(city):
    # Cells of 100 m have their centres on those of the 500 m places.
    stays = city.result("staypoints")["OUTPUT"]
    surface = cells(
        run("gravityflowkriging", INPUT=stays, CELL_SIZE=100, NUGGET=1, PARTIAL_SILL=1, RANGE=5000)[
            "INFLOW"
        ]
    )
    assert np.abs(np.diff(surface)).max() < 0.1 * surface.max()
