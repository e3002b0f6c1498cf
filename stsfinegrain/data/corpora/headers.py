"""What people call the columns of a pair file."""

from collections.abc import Sequence

from stsfinegrain.io.columns import TEXT_NAME, columns_matching

_TEXT = f"({TEXT_NAME}|s|t|q)"
_ROLES = {
    "a": rf"{_TEXT}(1|a|а|one|left)|(first|left|source|prva|prvi|прва|први){_TEXT}?|a|premise",
    "b": rf"{_TEXT}(2|b|б|two|right)|(second|right|target|druga|drugi|друга|други){_TEXT}?|b"
    "|hypothesis",
    "score": "(gold|mean|average|avg|similarity|sim|relatedness|sts)(score|label|rating)?"
    "|scores?|labels?|rating|gs|(prosecna)?ocj?ena|slicnost|prosj?ek|skor"
    "|(просечна)?оцена|сличност|просек",
    "rating": r"(annotator|rater|rating|judge|score|anotator|ocj?ena|анотатор|оцена|r)\d+",
    "id": "(pair|row|item|q|gu|uu)?id|idx|index|key|url|rb|sifra|oznaka|рб|шифра|ознака",
}


def columns_for(role: str, header: Sequence[str]) -> list[int]:
    """Return the columns that are named for `a`, `b`, `score`, `rating` or `id`.

    >>> columns_for("b", ["Ocena", "Rečenica 1", "Rečenica 2"])
    [2]
    """
    return columns_matching(_ROLES[role], header)
