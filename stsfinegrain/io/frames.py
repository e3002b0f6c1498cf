"""Data frames as tables: Python objects, and Parquet files through the `parquet` extra."""

import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

from stsfinegrain._typing import PathLike
from stsfinegrain.errors import InputError, import_extra
from stsfinegrain.io.cells import (
    ABSENT,
    SAMPLE_SIZE,
    Edits,
    Placed,
    Row,
    as_cell,
    is_missing,
    value_of,
)
from stsfinegrain.io.files import MAX_LINE_CHARACTERS, batched, library_errors, look_ahead

_ROWS_PER_BATCH = 4096
_LARGE_CHUNK = 10 * MAX_LINE_CHARACTERS  # bytes
_MOST_PACKING = 15  # ordinary text packs to a third or so

_Frame = tuple[Sequence[Any], Iterable[tuple[Any, Iterable[Any]]]]  # names; each label and row


def read_object(data: Any) -> _Frame:
    """Return the columns' names and the rows. Without an index or keys, labels count from 0."""
    if hasattr(data, "to_pylist"):  # Arrow
        data = data.to_pylist()
    if _is_value(data):
        raise InputError(f"{data!r:.80} is one value. Give a list, a Series or a DataFrame.")
    if hasattr(data, "itertuples"):  # pandas and Dask
        return data.columns, ((row[0], row[1:]) for row in data.itertuples(name=None))
    if hasattr(data, "iter_rows"):  # Polars
        return data.columns, enumerate(data.iter_rows())
    if isinstance(data, Mapping):
        return _from_mapping(data)
    is_series = hasattr(data, "index") and hasattr(data, "items")
    return _from_rows(data.items() if is_series else zip(count(), data), isinstance(data, Sequence))


def _from_mapping(data: Mapping[Any, Any]) -> _Frame:
    values = list(data.values())
    if any(hasattr(value, "column_names") for value in values):  # a Hugging Face DatasetDict
        raise InputError(f"These are several tables: {', '.join(map(repr, data))}. Give one.")
    if all(_is_value(value) and not isinstance(value, str) for value in values):
        return _from_rows(enumerate(data), True)  # a Counter, say, whose keys are the texts
    # Lists are columns, as for pandas, and tuples are rows.
    if any(_is_value(value) or isinstance(value, tuple | Mapping) for value in values):
        return _from_rows(data.items(), True)
    columns = list(map(list, values))
    if len(set(map(len, columns))) > 1:
        lengths = ", ".join(f"{name!r} has {len(c)}" for name, c in zip(data, columns, strict=True))
        raise InputError(f"The columns differ in length: {lengths}. Give one value for each row.")
    return list(data), enumerate(zip(*columns, strict=True))


def _from_rows(rows: Iterable[tuple[Any, Any]], is_in_memory: bool) -> _Frame:
    sample, rows = look_ahead(rows, None if is_in_memory else SAMPLE_SIZE)
    keys = list({key: None for _, row in sample if isinstance(row, Mapping) for key in row})
    names = keys or list(getattr(sample[0][1], "_fields", []) if sample else [])

    def values(row: Any) -> Iterable[Any]:
        if isinstance(row, Mapping):
            return [row.get(key, ABSENT) for key in keys]
        if not _is_value(row):
            return row
        return [None] * (len(names) or 1) if is_missing(row) else [row]

    return names, ((label, values(row)) for label, row in rows)


def _is_value(item: Any) -> bool:
    return isinstance(item, str | bytes) or not (
        isinstance(item, Iterable) or (hasattr(item, "__getitem__") and hasattr(item, "__len__"))
    )


class Parquet(NamedTuple):
    """A Parquet file. Its `content` is kept if it came through a pipe, since it is read twice."""

    path: PathLike
    content: bytes | None

    def rows(self) -> Iterator[Row]:
        """Stream the rows, after the columns' names as row 0."""
        with self._opened() as file:
            self._check_sizes(file.metadata)
            yield Row(0, file.schema_arrow.names)
            numbers = count(1)
            for batch in file.iter_batches(_ROWS_PER_BATCH, use_threads=False):
                columns = [map(as_cell, column.to_pylist()) for column in batch.columns]
                yield from (Row(next(numbers), list(cells)) for cells in zip(*columns, strict=True))

    def write_back(self, output: Path, edits: Edits, names: list[str]) -> None:
        """Copy the kept rows with their types and the file's metadata, and add columns."""
        arrow, parquet = _libraries()
        kept = ([as_cell(row.line - 1), *added] for row, added in edits if added is not None)
        positions, *columns = _arrays(kept, 1 + len(names))
        positions, start = positions.to_numpy(), 0
        with self._opened() as file:
            schema = file.schema_arrow
            for name, column in zip(names, columns, strict=True):
                schema = schema.append(arrow.field(name, column.type))
            with parquet.ParquetWriter(output, schema) as writer:
                for batch in file.iter_batches(16 * _ROWS_PER_BATCH, use_threads=False):
                    low, high = positions.searchsorted([start, start + len(batch)])
                    old = batch.take((positions[low:high] - start).astype(int)).columns
                    writer.write_table(arrow.table([*old, *(c[low:high] for c in columns)], schema))
                    start += len(batch)

    @contextmanager
    def _opened(self) -> Iterator[Any]:
        _, parquet = _libraries()
        with (
            library_errors(f"{self.path} is not a readable Parquet file", "Export it again."),
            parquet.ParquetFile(io.BytesIO(self.content) if self.content else self.path) as file,
        ):
            yield file

    def _check_sizes(self, metadata: Any) -> None:
        """Only the sizes of chunks are known before they are unpacked, and not those of cells."""
        start = 1
        for group in map(metadata.row_group, range(metadata.num_row_groups)):
            for chunk in map(group.column, range(group.num_columns)):
                size, cells = chunk.total_uncompressed_size, chunk.num_values
                is_inflated = size > max(_MOST_PACKING * chunk.total_compressed_size, 1000 * cells)
                if size > _LARGE_CHUNK and (is_inflated or size > MAX_LINE_CHARACTERS * cells):
                    raise InputError(
                        f"{self.path}, rows {start:,} to {start + group.num_rows - 1:,}: column "
                        f"'{chunk.path_in_schema}' unpacks to {size:,} bytes. Remove its longest "
                        "cells, or write smaller row groups."
                    )
            start += group.num_rows


def write_parquet(output: Path, rows: Iterator[Placed]) -> None:
    """Write a new file, whose first row has the columns' names."""
    arrow, parquet = _libraries()
    _, names = next(rows)
    parquet.write_table(arrow.table(_arrays((row for _, row in rows), len(names)), names), output)


def _arrays(rows: Iterable[Sequence[str]], width: int) -> list[Any]:
    """Return the columns, in Arrow's compact form. One whose values share no type is text."""
    arrow, _ = _libraries()
    unfit = (arrow.ArrowException, ValueError, TypeError, OverflowError)
    texts: list[list[Any]] = [[] for _ in range(width)]
    typed: dict[int, list[Any]] = {at: [] for at in range(width)}
    for batch in batched(rows, _ROWS_PER_BATCH):
        for at, cells in enumerate(zip(*batch, strict=True)):
            values = list(map(value_of, cells))
            encoded = (cell.encode(errors="backslashreplace") for cell in cells)
            missing = [value is None for value in values]
            texts[at].append(arrow.array(list(encoded), arrow.string(), mask=missing))
            try:
                typed[at].append(arrow.table([arrow.array(values)], ["values"]))
            except (KeyError, *unfit):
                typed.pop(at, None)

    def whole(at: int) -> Any:
        try:
            return arrow.concat_tables(typed[at], promote_options="permissive")[0]
        except (KeyError, *unfit):
            return arrow.chunked_array(texts[at], arrow.string())

    return list(map(whole, range(width)))


def _libraries() -> tuple[Any, Any]:
    return import_extra("pyarrow", "parquet"), import_extra("pyarrow.parquet", "parquet")
