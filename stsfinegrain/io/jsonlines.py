"""JSON Lines as a table, whose columns are the objects' keys."""

import json
import re
import warnings
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from stsfinegrain._typing import PathLike
from stsfinegrain.errors import InputError, StsWarning
from stsfinegrain.io.cells import ABSENT, as_cell, is_missing, value_of
from stsfinegrain.io.streams import can_reread
from stsfinegrain.io.textfiles import SAMPLE_SIZE, Line, look_ahead, read_lines

_START = re.compile(r'\s*(\{\s*("|$)|\[\s*(\{|\[|$))')


def is_json(sample: Sequence[str]) -> bool:
    """Go by the first line or by most, so that a stray first line is reported as bad JSON."""
    starts = [bool(_START.match(text)) for text in sample]
    return any(starts[:1]) or 2 * sum(starts) > len(starts)


def json_rows(lines: Iterable[Line], path: PathLike) -> Iterator[tuple[int, list[str]]]:
    """Stream (line, cells), after a row of the keys. Of a pipe, only the first rows' are known."""
    sample, objects = look_ahead(_objects(lines, path), SAMPLE_SIZE)
    has_more = len(sample) == SAMPLE_SIZE and can_reread(path)
    seen = _objects(read_lines(path), path) if has_more else sample
    keys = dict.fromkeys(key for _, fields in seen for key in fields)
    yield sample[0][0], list(keys)
    known = set(keys)
    for number, fields in objects:
        for key in fields.keys() - known:
            known.add(key)
            message = f"{path}, line {number}: '{key}' is left out, as the first rows lack it."
            warnings.warn(message, StsWarning, stacklevel=2)
        yield number, [as_cell(fields[key]) if key in fields else ABSENT for key in keys]


def json_line(names: Sequence[str], cells: Sequence[str]) -> str:
    """Return a row as a JSON object. A value that JSON has no type for is written as its text."""
    fields = {n: _value(cell) for n, cell in zip(names, cells, strict=True) if cell is not ABSENT}
    return json.dumps(fields, ensure_ascii=False, default=str)


def _value(cell: str) -> Any:
    return None if is_missing(value := value_of(cell)) else value


def _objects(lines: Iterable[Line], path: PathLike) -> Iterator[tuple[int, dict[str, Any]]]:
    advice = 'JSON Lines has one whole object on each line: {"sentence1": …, "sentence2": …}.'
    for number, text in lines:
        if not text.strip():
            continue
        try:
            value = json.loads(text)
        except (ValueError, RecursionError) as error:
            reason = getattr(error, "msg", "too large")
            raise InputError(
                f"{path}, line {number}: not valid JSON by itself ({reason}). {advice}"
            ) from error
        if not isinstance(value, dict):
            raise InputError(f"{path}, line {number}: not a JSON object. {advice}")
        yield number, value
