"""Snowball, and the paper's four stemmers, which give the stems of Batanović's SCStemmers."""

import re
from collections.abc import Container, Sequence
from functools import cache, lru_cache
from typing import Any

from stsfinegrain.data.published import load_tables
from stsfinegrain.normalizers.base import WordNormalizer

# Three of the stemmers work in an ASCII coding, which is applied in this order.
_CODING = {"dž": "dx", "dj": "dy", "č": "cx", "ć": "cy", "đ": "dy", "ž": "zx", "š": "sx"}
_CODING_WITH_DIGRAPHS = _CODING | {"lj": "ly", "nj": "ny"}
_DECODING = {code: letter for letter, code in _CODING_WITH_DIGRAPHS.items()}  # dy becomes đ
_CODED_LETTERS = tuple(_CODING.values())
_SYLLABIC = re.compile("[aeiour]")


class Unchanged(WordNormalizer):
    """Leaves each word as it is."""

    def word(self, word: str) -> str:
        return word


class Snowball(WordNormalizer):
    """The Snowball stemmer, which for Serbian descends from Ljubešić and Pandžić's."""

    def word(self, word: str) -> str:
        return _stemmer(self.language)(word)


@cache  # here and not on the normalizer, since the native object cannot be pickled
def _stemmer(language: str) -> Any:
    import Stemmer

    # Room for wordfreq's list, which the frequencies and the vectors both go through.
    return lru_cache(1 << 16)(Stemmer.Stemmer(language, 0).stemWord)


class KeseljSipkaGreedy(WordNormalizer):
    """Kešelj and Šipka's stemmer, with its 1,000 greedily chosen rules."""

    serbian_only = True
    _name = "keselj-sipka-greedy"

    def __init__(self, language: str = "sr") -> None:
        super().__init__(language)
        self._cuts = {suffix: len(cut) for suffix, cut in load_tables(self._name)["rules"]}

    def word(self, word: str) -> str:
        coded = _replace(word, _CODING_WITH_DIGRAPHS)
        if len(coded) > 3 and (suffix := _longest_suffix(coded, self._cuts)):
            coded = coded[: max(0, len(coded) - self._cuts[suffix])]
        return _decode(coded)


class KeseljSipkaOptimal(KeseljSipkaGreedy):
    """Kešelj and Šipka's stemmer, with its full set of rules."""

    _name = "keselj-sipka-optimal"


class Milosevic(WordNormalizer):
    """Milošević's stemmer: a short list of suffixes, and a dictionary of irregular verbs."""

    serbian_only = True

    def __init__(self, language: str = "sr") -> None:
        super().__init__(language)
        tables = load_tables("milosevic")
        self._dictionary = dict(tables["dictionary"])
        self._rules = dict(tables["rules"])

    def word(self, word: str) -> str:
        coded = _replace(word, _CODING)
        if coded in self._dictionary:
            return _decode(self._dictionary[coded])
        shortest_stem = 3 if coded.startswith(_CODED_LETTERS) else 2
        return _decode(_replace_suffix(coded, self._rules, shortest_stem))

    def words(self, words: Sequence[str]) -> list[str]:
        # Not lowercased again: the dictionary marks negated verbs, as in nisam → NE_jesam.
        return [self.word(word) or word for word in map(str.lower, words)]


class LjubesicPandzic(WordNormalizer):
    """Ljubešić and Pandžić's stemmer: the first pattern that leaves a syllable gives the stem."""

    serbian_only = True

    def __init__(self, language: str = "sr") -> None:
        super().__init__(language)
        tables = load_tables("ljubesic-pandzic")
        self._stop_words = {word for word, _ in tables["stopset"]}
        self._transformations = dict(tables["transformations"])
        ends = zip(tables["wordStart"], tables["wordEnd"], strict=True)
        self._patterns = [re.compile(f"({start})({end})") for (start, _), (end, _) in ends]

    def word(self, word: str) -> str:
        if word in self._stop_words:
            return word
        word = _replace_suffix(word, self._transformations)
        for pattern in self._patterns:
            match = pattern.fullmatch(word)
            if match and len(match[1]) > 1 and _SYLLABIC.search(match[1]):
                return match[1]
        return word


def _replace(word: str, replacements: dict[str, str]) -> str:
    for old, new in replacements.items():
        word = word.replace(old, new)
    return word


def _decode(coded: str) -> str:
    return _replace(coded, _DECODING) if "x" in coded or "y" in coded else coded


def _longest_suffix(word: str, suffixes: Container[str], shortest_stem: int = 0) -> str:
    for start in range(shortest_stem, len(word)):
        if word[start:] in suffixes:
            return word[start:]
    return ""


def _replace_suffix(word: str, rules: dict[str, str], shortest_stem: int = 0) -> str:
    suffix = _longest_suffix(word, rules, shortest_stem)
    return word.removesuffix(suffix) + rules[suffix] if suffix else word
