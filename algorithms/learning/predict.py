from ...core import learning
from ...core.errors import InputError
from ...framework.inputs import TABLE, Layer
from ...framework.outputs import RasterOutput, VectorOutput
from ...framework.parameters import MODEL_FILES, File, optional
from ...framework.raster_inputs import RasterLayers
from ...framework.tool import Tool
from .shared.parameters import PREDICTED_FIELDS, field_map


class Predict(Tool):
    """Applies a saved model to the features of a layer, or to the cells of rasters.

    Fields and bands are found by name, in any order. A gap, or a category that training did not
    meet, counts as unknown. Rows and cells with a new category, or a number outside the range of
    training, are flagged, because the model can only guess there.

    On the rows that trained it, a model looks better than it is. To judge it, use the predictions
    that 'Train a model' writes.
    """

    title = "Predict"
    keywords = "apply model, forecast, scenario, classify"

    INPUT = optional(Layer("Features", "With the fields that the model was trained on."))
    MODEL = File("Model file", "As saved by a tool that trains one.", MODEL_FILES)
    RASTERS = RasterLayers(
        "Or rasters",
        "With a band, or a layer, named after each of the model's fields. The first sets the grid.",
        required=False,
    )
    FIELD_MAP = field_map()

    OUTPUT = VectorOutput(
        "Predictions",
        "The features, with what the model predicts.",
        TABLE,
        PREDICTED_FIELDS
        | {"out_of_range": "Outside the training range", "range_fields": "Fields outside it"},
        "unless skipped",
    )
    OUTPUT_RASTER = RasterOutput(
        "Predicted raster",
        "Made from rasters. Its bands are the prediction, each class's probability and the flag. "
        "Classes that are words are numbered from 1.",
        "unless skipped",
    )

    def execute(self) -> None:
        from ...core.learning.data.model_inputs import names_here
        from ...layers.styles import Categories, Classes, Graduated, Surface

        if (self.INPUT is None) == (not self.RASTERS):
            raise InputError("Give either features (INPUT) or rasters (RASTERS) to predict for.")
        if not (self.OUTPUT_RASTER if self.RASTERS else self.OUTPUT).wanted:
            needed = "OUTPUT_RASTER" if self.RASTERS else "OUTPUT"
            raise InputError(f"Nothing would be written. Say where to save {needed}.")
        model = learning.Model.load(self.MODEL)
        fields = names_here(model, self.FIELD_MAP).values()
        table = self.INPUT.read(*fields, whole=True) if self.INPUT else None
        data = self.RASTERS if table is None else table
        result = learning.predict(data, model, progress=self.progress, **self.settings)

        if isinstance(result, learning.RasterPredictions):
            look = Classes(result.legend) if model.classes else Surface()
            with self.OUTPUT_RASTER.open(result.grid, look, result.band_names) as writer:
                for rows, bands in result.blocks():
                    for band, cells in enumerate(bands, 1):
                        writer.put(cells, rows.start, band=band)
        elif table is not None:
            style = Categories("predicted") if model.classes else Graduated("predicted")
            self.OUTPUT.extend(table, result.rows, style)
