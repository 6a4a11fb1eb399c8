"""A tool that does nothing but read and write, to test those by themselves."""

from qgis.core import QgsProcessingContext, QgsProject

from urbimetry.framework.inputs import TABLE, Fields, PointLayer
from urbimetry.framework.outputs import VectorOutput
from urbimetry.framework.tool import Tool
from urbimetry.layers.styles import Graduated


class Probe(Tool):
    """Copies a layer, adding the sum of some fields."""

    title = "Probe"
    INPUT = PointLayer("Input", "Any layer.")
    FIELDS = Fields("Fields", "To add up.", required=False)
    OUTPUT = VectorOutput("Copy", "The copy.", TABLE, {"total": "Sum of the fields"})

    def execute(self):
        table = self.INPUT.read(*self.FIELDS, whole=True)
        total = sum(map(table.numbers, self.FIELDS), table.weights(None) * 0)
        self.OUTPUT.extend(table, {"total": total}, Graduated("total"))


def copy(source, output="memory:", **parameters):
    import processing

    context = QgsProcessingContext()
    context.setProject(QgsProject.instance())
    source = str(source) if hasattr(source, "stem") else source
    parameters |= {"INPUT": source, "OUTPUT": str(output)}
    return processing.run(Probe().create(), parameters, context=context)["OUTPUT"]
