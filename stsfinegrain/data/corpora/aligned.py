"""Pairs from two files, such as references and a system's outputs, row by row."""

from stsfinegrain._typing import PathLike
from stsfinegrain.data.corpora.pairfiles import PairFile, Row
from stsfinegrain.errors import InputError
from stsfinegrain.io.texttables import open_table


def read_aligned(first: PathLike, second: PathLike, columns: str | None = None) -> PairFile:
    """Pair each text of one file with the text in the same place in the other.

    `columns` is "A,B", or one column for both, where the files are tables. A blank text is "".
    Both are read at once, so that a difference in length is found before any work is done.
    """
    if str(first) == str(second) == "-":
        raise InputError("Standard input can be only one of the two files. Name the other.")
    names = [None] if columns is None else columns.split(",")
    if len(names) > 2:
        raise InputError(f"--columns is '{columns}'. Give one for each file, or one for both.")
    a, b = _texts(first, names[0]), _texts(second, names[-1])
    shorter, longer = sorted((a, b), key=len)
    if any(longer[len(shorter) :]):
        raise InputError(
            f"{first} has {len(a):,} texts and {second} has {len(b):,}. "
            "Give one for each line of the other file, with a blank line where there is none."
        )
    if not any(longer):
        raise InputError(f"{first if longer is a else second} is empty. Give a text on each line.")
    pairs = enumerate(zip(a, b, strict=False), 1)
    return PairFile(["text1", "text2"], (Row(n, x, y, None, (), [x, y]) for n, (x, y) in pairs))


def _texts(path: PathLike, column: str | None) -> list[str]:
    return [row.text for row in open_table(path, column).rows]
