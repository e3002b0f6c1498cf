"""Scored pairs of texts: the published corpora by name, and any other table."""

import hashlib
import math
import os
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np

from stsfinegrain._typing import PathLike
from stsfinegrain.data.pairs import Columns, PairRow, numbered, read_scored
from stsfinegrain.data.tasks import CORPORA
from stsfinegrain.errors import InputError, ResourceError
from stsfinegrain.io.atomic import withheld

Kind = Literal["graded", "binary", "choice"]

_USUAL_TOPS = (1, 5, 10, 100)
_PAIRS_THAT_REACH_THE_TOP = 100


@dataclass(frozen=True, eq=False)
class Corpus:
    """Pairs of texts as they stand in the file, with their gold scores.

    Attributes:
        name: A published corpus's name, or the file's.
        texts: The pairs.
        scores: Their gold scores.
        ratings: A column for each annotator, with NaN where one skipped a pair.
        lines: The pairs' lines in the file.
        scale: The lowest and the highest possible score.
        licence: The terms of a published corpus.
        fingerprint: A hash of the texts and scores, however they were saved.
        known_as: The published corpus that has this content, if one has.
        kind: `graded`, `binary` (0 or 1), or `choice`, where each first text is a question and 1
            marks its right answer.
        groups: Pairs with the same number are split and resampled together.
        categories: A name for each pair.
        n_test: How many of the last pairs are a fixed test part.
        withhold: The permission bits that an output must lack if it quotes the corpus.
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
    withhold: int = field(default=0, repr=False)

    def __len__(self) -> int:
        return len(self.texts)


def load_corpus(
    name_or_path: Any,
    *,
    scores: PathLike | None = None,
    columns: Columns | None = None,
    skip_unscored: bool = False,
    group: str | int | None = None,
    sheet: str | int | None = None,
    header: bool | None = None,
) -> Corpus:
    """Load a published corpus by its name, downloading it if need be, or a table of scored pairs.

    Args:
        name_or_path: A name in `CORPORA`, a file, a DataFrame, dict rows, a list of
            (text, text, score), an Arrow table or a Hugging Face `Dataset`.
        scores: A file with a gold score for each pair.
        columns: The two texts and the score, by name or by number from 1.
        skip_unscored: Leave out, with a warning, the rows that lack a score or a text.
        group: A column whose equal values keep pairs in one fold.
        sheet: A workbook's sheet, by name or by number from 1.
        header: Whether a file's first row is a header, where that cannot be told.

    Returns:
        The corpus.
    """
    name = corpus_name(name_or_path)
    known = CORPORA.get(name)
    if known and group is not None:
        raise InputError(f"`group=` names a column of a corpus file, and {name} is none.")
    if known is None or known.build is None:
        source = (known.bundled or known.downloads[0].fetch()) if known else name_or_path
        rows = read_scored(
            source, columns, scores, skip_unscored, group, sheet=sheet, header=header
        )
        files = (name_or_path, scores) if known is None else (scores,)
        return replace(_assemble(name, rows), withhold=withheld(*files))
    if scores is not None or columns is not None:
        raise InputError(f"{name} is built by a recipe. Leave out `scores=` and `columns=`.")
    corpus = _assemble(name, known.build(*known.read_lines()))
    if corpus.known_as != name:
        raise ResourceError(
            f"{name} came out differently here (fingerprint {corpus.fingerprint[:12]}), so its "
            "figures would not be comparable. A library has probably changed: upgrade "
            "stsfinegrain, or report this with the output of `pip list`."
        )
    return corpus


def corpus_name(name_or_path: Any) -> str:
    """Return a name in `CORPORA`, or else a file's. A string that is a name is never a path."""
    if not isinstance(name_or_path, str | os.PathLike):
        return "table"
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


def _assemble(name: str, rows: Sequence[PairRow]) -> Corpus:
    texts, gold = [(row.a, row.b) for row in rows], _read_only([row.score for row in rows])
    fingerprint = fingerprint_of(texts, gold)
    known_as = recognize(fingerprint)
    known = CORPORA[known_as] if known_as else None
    terms = known or CORPORA.get(name)
    ratings = [row.ratings for row in rows if row.ratings]
    categories = [row.category for row in rows if row.category is not None]
    is_table_of_choices = not known and len({row.line for row in rows}) < len(rows)
    kind = "choice" if is_table_of_choices else _kind_of(texts, gold)
    is_grouped = kind == "choice" or (known and known.grouped_by_first_text)
    keys = [row.group or row.a for row in rows]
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
        groups=numbered(keys) if is_grouped or rows[0].group else None,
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
    return next((name for name, known in CORPORA.items() if known.fingerprint == fingerprint), None)


def _kind_of(texts: Sequence[tuple[str, str]], scores: np.ndarray) -> Kind:
    """Tell graded scores from 0/1 labels, and those from a choice among candidates."""
    if set(scores.tolist()) != {0, 1}:
        return "graded"
    questions = numbered(a for a, _ in texts)
    is_choice = np.bincount(questions).min() > 1 and (np.bincount(questions, scores) == 1).all()
    return "choice" if is_choice else "binary"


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
