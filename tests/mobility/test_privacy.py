"""Reports get passed around: they name nobody, and show nothing that under five people share."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from support import frame, layer, run
from support.reports import page_text
from support.tracks import SQUARES, lines, points
from urbimetry.core.privacy import Tally, blurred, with_rare_pooled

EAST = {"HomeTower": 0, "BusyTower": 1500, "QuietTower": 2500}


def page(tool, tmp_path, **parameters):
    run(tool, REPORT=tmp_path / "report.html", **parameters)
    return page_text(tmp_path / "report.html")


def commuters():
    """Five people make one trip each to BusyTower, and four make ten each to QuietTower."""
    plans = [(n, 10, "BusyTower") for n in range(5)]
    plans += [(n, day, "QuietTower") for n in range(5, 9) for day in range(10, 20)]
    rows = [
        (f"Person{n}", f"2024-03-{day} {time}", place, EAST[place])
        for n, day, work in plans
        for time, place in (("07:00", "HomeTower"), ("09:00", work))
    ]
    return {"INPUT": points(rows, ["user", "arrival", "place"]), "PLACE_FIELD": "place"}


@pytest.mark.parametrize("tool", ["flownetwork", "gravityflowkriging"])
def test_a_link_needs_five_people_however_many_trips_they_make(tool, tmp_path):
    text = page(tool, tmp_path, **commuters())
    assert "BusyTower" in text
    assert "QuietTower" not in text
    assert "Person" not in text


def test_flow_layers_and_the_graph_carry_no_user_ids(tmp_path):
    graph = tmp_path / "flows.graphml"
    result = run("flownetwork", **commuters(), LINKS="TEMPORARY_OUTPUT", GRAPH=graph)
    assert list(frame(result["LINKS"]).people) == [5, 4]
    tables = "".join(frame(result[name]).to_csv() for name in ("OUTPUT", "LINKS"))
    assert "Person" not in tables + graph.read_text()


def test_zone_flows_of_links_need_five_people_too(tmp_path):
    links = run("flownetwork", **commuters(), LINKS="TEMPORARY_OUTPUT")["LINKS"]
    zones = layer({"id": ["HomeZone", "BusyZone", "QuietZone"]}, SQUARES)
    text = page("aggregateflows", tmp_path, INPUT=links, ZONES=zones, ZONE_FIELD="id")
    assert "BusyZone" in text
    assert "QuietZone" not in text


@pytest.mark.parametrize(("riders", "shown"), [(None, False), ([1] * 9, False), (range(9), True)])
def test_trips_are_shown_only_if_five_people_are_known_to_make_them(riders, shown, tmp_path):
    trips = lines({"rider": list(riders or range(9))}, [(10, 1500)] * 9)
    known = {"PERSON_FIELD": "rider" if riders else None}
    text = page("flownetwork", tmp_path, TRIPS=trips, **known)
    assert ("1000_10000" in text, "Places by inflow" in text) == (shown, shown)
    zones = {"ZONES": layer({"id": ["HomeZone", "BusyZone", "C"]}, SQUARES), "ZONE_FIELD": "id"}
    assert ("BusyZone" in page("aggregateflows", tmp_path, INPUT=trips, **zones, **known)) == shown


@pytest.mark.parametrize("people", [4, 5])
def test_the_stays_of_a_few_people_are_not_plotted(people, tmp_path):
    rows = [(f"Person{n}", time, 0) for n in range(people) for time in ("08:00", "09:00")]
    fields = {"USER_FIELD": "user", "TIME_FIELD": "time"}
    text = page("staypoints", tmp_path, INPUT=points(rows, ["user", "time"]), **fields)
    assert ("Stays by" in text) == ("Grey: withheld" in text) == (people == 5)
    assert "Person" not in text


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 9)), min_size=1, max_size=80))
def test_what_is_withheld_cannot_be_found_by_subtraction(rows):
    classes, people = np.array(rows).T
    public = Tally.of(classes, 4, people).public
    behind_the_rest = len(set(people[~public[classes]]))
    assert not public.any() or behind_the_rest == 0 or behind_the_rest >= 5


def test_a_class_is_rare_by_its_people_and_not_by_its_rows():
    labels = pd.Categorical(["bus"] * 5 + ["yacht"] * 20 + ["horse", None])
    people = np.array([*range(5), *[7] * 20, 8, 9])
    pooled = with_rare_pooled(labels, people)
    assert dict(pooled.value_counts()) == {"bus": 5, "Rare answers": 21}


def test_a_number_of_few_people_gives_way_to_a_mean():
    values = np.array([1, 1, 1, 1, 1, 2, 3, 4, 9, 9, 9, 9, 9.0])
    people = np.array([0, 1, 2, 3, 4, 5, 6, 7, 8, 8, 8, 8, 8])
    assert list(blurred(values, np.array([0, 12]), people)) == [1, 3.8]
