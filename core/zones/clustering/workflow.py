"""Two-step clustering of zones, or of any rows."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated, Literal

import numpy as np
import pandas as pd
import pyarrow as pa
import shapely

from ...arguments import checked
from ...arrays import Floats
from ...progress import Progress
from ...tables.frames import TableLike, as_table
from ...tables.table import Table
from ...tool_result import ToolResult
from ...within import Within
from .differences import differences
from .profiles import Profiles, of_few_people, profiles, public_profiles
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
    _population: Floats | None

    @cached_property
    def summary(self) -> pd.DataFrame:
        """Each `cluster` with its `profile`, `features` and, if known, `area_km2`, `population`."""
        sizes = self.profiles.sizes
        columns = {"cluster": sizes.index, "profile": self.profiles.descriptions, "features": sizes}
        for name, values in (
            ("area_km2", _square_km(self._table)),
            ("population", self._population),
        ):
            if values is not None:
                columns[name] = pd.Series(values).groupby(self.clustering.cluster).sum(min_count=1)
        return pd.DataFrame(columns, sizes.index).reset_index(drop=True)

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

    def public_summary(self) -> pd.DataFrame:
        """By cluster, its area and population. As with the profiles, none is of a few people."""
        table = self.summary.set_index("cluster").filter(["area_km2", "population"])
        if table.shape[1] and not self._table.holds_zones:
            people = self._table.likely_people()
            table.loc[of_few_people(self.clustering, people, self.clustering.cluster > 0)] = np.nan
        return table


@checked
def two_step_cluster(
    table: TableLike,
    *,
    features: Sequence[str],
    categorical: Sequence[str] = (),
    population_field: str | None = None,
    clusters: Annotated[int, Within(most=100)] = 0,
    max_clusters: Annotated[int, Within(least=2, most=100)] = 15,
    criterion: Literal["bic", "aic"] = "bic",
    distance: Literal["likelihood", "euclidean"] = "likelihood",
    log_skewed: bool = True,
    complete_only: bool = False,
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
        population_field: People in each row, to be summed for each cluster.
        clusters: How many to make. 0 chooses.
        max_clusters: The largest number to choose from.
        criterion: AIC allows more clusters than BIC.
        distance: "euclidean" merges by Ward's rule, and takes no categories.
        log_skewed: Whether very skewed counts and densities are clustered by their logarithms.
        complete_only: Whether a row with a missing value is left out, as in SPSS. Otherwise it
            borrows from the rows most like it, if it has half of the fields.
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
    rules = ClusterRules(
        clusters,
        max_clusters,
        criterion,
        euclidean,
        outliers,
        tree_above,
        seed,
        log_skewed,
        complete_only,
    )
    population = table.weights(population_field) if population_field else None
    if population is not None and (unknown := np.isnan(population).sum()):
        progress.warn(f"{unknown:,} features have no population, and add none to their cluster's.")
    with table.naming_errors():
        found = two_step(variables, rules, progress.part(0, 0.8))
    described = profiles(found, table.aliases)
    words = pa.array(["outlier", None, *described.descriptions.values()])
    columns = {
        "cluster": pd.arrays.IntegerArray(found.cluster, found.cluster == 0),
        "silhouette": found.silhouette,
        "profile": pd.arrays.ArrowExtensionArray(words.take(found.cluster - OUTLIER)),
    }
    return ZoneClusters(table.per_row(columns), found.criteria, described, found, table, population)


def _square_km(table: Table) -> Floats | None:
    """Of each row, if they are polygons in known units."""
    if not (table.has_geometry and table.has_known_units) or table.is_plain_points:
        return None
    areas = shapely.area(table.geometries()) / 1e6
    return areas if np.nansum(areas) else None
