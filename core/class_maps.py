"""Rasters of classes that are used together, such as the land cover of several dates."""

from collections.abc import Sequence
from itertools import combinations

from .collar import collar_value
from .errors import InputError
from .grid import ClassGrid, Grid
from .rasters import Raster
from .tables.names import folded


def read_class_maps(
    rasters: Sequence[Raster], onto: Grid | None = None, real: Sequence[int] = ()
) -> list[ClassGrid]:
    """Without a border that stands for nodata. The `real` values are classes wherever they lie."""
    for first, second in combinations(rasters, 2):
        _require_one_legend(first, second)
    maps = [raster.classes(onto=onto) for raster in rasters]
    main, collar = rasters[0], collar_value(maps)
    if collar is None or collar in real or main.named_codes is not None:
        return maps
    main.progress.warn(
        f"Layer '{main.name}': the value {collar} only surrounds the other classes, so it is taken "
        "as nodata. If it is a class, write 'none' in MISSING_VALUES."
    )
    return [each.without(collar) for each in maps]


def _require_one_legend(first: Raster, second: Raster) -> None:
    ours, theirs = (_values_by_name(raster) for raster in (first, second))
    for name, values in ours.items():
        if name in theirs and not values & theirs[name]:
            raise InputError(
                f"The legends of '{first.name}' and '{second.name}' number the classes "
                f"differently: '{name}' is {min(values)} in one and {min(theirs[name])} in the "
                "other. Reclassify one of them to the other's numbers."
            )


def _values_by_name(raster: Raster) -> dict[str, set[int]]:
    values: dict[str, set[int]] = {}
    for value, name in raster.class_names.items():
        values.setdefault(folded(name), set()).add(value)
    return values
