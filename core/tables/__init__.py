"""Tables as users really save them, turned into numbers, categories, ids and times."""

from typing import TYPE_CHECKING

from ..exports import lazy_exports

if TYPE_CHECKING:
    from .frames import read_frame
    from .times.readings import TimeRules
else:
    __all__, __getattr__, __dir__ = lazy_exports(__name__)
