"""A benchmark for Serbian: Wiktionary's synonyms, classed by the Croatian WordNet's synsets."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from stsfinegrain.io.downloads import Download
from stsfinegrain.senses.wiktionary import entry_key
from stsfinegrain.senses.wordsets import filled_lines, headword

CROATIAN_WORDNET = Download(
    name="lexicons/wn-data-hrv.tab",
    address="omwn/omw-data/f75be19ec590da12a7a5665e361690b5badb7a25/wns/hrv/wn-data-hrv.tab",
    sha256="640879334f5a801a39aff42e274db58c96c5621f53ec5c7e9c2beb1cd77c9f7c",
    licence="CC BY 3.0",
    citation="the Croatian WordNet (CESAR project), as in the Open Multilingual Wordnet.",
)
_FEWEST_WORDS = 5


def read_synsets(path: Path) -> dict[str, list[list[str]]]:
    """Return the synsets of each target, such as `obala.n`."""
    members: dict[str, dict[str, None]] = {}
    for _, line in filled_lines(path):
        if not line.startswith("#"):
            synset, _, lemma = line.split("\t")
            if word := entry_key(lemma):
                members.setdefault(synset, {})[word] = None
    synsets: dict[str, list[list[str]]] = {}
    for synset, words in members.items():
        for word in words:
            synsets.setdefault(f"{word}.{synset[-1]}", []).append(list(words))
    return synsets


def reference_classes(
    synsets: Mapping[str, list[list[str]]], synonyms: Mapping[str, Sequence[str]]
) -> dict[str, list[list[str]]]:
    """Cut each target's synsets down to its synonyms, and keep the targets worth clustering.

    Those have two different classes and five words, or more.
    """
    reference = {}
    for target in sorted(synsets):
        candidates = set(synonyms.get(headword(target), ()))
        classes = [kept for words in synsets[target] if (kept := candidates.intersection(words))]
        if len(set(map(frozenset, classes))) > 1 and len(set().union(*classes)) >= _FEWEST_WORDS:
            reference[target] = [sorted(words) for words in classes]
    return reference
