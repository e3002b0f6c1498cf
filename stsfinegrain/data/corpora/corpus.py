"""Scored pairs of texts: the published corpora by name, and any other by its path."""

import hashlib
import math
import os
import unicodedata
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np

from stsfinegrain._typing import PathLike
from stsfinegrain.data.bundled_resources import SAMPLE
from stsfinegrain.data.corpora.choices import Item, is_choice, numbered, read_choices
from stsfinegrain.data.corpora.known import CORPORA
from stsfinegrain.data.corpora.pairfiles import Columns, Row, read_pairs
from stsfinegrain.errors import InputError, ResourceError, StsWarning
from stsfinegrain.io.atomic import withheld

Kind = Literal["graded", "binary", "choice"]

_NO_LABEL = {-1, -9, -99, -100, -999}
_USUAL_TOPS = (1, 5, 10, 100)
_PAIRS_THAT_REACH_THE_TOP = 100


@dataclass(frozen=True, eq=False)
class Corpus:
    """Pairs of texts as they stand in the file, with their gold scores.

    `ratings` has a column for each annotator and NaN where one skipped a pair. `lines` are the
    pairs' lines in the file. `fingerprint` is a hash of the texts and scores, however they were
    saved, and `known_as` names the registered corpus that has that content, if one has.

    `kind` is `graded`, `binary` (0 or 1), or `choice`, where each first text is a question and 1
    marks its right answer. Pairs with the same number in `groups` are split and resampled together.
    `categories` has a name for each pair, and the last `n_test` pairs are a fixed test part.
    """

    name: str
    texts: list[tuple[str, str]] = field(repr=False)
    scores: np.ndarray = field(repr=False)
    ratings: np.ndarray | None = field(repr=False)
    lines: list[int] = field(repr=False)
    scale: tuple[float, float]
    licence: str | None
    fingerprint: str
    known_as: str | None
    kind: Kind = "graded"
    groups: np.ndarray | None = field(default=None, repr=False)
    categories: list[str] | None = field(default=None, repr=False)
    n_test: int = 0
    withhold: int = field(default=0, repr=False)  # permission bits, from outputs that quote it

    def __len__(self) -> int:
        return len(self.texts)


def load_corpus(
    name_or_path: PathLike,
    *,
    scores: PathLike | None = None,
    columns: Columns | None = None,
    skip_unscored: bool = False,
) -> Corpus:
    """Load a corpus by its name in `CORPORA`, downloading it if need be, or from a pair file.

    `scores` is a file with a gold score for each pair. `columns` names or numbers (from 1) the
    columns of the two texts and the score, where they cannot be told safely. `skip_unscored`
    leaves out, with a warning, the rows that lack a score or a text.
    """
    name = corpus_name(name_or_path)
    known = CORPORA.get(name)
    if known is None:
        corpus = _assemble(name, _read(name_or_path, scores, columns, skip_unscored))
        return replace(corpus, withhold=withheld(name_or_path, scores))
    if known.build is None:
        path = known.bundled or known.download.fetch()
        return _assemble(name, _read(path, scores, columns, skip_unscored))
    if scores is not None or columns is not None:
        raise InputError(f"{name} is built from several files. Omit --scores and --columns.")
    corpus = _assemble(name, known.build(*known.read_lines()))
    if corpus.known_as != name:
        raise ResourceError(
            f"{name} came out differently here (fingerprint {corpus.fingerprint[:12]}), so its "
            "figures would not be comparable. A library has probably changed: upgrade "
            "stsfinegrain, or report this with the output of `pip list`."
        )
    return corpus


def source_texts(name: str) -> list[str]:
    """Return every text in the source of a named corpus, also those that its pairs leave out."""
    known = CORPORA[name]
    if known.source_texts:
        return known.source_texts(*known.read_lines())
    return [text for pair in load_corpus(name).texts for text in pair]


def corpus_name(name_or_path: PathLike) -> str:
    """Return a name in `CORPORA`, or else a file's. A string that is a name is never a path."""
    given = os.fspath(name_or_path)
    is_file = given == "-" or Path(given).exists()
    if isinstance(name_or_path, str) and (given in CORPORA or not is_file):
        if given.lower() in CORPORA:
            return given.lower()
        raise InputError(
            f"{given}: no such file, and no corpus of that name. "
            f"Check the path, or choose from: {', '.join(CORPORA)}."
        )
    name = Path(given).name
    return f"./{name}" if name in CORPORA else name


def _read(
    path: PathLike, scores: PathLike | None, columns: Columns | None, skip_unscored: bool
) -> list[Row] | list[Item]:
    try:
        file = read_pairs(
            path, columns=columns, scored=True, scores=scores, skip_unscored=skip_unscored
        )
        rows = list(file.rows)
    except InputError:
        is_plain = scores is None and columns is None and Path(path).is_file()
        if is_plain and (choices := read_choices(path)):
            return choices
        raise
    return _check_unlabelled(rows, path, skip_unscored)


def _check_unlabelled(rows: list[Row], path: PathLike, skip: bool) -> list[Row]:
    """Notice the one negative score that many data sets write for "no label"."""
    scores = {row.score for row in rows if row.score is not None}
    negative = {score for score in scores if score < 0}
    if len(negative) != 1 or not negative <= _NO_LABEL or len(scores) < 3:
        return rows
    (mark,) = negative
    lines = [row.line for row in rows if row.score == mark]
    where = f"{path}, line {lines[0]}" + (f" and {len(lines) - 1:,} more" if lines[1:] else "")
    outcome = "Left out." if skip else "It is taken as a score; --skip-unscored leaves it out."
    message = f"{where}: {mark:g} is the only negative score, and may mean 'no label'. {outcome}"
    warnings.warn(message, StsWarning, stacklevel=4)
    return [row for row in rows if not (skip and row.score == mark)]


def _assemble(name: str, rows: Sequence[Row] | Sequence[Item]) -> Corpus:
    texts, gold = [(row.a, row.b) for row in rows], _read_only([row.score for row in rows])
    fingerprint = fingerprint_of(texts, gold)
    known_as = recognize(fingerprint)
    known = CORPORA[known_as] if known_as else None
    terms = known or CORPORA.get(name)
    ratings = [row.ratings for row in rows if isinstance(row, Row) and row.ratings]
    categories = [r.category for r in rows if isinstance(r, Item) and r.category is not None]
    is_table_of_choices = isinstance(rows[0], Item) and not known
    kind = "choice" if is_table_of_choices else kind_of(texts, gold)
    is_grouped = kind == "choice" or (known and known.grouped_by_first_text)
    return Corpus(
        name=name,
        texts=texts,
        scores=gold,
        ratings=_read_only(ratings) if ratings else None,
        lines=[row.line for row in rows],
        scale=known.scale if known else _infer_scale(gold),
        licence=terms.licence if terms else None,
        fingerprint=fingerprint,
        known_as=known_as,
        kind=kind,
        groups=numbered(a for a, _ in texts) if is_grouped else None,
        categories=categories or None,
        n_test=known.n_test if known else 0,
    )


def fingerprint_of(texts: Iterable[Sequence[str]], scores: Iterable[float | None]) -> str:
    """Hash what survives any way of saving: composed letters, single spaces, 7 digits."""
    digest = hashlib.sha256()
    for pair, score in zip(texts, scores, strict=True):
        a, b = (" ".join(unicodedata.normalize("NFC", text).split()) for text in pair)
        digest.update(f"{score:.7g}\t{a}\t{b}\n".encode(errors="surrogatepass"))
    return digest.hexdigest()


def recognize(fingerprint: str) -> str | None:
    """Return the name of the registered corpus that has this content, if one has."""
    for name, known in CORPORA.items():
        if fingerprint == (known.fingerprint or _sample_fingerprint()):
            return name
    return None


@cache
def _sample_fingerprint() -> str:
    rows = list(read_pairs(SAMPLE, scored=True).rows)
    return fingerprint_of(((row.a, row.b) for row in rows), (row.score for row in rows))


def kind_of(texts: Sequence[tuple[str, str]], scores: np.ndarray) -> Kind:
    """Tell graded scores from 0/1 labels, and those from a choice among candidates."""
    if set(scores.tolist()) != {0, 1}:
        return "graded"
    return "choice" if is_choice(texts, scores) else "binary"


def _infer_scale(scores: np.ndarray) -> tuple[float, float]:
    """Return the scores' own range where it shows, else the smallest usual one around them."""
    low, high = min(0, math.floor(scores.min())), float(scores.max())
    if len(scores) >= _PAIRS_THAT_REACH_THE_TOP and high in range(2, 11):
        return 1 if scores.min() == 1 else low, int(high)
    return low, next((top for top in _USUAL_TOPS if high <= top), math.ceil(high))


def _read_only(values: Sequence[object]) -> np.ndarray:
    array = np.array(values, dtype=float)
    array.flags.writeable = False
    return array
