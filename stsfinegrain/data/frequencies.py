"""How often words occur in a large corpus."""

import csv
import math
import re
import statistics
from collections.abc import Callable, Iterator
from functools import partial

from stsfinegrain._typing import PathLike
from stsfinegrain.errors import InputError, warn
from stsfinegrain.io.cells import parse_number
from stsfinegrain.io.columns import worded_columns
from stsfinegrain.io.delimited import find_separator
from stsfinegrain.io.files import look_ahead, read_lines, writing_text

_JAVA_COLUMNS = 4
_GROUPED_DIGITS = re.compile(r"\d{1,3}[.,]\d{3}")
_QUOTED_WORD = re.compile(r'".*"\t')
_SPACED_COUNT = re.compile(r"\S*[^\s,;] +\d+ ")
_TOTAL_NAMES = re.compile(r"(total|sum|ukupno|укупно):?", re.IGNORECASE)
_RARITY_TOLERANCE = 1e-8


class Frequencies:
    """Word counts, from which a word's rarity is t = log(count / N) / log(1 / N).

    Args:
        counts: How often each word occurs.
        total: The size N of the counted corpus; by default the sum of the counts.
        rarities: Each word's t, where a file states values that no N gives.
    """

    def __init__(
        self,
        counts: dict[str, float],
        total: float | None = None,
        rarities: dict[str, float] | None = None,
    ) -> None:
        self.counts = counts
        self.total = sum(counts.values()) if total is None else total
        self.rarities = rarities

    def __repr__(self) -> str:
        return f"<Frequencies: {len(self.counts):,} words of {self.total:,.0f} tokens>"

    @classmethod
    def load(cls, path: PathLike) -> "Frequencies":
        """Read lines of `word count`, or the Java tool's `word count -log10(p) t`.

        Args:
            path: The file, which may be compressed.

        Returns:
            The counts. Those of a repeated word are added, with a warning.
        """
        counts: dict[str, float] = {}
        rarities: dict[str, float] = {}
        log_totals: list[float] = []
        repeated_at = None
        for line, word, count, java in _entries(path):
            if word in counts:
                repeated_at = repeated_at or line
            if count:  # counted 0 times is the same as not listed
                counts[word] = counts.get(word, 0) + count
            if count and java:
                log_totals.append(math.log10(count) + java[0])
                rarities[word] = java[1]
        if counts and _TOTAL_NAMES.fullmatch(word) and 2 * count == sum(counts.values()):
            raise InputError(
                f"{path}, line {line}: '{word}' is the sum of the other counts. Remove the line."
            )
        if repeated_at:
            warn(f"{path}, line {repeated_at}: a word is listed again. Its counts are added.")
        total = round(10 ** statistics.median(log_totals)) if log_totals else sum(counts.values())
        if total <= 1:
            raise InputError(f"{path} counts fewer than two tokens. Give lines of `word count`.")
        return cls(counts, total, None if _follow_from(rarities, counts, total) else rarities)

    def save(self, path: PathLike) -> None:
        """Write `word<TAB>count` lines, the most frequent word first.

        Args:
            path: The file, which is compressed if its name says so.
        """
        ranked = sorted(self.counts, key=lambda word: (-self.counts[word], word))
        with writing_text(path) as file:
            file.writelines(f"{word}\t{self.counts[word]:.0f}\n" for word in ranked)


def _entries(path: PathLike) -> Iterator[tuple[int, str, float, list[float]]]:
    """Stream each word's line, the word, its count, and the Java tool's other columns."""
    sample, lines = look_ahead((item for item in read_lines(path) if item[1].strip()), 100)
    split = _splitter([line for _, line in sample])
    first, filled = look_ahead(((n, fields) for n, line in lines if (fields := split(line))), 100)
    rows = [fields for _, fields in first] or [[""]]
    width = _JAVA_COLUMNS if statistics.mode(map(len, rows)) == _JAVA_COLUMNS else 2
    # `sort | uniq -c` puts the count first.
    count_first = width == 2 and all(row[0].isdigit() for row in rows[1:] or rows)
    count_first = count_first and all(parse_number(row[-1]) is None for row in rows[-3:])
    has_number = any(parse_number(word) is not None for word in " ".join(rows[0]).split())
    if not has_number and worded_columns([rows[0][:1] if count_first else rows[0][1:2]], 1):
        warn(f"{path}, line {next(filled)[0]}: it has no count, so it is skipped as a header.")
    for number, fields in filled:
        where = f"{path}, line {number}"
        if len(fields) != width:
            raise InputError(
                f"{where}: {len(fields)} field{'s' * (len(fields) > 1)} against {width}. "
                "Give `word count` on every line, or the Java tool's four columns on every line."
            )
        word, count, *java = reversed(fields) if count_first else fields
        if not word:
            raise InputError(f"{where}: a count without a word. Fill it in, or remove the line.")
        yield number, word, _count(count, where), _java_columns(java, where)


def _splitter(sample: list[str]) -> Callable[[str], list[str]]:
    if any("\t" in line.strip() for line in sample):
        if all(_QUOTED_WORD.match(line) for line in sample):
            return partial(_csv_fields, "\t")
        return lambda line: [field.strip(" ") for field in line.rstrip().split("\t")]
    # In "je 15 2,26 0,26" the commas are decimal ones.
    separator = find_separator(sample)
    if separator and all(separator in line and not _SPACED_COUNT.match(line) for line in sample):
        return partial(_csv_fields, separator)
    return lambda line: [field for field in line.split(" ") if field]


def _csv_fields(separator: str, line: str) -> list[str]:
    try:
        fields = next(
            csv.reader([line.rstrip(separator)], delimiter=separator, skipinitialspace=True)
        )
    except csv.Error:
        return [line]  # reported with its line, as a row of the wrong width
    return [field.strip(" ") for field in fields]


def _count(text: str, where: str) -> float:
    count = parse_number(text)
    if count is None or count < 0 or count % 1 or _GROUPED_DIGITS.fullmatch(text):
        raise InputError(
            f"{where}: '{text}' is not a count. Give how many times the word occurs, "
            "as a whole number without separators."
        )
    return count


def _java_columns(fields: list[str], where: str) -> list[float]:
    numbers = [number for field in fields if (number := parse_number(field)) is not None]
    if fields and not (len(numbers) == 2 and 0 <= numbers[0] <= 20 and 0 <= numbers[1] <= 1):
        raise InputError(
            f"{where}: '{fields[0]}' and '{fields[1]}' are not the Java tool's -log10(p) and t, "
            "which is from 0 to 1. Fix them, or keep only the word and its count."
        )
    return numbers


def _follow_from(rarities: dict[str, float], counts: dict[str, float], total: float) -> bool:
    return all(
        abs(1 - math.log(counts[word]) / math.log(total) - rarity) <= _RARITY_TOLERANCE
        for word, rarity in rarities.items()
    )
