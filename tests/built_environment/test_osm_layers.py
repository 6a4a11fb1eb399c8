import re
from pathlib import Path

import pytest
from qgis.core import QgsProcessingException

from support import Log, frame, run

OUTPUTS = ("POIS", "ROADS", "BUILDINGS", "LANDUSE", "STATIONS", "BUS_STOPS")


def layers(path, log=None, **settings):
    results = run("osmlayers", log, INPUT=path, **dict.fromkeys(OUTPUTS, "memory:"), **settings)
    return {name: frame(results[name]) for name in OUTPUTS}


def extract(folder, points=(), squares=()):
    """Each feature is its x in steps of about 11 m, and its tags. Ids fall, as in an editor."""
    nodes, ways = [], []

    def node(x, y, tags=""):
        nodes.append(f'<node id="{-1 - len(nodes)}" lon="{x / 1e4}" lat="{y / 1e4}">{tags}</node>')
        return f'<nd ref="{-len(nodes)}"/>'

    def written(tags):
        return "".join('<tag k="{}" v="{}"/>'.format(*tag.split("=")) for tag in tags.split("|"))

    for x, tags in points:
        node(x, 0, written(tags))
    for x, tags in squares:
        ring = [node(x + dx, dy) for dx, dy in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
        ways.append(f'<way id="{-1 - len(ways)}">{"".join(ring)}{ring[0]}{written(tags)}</way>')
    (folder / "town.osm").write_text(f'<osm version="0.6">{"".join(nodes + ways)}</osm>')
    return folder / "town.osm"


def test_shops_drawn_as_areas_are_pois_and_benches_are_not(tmp_path):
    points = [(0, "amenity=bench"), (5, "amenity=school;cafe|name=A"), (20, "shop=books|name=C")]
    squares = [(10, "shop=mall|name=B"), (20, "shop=books|name=C"), (30, "shop=vacant")]
    pois = layers(extract(tmp_path, points, squares))["POIS"]
    assert sorted(zip(pois["name"], pois["class"], strict=True)) == [
        ("A", "institutional"),
        ("B", "commercial"),
        ("C", "commercial"),
    ]


def test_a_station_counts_once_and_is_no_poi(tmp_path):
    points = [
        (0, "railway=station|name=North"),
        (10, "railway=station|name=north"),
        (5, "railway=halt"),
        (3, "railway=subway_entrance|name=North"),
        (15, "railway=station|name=Market"),
        (500, "railway=station|name=North"),
        (900, "railway=station|station=miniature"),
    ]
    squares = [(0, "railway=station|name=North Hall"), (200, "railway=station|name=South")]
    found = layers(extract(tmp_path, points, squares))
    assert sorted(found["STATIONS"]["name"].str.title()) == ["Market", "North", "North", "South"]
    assert found["POIS"].empty


def test_floors_and_heights_are_numbers(tmp_path):
    tags = ["building:levels=2.5", "height=12.13 m", "height=10 ft|building:levels=many"]
    squares = [(9 * n, f"building=yes|{tag}") for n, tag in enumerate(tags)]
    log = Log()
    buildings = layers(extract(tmp_path, squares=squares), log)["BUILDINGS"][::-1]
    assert buildings.floors.fillna(-1).tolist() == [2.5, -1, -1]
    assert buildings.height.fillna(-1).tolist() == pytest.approx([-1, 12.13, 3.048])
    assert "nothing for STATIONS" in log.text


def test_users_can_replace_the_tag_table(tmp_path):
    town, table = extract(tmp_path, [(0, "amenity=bench"), (5, "shop=books")]), tmp_path / "t.csv"
    table.write_text("Layer;Key;Values;Class\nPOIs;Amenity;Bench, shelter;rest\n")
    assert layers(town, TAG_TABLE=table)["POIS"]["class"].tolist() == ["rest"]
    table.write_text('layer,key,values,class\npois,"a\n[lines]",*,rest\n')
    with pytest.raises(QgsProcessingException, match="row 1"):
        layers(town, TAG_TABLE=table)


SHOP = '<node id="1" lat="0" lon="0"><tag k="shop" v="books"/></node>'
ENDS = '<node id="1" lat="0" lon="0"/><node id="2" lat="0" lon="0.001"/>'
STREET = '<way id="1"><nd ref="1"/><nd ref="2"/><tag k="highway" v="primary"/></way>'


def document(folder, body):
    (folder / "town.osm").write_text(f'<osm version="0.6">{body}</osm>')
    return folder / "town.osm"


@pytest.mark.parametrize(
    "body",
    [
        SHOP + STREET + ENDS,
        SHOP + ENDS[ENDS.rindex("<") :] + SHOP.replace('id="1"', "id='3' action='delete'") + STREET,
    ],
    ids=["as Overpass orders it", "with a shop deleted in an editor"],
)
def test_a_file_from_overpass_or_an_editor_is_read_as_meant(body, tmp_path):
    found = layers(document(tmp_path, body))
    assert (len(found["POIS"]), found["ROADS"].geometry[0].length) == (1, pytest.approx(0.001))


def test_a_layer_whose_only_outline_is_broken_stops_no_other(tmp_path):
    cut = STREET.replace("<tag", '<nd ref="8"/><nd ref="1"/><tag').replace("highway", "building")
    log = Log()
    found = layers(document(tmp_path, SHOP + cut + ENDS), log)
    assert (len(found["POIS"]), len(found["BUILDINGS"])) == (1, 0)
    assert "1 BUILDINGS whose outline is incomplete" in log.text


def test_an_overpass_answer_that_is_incomplete_is_refused(tmp_path):
    for body, message in (
        (SHOP + "<remark> runtime error: Query timed out </remark>", "longer timeout"),
        (SHOP + STREET.replace('ref="2"', 'ref="2" lat="0" lon="1"'), "in place of 'out geom'"),
    ):
        with pytest.raises(QgsProcessingException, match=message):
            layers(document(tmp_path, body))


def test_the_sample_file_holds_the_sample_city(city):
    found = {
        name: frame(path) for name, path in city.result("osmlayers").items() if name in OUTPUTS
    }
    for name in ("stations", "bus_stops", "buildings"):
        assert len(found[name.upper()]) == len(frame(city / f"{name}.gpkg"))
    assert found["POIS"]["class"].nunique() == 9


def test_a_file_that_is_cut_short_or_of_another_kind_is_refused(city, data, tmp_path):
    whole = {"cut.osm": city / "city.osm", "cut.pbf": data / "city_helsinki/helsinki.osm.pbf"}
    for name, path in whole.items():
        (tmp_path / name).write_bytes(Path(path).read_bytes()[:-50_000])
    for path in (tmp_path / "cut.osm", tmp_path / "cut.pbf", city / "zones.gpkg"):
        with pytest.raises(QgsProcessingException, match="damaged or is no OpenStreetMap file"):
            layers(path)


def test_helsinki_has_three_stations_and_no_street_furniture(data):
    found = layers(data / "city_helsinki/helsinki.osm.pbf")
    assert sorted(found["STATIONS"]["name"]) == ["Helsingin yliopisto", "Helsinki", "Rautatientori"]
    assert len(found["BUS_STOPS"]) == 92
    assert not any(re.search("bench|waste|vending", kind) for kind in found["POIS"]["type"])
    assert 12.13 in found["BUILDINGS"].height.tolist()


def test_what_is_planned_ruined_or_for_freight_is_left_out(tmp_path):
    others = ("construction=yes", "proposed=yes", "usage=freight", "passenger=no")
    points = [(100 * n, f"railway=station|name={n}|{tag}") for n, tag in enumerate(others, 1)]
    points += [(0, "railway=station|name=Open"), (5, "public_transport=platform|bus=yes")]
    points += [(10, "public_transport=platform|tram=yes"), (15, "barrier=gate|bus=yes")]
    squares = [(20, "building=ruins"), (30, "building=construction")]
    squares += [(40, "building=yes|building:levels=10|building:min_level=8|height=40'6&quot;")]
    found = layers(extract(tmp_path, points, squares))
    assert (found["STATIONS"]["name"].tolist(), len(found["BUS_STOPS"])) == (["Open"], 1)
    assert found["BUILDINGS"][["floors", "height"]].to_numpy().tolist() == [[2, 12.3444]]


@pytest.mark.parametrize(("tag", "pois"), [("amenity=school", 1), ("landuse=grass", 0)])
def test_the_outer_ring_of_a_multipolygon_counts_unless_it_repeats_its_tags(tmp_path, tag, pois):
    path = extract(tmp_path, squares=[(0, tag)])
    relation = '<relation id="-1"><member type="way" ref="-1" role="outer"/>'
    relation += '<tag k="type" v="multipolygon"/><tag k="landuse" v="grass"/></relation></osm>'
    path.write_text(path.read_text().replace("</osm>", relation))
    found = layers(path)
    assert (len(found["POIS"]), len(found["LANDUSE"])) == (pois, 1 + pois)


def test_streets_keep_the_paths_and_the_tags_that_routing_needs(tmp_path):
    ways = [(0, "highway=footway|bicycle=yes"), (5, "highway=primary|junction=roundabout")]
    path = extract(tmp_path, squares=[*ways, (10, "highway=proposed")])
    found = run("osmlayers", INPUT=path, ROADS="memory:", STREETS="memory:")
    assert frame(found["ROADS"]).junction.tolist() == ["roundabout"]
    assert frame(found["STREETS"]).bicycle.fillna("").tolist() == ["yes", ""]
