"""Reads the network that a tool was given, from GTFS or from a layer of stops."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from ...core.errors import InputError
from ...core.progress import Progress
from ...core.transit.gtfs import Feed
from ...core.transit.network import TransitNetwork, with_namesakes_joined
from ...core.transit.stop_lists import network_of_stops, without_strays
from ...layers.space import Space
from ...layers.table import Table
from .network_settings import NetworkSettings

NO_NETWORK = "Give the network: a GTFS feed (GTFS) or a layer of stops (STOPS)."


@dataclass(frozen=True)
class NetworkSource:
    """Opened in two steps: `located` helps to choose the space in which `network` is built."""

    located: Feed | Table
    settings: NetworkSettings
    progress: Progress

    @classmethod
    def open(cls, tool: NetworkSettings, progress: Progress) -> "NetworkSource | None":
        if tool.GTFS and tool.STOPS:
            raise InputError("Give the network as a feed (GTFS) or as stops (STOPS), not as both.")
        if tool.GTFS:
            return cls(Feed(tool.GTFS, progress), tool, progress)
        if tool.STOPS is None:
            return None
        if not (tool.STOP_FIELD and tool.STOP_LINE_FIELD):
            raise InputError(
                f"Layer '{tool.STOPS.name}': choose its id field (STOP_FIELD) and its line field "
                "(STOP_LINE_FIELD)."
            )
        stops = tool.STOPS.read(
            tool.STOP_FIELD, tool.STOP_LINE_FIELD, tool.STOP_DIRECTION_FIELD, tool.STOP_ORDER_FIELD
        )
        return cls(stops, tool, progress)

    def network(self, space: Space, lines_used: list[pd.Index]) -> TransitNetwork:
        source, tool = self.located, self.settings
        if isinstance(source, Feed):
            network = source.network(lambda lonlat: space.from_crs(lonlat, source.crs))
            return with_namesakes_joined(network, lines_used, self.progress)
        x, y = without_strays(source.xy(space), "stop(s)", self.progress).T
        rows: dict[str, Any] = {"x": x, "y": y, "stop": source.ids(str(tool.STOP_FIELD))}
        rows["line"] = source.ids(str(tool.STOP_LINE_FIELD))
        if tool.STOP_DIRECTION_FIELD:
            rows["direction"] = source.labels(tool.STOP_DIRECTION_FIELD, allow_empty=True)
        if tool.STOP_ORDER_FIELD:
            rows["order"] = source.numbers(tool.STOP_ORDER_FIELD)
        return network_of_stops(source.name, pd.DataFrame(rows), self.progress)

    @property
    def zone(self) -> str:
        return self.located.zone if isinstance(self.located, Feed) else ""
