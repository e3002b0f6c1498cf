"""Naming a text by where it stands in the open sources, so that no text of theirs is stored here.

`{ntrex.hr:12}` is line 12 of that source, folded to Latin script. `{ntrex.hr:12:0:45}` is its
characters 0 to 45, and `{ntrex.hr:12-15}` is four lines, joined by spaces. All else is literal.
"""

import gzip
import hashlib
import re
import zlib
from functools import cache

from scorers import open_sources
from stsfinegrain.normalizers.folding import fold

_REFERENCE = re.compile(r"\{([\w.-]+):(\d+)(?:-(\d+)|:(\d+):(\d+))?\}")
_FILES = {
    "ntrex.sr": "training/ntrex/newstest2019-ref.srp-Latn.txt",
    "ntrex.sr-Cyrl": "training/ntrex/newstest2019-ref.srp-Cyrl.txt",
    "ntrex.bs": "training/ntrex/newstest2019-ref.bos.txt",
    "ntrex.hr": "training/ntrex/newstest2019-ref.hrv.txt",
    "flores.sr": "training/flores/srp_Cyrl.devtest",
    "flores.bs": "training/flores/bos_Latn.devtest",
    "flores.hr": "training/flores/hrv_Latn.devtest",
}
_LINES_PER_BLOCK = 25
_PARTS = ("dev", "head", *["train"] * 10)


@cache
def source_lines(source: str) -> list[str]:
    """Return a source's lines as published. A name after a dot is a table's column."""
    name, _, column = source.partition(".")
    if source in _FILES:
        return open_sources.lines(_FILES[source])
    if name in ("setimes", "setimes-dev"):
        return open_sources.setimes("dev" if name.endswith("dev") else "train")
    if name == "tatoeba":
        return [line.split("\t")[1] for line in open_sources.lines("training/tatoeba-srp-eng.txt")]
    if name in ("definitions", "synonyms"):
        pairs = open_sources.wiktionary()[name == "synonyms"]
        return [pair[column != "word"] for pair in pairs]
    file = "eltec-srp.txt" if name == "eltec" else f"open/{name}.{'tsv' if column else 'txt'}"
    with gzip.open(open_sources.path(f"training/{file}.gz"), "rt", encoding="utf-8") as opened:
        lines = opened.read().removesuffix("\n").split("\n")
    if not column:
        return lines
    at = lines[0].split("\t").index(column)
    return ["", *(line.split("\t")[at] for line in lines[1:])]


@cache
def line_at(source: str, number: int) -> str:
    return fold(source_lines(source)[number - 1])


def resolve(template: str) -> str:
    """Return the text that a template names."""

    def text(found: re.Match[str]) -> str:
        source, first, last, start, end = found.groups()
        if start:
            return line_at(source, int(first))[int(start) : int(end)]
        numbers = range(int(first), int(last or first) + 1)
        return " ".join(filter(None, (line_at(source, number) for number in numbers)))

    return _REFERENCE.sub(text, template)


def digest(text: str) -> str:
    """Return the hash that shows whether a text is still the one that was labelled."""
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def part_of(*templates: str) -> str:
    """Deal blocks of lines to the parts, with their translations. A pair is in its most held-out
    text's part, so the networks never learn from a line of `head` or `dev`.
    """
    parts = {
        _PARTS[zlib.crc32(f"{source.split('.')[0]}{block}".encode()) % len(_PARTS)]
        for template in templates
        for source, first, last, _, _ in _REFERENCE.findall(template)
        for block in range(
            int(first) // _LINES_PER_BLOCK, int(last or first) // _LINES_PER_BLOCK + 1
        )
    }
    return min(parts, key=_PARTS.index)
