"""The range of a setting. It stands in the function's type hint, and the dialog reads it there."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Within:
    least: float = 0
    most: float = 1e15
    positive: bool = False
    """Excludes zero itself."""

    def holds(self, value: float) -> bool:
        return self.least <= value <= self.most and (value > 0 or not self.positive)

    def __str__(self) -> str:
        lower = "above zero" if self.positive else f"of {self.least:g} or more"
        return lower if self.most == Within.most else f"{lower}, up to {self.most:,g}"
