"""Joining the annotators' files into one table of ratings, and that into a corpus."""

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path

import numpy as np

from stsfinegrain._typing import PathLike
from stsfinegrain.annotation.files import AnnotatorFile, read_annotator_file
from stsfinegrain.data.corpora.stsanno import SKIPPED, UNSCORED, Entry
from stsfinegrain.errors import InputError, StsWarning
from stsfinegrain.io.atomic import write_text

_LINES_IN_A_NOTE = 10


@dataclass(frozen=True)
class Disagreement:
    """A pair at its `line` in the first file. `spread` is its highest rating less its lowest."""

    line: int
    spread: int
    ratings: list[int | None]
    a: str
    b: str


@dataclass(frozen=True, eq=False)
class Annotations:
    """The first file's pairs, with a column of `ratings` for each file and NaN for no score."""

    annotators: list[str]
    first: AnnotatorFile
    ratings: np.ndarray

    def unrated_lines(self) -> list[int]:
        """List the first file's lines whose pair nobody has scored."""
        return [self.first.lines[i] for i in np.flatnonzero(np.isnan(self.ratings).all(axis=1))]

    def disagreements(self) -> list[Disagreement]:
        """List the pairs whose ratings differ: by spread, then by variance, the widest first."""
        spreads = np.fmax.reduce(self.ratings, axis=1) - np.fmin.reduce(self.ratings, axis=1)
        disputed = np.flatnonzero(spreads > 0)
        variances = np.nanvar(self.ratings[disputed], axis=1).round(9)
        return [
            Disagreement(
                self.first.lines[i],
                int(spreads[i]),
                _whole_numbers(self.ratings[i]),
                self.first.entries[i].a,
                self.first.entries[i].b,
            )
            for i in disputed[np.lexsort((-variances, -spreads[disputed]))]
        ]


def join_files(paths: Sequence[PathLike]) -> Annotations:
    """Read two or more annotators' files, which must hold the same pairs, in any order."""
    if len(paths) < 2:
        raise InputError("Name two or more annotators' files.")
    files = _read_distinct(paths)
    first = files[0]
    columns = [_scores(first.entries)]
    for file in files[1:]:
        _find_pairs(file, first)
        columns.append(_scores([file.entries[i] for i in _find_pairs(first, file)]))
    for file in files:
        if left := sum(entry.mark == UNSCORED for entry in file.entries):
            _note(f"{file.path} is unfinished. Pairs not yet scored count as missing: {left:,}.")
    return Annotations(_names(paths), first, np.column_stack(columns))


def join_passes(path: PathLike, repeat_path: PathLike) -> np.ndarray:
    """Return an annotator's two ratings of each pair in a file that repeats some of their pairs."""
    whole, repeat = _read_distinct([path, repeat_path])
    if len(repeat.entries) > len(whole.entries):  # named the other way round
        whole, repeat = repeat, whole
    counterparts = [whole.entries[i] for i in _find_pairs(repeat, whole)]
    return np.column_stack([_scores(counterparts), _scores(repeat.entries)])


def write_corpus(annotations: Annotations, path: PathLike) -> int:
    """Write the layout of STS.news.sr (mean, ratings, texts), and return the number of pairs.

    A pair that nobody scored has no gold score, so it is left out, with a warning.
    """
    _refuse_annotator_file(path)
    lines = [
        _corpus_line(entry, _whole_numbers(ratings))
        for entry, ratings in zip(annotations.first.entries, annotations.ratings, strict=True)
        if not np.isnan(ratings).all()
    ]
    if not lines:
        raise InputError("No pair has a score yet. Score some with `stsfinegrain annotate FILE`.")
    write_text(path, "".join(lines))
    if unrated := annotations.unrated_lines():
        listed = ", ".join(map(str, unrated[:_LINES_IN_A_NOTE]))
        _note(
            f"Pairs that nobody scored are left out: {len(unrated):,} ({annotations.first.path}, "
            f"line {listed}{' and more' if len(unrated) > _LINES_IN_A_NOTE else ''})."
        )
    return len(lines)


def _read_distinct(paths: Sequence[PathLike]) -> list[AnnotatorFile]:
    for one, other in combinations(paths, 2):
        if Path(one).resolve() == Path(other).resolve():
            raise InputError(f"{other} is named twice, and would agree with itself. Name it once.")
    return [read_annotator_file(path) for path in paths]


def _find_pairs(wanted: AnnotatorFile, among: AnnotatorFile) -> list[int]:
    """Return where each pair of one file stands in another."""
    for key, index in wanted.positions.items():
        if key not in among.positions:
            _, a, b = wanted.entries[index]
            again = " as often" if key[2] > 1 else ""
            raise InputError(
                f"{wanted.where(index)}: the pair '{a[:40]}', '{b[:40]}' is not in {among.path}"
                f"{again}. Correct its texts if they were edited, or add the pair there."
            )
    return [among.positions[key] for key in wanted.positions]


def _refuse_annotator_file(path: PathLike) -> None:
    """Guard against `--output *.txt`, which names the first annotator's file as the output."""
    if not Path(path).is_file():
        return
    try:
        read_annotator_file(path)
    except InputError:
        return
    raise InputError(f"{path} is an annotator's file, and would be lost. Choose another --output.")


def _corpus_line(entry: Entry, ratings: list[int | None]) -> str:
    given = [rating for rating in ratings if rating is not None]
    marks = [SKIPPED if rating is None else str(rating) for rating in ratings]
    return "\t".join([str(round(sum(given) / len(given), 4)), *marks, entry.a, entry.b]) + "\n"


def _scores(entries: Sequence[Entry]) -> np.ndarray:
    return np.array([entry.score for entry in entries], dtype=float)  # None becomes NaN


def _whole_numbers(ratings: np.ndarray) -> list[int | None]:
    return [None if math.isnan(rating) else int(rating) for rating in ratings.tolist()]


def _names(paths: Sequence[PathLike]) -> list[str]:
    stems = [Path(path).stem for path in paths]
    return stems if len(set(stems)) == len(stems) else [str(path) for path in paths]


def _note(message: str) -> None:
    warnings.warn(message, StsWarning, stacklevel=3)
