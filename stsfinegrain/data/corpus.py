"""Scored pairs of texts: the published corpora by name, and any other by its path."""

import hashlib
import math
import os
import unicodedata
import warnings
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np

from stsfinegrain.data.atomic import PathLike
from stsfinegrain.data.downloads import Download
from stsfinegrain.data.pairfiles import Columns, Row, read_pairs, read_scores
from stsfinegrain.errors import InputError, StsWarning

_SAMPLE = Path(__file__).parent / "bundled" / "sample.tsv"
_NON_COMMERCIAL = "CC BY-NC-SA 4.0"
_CLSS_FOLDER = "vukbatanovic/CLSS.news.sr/97fc4a09f8bf703ef9638b0cd73d4b86be0333c3"
_USUAL_TOPS = (1, 5, 10, 100)
_PAIRS_THAT_REACH_THE_TOP = 100


@dataclass(frozen=True, eq=False)
class Corpus:
    """Pairs of texts as they stand in the file, with their gold scores.

    `ratings` has a column for each annotator and NaN where one skipped a pair. `lines` are the
    pairs' lines in the file. `fingerprint` is a hash of the texts and scores, however they were
    saved, and `known_as` names the registered corpus that has that content, if one has.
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

    def __len__(self) -> int:
        return len(self.texts)


@dataclass(frozen=True)
class KnownCorpus:
    """A corpus that can be asked for by name. Without a `download`, it is the bundled sample."""

    description: str
    scale: tuple[float, float]
    download: Download | None = None
    fingerprint: str | None = None

    @property
    def licence(self) -> str:
        """The terms on which it may be used."""
        return self.download.licence if self.download else "MIT"


def _clss(half: str, sha256: str) -> Download:
    name = f"CLSS.news.sr.{half}.txt"
    citation = "CLSS.news.sr, by Batanović and Miličević Petrović (LREC 2022)."
    return Download(name, f"{_CLSS_FOLDER}/{name}", sha256, _NON_COMMERCIAL, citation)


CORPORA = {
    "sts.news.sr": KnownCorpus(
        "1,192 pairs of news sentences, scored by five annotators",
        (0, 5),
        Download(
            "STS.news.sr.txt",
            "vukbatanovic/STS.news.sr/4724b1f03f38ace15f849d1dece198d8fa533534/STS.news.sr.txt",
            "e9bcb3a0254c5a660ad7fee5ae5e97ef467fe33a10c7b581d53ea9f8482326c4",
            _NON_COMMERCIAL,
            'Batanović, Cvetanović and Nikolić, "Fine-grained Semantic Textual Similarity for '
            'Serbian" (LREC 2018).',
        ),
        fingerprint="4b8e26c773502a9a70d671645d094a5fac9d14df610097bb2638aabc1f3f0744",
    ),
    "clss.phrase-sentence": KnownCorpus(
        "1,000 pairs of a phrase and a news sentence, scored by five annotators",
        (0, 4),
        _clss(
            "phrase-sentence", "ea2438d5835489122f7a2fdf4a822282e36cacbde2dbced181aebabb5644c7fd"
        ),
        fingerprint="16d3414567f0cbc3b32f4a55837ce10880c4e15572090fea0580bd1bfe90040a",
    ),
    "clss.sentence-paragraph": KnownCorpus(
        "pairs of a sentence and a news paragraph",
        (0, 4),
        _clss(
            "sentence-paragraph", "b615e056395fb0a176aab970d71241f9474c6fd2edd5338bdb73c9534440f33f"
        ),
    ),
    "sample": KnownCorpus("model-written, model-labelled pairs that show the tool working", (0, 5)),
}


def load_corpus(
    name_or_path: PathLike, *, scores: PathLike | None = None, columns: Columns | None = None
) -> Corpus:
    """Load a corpus by its name in `CORPORA`, downloading it if need be, or from a pair file.

    `scores` is a file with a gold score for each pair. `columns` names or numbers (from 1) the
    columns of the two texts and the score, where they cannot be told safely.
    """
    name, path = _locate(name_or_path)
    rows = list(read_pairs(path, columns=columns, scored=scores is None).rows)
    if scores is not None:
        rows = _with_scores(rows, path, scores)
    gold = _read_only([row.score for row in rows])
    fingerprint = _fingerprint(rows)
    known_as = recognize(fingerprint, path if scores is None and columns is None else None)
    known = CORPORA.get(known_as or name)
    return Corpus(
        name=name,
        texts=[(row.a, row.b) for row in rows],
        scores=gold,
        ratings=_read_only([row.ratings for row in rows]) if rows[0].ratings else None,
        lines=[row.line for row in rows],
        scale=CORPORA[known_as].scale if known_as else _infer_scale(gold),
        licence=known.licence if known else None,
        fingerprint=fingerprint,
        known_as=known_as,
    )


def _locate(name_or_path: PathLike) -> tuple[str, PathLike]:
    """Return the name to show and the file to read. A string that is a name is never a path."""
    given = os.fspath(name_or_path)
    is_file = given == "-" or Path(given).exists()
    if isinstance(name_or_path, str) and (given in CORPORA or not is_file):
        if known := CORPORA.get(given.lower()):
            return given.lower(), known.download.fetch() if known.download else _SAMPLE
        raise InputError(
            f"{given}: no such file, and no corpus of that name. "
            f"Check the path, or choose from: {', '.join(CORPORA)}."
        )
    name = Path(given).name
    return f"./{name}" if name in CORPORA else name, given


def _with_scores(rows: list[Row], path: PathLike, scores_path: PathLike) -> list[Row]:
    scores = read_scores(scores_path)
    if len(scores) != len(rows):
        where = (
            f"{scores_path}, line {scores[len(rows)][0]}: a score without a pair"
            if len(scores) > len(rows)
            else f"{path}, line {rows[len(scores)].line}: a pair without a score"
        )
        raise InputError(
            f"{where}. {scores_path} has {len(scores)} scores and {path} has {len(rows)} pairs. "
            "Give one score for each pair, in the same order."
        )
    if any(row.score is not None for row in rows):
        message = f"The scores in {scores_path} are used in place of those in {path}."
        warnings.warn(message, StsWarning, stacklevel=3)
    return [
        row._replace(score=score, ratings=()) for row, (_, score) in zip(rows, scores, strict=True)
    ]


def fingerprint_of(texts: Iterable[Sequence[str]], scores: Iterable[float | None]) -> str:
    """Hash what survives any way of saving: composed letters, single spaces, 7 digits."""
    digest = hashlib.sha256()
    for pair, score in zip(texts, scores, strict=True):
        a, b = (" ".join(unicodedata.normalize("NFC", text).split()) for text in pair)
        digest.update(f"{score:.7g}\t{a}\t{b}\n".encode(errors="surrogatepass"))
    return digest.hexdigest()


def _fingerprint(rows: Sequence[Row]) -> str:
    return fingerprint_of(((row.a, row.b) for row in rows), (row.score for row in rows))


def recognize(fingerprint: str, whole_file: PathLike | None = None) -> str | None:
    """Return the name of the registered corpus that has this content, if one has."""
    for name, known in CORPORA.items():
        if known.download is None:
            is_it = fingerprint == _sample_fingerprint()
        elif known.fingerprint:
            is_it = fingerprint == known.fingerprint
        else:  # only its file's checksum is on record
            is_it = whole_file is not None and known.download.is_stored_at(Path(whole_file))
        if is_it:
            return name
    return None


@cache
def _sample_fingerprint() -> str:
    return _fingerprint(list(read_pairs(_SAMPLE, scored=True).rows)) if _SAMPLE.exists() else ""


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
