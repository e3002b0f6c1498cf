"""Pairs of texts from a Python object: a data frame, dict rows, a mapping or a list of tuples."""

from collections.abc import Iterator, Sequence
from typing import Any

from stsfinegrain.data.corpora.headers import columns_for
from stsfinegrain.errors import InputError
from stsfinegrain.io.cells import ABSENT, as_cell, is_missing
from stsfinegrain.io.columns import find_column, listed, worded_columns
from stsfinegrain.io.frames import read_frame
from stsfinegrain.io.limits import check_text
from stsfinegrain.io.textfiles import SAMPLE_SIZE, look_ahead

_SELECT = "Give those two alone, as in frame[['a', 'b']]."


def text_pairs(
    data: Any, columns: Sequence[str | int] | None = None
) -> Iterator[tuple[str | None, str | None]]:
    """Stream each row's two texts as they are, with None for a missing one.

    `columns` names them, or numbers them from 1. Anything else in place of a text is an error, as
    is a text beyond the limits.

    >>> list(text_pairs([{"id": 7, "text2": "Sneg", "text1": "Kiša"}, {"text1": "Led"}]))
    [('Kiša', 'Sneg'), ('Led', None)]
    """
    header, labelled = read_frame(data)
    sample, rows = look_ahead((values for _, values in labelled), SAMPLE_SIZE if header else 1)
    if not sample:
        return
    width = len(header) if header else len(sample[0]) if columns else 2
    positions = _positions(header, sample, width, columns)
    for number, values in enumerate(rows, 1):
        if len(values) == width:
            a, b = (None if _is_absent(values[at]) else values[at] for at in positions)
        if len(values) != width or not isinstance(a, str | None) or not isinstance(b, str | None):
            shown = values[0] if len(values) == 1 else tuple(values)
            raise InputError(
                f"Pair {number} is {shown!r:.80}, not two texts. Give a list such as [('a', 'b')]."
            )
        for text in (a, b):
            check_text(text or "", f"Pair {number}")
        yield a, b


def _is_absent(value: Any) -> bool:
    return value is ABSENT if isinstance(value, str) else is_missing(value)


def _positions(
    header: list[str] | None, rows: list[list[Any]], width: int, wanted: Sequence[str | int] | None
) -> list[int]:
    if wanted is not None:
        if isinstance(wanted, str) or len(wanted) != 2:
            raise InputError(f"The columns are {wanted!r}. Give two, as in ('text1', 'text2').")
        return [find_column(str(name), header, width, "The table", _SELECT) for name in wanted]
    if header is None or (width == 2 and not columns_for("id", header)):
        return [0, 1]
    a, b = columns_for("a", header), columns_for("b", header)
    worded = worded_columns([list(map(as_cell, row)) for row in rows], width)
    found = a + b if a and b else [at for at in worded if at not in columns_for("id", header)]
    if len(found) != 2:
        raise InputError(f"Cannot tell which two of {listed(header)} hold the texts. {_SELECT}")
    return found
