"""Opens Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet


@contextmanager
def open_parquet(path: Path | str) -> Iterator[pyarrow.parquet.ParquetFile]:
    # Given a path, pyarrow sets up its file systems, which fails if GDAL has another Arrow.
    with pa.OSFile(str(path)) as file:
        yield pyarrow.parquet.ParquetFile(file, pre_buffer=False)
