"""Streets, GTFS feeds and fares, as the tools of several groups declare and read them."""

from __future__ import annotations

from typing import TYPE_CHECKING

from .declarations import Settings
from .inputs import Field
from .parameters import File, Number, Parameter, Text, advanced, optional

if TYPE_CHECKING:
    from pathlib import Path

    from ..core.networks.transit.gtfs import Feed
    from ..core.networks.transit.network import TransitNetwork
    from ..core.progress import Progress
    from ..layers.layer_table import LayerTable
    from ..layers.reading.vector_reader import VectorInput
    from ..layers.space import Space


def gtfs_file(label: str, help: str = "") -> File:
    kinds = "A ZIP file, the stops.txt in a folder, or the path of a folder of several feeds."
    return File(label, f"{kinds} {help}".strip(), "GTFS feeds (*.zip stops.txt)")


def on_plane(feed: Feed, space: Space, *, with_shapes: bool = True) -> TransitNetwork:
    return feed.network(lambda lonlat: space.from_crs(lonlat, feed.crs), with_shapes=with_shapes)


def read_network(
    path: Path | None, space: Space, progress: Progress, *, with_shapes: bool = False
) -> TransitNetwork | None:
    from ..core.networks.transit.gtfs import Feed

    return on_plane(Feed(path, progress), space, with_shapes=with_shapes) if path else None


def one_way_field() -> Parameter[str | None]:
    explanation = (
        "yes for the way a line is drawn, -1 for the other, no or NULL for both. If empty, a "
        "field named 'oneway', or OpenStreetMap's 'other_tags'."
    )
    return optional(Field("Streets: one-way field", explanation, "ROADS"))


def speed_field(help: str) -> Parameter[str | None]:
    explanation = f"{help} A value may state another unit, as '30 mph' does."
    return advanced(optional(Field("Streets: speed field (km/h)", explanation, "ROADS")))


def street_fields(streets: VectorInput) -> list[str]:
    """Those of its fields that say what each line is and who may use it."""
    from ..core.networks.streets.tags import STREET_FIELDS

    return [name for name in STREET_FIELDS if streets.find(name)]


def read_streets(streets: VectorInput, one_way: str | None, speed: str | None) -> LayerTable:
    roles = {"speed": speed} | ({"oneway": one_way} if one_way else {})
    table = streets.read(*street_fields(streets), **roles)  # type: ignore[arg-type]
    if speed:
        table.ids("speed")  # stops if the chosen field is empty throughout
    return table


class FareParameters(Settings):
    dataclass = "networks.Fares"

    BUS_FARE = Number("Bus fare", "For each ride. Give all money in one currency.")
    RAIL_FARE = Number("Rail fare", "For each ride.")
    TRANSFER_DISCOUNT = advanced(Number("Discount at a transfer", "Off each ride but the dearest."))
    FUEL_PRICE = Number("Fuel price (per litre)", "The study's is in yuan.")
    FUEL_USE = advanced(Number("Fuel use (litres per km)", "A car costs its fuel alone."))
    FLAG_FALL = Number("Taxi: starting fare", "It covers the way up to the first rate.")
    TAXI_RATES = Text(
        "Taxi: rates per km",
        "The kilometre from which each rate holds, and the rate.",
        required=True,
    )
    NIGHT_SURCHARGE = advanced(Number("Taxi: added per km at night", "To each rate."))
    TAXI_NIGHT = advanced(Text("Taxi: night", "In local time.", required=True))
