"""What people call their columns, and which hold the two texts, the score and the ratings."""

import re
import statistics
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from stsfinegrain.data.stsanno import MARKS, SKIPPED, UNSCORED
from stsfinegrain.errors import InputError, warn
from stsfinegrain.io.cells import parse_number
from stsfinegrain.io.columns import Rows, columns_matching, listed, text_columns, worded_columns
from stsfinegrain.io.tables import Table

NAME_THE_COLUMNS = 'Name the columns with `columns="A,B[,SCORE]"`, by header or by number from 1.'

_TEXT = (
    "sentence|sent|text|string|phrase|question|headline|recenica|tekst|pitanje|naslov"
    "|реченица|текст|питање|наслов"
)
_PART = f"({_TEXT}|s|t|q)"
# Patterns for plain names, which have no case, diacritics, spaces or punctuation.
NAMES = {
    "text": f"({_TEXT})s?|title|body|content|message|comment|review|description|query"
    "|recenice|pitanja|poruka|komentar|opis|sadrzaj|upit"
    "|реченице|питања|порука|коментар|опис|садржај|упит",
    "a": f"{_PART}(1|a|а|one|left)|(first|left|source|prva|prvi|прва|први){_PART}?|a|premise"
    "|1string",
    "b": f"{_PART}(2|b|б|two|right)|(second|right|target|druga|drugi|друга|други){_PART}?|b"
    "|hypothesis|2string",
    "score": "(gold|mean|average|avg|similarity|sim|relatedness|sts)(score|label|rating)?"
    "|scores?|labels?|rating|quality|gs|(prosecna)?ocj?ena|slicnost|prosj?ek|skor"
    "|(просечна)?оцена|сличност|просек",
    "rating": r"(annotator|rater|rating|judge|score|anotator|ocj?ena|анотатор|оцена|r)\d+",
    "id": r"(pair|row|item|q|gu|uu)?id|idx|index(level\d)?|key|url|rb|sifra|oznaka|рб|шифра|ознака",
    "date": "date|datum|датум",
    "question": "text|question|query|anchor",
    "answer": "paraphrase|answer|positive",
    "wrong": r"(contrast|wrong|negative)\d*",
    "category": "kind|category",
}
PAIR_TABLE_NAMES = "|".join(NAMES.values())
TEXT_TABLE_NAMES = "|".join([NAMES["text"], NAMES["id"], NAMES["date"], f"({_TEXT})[12ab]"])

_STS_NEWS_WIDTH = 8
_ROUNDING_OF_MEANS = 0.051
_FEWEST_IDS = 7  # fewer rising whole numbers may well be the scores 0 to 5
_BETWEEN_TEXTS = re.compile(r"\n|\t|\\n")


class Layout(NamedTuple):
    """Column positions, from 0. Where `a` is `b`, one cell holds both texts, as in SemEval-2024."""

    a: int
    b: int
    score: int | None = None
    ratings: tuple[int, ...] = ()

    def texts(self, cells: Sequence[str], where: str) -> list[str]:
        """Return a row's two texts."""
        if self.a != self.b:
            return [cells[self.a], cells[self.b]]
        if len(texts := _BETWEEN_TEXTS.split(cells[self.a].strip(" "))) != 2:
            raise InputError(f"{where}: the cell has {len(texts)} lines. Give each text one.")
        return texts


STS_BENCHMARK = Layout(5, 6, 4)  # some rows have two more cells, of credits
STSANNO = Layout(1, 2, 0)  # a row has its first cell once it is scored or skipped


def columns_for(role: str, header: Sequence[str]) -> list[int]:
    """Return the columns that are named for one of the roles in `NAMES`.

    >>> columns_for("b", ["Ocena", "Rečenica 1", "Rečenica 2"])
    [2]
    """
    return columns_matching(NAMES[role], header)


def find_layout(table: Table, wanted: Sequence[str]) -> Layout:
    """Take the columns that the user chose, or go by their names, or else by what they hold."""
    if not wanted:
        return _by_names(table, table.header) if table.header else _by_content(table)
    positions = [table.column(name, NAME_THE_COLUMNS) for name in wanted]
    if len(positions) not in (2, 3) or len(set(positions)) < len(positions):
        raise InputError(
            f"The columns are '{','.join(wanted)}'. "
            "Give `columns=` two or three different ones: the two texts, then the score."
        )
    return Layout(*positions)  # type: ignore[arg-type]


def _by_names(table: Table, header: list[str]) -> Layout:
    rows, width, where = table.sample, table.width, table.where()
    a, b, scores, ids = (columns_for(role, header) for role in ("a", "b", "score", "id"))
    texts = a + b if a and b else [i for i in worded_columns(rows, width) if i not in scores + ids]
    if len(texts) == 1:
        cells = [row[texts[0]] for row in rows if len(row) > texts[0]]
        texts *= 1 + (2 * sum(len(_BETWEEN_TEXTS.split(c)) == 2 for c in cells) > len(cells))
    lacks_partner = bool(a) != bool(b) and header[(a + b)[0]][-1].isdigit()
    if len(texts) != 2 or (lacks_partner and width > 2):
        raise InputError(
            f"{where}: cannot tell which two of {listed(header)} hold the texts. {NAME_THE_COLUMNS}"
        )
    if bool(a) != bool(b):  # the other may be missing, and a third column taken for it
        warn(f"{where}: the texts are taken from {listed([header[i] for i in texts])}.")
    if len(scores) > 1:  # a column of "quality" may stand beside the score
        scores = [at for at in scores if header[at].lower() != "quality"]
    ratings = [i for i in columns_for("rating", header) if i not in text_columns(rows, width)]
    return Layout(texts[0], texts[1], scores[0] if len(scores) == 1 else None, tuple(ratings))


def _by_content(table: Table) -> Layout:
    rows, width = table.sample, table.width
    if _is_stsanno(rows):
        return STSANNO if any(map(is_marked, rows)) else Layout(0, 1)
    if _is_sts_benchmark(rows):
        return STS_BENCHMARK
    rows = [row for row in rows if len(row) >= width]
    texts = text_columns(rows, width) or [0, 1] * (width == 2)
    if width == 1:
        raise InputError(
            f"{table.where()}: one column only. Give the two texts of a pair on one line, with a "
            "tab between them, or give CSV, JSON Lines or xlsx with a header."
        )
    if len(texts) != 2:
        raise InputError(
            f"{table.where()}: {len(texts)} of the {width} columns hold text and not numbers "
            f"({listed(rows[0])}), where a pair has 2. Fix an empty text or a score that is not "
            f"a number. Or: {NAME_THE_COLUMNS}"
        )
    a, b = texts
    others = [i for i in range(width) if i not in texts and any(row[i].strip() for row in rows)]
    if (width, a, others) == (3, 1, []):
        return Layout(1, 2, 0)  # the first scores are blank
    if len(others) == 1 and not _holds_ids(rows, others[0]) and a < 3:
        return Layout(a, b, others[0])
    if others and others[-1] < a and _holds_means(rows, others[0], a):
        return Layout(a, b, others[0], tuple(range(others[0] + 1, a)))
    return Layout(a, b)


def is_marked(row: Sequence[str]) -> bool:
    """Tell whether a row is as STSAnno writes a scored or skipped pair."""
    return len(row) == 3 and row[0] in MARKS - {UNSCORED}


def is_unmarked(row: Sequence[str]) -> bool:
    """Tell whether a row has two texts alone, apart from any empty cells on the right."""
    has_two = len(row) >= 2 and not "".join(row[2:]).strip()
    return has_two and parse_number(row[0]) is None and row[0] != SKIPPED


def _holds_ids(rows: Rows, column: int) -> bool:
    cells = [row[column].strip() for row in rows]
    if not all(cell.isdecimal() for cell in cells) or len(set(cells)) < len(cells):
        return False
    numbers = [float(cell) for cell in cells]
    is_rising = len(numbers) >= _FEWEST_IDS and all(x < y for x, y in pairwise(numbers))
    return is_rising or max(numbers) > 100 or len(numbers) > 50


def _holds_means(rows: Rows, column: int, end: int) -> bool:
    """Tell a mean followed by its ratings from, say, an id followed by a score."""
    if (column, end + 2) == (0, _STS_NEWS_WIDTH):
        return not _holds_ids(rows, column)
    agreements = []
    for row in rows:
        mean, *cells = map(parse_number, row[column:end])
        ratings = [rating for rating in cells if rating is not None]
        if mean is not None and ratings:
            agreements.append(abs(mean - statistics.fmean(ratings)) <= _ROUNDING_OF_MEANS)
    return sum(agreements) > 0.6 * len(agreements)


def _is_stsanno(rows: Rows) -> bool:
    is_row_numbers = all(map(is_marked, rows)) and _holds_ids(rows, 0)
    return not is_row_numbers and all(is_marked(row) or is_unmarked(row) for row in rows)


def _is_sts_benchmark(rows: Rows) -> bool:
    """Its columns are genre, source, year, id, score and the texts."""
    fitting = [row for row in rows if len(row) >= 7 and re.match(r"(19|20)\d\d|none", row[2])]
    texts = text_columns(fitting, 7)
    return 2 * len(fitting) >= len(rows) and [i for i in texts if i != 2] == [0, 1, 5, 6]
