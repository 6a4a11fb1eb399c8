from ...core import zones
from ...core.palette import GREY
from ...framework.inputs import TABLE, Field, Fields, Layer
from ...framework.outputs import NumberOutput, ReportOutput, VectorOutput
from ...framework.parameters import Choice, Integer, Switch, advanced, optional, seed
from ...framework.studies import NANJING
from ...framework.tool import Tool

_POPULATION = ("population", "pop", "totpop", "totalpop", "total_pop", "residents")


class TwoStepCluster(Tool):
    """Groups zones, or any rows, into types by numbers and categories, and finds how many.

    This is the TwoStep algorithm of SPSS. A tree first sums a large table up in at most 512
    subclusters, which are then merged pair by pair. The distance between clusters i and j is

        ξi + ξj - ξ(i+j), where ξ = -N (Σ ½ ln(1 + variance) + Σ entropy)

    for a cluster of N rows, with the variance of each standardised number and the entropy of
    each categorical field. The order of the rows does not matter.

    Very skewed counts and densities are clustered by their logarithms. A feature that lacks some
    values borrows them from the features most like it, and one that lacks over half stays in the
    output with no cluster. A cluster is called high or low in a field only if three quarters of
    its features are.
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
    POPULATION_FIELD = optional(
        Field(
            "Population field",
            "Summed for each cluster. If empty, a field with a name such as population or pop.",
        )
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
    LOG_SKEWED = advanced(
        Switch(
            "Take logarithms of skewed fields",
            "Of those with no negative value and a skewness above 2. SPSS does not.",
        )
    )
    COMPLETE_ONLY = advanced(
        Switch("Complete features only", "One with a missing value gets no cluster, as in SPSS.")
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
    SUMMARY = VectorOutput(
        "Cluster summary",
        "A row for each cluster. The area needs polygons with a CRS.",
        TABLE,
        {
            "cluster": "Cluster",
            "profile": "Cluster in words",
            "features": "Features",
            "area_km2": "Area (km²)",
            "population": "Population",
        },
        "unless skipped",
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
        settings = self.settings
        if not self.POPULATION_FIELD:
            settings["population_field"] = self.INPUT.usual_field(_POPULATION, "the population")
        result = zones.two_step_cluster(table, progress=self.progress, **settings)

        legend = {n: f"{n}: {words}" for n, words in result.profiles.descriptions.items()}
        legend[OUTLIER] = "Outliers"
        style = Categories("cluster", legend, {OUTLIER: GREY}, "Missing values")
        self.OUTPUT.extend(table, result.rows, style)
        if self.SUMMARY.wanted:
            self.SUMMARY.write(result.summary)
        self.CRITERIA.write(result.criteria)
        self.N_CLUSTERS.set(result.clustering.count)
        self.SILHOUETTE.set(result.clustering.mean_silhouette)
        self.REPORT.write(clusters_report, result)
