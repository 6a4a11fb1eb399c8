import numpy as np
import pandas as pd
import pytest
import shapely
from qgis.core import QgsProcessingException

from support import Log, frame, layer, run
from support.transit import CORNER
from urbimetry.core.built_environment import forecast_ridership
from urbimetry.core.progress import Progress
from urbimetry.sample.city import CRS

FEATURES = ["population", "trains"]


def planted(count, seed=1):
    """Riders rise with the population to the power 0.8, and with the trains to the power 0.5."""
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.lognormal((9, 5), 0.6, (count, 2)), columns=FEATURES)
    table["riders"] = table.population**0.8 * table.trains**0.5 * rng.lognormal(0, 0.3, count)
    return table.assign(x=rng.uniform(0, 20_000, count), y=rng.uniform(0, 20_000, count))


def as_layer(table):
    return layer(table.drop(columns=["x", "y"]), CORNER + table[["x", "y"]].to_numpy())


def forecast(table, features=FEATURES, field="riders"):
    return forecast_ridership(table, riders_field=field, features=features, progress=Progress())


def test_planted_elasticities_and_intervals_that_hold_four_in_five():
    table = planted(2400)
    found = forecast(table.assign(riders=table.riders[:400]))
    np.testing.assert_allclose(found.elasticities[FEATURES], [0.8, 0.5], atol=0.06)
    new = found.stations[400:]
    assert new.is_forecast.eq(1).all()
    assert new.residual.isna().all()
    assert 0.75 < table.riders[400:].between(new.low, new.high).mean() < 0.85
    signal = 0.6**2 * (0.8**2 + 0.5**2)
    assert found.scores.r2["random"] == pytest.approx(signal / (signal + 0.3**2), abs=0.05)


def test_a_stations_own_count_does_not_reach_its_prediction():
    table = planted(60).sort_values("riders", ignore_index=True)
    raised = table.assign(riders=table.riders * np.where(table.index == 59, 1000, 1))
    before, after = (forecast(each).stations.iloc[59] for each in (table, raised))
    assert after.predicted == pytest.approx(before.predicted)
    assert after.residual == pytest.approx(raised.riders[59] - after.predicted)


def test_noise_gets_no_score():
    table = planted(200)
    table["riders"] = np.random.default_rng(2).permutation(table.riders)
    assert forecast(table).scores.r2.max() < 0.02


def test_a_saved_model_forecasts_the_same_and_unusual_stations_are_named(tmp_path):
    table, model, log = planted(60), tmp_path / "riders.urbimodel", Log()
    table["mode"] = np.where(table.index % 2, "tram", "metro")
    table.loc[:2, "riders"] = np.nan, 0, np.nan
    table.loc[1, "population"], table.loc[2, "trains"] = 500_000, np.nan
    given = {"INPUT": as_layer(table), "MODEL": model}
    fields = {"RIDERS_FIELD": "riders", "FEATURES": [*FEATURES, "mode"]}
    found = frame(run("forecastridership", log, **given, **fields)["OUTPUT"])
    again = frame(run("predict", **given, OUTPUT="memory:")["OUTPUT"])
    np.testing.assert_allclose(again.predicted[:3], found.predicted[:3])
    assert found.unusual[:3].fillna("").tolist() == ["", "population", "trains"]
    assert "1 forecast station(s) lack some of trains" in log.text


def test_an_unknown_input_widens_the_interval():
    table = planted(200)
    table.loc[:1, ["riders", *FEATURES]] = [[np.nan, 8000, 150], [np.nan, np.nan, 150]]
    found = forecast(table).stations
    known, unknown = np.log(found.high / found.low)[:2]
    assert unknown / known == pytest.approx(np.hypot(0.3, 0.8 * 0.6) / 0.3, rel=0.2)


def test_only_the_last_run_of_station_areas_counts(city):
    stops = frame(city / "bus_stops.gpkg")
    areas = layer({"riders": 100 + stops.index}, stops.geometry, CRS)
    people = {"PEOPLE": city / "zones.gpkg", "RESIDENTS_FIELD": "residents"}
    for more in ({"JOBS_FIELD": "jobs"}, {"DISTANCE": 400}):
        areas = run("stationareas", STATIONS=areas, **people, **more)["OUTPUT"]
    run("forecastridership", log := Log(), INPUT=areas, RIDERS_FIELD="riders")
    assert "from residents_2, residents_within_2, spacing_2, centre_distance_2." in log.text


def test_a_table_with_no_positions_is_scored_by_random_folds_alone(tmp_path):
    table = layer(planted(60).drop(columns=["x", "y"]))
    fields = {"RIDERS_FIELD": "riders", "FEATURES": FEATURES, "REPORT": tmp_path / "report.html"}
    found = run("forecastridership", INPUT=table, **fields)
    assert found["R2"] > found["BASELINE_R2"]
    assert found.get("REGION_R2") is None


@pytest.mark.parametrize(
    ("change", "features", "message"),
    [
        (lambda t: t.riders[:14], FEATURES, "only 14 stations have riders.*at least 15"),
        (lambda t: t.riders - 20_000, FEATURES, "cannot be negative"),
        (lambda t: np.nan, FEATURES, "the ids did not match"),
        (lambda t: 100, FEATURES, "the same riders"),
        (lambda t: t.riders, [], "lacks the fields of 'Station areas'"),
    ],
)
def test_errors_name_the_cause(change, features, message):
    stations = as_layer(planted(30).assign(riders=change))
    with pytest.raises(QgsProcessingException, match=message):
        run("forecastridership", INPUT=stations, RIDERS_FIELD="riders", FEATURES=features)


def test_a_site_on_a_new_line_gets_a_forecast(city, tmp_path):
    stops, people = city / "bus_stops.gpkg", city / "zones.gpkg"
    sites = run("stationsites", INPUT=people, VALUE_FIELD="residents", COUNT=2)["OUTPUT"]
    crs = sites.crs().authid()
    line = layer({"name": ["New"]}, [shapely.LineString(frame(sites).geometry)], crs)
    feed = {"GTFS": city / "gtfs.zip"}
    plan = run("transitscenario", **feed, LINES=line, STATIONS=sites, OUTPUT=tmp_path / "plan.zip")
    today = frame(stops)
    today = layer({"riders": 100 + today.index}, today.geometry, crs)
    new = {"NEW_STATIONS": sites, "SCENARIO_GTFS": plan["OUTPUT"]}
    areas = run(
        "stationareas", STATIONS=today, PEOPLE=people, RESIDENTS_FIELD="residents", **feed, **new
    )
    found = frame(run("forecastridership", INPUT=areas["OUTPUT"], RIDERS_FIELD="riders")["OUTPUT"])
    found = found[found.is_forecast == 1]
    assert found.label.tolist() == ["Site 1", "Site 2"]
    assert (found.departures > 0).all()
    assert ((found.low < found.predicted) & (found.predicted < found.high)).all()


def on_plane(stations):
    """Within a city, degrees scale to metres well enough to form regions."""
    lon, lat = shapely.get_coordinates(stations.pop("geometry")).T
    return stations.assign(x=111_000 * lon * np.cos(np.radians(lat.mean())), y=111_000 * lat)


def coverage_of_hidden_counts(table, field, folds):
    inside = np.zeros(len(table), bool)
    for fold in np.unique(folds):
        found = forecast(table.assign(**{field: table[field].mask(folds == fold)}), (), field)
        inside |= (folds == fold) & table[field].between(found.stations.low, found.stations.high)
    return inside.mean()


@pytest.mark.exhaustive
def test_new_york(data):
    layers = f"{data}/ridership_new_york/layers.gpkg|layername="
    areas = run(
        "stationareas",
        STATIONS=layers + "stations",
        PEOPLE=layers + "tracts",
        RESIDENTS_FIELD="TotalPop",
        JOBS_FIELD="jobs_sample",
        POIS=layers + "pois",
        GTFS=data / "access_new_york/gtfs_subway.zip",
    )["OUTPUT"]
    found = run("forecastridership", INPUT=areas, RIDERS_FIELD="riders_2019")
    assert found["R2"] >= 0.68
    assert found["REGION_R2"] >= 0.62
    assert found["BASELINE_R2"] == pytest.approx(0.47, abs=0.02)
    table = on_plane(frame(areas))
    assert 0.75 <= coverage_of_hidden_counts(table, "riders_2019", table.index % 5) <= 0.85


@pytest.mark.exhaustive
def test_london_beats_the_plain_rule(data):
    layers = f"{data}/ridership_london/layers.gpkg|layername="
    people = {"PEOPLE": layers + "lsoas", "RESIDENTS_FIELD": "USUALRES"}
    table = on_plane(frame(run("stationareas", STATIONS=layers + "stations", **people)["OUTPUT"]))
    entries = pd.read_csv(data / "ridership_london/entries_weekday.csv").rename(columns=str.strip)
    entries = entries.Total.groupby(pd.to_numeric(entries.nlc, errors="coerce")).sum()
    scores = forecast(
        table.assign(riders=pd.to_numeric(table.nlc_id, errors="coerce").map(entries)), ()
    ).scores
    assert (scores.r2 > scores.plain_r2 + 0.3).all()


def test_boston_beats_the_plain_rule(data):
    table = on_plane(frame(f"{data}/ridership_boston/layers.gpkg|layername=stations_2019"))
    features = ["tot_pop", "tot_jobs", "avg_headway_wkdy", "km_from_cbd", "land_use_entropy"]
    features += ["connecting_bus_routes", "connecting_cr_routes", "pnr_spaces"]
    found = forecast(table, features, "avg_boardings_wkdy")
    assert found.plain_fields == ["tot_pop", "tot_jobs"]
    assert (found.scores.r2 > found.scores.plain_r2 + 0.2).all()
