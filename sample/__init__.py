"""A synthetic city with known truth, for the demo, the recovery tests and the benchmarks."""

from .datasets import sample_city

__all__ = ["sample_city"]
