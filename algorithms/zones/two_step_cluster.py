from ..inputs import TABLE, Fields, Layer
from ..outputs import NumberOutput, ReportOutput, VectorOutput
from ..parameters import Integer
from ..studies import NANJING
from ..tool import Tool
from .cluster_settings import ClusterSettings


class TwoStepCluster(ClusterSettings, Tool):
    """Groups zones, or any rows, into types by numbers and categories, and finds how many.

    This is the TwoStep algorithm of SPSS. A tree first sums a large table up in at most 512
    subclusters, which are then merged pair by pair. The distance between clusters i and j is

        ξi + ξj - ξ(i+j), where ξ = -N (Σ ½ ln(1 + variance) + Σ entropy)

    for a cluster of N rows, with the variance of each standardised number and the entropy of
    each categorical field. The order of the rows does not matter. A feature with a missing value
    stays in the output, with no cluster.
    """

    title = "Two-step clustering"
    studies = (NANJING,)
    keywords = "twostep, spss, typology, neighbourhood types, segments, bic"

    INPUT = Layer("Zones or table", "The features to group.")
    FEATURES = Fields("Fields", "What to group by. Fields of words are taken as categories.")
    CATEGORICAL = Fields(
        "Fields whose numbers are categories",
        "Such as a code for the area type. They take part even if not chosen above.",
        required=False,
    )
    CLUSTERS = Integer("Number of clusters", "0 lets the tool choose.", 0, most=100)
    OUTPUT = VectorOutput(
        "Clusters",
        "The features with their cluster, numbered from the largest.",
        TABLE,
        {"cluster": "Cluster", "silhouette": "Silhouette (-1 to 1)", "profile": "Cluster in words"},
    )
    CRITERIA = VectorOutput(
        "Auto-clustering table",
        "A row for each number of clusters.",
        TABLE,
        {
            "clusters": "Number of clusters",
            "bic": "Bayesian information criterion",
            "bic_change": "Change in BIC",
            "bic_ratio": "Ratio of BIC changes",
            "aic": "Akaike information criterion",
            "aic_change": "Change in AIC",
            "aic_ratio": "Ratio of AIC changes",
            "distance_ratio": "Ratio of merge distances",
        },
        "unless skipped",
    )
    REPORT = ReportOutput("Profiles, predictor importance, tests and the choice of the number.")
    N_CLUSTERS = NumberOutput("Number of clusters", "How many were made, outliers aside.")
    SILHOUETTE = NumberOutput("Mean silhouette", "Near 1 for compact clusters that lie far apart.")

    def execute(self) -> None:
        from ...core.zones.cluster_profile import profiles, public_profiles
        from ...core.zones.two_step import two_step
        from ._variables import cluster_columns, cluster_style, naming_layer

        names = list(dict.fromkeys(self.FEATURES + self.CATEGORICAL))
        table = self.INPUT.read(*names, whole=True)
        variables = table.variables(names, self.CATEGORICAL)
        with naming_layer(table):
            result = two_step(
                variables, self.cluster_rules(self.CLUSTERS), self.progress.part(0, 0.8)
            )
        found = profiles(result, table.aliases)

        self.OUTPUT.extend(table, cluster_columns(result, found), cluster_style(found))
        self.CRITERIA.write(result.criteria)
        self.N_CLUSTERS.set(result.count)
        self.SILHOUETTE.set(result.mean_silhouette)
        if self.REPORT.wanted:
            from ...core.zones.cluster_tests import differences  # SciPy's tests load slowly
            from ...reports.zones.clusters import clusters_report

            tests = differences(result, self.progress.part(0.8, 1))
            if not table.holds_zones:
                found = public_profiles(result, table.aliases, table.likely_people())
            self.REPORT.write(clusters_report, result, found, tests)
