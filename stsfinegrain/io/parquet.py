"""Parquet files, through the `parquet` extra."""

import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from stsfinegrain._typing import PathLike
from stsfinegrain.errors import InputError, import_extra
from stsfinegrain.io.cells import Cell, as_cell, value_of

_ROWS_PER_BATCH = 4096


def is_parquet(head: bytes) -> bool:
    """Tell whether a file starts as Parquet does, and not with the word PAR1."""
    return head.startswith(b"PAR1") and b"\0" in head


def read_parquet(stream: io.BufferedReader, path: PathLike) -> Iterator[tuple[int, list[str]]]:
    """Stream (row number, cells), after the columns' names as row 0."""
    arrow, parquet = import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")
    try:
        # It is read from its end, which a pipe cannot do.
        file = parquet.ParquetFile(stream if stream.seekable() else io.BytesIO(stream.read()))
        yield 0, file.schema_arrow.names
        number = 0
        for batch in file.iter_batches(_ROWS_PER_BATCH, use_threads=False):
            columns = [_cells(column.to_pylist(), column.type) for column in batch.columns]
            for cells in zip(*columns, strict=True):
                yield (number := number + 1), list(cells)
    except (arrow.ArrowException, OSError, ValueError) as error:
        raise InputError(
            f"{path} is not a readable Parquet file ({error}). Export the table again."
        ) from error


@contextmanager
def writing_parquet(path: Path, names: Sequence[str]) -> Iterator[Callable[[Sequence[str]], None]]:
    """Yield a function that takes a row. A column whose values share no type is written as text."""
    arrow, parquet = import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")
    columns = [_Column(arrow) for _ in names]

    def write(cells: Sequence[str]) -> None:
        for column, cell in zip(columns, cells, strict=True):
            column.append(cell)

    yield write
    parquet.write_table(arrow.table([column.whole() for column in columns], list(names)), path)


def _cells(values: list[Any], arrow_type: Any) -> list[str]:
    return [as_cell(value, arrow_type) for value in values]


class _Column:
    """Keeps its values and their text in Arrow's compact form, until the last shows the type."""

    def __init__(self, arrow: Any) -> None:
        self._arrow = arrow
        self._unfit = (arrow.ArrowException, ValueError, TypeError, OverflowError)
        self._cells: list[str] = []
        self._texts: list[Any] = []
        self._typed: list[Any] | None = []

    def append(self, cell: str) -> None:
        self._cells.append(cell)
        if len(self._cells) == _ROWS_PER_BATCH:
            self._pack()

    def whole(self) -> Any:
        if self._cells or not self._texts:
            self._pack()
        try:
            if self._typed:
                return self._arrow.concat_tables(self._typed, promote_options="permissive")[0]
        except self._unfit:
            pass
        return self._arrow.chunked_array(self._texts)

    def _pack(self) -> None:
        arrow, cells, self._cells = self._arrow, self._cells, []
        texts = [
            None if value_of(c) is None else c.encode(errors="backslashreplace") for c in cells
        ]
        self._texts.append(arrow.array(texts, arrow.string()))
        typed = [cell for cell in cells if isinstance(cell, Cell)]
        stated = next((c.style for c in typed if isinstance(c.style, arrow.DataType)), None)
        try:
            values = arrow.array(list(map(value_of, cells)), stated) if typed else self._texts[-1]
            if self._typed is not None:
                self._typed.append(arrow.table([values], ["values"]))
        except self._unfit:
            self._typed = None
