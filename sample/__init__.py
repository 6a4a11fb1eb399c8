"""A synthetic city with known truth, for the demo, the recovery tests and the benchmarks."""

from .datasets import sample_city
from .degrees import to_metres

__all__ = ["sample_city", "to_metres"]
