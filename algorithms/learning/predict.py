from ...core.errors import InputError
from ...framework.inputs import TABLE, Layer
from ...framework.outputs import RasterOutput, VectorOutput
from ...framework.parameters import MODEL_FILES, File, optional
from ...framework.raster_inputs import Rasters
from ...framework.tool import Tool
from .learning_settings import PREDICTED_FIELDS, FieldMapping


class Predict(FieldMapping, Tool):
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
    RASTERS = Rasters(
        "Or rasters",
        "With a band, or a layer, named after each of the model's fields. The first sets the grid.",
        required=False,
    )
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
        from ...core.learning.model import Model
        from ...core.model_file import load_model
        from ._cells import predict_cells
        from ._model_inputs import read_for_model
        from ._predictions import predicted_columns

        if (self.INPUT is None) == (not self.RASTERS):
            raise InputError("Give either features (INPUT) or rasters (RASTERS) to predict for.")
        if not (self.OUTPUT_RASTER if self.RASTERS else self.OUTPUT).wanted:
            needed = "OUTPUT_RASTER" if self.RASTERS else "OUTPUT"
            raise InputError(f"Nothing would be written. Say where to save {needed}.")
        model = load_model(self.MODEL, Model)
        if self.INPUT is None:
            predict_cells(model, self.RASTERS, self.FIELD_MAP, self.OUTPUT_RASTER, self.progress)
        else:
            inputs = read_for_model(self.INPUT, model, self.FIELD_MAP)
            columns, style = predicted_columns(model, inputs, self.progress.part(0.2, 0.8))
            self.OUTPUT.extend(inputs.table, columns, style)
