"""Python objects as tables: data frames, series, mappings, and lists of texts, tuples or dicts."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import Any, NamedTuple

from stsfinegrain.errors import InputError
from stsfinegrain.io.cells import ABSENT, is_missing
from stsfinegrain.io.textfiles import SAMPLE_SIZE, look_ahead


class Frame(NamedTuple):
    """The columns' names, if they have any, and a stream of (index label, a row's values)."""

    header: list[str] | None
    rows: Iterator[tuple[Any, list[Any]]]


def read_frame(data: Any) -> Frame:
    """Open a Python object as a table. Without an index or keys, labels are positions from 0."""
    if _is_value(data) and not hasattr(data, "to_pylist"):
        raise InputError(f"{data!r:.80} is one value. Give a list, a Series or a DataFrame.")
    if hasattr(data, "itertuples"):  # pandas and Dask
        rows = ((label, values) for label, *values in data.itertuples(name=None))
        return Frame([str(name) for name in data.columns], rows)
    if hasattr(data, "iter_rows"):  # Polars
        return Frame(list(data.columns), enumerate(map(list, data.iter_rows())))
    if hasattr(data, "to_pylist"):  # Arrow
        data = data.to_pylist()
    if isinstance(data, Mapping):
        return _from_mapping(data)
    is_series = hasattr(data, "index") and hasattr(data, "items")
    return _from_rows(data.items() if is_series else zip(count(), data), isinstance(data, Sequence))


def labels_of(data: Any) -> list[Any]:
    """Return each row's index label or key. This uses an iterator up."""
    return [label for label, _ in read_frame(data).rows]


def _from_mapping(data: Mapping[Any, Any]) -> Frame:
    values = list(data.values())
    if all(_is_value(value) and not isinstance(value, str) for value in values):
        return _from_rows(enumerate(data), True)  # a Counter, say, whose keys are the texts
    # Lists are columns, as for pandas, and tuples are rows.
    if any(_is_value(value) or isinstance(value, tuple | Mapping) for value in values):
        return _from_rows(data.items(), True)
    columns = list(map(list, values))
    if len(set(map(len, columns))) > 1:
        lengths = ", ".join(f"{name!r} has {len(c)}" for name, c in zip(data, columns, strict=True))
        raise InputError(f"The columns differ in length: {lengths}. Give one value for each row.")
    return Frame([str(name) for name in data], enumerate(map(list, zip(*columns, strict=True))))


def _from_rows(rows: Iterable[tuple[Any, Any]], is_in_memory: bool) -> Frame:
    sample, rows = look_ahead(rows, None if is_in_memory else SAMPLE_SIZE)
    keys = list({key: None for _, row in sample if isinstance(row, Mapping) for key in row})
    names = keys or list(getattr(sample[0][1], "_fields", []) if sample else [])

    def values(row: Any) -> list[Any]:
        if isinstance(row, Mapping):
            return [row.get(key, ABSENT) for key in keys]
        if is_missing(row):
            return [None] * (len(names) or 1)
        return [row] if _is_value(row) else list(row)

    return Frame([str(name) for name in names] or None, ((k, values(row)) for k, row in rows))


def _is_value(item: Any) -> bool:
    return isinstance(item, str | bytes) or not (
        isinstance(item, Iterable) or (hasattr(item, "__getitem__") and hasattr(item, "__len__"))
    )
