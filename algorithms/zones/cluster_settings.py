"""The parameters that steer two-step clustering."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ..parameters import Choice, Integer, Switch, advanced, seed

if TYPE_CHECKING:
    from ...core.zones.two_step import ClusterRules


class ClusterSettings:
    MAX_CLUSTERS = advanced(
        Integer("Most clusters", "The largest number to choose from.", 15, least=2, most=100)
    )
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
            3000,
            most=10_000,
        )
    )
    SEED = seed()

    def cluster_rules(self, clusters: int) -> ClusterRules:
        from ...core.zones.two_step import ClusterRules

        return ClusterRules(
            clusters=clusters,
            most_clusters=self.MAX_CLUSTERS,
            criterion=self.CRITERION,
            euclidean=self.DISTANCE == "euclidean",
            outliers=self.OUTLIERS,
            tree_above=self.TREE_ABOVE,
            seed=self.SEED,
        )
