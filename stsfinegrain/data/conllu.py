"""Words, lemmas and tags from CoNLL-U, which most taggers can write."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from stsfinegrain._typing import PathLike
from stsfinegrain.errors import InputError
from stsfinegrain.io.files import read_lines

_COLUMNS = 10
_RANGE_OR_EMPTY_NODE = re.compile(r"\d+[-.][1-9]\d*")


class Token(NamedTuple):
    """One word. `tag` is the XPOS column; it and `lemma` are `_` where the file has none."""

    form: str
    lemma: str
    tag: str
    line: int


def read_conllu(path: PathLike) -> Iterator[list[Token]]:
    """Stream the sentences, without comments, multiword ranges and empty nodes."""
    sentence: list[Token] = []
    for number, line in read_lines(path):
        if not line.strip():
            if sentence:
                yield sentence
            sentence = []
        elif not line.startswith("#"):
            where = f"{path}, line {number}"
            index, form, lemma, _, tag, *_ = _fields(line, where)
            if _RANGE_OR_EMPTY_NODE.fullmatch(index):
                continue
            if index != str(len(sentence) + 1):
                raise InputError(
                    f"{where}: word number '{index}' where {len(sentence) + 1} is due. "
                    "Number each sentence's words from 1, and put a blank line between sentences."
                )
            sentence.append(Token(form, lemma or "_", tag or "_", number))
    if sentence:
        yield sentence


def _fields(line: str, where: str) -> list[str]:
    fields = [field.strip() for field in line.split("\t")]
    if len(fields) < _COLUMNS or any(fields[_COLUMNS:]):
        raise InputError(
            f"{where}: {len(fields)} tab-separated fields against CoNLL-U's {_COLUMNS}. "
            "Write _ in the columns that you do not have."
        )
    if not fields[1]:
        raise InputError(f"{where}: the word (column 2) is empty. Fill it in.")
    return fields
