"""One column of raw values, and what is said when some of them cannot be read."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from ..arrays import Floats, Integers, Mask
from ..errors import InputError
from ..progress import Progress
from ..threads import in_parallel, slices
from .text import as_text

NO_VALUE = frozenset(["", "null", "nan", "\\n", "#n/a", "#div/0!", "#name?", "#ref!", "#value!"])
"""What is never a class or an id, in lower case. "NA" and "none" can be."""
BLANKS = NO_VALUE | {"na", "n/a", "none", "-", "--", ".", "nat"}
"""What people and programs write for "unknown" among numbers and times, in lower case."""
_VALUES_PER_TASK = 250_000
_SAMPLE_SIZE = 2000


@dataclass(frozen=True)
class Column:
    values: pa.ChunkedArray
    where: str
    """Opens each message, as in "Layer 'trips', field 'time'"."""
    progress: Progress
    name: str = ""

    @property
    def is_text(self) -> bool:
        return bool(
            pa.types.is_string(self.values.type) or pa.types.is_large_string(self.values.type)
        )

    def distinct(self) -> tuple[pa.Array, Integers]:
        """The distinct values, and each row's index among them (-1 for NULL)."""
        if pa.types.is_nested(self.values.type):
            raise self.error("it holds lists, not single values. Choose another field.")
        if self.values.null_count == len(self.values):
            return pa.array([], pa.string()), np.full(len(self.values), -1, np.int32)
        encoded = pc.dictionary_encode(self.values).combine_chunks()
        return encoded.dictionary, encoded.indices.fill_null(-1).to_numpy()

    def cast(self, kind: pa.DataType, *, safe: bool = True) -> pa.ChunkedArray:
        """Raises what pyarrow does. Text is slow to convert, so the threads share it."""
        self.values[:100].cast(kind, safe=safe)  # a cast that fails is slow
        parts = slices(len(self.values), _VALUES_PER_TASK)
        if not self.is_text or len(parts) < 2:
            return self.values.cast(kind, safe=safe)
        done = in_parallel(lambda part: self.values[part].cast(kind, safe=safe), parts, Progress())
        return pa.chunked_array([chunk for part in done for chunk in part.chunks], kind)

    def error(self, problem: str) -> InputError:
        return InputError(f"{self.where}: {problem}")

    def report_unreadable(self, unreadable: Mask, read: Floats, kind: str, advice: str) -> None:
        """Stop if most values are not of this kind; otherwise count them and show the first."""
        count = int(unreadable.sum())
        if not count:
            return
        row = int(unreadable.argmax())
        example = f"'{str(self.values[row].as_py())[:60]}' in feature {row + 1:,}"
        if count >= np.isfinite(read).sum():
            raise self.error(f"most values are not {kind}, such as {example}. {advice}")
        self.progress.warn(
            f"{self.where}: {count:,} value(s) are not {kind} and count as unknown.",
            private=f"The first is {example}.",
        )


def some_values(column: Column) -> pa.Array:
    """The distinct values of a sample of the rows, as text."""
    values = column.values.drop_null()
    if pa.types.is_nested(values.type) or pa.types.is_binary(values.type):
        return pa.array([], pa.string())
    # Not every nth row, which could fall on entries alone where exits alternate with them.
    rows = np.sort(np.random.default_rng(0).integers(0, max(len(values), 1), _SAMPLE_SIZE))
    if len(values) > _SAMPLE_SIZE:
        # Part by part: Arrow would first join the parts into one copy of the whole column.
        edges = np.cumsum([0, *map(len, values.chunks)])
        parts = np.split(rows, np.searchsorted(rows, edges[1:-1]))
        values = pa.chunked_array(map(pc.take, values.chunks, map(np.subtract, parts, edges)))
    return as_text(pc.unique(values))
