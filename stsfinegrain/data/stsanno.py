"""The lines of STSAnno, the paper's annotation tool: tab-separated, no header, no quoting.

A line is `a→b` (unscored), `?→a→b` (skipped) or `3→a→b` (scored with one digit).
"""

from typing import NamedTuple

from stsfinegrain.errors import InputError

UNSCORED = ""
SKIPPED = "?"
MARKS = frozenset([UNSCORED, SKIPPED, *"0123456789"])


class Entry(NamedTuple):
    """One annotator's mark on one pair of texts."""

    mark: str
    a: str
    b: str

    @property
    def score(self) -> int | None:
        """The score, or None if the pair is skipped or unscored."""
        return None if self.mark in (UNSCORED, SKIPPED) else int(self.mark)


def parse_line(line: str, where: str) -> Entry:
    """Read a line without its end; `where` names it in an error. The texts stay as they are.

    >>> parse_line("3\\tPada kiša\\tLije", "line 1")
    Entry(mark='3', a='Pada kiša', b='Lije')
    >>> parse_line("Pada kiša\\tLije", "line 1").score is None
    True
    """
    fields = line.split("\t")
    # A spreadsheet pads short rows with tabs. After a mark, the third field is a missing text.
    width = 3 if fields[0].strip() in MARKS else 2
    while len(fields) > width and not fields[-1].strip():
        fields.pop()
    if len(fields) not in (2, 3):
        raise InputError(
            f"{where}: expected 2 or 3 tab-separated fields, but found {len(fields)}. "
            "Write two texts with a tab between them, after a score or ? if there is one."
        )
    *marks, a, b = fields
    entry = Entry("".join(marks).strip(), a, b)
    if entry.mark not in MARKS and entry.mark.strip('"') in MARKS:
        raise InputError(f"{where}: the fields are quoted. Save the file without quoting.")
    if entry.mark not in MARKS:
        raise InputError(
            f"{where}: the first of 3 fields is {entry.mark[:40]!r}, which is neither one digit "
            "nor ?. Correct the score, or remove that field to leave the pair unscored."
        )
    # A first text that looks like a mark would be read as one once the pair is unscored.
    if _visible(a) in MARKS or not _visible(b):
        raise InputError(
            f"{where}: a text is missing, or is only a digit or ?. Fill it in, or remove the line."
        )
    return entry


def format_line(entry: Entry) -> str:
    """Write a line without its end.

    >>> format_line(Entry("?", "Pada kiša", "Lije"))
    '?\\tPada kiša\\tLije'
    """
    return "\t".join(entry if entry.mark else entry[1:])


def _visible(text: str) -> str:
    return text.strip().strip("\ufeff\x1a").strip()
