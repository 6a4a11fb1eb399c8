"""Two-step clustering of zones, or of any rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal

import pandas as pd
import pyarrow as pa

from ...arguments import checked
from ...progress import Progress
from ...tables.frames import TableLike, as_table
from ...tables.table import Table
from ...tool_result import ToolResult
from ...within import Within
from .differences import differences
from .profiles import Profiles, profiles, public_profiles
from .two_step import OUTLIER, Clustering, ClusterRules, two_step


@dataclass(frozen=True, repr=False)
class ZoneClusters(ToolResult):
    rows: pd.DataFrame
    """Each row's `cluster` (from 1 for the largest; -1 is an outlier), `silhouette`, `profile`."""
    criteria: pd.DataFrame
    """BIC, AIC and their changes, for each number of clusters."""
    profiles: Profiles
    """The clusters' `sizes`, `means`, `shares` and `descriptions`."""
    clustering: Clustering
    """Has the `count` of clusters and their `mean_silhouette`."""
    _table: Table

    @cached_property
    def differences(self) -> pd.DataFrame:
        """Each field's `importance`, and a test of how it differs between the clusters."""
        return differences(self.clustering, self._table.progress)

    def public_profiles(self) -> Profiles:
        """Those for a report, which say nothing of fewer than five people."""
        table = self._table
        if table.holds_zones:
            return self.profiles
        return public_profiles(self.clustering, table.aliases, table.likely_people())


@checked
def two_step_cluster(
    table: TableLike,
    *,
    features: Sequence[str],
    categorical: Sequence[str] = (),
    clusters: Annotated[int, Within(most=100)] = 0,
    max_clusters: Annotated[int, Within(least=2, most=100)] = 15,
    criterion: Literal["bic", "aic"] = "bic",
    distance: Literal["likelihood", "euclidean"] = "likelihood",
    outliers: bool = False,
    tree_above: Annotated[int, Within(most=10_000)] = 3000,
    seed: int = 1,
    progress: Progress | None = None,
) -> ZoneClusters:
    """Group rows into types by numbers and categories, and find how many: SPSS's TwoStep.

    A CF tree sums a large table up in subclusters, which are then merged pair by pair. The
    log-likelihood distance between clusters i and j is

        ξi + ξj - ξ(i+j), where ξ = -N (Σ ½ ln(1 + variance) + Σ entropy)

    Args:
        table: Zones, or any rows.
        features: The columns to group by. Those of words are categories.
        categorical: Columns whose numbers are categories.
        clusters: How many to make. 0 chooses.
        max_clusters: The largest number to choose from.
        criterion: AIC allows more clusters than BIC.
        distance: "euclidean" merges by Ward's rule, and takes no categories.
        outliers: Whether rows far from every cluster are set aside.
        tree_above: Up to this many rows, each is a subcluster of its own. SPSS uses 0.

    Example:
        >>> zones = pd.DataFrame({"density": [*range(10, 25), *range(200, 210)]})
        >>> result = two_step_cluster(zones, features=["density"])
        >>> result.profiles.descriptions
        {1: 'low density', 2: 'high density'}
    """
    progress = progress or Progress.in_python()
    table = as_table(table, "table", progress)
    variables = table.variables(list(dict.fromkeys([*features, *categorical])), categorical)
    euclidean = distance == "euclidean"
    rules = ClusterRules(clusters, max_clusters, criterion, euclidean, outliers, tree_above, seed)
    with table.naming_errors():
        found = two_step(variables, rules, progress.part(0, 0.8))
    described = profiles(found, table.aliases)
    words = pa.array(["outlier", None, *described.descriptions.values()])
    columns = {
        "cluster": pd.arrays.IntegerArray(found.cluster, found.cluster == 0),
        "silhouette": found.silhouette,
        "profile": pd.arrays.ArrowExtensionArray(words.take(found.cluster - OUTLIER)),
    }
    return ZoneClusters(table.per_row(columns), found.criteria, described, found, table)
