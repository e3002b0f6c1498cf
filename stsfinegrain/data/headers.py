"""What people call the columns of a pair file."""

import re
import unicodedata
from collections.abc import Sequence

_TEXT = "(sentence|sent|text|string|phrase|question|headline|s|t|q|recenica|tekst|реченица|текст)"
_ROLES = {
    "a": rf"{_TEXT}(1|a|а|one|left)|(first|left|source|prva|prvi|прва|први){_TEXT}?|a|premise",
    "b": rf"{_TEXT}(2|b|б|two|right)|(second|right|target|druga|drugi|друга|други){_TEXT}?|b"
    "|hypothesis",
    "score": "(gold|mean|average|avg|similarity|sim|relatedness|sts)(score|label|rating)?"
    "|scores?|labels?|rating|gs|(prosecna)?ocj?ena|slicnost|prosj?ek|skor"
    "|(просечна)?оцена|сличност|просек",
    "rating": r"(annotator|rater|rating|judge|score|anotator|ocj?ena|анотатор|оцена|r)\d+",
}


def columns_for(role: str, header: Sequence[str]) -> list[int]:
    """Return the columns that are named for `a`, `b`, `score` or `rating`.

    >>> columns_for("b", ["Ocena", "Rečenica 1", "Rečenica 2"])
    [2]
    """
    return [i for i, name in enumerate(header) if re.fullmatch(_ROLES[role], _plain(name))]


def columns_named(name: str, header: Sequence[str]) -> list[int]:
    """Return the columns of exactly that name, or else of that name however it is written."""
    exact = [i for i, cell in enumerate(header) if cell.strip() == name]
    return exact or [i for i, cell in enumerate(header) if _plain(cell) == _plain(name) != ""]


def _plain(name: str) -> str:
    """Drop case, diacritics, spaces, punctuation and a remark in brackets, such as (0-5)."""
    name = re.sub(r"(?<=\S)\s*[(\[].{2,}[)\]]\s*$", "", name)
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))
