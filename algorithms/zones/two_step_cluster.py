from ...core import zones
from ...core.palette import GREY
from ...framework.inputs import TABLE, Fields, Layer
from ...framework.outputs import NumberOutput, ReportOutput, VectorOutput
from ...framework.parameters import Choice, Integer, Switch, advanced, seed
from ...framework.studies import NANJING
from ...framework.tool import Tool


class TwoStepCluster(Tool):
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
    CLUSTERS = Integer("Number of clusters", "0 lets the tool choose.")
    MAX_CLUSTERS = advanced(Integer("Most clusters", "The largest number to choose from."))
    CRITERION = advanced(
        Choice("Criterion", "AIC allows more clusters than BIC.", {"bic": "BIC", "aic": "AIC"})
    )
    DISTANCE = advanced(
        Choice(
            "Distance",
            "Euclidean merges by Ward's rule, and takes no categories.",
            {"likelihood": "Log-likelihood", "euclidean": "Euclidean"},
        )
    )
    OUTLIERS = advanced(
        Switch("Set outliers aside", "Features far from every cluster get the cluster -1.")
    )
    TREE_ABOVE = advanced(
        Integer(
            "Use the tree above (rows)",
            "Smaller tables are merged row by row, which owes nothing to chance. SPSS uses 0.",
        )
    )
    SEED = seed()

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
        from ...core.zones.clustering.two_step import OUTLIER
        from ...layers.styles import Categories
        from ...reports.zones.clusters import clusters_report

        table = self.INPUT.read(*self.named_fields("INPUT"), whole=True)
        result = zones.two_step_cluster(table, progress=self.progress, **self.settings)

        legend = {n: f"{n}: {words}" for n, words in result.profiles.descriptions.items()}
        legend[OUTLIER] = "Outliers"
        style = Categories("cluster", legend, {OUTLIER: GREY}, "Missing values")
        self.OUTPUT.extend(table, result.rows, style)
        self.CRITERIA.write(result.criteria)
        self.N_CLUSTERS.set(result.clustering.count)
        self.SILHOUETTE.set(result.clustering.mean_silhouette)
        self.REPORT.write(clusters_report, result)
