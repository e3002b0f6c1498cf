"""The openly licensed texts and lexicons under $STSFINEGRAIN_DATA. NOTICE credits each."""

import bz2
import gzip
import os
import re
from collections import defaultdict
from functools import cache
from pathlib import Path
from xml.etree import ElementTree

from stsfinegrain.normalizers.folding import fold

_NAMED_BY_LINE = {
    "flores": "training/flores/srp_Cyrl.devtest",
    "ntrex": "training/ntrex/newstest2019-ref.srp-Latn.txt",
    "setimes": "setimes-sr/train.conllu",
}
_SENTENCE_MARK = "# text = "
_SENTENCE_END = re.compile(r"(?<=[.!?…])\s+(?=[A-ZČĆŠŽĐ—„])")
_SYNONYMS_PER_SENSE = 4  # the later ones are loose


def path(name: str) -> Path:
    return Path(os.environ["STSFINEGRAIN_DATA"], name)


@cache
def lines(name: str) -> list[str]:
    return path(name).read_text("utf-8").removesuffix("\n").split("\n")


def sentence_at(source: str, line: int) -> str:
    """Return the sentence that the training pairs call `@source:line`."""
    return fold(lines(_NAMED_BY_LINE[source])[line - 1].removeprefix(_SENTENCE_MARK))


def setimes(part: str = "train") -> list[str]:
    marked = (
        line for line in lines(f"setimes-sr/{part}.conllu") if line.startswith(_SENTENCE_MARK)
    )
    return [fold(line.removeprefix(_SENTENCE_MARK)) for line in marked]


def tatoeba() -> dict[str, list[str]]:
    """Return the translations of each English sentence that the benchmark's file lacks."""
    tested = set(map(str.strip, lines("tatoeba/tatoeba-test-v2021-08-07.eng")))
    groups = defaultdict(dict)
    for line in lines("training/tatoeba-srp-eng.txt"):
        english, serbian, _ = line.split("\t")
        if english not in tested:
            groups[english][fold(serbian)] = None
    return {english: list(group) for english, group in groups.items()}


def novels() -> list[str]:
    with gzip.open(path("training/eltec-srp.txt.gz"), "rt", encoding="utf-8") as file:
        return [s.strip("— ") for line in file for s in _SENTENCE_END.split(fold(line))]


@cache
def wiktionary() -> tuple[list[tuple[str, str]], list[tuple[str, str]]]:
    """Return (word, definition) and (word, synonym) pairs."""
    definitions, synonyms = [], []
    with bz2.open(path("lexicons/SH-Wiktionary-Definitions.xml.bz2")) as file:
        for entry in ElementTree.parse(file).getroot():
            word = fold(entry.findtext("form/orth", ""))
            for sense in entry.iter("sense"):
                definitions.append((word, fold(sense.findtext("def", ""))))
                links = sense.findall("xr[@type='synonymy']")[:_SYNONYMS_PER_SENSE]
                found = (
                    fold(" ".join(link.text or "" for link in xr.iter("innerlink"))) for xr in links
                )
                synonyms += [(word, synonym) for synonym in found]
    return tuple(
        [pair for pair in dict.fromkeys(pairs) if all(pair)] for pairs in (definitions, synonyms)
    )


def wordnet() -> list[list[str]]:
    synsets = defaultdict(list)
    for line in lines("lexicons/wn-data-hrv.tab")[1:]:
        synset, _, lemma = line.split("\t")
        synsets[synset].append(fold(lemma))
    return list(synsets.values())
