"""Leftover: `experiments/predictions.py` is to call `io.tables.read_table` instead."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from stsfinegrain.io.tables import named_format, read_table  # noqa: F401

NumberedRows = Iterator[tuple[int, list[str]]]
split_table: Any = None


class Record(NamedTuple):
    line: int
    cells: list[str]


class Source(NamedTuple):
    format: str
    records: Iterator[Record]


def read_records(path: Any, split: Any = None) -> Source:
    table = read_table(path, header=False)
    rows = [Record(row.line, row.cells) for row in table.rows if "".join(row.cells).strip()]
    return Source(table.format, iter([Record(0, table.header), *rows] if table.header else rows))


def below_header(records: Any, header: Any, path: Any) -> Iterator[Record]:
    return (record for record in records if [cell.strip() for cell in record.cells] != header)


def mention_title(above: Any, path: Any) -> None:
    if above:
        import warnings

        from stsfinegrain.errors import StsWarning

        message = f"{path}: lines up to {above[-1].line} above the header skipped as a title."
        warnings.warn(message, StsWarning, stacklevel=2)
