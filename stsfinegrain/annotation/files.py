"""One annotator's STSAnno file, read whole."""

import unicodedata
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from stsfinegrain._typing import PathLike
from stsfinegrain.data.corpora.headers import columns_for
from stsfinegrain.data.corpora.stsanno import Entry, parse_line
from stsfinegrain.errors import InputError
from stsfinegrain.io.limits import check_text
from stsfinegrain.io.textfiles import Line, read_lines

PairKey = tuple[str, str, int]


@dataclass(frozen=True)
class AnnotatorFile:
    """The entries of a file, and the line that each stands on."""

    path: PathLike
    entries: list[Entry]
    lines: list[int]

    def where(self, index: int) -> str:
        """Name an entry's place for a message."""
        return f"{self.path}, line {self.lines[index]}"

    @cached_property
    def positions(self) -> dict[PairKey, int]:
        """Index the pairs by their texts, however spaces and accents were saved.

        The copies of a pair that stands in the file more than once are told apart by their order.
        """
        copies: Counter[tuple[str, str]] = Counter()
        positions = {}
        for index, entry in enumerate(self.entries):
            texts = _plain(entry.a), _plain(entry.b)
            copies[texts] += 1
            positions[(*texts, copies[texts])] = index
        return positions


def read_annotator_file(path: PathLike) -> AnnotatorFile:
    """Read a file in any encoding that `read_lines` knows."""
    return parse_annotator_file(read_lines(path), path)


def parse_annotator_file(lines: Iterable[Line], path: PathLike) -> AnnotatorFile:
    """Parse numbered lines, passing over the blank ones."""
    file = AnnotatorFile(path, [], [])
    for number, line in lines:
        if not line.strip():
            continue
        where = f"{path}, line {number}"
        if not file.entries:
            _refuse_header(line.split("\t"), where)
        entry = parse_line(line, where)
        check_text(entry.a, where)
        check_text(entry.b, where)
        file.entries.append(entry)
        file.lines.append(number)
    if not file.entries:
        raise InputError(f"{path} is empty. Give two texts on each line, with a tab between them.")
    return file


def _refuse_header(cells: list[str], where: str) -> None:
    if columns_for("a", cells) and columns_for("b", cells):
        raise InputError(f"{where}: a header, and an annotator's file has none. Remove the line.")


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())
