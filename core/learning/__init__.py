"""Learners from LightGBM, scikit-learn and XGBoost: trained, compared, applied and explained."""

from typing import TYPE_CHECKING

from ..exports import lazy_exports

if TYPE_CHECKING:
    from .comparison import LearnerComparison, compare_models
    from .explanation.workflow import ModelExplanation, explain_model
    from .models.model import Model
    from .prediction import Predictions, RasterPredictions, predict
    from .training import Trained, train_model
else:
    __all__, __getattr__, __dir__ = lazy_exports(__name__)
