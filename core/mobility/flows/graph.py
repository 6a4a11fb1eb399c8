"""A flow network in NetworkX, for centralities and GraphML."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

from ...arrays import Floats
from ...errors import InputError
from ...progress import Progress
from ...threads import cancellable, stream
from .gravity import GravityNetwork

MOST_LINKS = 2_000_000
_VISITS = 5_000_000
_FEWEST_SOURCES = 30
_NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def centralities(network: GravityNetwork, seed: int, progress: Progress) -> dict[str, Floats]:
    """PageRank by count, and betweenness where a link is as short as it is busy (1 / count)."""
    import networkx as nx

    counts, size = network.links["count"].to_numpy(), len(network.flows)
    links = {"weight": counts, "length": 1 / counts}
    graph = cancellable(lambda: _graph(network, range(size), {}, links), progress.part(0, 0.1))
    ranks = cancellable(
        lambda: nx.pagerank(graph, tol=1e-10, max_iter=1000), progress.part(0.1, 0.2)
    )

    sources = np.random.default_rng(seed).permutation(size)
    sources = sources[: max(_FEWEST_SOURCES, _VISITS // (len(counts) + size))].tolist()
    if len(sources) < size:
        progress.note(f"Betweenness is estimated from {len(sources):,} of the {size:,} places.")

    def passes_from(source: int) -> Floats:
        through = nx.betweenness_centrality_subset(graph, [source], graph, weight="length")
        return np.array(list(through.values()))

    passes = sum(stream(passes_from, sources, progress.part(0.2, 1)), np.zeros(size))
    pairs = max(1, (size - 1) * (size - 2)) * len(sources) / size
    return {"pagerank": np.array(list(ranks.values())), "betweenness": passes / pairs}


def save_graphml(
    network: GravityNetwork, measures: Mapping[str, Floats], path: Path, progress: Progress
) -> None:
    import networkx as nx

    x, y = network.places.xy.T
    names = [_NOT_IN_XML.sub("\ufffd", name) for name in network.places.ids]
    places = {"x": x, "y": y, **network.flows, **measures}
    links = {name: values for name, values in network.links.items() if values.notna().all()}
    cancellable(lambda: nx.write_graphml(_graph(network, names, places, links), path), progress)


def _graph(
    network: GravityNetwork, names: Any, places: Mapping[str, Any], links: Mapping[str, Any]
) -> Any:
    import networkx as nx

    if len(network.links) > MOST_LINKS:
        raise InputError(
            f"The network has {len(network.links):,} links, and centralities and GraphML take at "
            f"most {MOST_LINKS:,}. Choose a larger PLACE_SIZE, or leave those out."
        )

    def attributes(columns: Mapping[str, Any]) -> list[dict[str, Any]]:
        rows = zip(*(values.tolist() for values in columns.values()), strict=True)
        return [dict(zip(columns, row, strict=True)) for row in rows]

    graph = nx.DiGraph()
    graph.add_nodes_from(zip(names, attributes(places), strict=True) if places else names)
    ends = (
        [names[end] for end in side.tolist()] for side in (network.origins, network.destinations)
    )
    graph.add_edges_from(zip(*ends, attributes(links), strict=True))
    return graph
