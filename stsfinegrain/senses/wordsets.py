"""Paraphrase sets and reference clusters: lines such as `bug.n :: insect glitch`."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping, Sequence

from stsfinegrain._typing import PathLike
from stsfinegrain.errors import InputError
from stsfinegrain.io.atomic import write_text
from stsfinegrain.io.cells import parse_number
from stsfinegrain.io.files import read_lines
from stsfinegrain.normalizers.folding import fold

_TARGET = re.compile(r"(\S+)\.[nvar]")
_SCORED_ENTRY = re.compile(r"\S\s+[-+]?\d[\d.,e+-]*\s*;|^\S+\s+\d+\.\d+$")
_LISTED_WORD = re.compile(r"[^\W\d_]+[,;]([^\W\d_].*)?")


def read_paraphrase_sets(path: PathLike) -> dict[str, list[str]]:
    """Read paraphrase sets.

    Args:
        path: A file of lines such as `bug.n :: insect glitch`. Scores (`insect 3.1; glitch 2.7;`)
            are checked and left out, since clustering compares the paraphrases with each other.

    Returns:
        Each target's paraphrases, in the order of the file.
    """
    sets: dict[str, list[str]] = {}
    for where, target, members in _entries(path):
        if target in sets:
            raise InputError(
                f"{where}: '{target}' has a set already. Put all its paraphrases on one line."
            )
        read = _scored_words if _SCORED_ENTRY.search(members) else _plain_words
        sets[target] = list(dict.fromkeys(read(members, where)))
    return sets


def read_reference_clusters(path: PathLike) -> dict[str, list[list[str]]]:
    """Return each target's classes, one from each line that has members."""
    reference: dict[str, list[list[str]]] = {}
    for where, target, members in _entries(path):
        if words := list(dict.fromkeys(_plain_words(members, where))):
            reference.setdefault(target, []).append(words)
    return reference


def write_reference_clusters(reference: Mapping[str, list[list[str]]], path: PathLike) -> None:
    """Write each target's classes, one a line."""
    lines = (
        f"{target} :: {' '.join(words)}\n"
        for target, classes in reference.items()
        for words in classes
    )
    write_text(path, "".join(lines))


def headword(target: str) -> str:
    """Return a target without its part of speech.

    >>> headword("a.m..r"), headword("list")
    ('a.m.', 'list')
    """
    match = _TARGET.fullmatch(target)
    return match[1] if match else target


def part_of_speech(target: str) -> str:
    """Return a target's `n`, `v`, `a` or `r`, or "" if it has none."""
    return target[-1] if _TARGET.fullmatch(target) else ""


def paraphrases_of(target: str, words: Iterable[str]) -> list[str]:
    """Return the distinct words in their order, without the target in either script."""
    if isinstance(words, str):
        raise InputError(f"Give the paraphrases of '{target}' as a list, not as one string.")
    own = fold(headword(target))
    return [word for word in dict.fromkeys(words) if fold(word) != own]


def select_targets(sets: dict[str, list[str]], words: Sequence[str]) -> dict[str, list[str]]:
    """Keep the targets that the words name, with or without a part of speech; with none, all."""
    chosen: dict[str, list[str]] = {}
    for word in words:
        named = {t: sets[t] for t in sets if fold(word) in (fold(t), fold(headword(t)))}
        if not named:
            raise InputError(
                f"'{word}' is no target in the file. Leave the file out to cluster its neighbours."
            )
        chosen |= named
    return chosen or sets


def filled_lines(path: PathLike) -> Iterator[tuple[int, str]]:
    """Yield the numbered lines that are not blank, with accents composed so that files agree."""
    for number, line in read_lines(path):
        if line and not line.isspace():
            yield number, unicodedata.normalize("NFC", line)


def _entries(path: PathLike) -> Iterator[tuple[str, str, str]]:
    where = ""
    for number, line in filled_lines(path):
        where = f"{path}, line {number}"
        target, separator, members = (part.strip() for part in line.partition("::"))
        if not separator or "::" in members.split():
            raise InputError(
                f"{where}: expected one '::' between a target and its words, "
                "as in 'list.n :: novine časopis drvo'."
            )
        if not _TARGET.fullmatch(target):
            raise InputError(
                f"{where}: '{target[:60]}' is not a target. Write the word, with _ for a space, "
                "and then its part of speech: .n, .v, .a or .r."
            )
        yield where, target, members
    if not where:
        raise InputError(f"{path} is empty. Write lines such as 'list.n :: novine časopis drvo'.")


def _plain_words(members: str, where: str) -> Iterator[str]:
    for word in members.split():
        if _LISTED_WORD.fullmatch(word):
            raise InputError(
                f"{where}: '{word[:60]}' holds a separator. "
                "Put only spaces between the words, and _ inside a phrase."
            )
        yield word


def _scored_words(members: str, where: str) -> Iterator[str]:
    for entry in filter(None, map(str.split, members.split(";"))):
        if len(entry) != 2 or parse_number(entry[1]) is None:
            raise InputError(
                f"{where}: '{' '.join(entry)[:60]}' is not a word and its score. "
                "Write 'insect 3.1; listening_device 2.7;', or leave out every score."
            )
        yield entry[0]
