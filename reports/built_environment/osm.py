"""The report of what an OpenStreetMap file holds."""

from ...core.built_environment.osm.workflow import OsmLayers
from ...core.palette import class_colours
from ..page import Report
from ..plots import bars

_TITLES = {
    "pois": "POIs",
    "roads": "Roads",
    "buildings": "Buildings",
    "stations": "Stations",
    "bus_stops": "Bus stops",
}
_COMMONEST_TAGS = 15


def osm_report(report: Report, layers: OsmLayers) -> None:
    report.headline({title: len(getattr(layers, name)) for name, title in _TITLES.items()})
    buildings, pois = layers.buildings, layers.pois
    if len(buildings):
        known = (buildings["floors"].notna() | buildings["height"].notna()).mean()
        say = report.caution if known < 0.8 else report.text
        say(
            f"{known:.0%} of the buildings state their floors or height. For any others, a floor "
            "area ratio rests on the default number of floors."
        )
    if len(pois):
        counts = pois["class"].value_counts()
        colours = list(class_colours(counts.index).values())
        bars(report, counts, "POIs by class", "POIs", colours=colours)
        tags = pois.value_counts(["type", "class"]).head(_COMMONEST_TAGS).reset_index()
        report.table(tags.set_axis(["Tag", "Class", "POIs"], axis=1), "The commonest tags")
    report.text("Data © OpenStreetMap contributors, under the Open Database License.")
