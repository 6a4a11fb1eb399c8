from ...core import mobility
from ...framework.inputs import LINES
from ...framework.outputs import FileOutput, ReportOutput, VectorOutput
from ...framework.parameters import Switch, advanced, seed
from ...framework.studies import BEIJING
from ...framework.time_parameters import TimeParameters
from ...framework.tool import Tool
from .shared.flows import FlowInputs, LinkingParameters, places_output


class FlowNetwork(Tool):
    """Links the places that people visit in a day, and weighs each place's inflow and outflow.

        strength w = minmax(kᵢ kⱼ) × exp(-α d)
        inflow = Σ w a over the links that arrive

    Here a counts the links from one place to another, k is a place's degree (its links in and
    out) and d the distance in kilometres. A stay belongs to every local day that it overlaps.
    Links from a place to itself are dropped. A fitted α is 1 / the mean length of the links.
    """

    title = "Flow network"
    studies = (BEIJING,)
    keywords = "origin, destination, od, gravity, graph, links, centrality, graphml, mobility"

    flows = FlowInputs()
    linking = LinkingParameters()
    time_rules = TimeParameters()
    CENTRALITIES = advanced(
        Switch("Add centralities", "PageRank and betweenness, with links weighted by their count.")
    )
    SEED = seed()

    OUTPUT = places_output("always", {"pagerank": "PageRank", "betweenness": "Betweenness"})
    LINKS = VectorOutput(
        "Links",
        "A line per pair of places and direction. Those of few people can identify them.",
        LINES,
        {
            "origin": "Origin",
            "destination": "Destination",
            "count": "Number of links",
            "strength": "Strength",
            "distance": "Distance (metres)",
            "people": "Different people",
            "count_<period>": "Links, <period>",
        },
        "on request",
    )
    GRAPH = FileOutput("Graph", "The network, for Gephi or NetworkX.", "GraphML (*.graphml)")
    REPORT = ReportOutput("The places, links and distances that five people or more share.")

    def execute(self) -> None:
        from ...layers.styles import flow_style
        from ...reports.mobility.flows import flows_report

        stays, trips = self.flows.read()
        result = mobility.flow_network(stays, trips, progress=self.progress, **self.settings)

        self.GRAPH.write_with(result.save_graphml)
        self.OUTPUT.write(result.places, flow_style(result.places.inflow, "red"))
        self.LINKS.write_parts(result.link_parts(), flow_style(result.network.links["strength"]))
        self.REPORT.write(flows_report, result.network)
