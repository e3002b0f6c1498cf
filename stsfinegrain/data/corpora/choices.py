"""Choice tasks: each question is paired with its right answer (1) and with wrong ones (0)."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from stsfinegrain._typing import PathLike
from stsfinegrain.errors import InputError
from stsfinegrain.io.limits import check_text
from stsfinegrain.io.records import read_records

_ROLES = {
    "question": "text|question|query|anchor",
    "answer": "paraphrase|answer|positive",
    "wrong": r"(contrast|wrong|negative)[ _]?\d*",
    "category": "kind|category",
}


class Item(NamedTuple):
    """A pair with its gold score, its line in the source file, and perhaps a category."""

    line: int
    a: str
    b: str
    score: float
    category: str | None = None


def candidates(
    line: int, question: str, answer: str, wrong: Iterable[str], category: str | None = None
) -> list[Item]:
    """Return one question's pairs."""
    scored = [(answer, 1.0), *((text, 0.0) for text in wrong)]
    return [Item(line, question, text, score, category) for text, score in scored]


def read_choices(path: PathLike) -> list[Item] | None:
    """Read a table with a question, its answer and wrong answers in each row, if it is one."""
    _, records = read_records(path)
    for _, header in records:
        names = [name.strip().lower() for name in header]
        columns = {
            role: [i for i, name in enumerate(names) if re.fullmatch(pattern, name)]
            for role, pattern in _ROLES.items()
        }
        if len(columns["question"]) == len(columns["answer"]) == 1 and columns["wrong"]:
            break
        if sum(map(bool, names)) > 1:  # a line with one cell may be a title
            return None
    else:
        return None

    items = []
    for line, cells in records:
        where = f"{path}, line {line}"
        if "".join(cells[len(header) :]).strip():
            raise InputError(f"{where}: more fields than the header has. Remove the extra ones.")
        if [cell.strip().lower() for cell in cells] == names:
            continue
        row = {
            role: [cells[i].strip() for i in found if i < len(cells) and cells[i].strip()]
            for role, found in columns.items()
        }
        if not (row["question"] and row["answer"] and row["wrong"]):
            raise InputError(
                f"{where}: a row needs a question, its answer and a wrong answer. "
                "Fill them in, or remove the line."
            )
        for text in (*row["question"], *row["answer"], *row["wrong"]):
            check_text(text, where)
        category = next(iter(row["category"]), "") if columns["category"] else None
        items += candidates(line, row["question"][0], row["answer"][0], row["wrong"], category)
    if not items:
        raise InputError(f"{path} has a header and no questions. Add one on each line below it.")
    return items


def numbered(keys: Iterable[object]) -> np.ndarray:
    """Give equal keys the same number, counting in order of appearance.

    >>> numbered("abac").tolist()
    [0, 1, 0, 2]
    """
    numbers: dict[object, int] = {}
    return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=int)


def is_choice(texts: Sequence[tuple[str, str]], labels: np.ndarray) -> bool:
    """Tell whether each first text has several candidates, of which exactly one is right."""
    questions = numbered(a for a, _ in texts)
    return bool(np.bincount(questions).min() > 1 and (np.bincount(questions, labels) == 1).all())
