"""Tables that link a word to its paraphrases or translations, streamed and filtered as read."""

import re
from collections import Counter
from collections.abc import Container
from typing import NamedTuple

from stsfinegrain._typing import PathLike, Progress
from stsfinegrain.errors import InputError, warn
from stsfinegrain.io.cells import parse_number
from stsfinegrain.senses.wordsets import filled_lines

_PLACEHOLDER = re.compile(r"\[[^\s\]]+,\d+\]")
_PPDB_FIELDS = 6
_LINES_BETWEEN_REPORTS = 50_000
_NO_SCORE = "have no positive PPDB2.0Score, and are left out"
_NO_INDEPENDENT = "have no value for Independent, which is taken as 0"


class Link(NamedTuple):
    """A pair's score, and the probability that neither word bears on the other."""

    score: float
    independent: float = 0.0


Links = dict[str, dict[str, Link]]
Translations = dict[str, dict[str, float]]


def read_ppdb(
    path: PathLike, vocabulary: Container[str], progress: Progress | None = None
) -> Links:
    """Return every link of the vocabulary's words in a PPDB 2.0 file.

    All lines are checked, but memory grows only with the links that are kept. Rules with
    placeholders are skipped. Of a pair's lines, in either direction, the highest scored counts.
    """
    links: Links = {}
    gaps: Counter[str] = Counter()
    for number, line in filled_lines(path):
        if progress and number % _LINES_BETWEEN_REPORTS == 0:
            progress(number, None)
        try:
            a, b, score, independent = _ppdb_rule(line)
        except InputError as error:
            raise InputError(f"{path}, line {number}: {error}") from None
        if not (a in vocabulary or b in vocabulary) or _PLACEHOLDER.search(f"{a} {b}"):
            continue
        if score is None or score <= 0:
            gaps[_NO_SCORE] += 1
            continue
        if independent is None:
            gaps[_NO_INDEPENDENT] += 1
        _add(links, a, b, Link(score, independent or 0.0), vocabulary)
    for gap, count in gaps.items():
        warn(f"{path}: {count:,} of the needed lines {gap}.")
    return links


def read_link_list(path: PathLike, vocabulary: Container[str]) -> Links:
    """Return the links of the vocabulary's words, from lines of a word and its neighbours."""
    links: Links = {}
    for number, line in filled_lines(path):
        if " ||| " in line or " :: " in line:
            raise InputError(
                f"{path}, line {number}: expected a word and its neighbours, with only spaces "
                "between them. A PPDB 2.0 file belongs in `ppdb=`."
            )
        word, *neighbours = line.split()
        for neighbour in neighbours:
            _add(links, word, neighbour, Link(1.0), vocabulary)
    return links


def read_translations(path: PathLike, vocabulary: Container[str]) -> Translations:
    """Return p(foreign | word) for the vocabulary's words, from three tab-separated columns."""
    translations: Translations = {}
    for number, line in filled_lines(path):
        fields = [field.strip() for field in line.rstrip().split("\t")]
        probability = parse_number(fields[2]) if len(fields) == 3 and all(fields) else None
        if probability is None or not 0 <= probability <= 1:
            raise InputError(
                f"{path}, line {number}: expected a word, a foreign phrase and a probability "
                f"from 0 to 1, with tabs between them and no header, but found {line[:80]!r}."
            )
        word, foreign = _phrase(fields[0]), fields[1]
        if word not in vocabulary:
            continue
        if translations.setdefault(word, {}).setdefault(foreign, probability) != probability:
            raise InputError(
                f"{path}, line {number}: '{word}' has another probability for '{foreign}' above. "
                "Keep one, or mark the language of each phrase, as in 'es:no'."
            )
    return translations


def _ppdb_rule(line: str) -> tuple[str, str, float | None, float | None]:
    fields = line.split("|||")
    if len(fields) != _PPDB_FIELDS:
        raise InputError(
            f"PPDB 2.0 has {_PPDB_FIELDS} fields between '|||', and this line has {len(fields)}. "
            "Fix the line. PPDB 1.0 cannot be used, and a plain link list belongs in `links=`."
        )
    a, b, features = _phrase(fields[1]), _phrase(fields[2]), f" {fields[3]} "
    if not (a and b and " PPDB2.0Score=" in features):
        raise InputError("the phrase, the paraphrase or PPDB2.0Score is missing. Fix the line.")
    independent = _feature(features, "Independent")
    if independent is not None and not 0 <= independent <= 1:
        raise InputError(f"Independent is {independent}. Give a probability from 0 to 1.")
    return a, b, _feature(features, "PPDB2.0Score"), independent


def _feature(features: str, name: str) -> float | None:
    """Look up one value by name; splitting up all of a line's features is far slower."""
    _, found, rest = features.partition(f" {name}=")
    text = rest[: rest.find(" ")]
    if not found or text == "NA":
        return None
    if (value := parse_number(text)) is None:
        raise InputError(f"{name} is '{text[:40]}'. Give a number or NA.")
    return value


def _phrase(text: str) -> str:
    return "_".join(text.split())


def _add(links: Links, a: str, b: str, link: Link, vocabulary: Container[str]) -> None:
    for word, other in ((a, b), (b, a)):
        if word in vocabulary:
            row = links.setdefault(word, {})
            if other not in row or link.score > row[other].score:
                row[other] = link
