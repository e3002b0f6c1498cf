"""Annotators' STSAnno files, joined into one table of ratings, and that written as a corpus."""

import re
import unicodedata
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import permutations
from pathlib import Path
from typing import Any

import numpy as np

from stsfinegrain._typing import PathLike
from stsfinegrain.data.layouts import columns_for
from stsfinegrain.data.stsanno import SKIPPED, UNSCORED, Entry, parse_line
from stsfinegrain.errors import InputError, warn
from stsfinegrain.io.atomic import withheld, write_text
from stsfinegrain.io.cells import check_text
from stsfinegrain.io.files import Line, read_lines

Entries = dict[int, Entry]  # by line number

_MERGED_LINE = re.compile(r"[0-9.]+((?:\t[0-9?]){2,})\t([^\t]+)\t([^\t]+)")
_MAX_LINES_LISTED = 10
_MAX_POINTS_OUT_OF_RANGE = 4  # people on one scale seldom exceed it; docs/annotation.md has figures


@dataclass(frozen=True, eq=False)
class Annotations:
    """The first file's `entries`, with a column of `ratings` for each file and NaN for no score."""

    paths: Sequence[PathLike]
    entries: Entries
    ratings: np.ndarray

    @property
    def annotators(self) -> list[str]:
        """The files' names, or their paths if two have one name."""
        stems = [Path(path).stem for path in self.paths]
        return stems if len(set(stems)) == len(stems) else list(map(str, self.paths))

    def unrated_lines(self) -> list[int]:
        """List the first file's lines whose pair nobody has scored."""
        return np.array(list(self.entries))[np.isnan(self.ratings).all(axis=1)].tolist()

    def disagreements(self) -> list[dict[str, Any]]:
        """List the pairs whose ratings differ: by `spread` (max - min), then by variance."""
        spreads = np.fmax.reduce(self.ratings, axis=1) - np.fmin.reduce(self.ratings, axis=1)
        disputed = np.flatnonzero(spreads > 0)
        variances = np.nanvar(self.ratings[disputed], axis=1).round(9)
        entries, pairs = list(self.entries.items()), []
        for i in disputed[np.lexsort((-variances, -spreads[disputed]))]:
            line, (_, a, b) = entries[i]
            spread, ratings = int(spreads[i]), _integers(self.ratings[i])
            pairs.append({"line": line, "spread": spread, "ratings": ratings, "a": a, "b": b})
        return pairs


def parse_entries(lines: Iterable[Line], path: PathLike, scale: range | None = None) -> Entries:
    """Parse an annotator's file, skipping blank lines. Its scores must be on `scale`, if given."""
    entries: Entries = {}
    for number, line in lines:
        if not line.strip():
            continue
        where = f"{path}, line {number}"
        if not entries and all(columns_for(role, line.split("\t")) for role in "ab"):
            raise InputError(f"{where}: a header, and an annotator's file has none. Remove it.")
        entry = entries[number] = parse_line(line, where)
        check_text(entry.a, where)
        check_text(entry.b, where)
        if scale and entry.score is not None and entry.score not in scale:
            raise InputError(
                f"{where}: the score {entry.score} is not on the scale {scale[0]}-{scale[-1]}. "
                "Correct it, or give your scale with `scale=`."
            )
    if not entries:
        raise InputError(f"{path} is empty. Give two texts on each line, with a tab between them.")
    return entries


def join_files(paths: Sequence[PathLike], scale: range | None = None) -> Annotations:
    """Read two or more annotators' files, which must hold the same pairs, in any order."""
    if len(paths) < 2:
        raise InputError("Name two or more annotators' files.")
    files = _read_files(paths, scale)
    for path, entries in files.items():
        _align(files, path, paths[0])  # for its check that the file has no other pairs
        if left := sum(entry.mark == UNSCORED for entry in entries.values()):
            warn(f"{path} is unfinished. Pairs not yet scored count as missing: {left:,}.")
    ratings = _table({path: _align(files, paths[0], path) for path in paths}, scale)
    return Annotations(paths, files[paths[0]], ratings)


def join_passes(paths: Sequence[PathLike], scale: range | None = None) -> np.ndarray:
    """Return two ratings of each pair, from an annotator's file and a subset scored again."""
    files = _read_files(paths, scale)
    whole, subset = sorted(paths, key=lambda path: -len(files[path]))
    return _table({path: _align(files, subset, path) for path in (whole, subset)}, scale)


def write_corpus(annotations: Annotations, output: PathLike) -> int:
    """Write the rated pairs as STS.news.sr has them (mean, ratings, texts), and count them."""
    if Path(output).is_file() and not all(_is_merged(line) for _, line in read_lines(output)):
        raise InputError(
            f"{output} is not a corpus as merging wrote it, and would be lost. "
            "Choose another `output=`, or delete the file."
        )
    lines = [
        _corpus_line(_integers(ratings), entry.a, entry.b) + "\n"
        for entry, ratings in zip(annotations.entries.values(), annotations.ratings, strict=True)
        if not np.isnan(ratings).all()
    ]
    if not lines:
        raise InputError("No pair has a score yet. Score some with `stsfinegrain annotate FILE`.")
    write_text(output, "".join(lines), withheld(*annotations.paths))
    if unrated := annotations.unrated_lines():
        listed = ", ".join(map(str, unrated[:_MAX_LINES_LISTED]))
        warn(
            f"Pairs that nobody scored are left out: {len(unrated):,} ({annotations.paths[0]}, "
            f"line {listed}{' and more' if len(unrated) > _MAX_LINES_LISTED else ''})."
        )
    return len(lines)


def _read_files(paths: Sequence[PathLike], scale: range | None) -> dict[PathLike, Entries]:
    for at, path in enumerate(paths):
        if Path(path).resolve() in (Path(earlier).resolve() for earlier in paths[:at]):
            raise InputError(f"{path} is named twice, and would agree with itself. Name it once.")
    return {path: parse_entries(read_lines(path), path, scale) for path in paths}


def _align(files: dict[PathLike, Entries], wanted: PathLike, among: PathLike) -> np.ndarray:
    """Return one file's scores for another's pairs. Copies of a pair are matched in their order."""
    scores: defaultdict[tuple[str, ...], deque[int | None]] = defaultdict(deque)
    for entry in files[among].values():
        scores[_texts(entry)].append(entry.score)
    column = []
    for line, entry in files[wanted].items():
        if not (copies := scores.get(_texts(entry))):
            raise InputError(
                f"{wanted}, line {line}: the pair '{entry.a[:40]}', '{entry.b[:40]}' is not in "
                f"{among}{'' if copies is None else ' as often'}. "
                "Correct its texts if they were edited, or add the pair there."
            )
        column.append(copies.popleft())
    return np.array(column, dtype=float)  # None becomes NaN


def _texts(entry: Entry) -> tuple[str, ...]:
    return tuple(" ".join(unicodedata.normalize("NFC", text).split()) for text in entry[1:])


def _table(columns: dict[PathLike, np.ndarray], scale: range | None) -> np.ndarray:
    if scale is None:
        _check_same_scale(columns)
    return np.column_stack(list(columns.values()))


def _check_same_scale(columns: dict[PathLike, np.ndarray]) -> None:
    """A file does not state its scale, so add up how far its scores lie outside another's range."""
    worst, problem = 0, ""
    for (one, x), (other, y) in permutations(columns.items(), 2):
        if not (both := np.isfinite(x + y)).any():
            continue
        low, high = np.nanmin(y), np.nanmax(y)
        if (points := np.abs(x - x.clip(low, high))[both].sum()) > worst:
            worst = points
            problem = (
                f"{one} has scores from {np.nanmin(x):g} to {np.nanmax(x):g}, and {other} from "
                f"{low:g} to {high:g}. Ratings on different scales cannot be joined. "
                "If all the files are on one scale, state it, as in `scale=0-5`."
            )
    if worst > _MAX_POINTS_OUT_OF_RANGE:
        raise InputError(problem)
    if problem:
        warn(problem)


def _is_merged(line: str) -> bool:
    """Tell whether merging wrote this line. A mean that was corrected by hand is work, too."""
    if not (match := _MERGED_LINE.fullmatch(line)) or not match[1].strip("\t?"):
        return False
    ratings = [None if mark == SKIPPED else int(mark) for mark in match[1].split()]
    return line == _corpus_line(ratings, match[2], match[3])


def _corpus_line(ratings: list[int | None], a: str, b: str) -> str:
    given = [rating for rating in ratings if rating is not None]
    marks = [SKIPPED if rating is None else str(rating) for rating in ratings]
    return "\t".join([str(round(sum(given) / len(given), 4)), *marks, a, b])


def _integers(ratings: np.ndarray) -> list[int | None]:
    return [None if np.isnan(rating) else int(rating) for rating in ratings]
