"""The class map and the ready one for OpenStreetMap, which several tools take."""

from typing import TYPE_CHECKING

from ....framework.inputs import Layer
from ....framework.parameters import Parameter, Switch, optional

if TYPE_CHECKING:
    from ....layers.layer_table import LayerTable
    from ....layers.reading.vector_reader import VectorInput


def class_map() -> Parameter["VectorInput | None"]:
    return optional(
        Layer(
            "Class map",
            "A table that groups many types into few classes: a column of types and one of "
            "classes, headed 'type' and 'class' if there are more. An empty class leaves the type "
            "out. The type * stands for all that are not listed, which otherwise stay classes of "
            "their own.",
        )
    )


def group_osm_types() -> Parameter[bool]:
    return Switch(
        "Group OpenStreetMap types",
        "With no class map, a field of raw types such as cafe, bank and bench goes into the nine "
        "classes of 'Layers from OpenStreetMap'. Among POIs, benches, toilets, car parks and the "
        "like are left out.",
    )


def read_class_map(source: "VectorInput | None") -> "LayerTable | None":
    return source.read(whole=True) if source else None
