"""Logit models of mode choice: their data, estimation and forecasts."""

from typing import TYPE_CHECKING

from ..exports import lazy_exports

if TYPE_CHECKING:
    from .data.reshape import LongChoices, wide_to_long
    from .estimation.workflow import LogitEstimates, estimate_logit
    from .forecast import Forecast, apply_logit
    from .model import LogitModel
else:
    __all__, __getattr__, __dir__ = lazy_exports(__name__)
