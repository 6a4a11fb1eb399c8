"""Every tool on the sample city, with all its outputs: what a first try of the plugin takes."""

import importlib
import sys
from pathlib import Path

from ..harness import Bench

_FIT_MODELS = ("comparemodels", "estimatelogit", "growthpotential", "todpotential", "trainmodel")


def bench_sample_city(bench: Bench) -> None:
    bench.only_at_its_own_size()
    # The contract tests already hold a typical run of every tool.
    sys.path.append(str(Path(__file__).parents[2] / "tests"))
    sample = importlib.import_module("support.sample")
    city = sample.Sample(bench.folder, size=1)
    for tool, case in sorted(sample.all_cases().items()):
        (folder := bench.folder / f"timed_{tool}").mkdir()
        inputs = {} if tool == "sampledata" else case.inputs(city)
        row = bench.tool("", tool, inputs | sample.output_files(tool, folder), cold=True)
        row.most_seconds = None if tool in _FIT_MODELS else 2
