"""`qrev.sr`: a human translation against a machine's, graded by the errors that people marked."""

from statistics import fmean

from stsfinegrain.data.corpora.choices import Item

_COSTS = {"Major": 1.0, "Minor": 0.5}
_FILES_PER_SYSTEM = 4


def build(english: list[str], references: list[str], *files: list[str]) -> list[Item]:
    """Make the task from the lines of the published files.

    Each system has four: its translations, the marked English, and two people's marks.
    """
    rows: dict[str, int] = {}
    for row, sentence in enumerate(english):
        rows.setdefault(_letters(sentence), row)
    items = []
    for start in range(0, len(files), _FILES_PER_SYSTEM):
        translations, *marked = files[start : start + _FILES_PER_SYSTEM]
        for source, *marks in zip(*marked, strict=True):
            row = rows[_letters("".join(token.split("|")[0] for token in source.split()))]
            items.append(Item(row + 1, references[row], translations[row], _gold(marks)))
    return items


def source_texts(english: list[str], references: list[str], *files: list[str]) -> list[str]:
    """Return every Serbian translation, marked or not."""
    return [text for lines in (references, *files[::_FILES_PER_SYSTEM]) for text in lines]


def _letters(text: str) -> str:
    return "".join(filter(str.isalnum, text.lower()))


def _gold(marks: list[str]) -> float:
    costs = [fmean(_COSTS.get(t.split("|")[-1], 0.0) for t in line.split()) for line in marks]
    return round(5 * (1 - fmean(costs)), 6)
