"""wordfreq's Serbo-Croatian words, for settling which of several spellings was meant."""

import math
from bisect import bisect_left
from functools import cache

from rapidfuzz.distance import Prefix

from stsfinegrain.data.bundled_resources import TAGGER
from stsfinegrain.normalizers.folding import strip_diacritics


def rank(word: str) -> float:
    """Return a lowercase word's place by frequency, whatever its diacritics, or infinity."""
    return _ranks().get(strip_diacritics(word), math.inf)


def known_letters(word: str) -> int:
    """Return the length of the longest start that a plain, lowercase word shares with any."""
    words = _sorted_words()
    at = bisect_left(words, word)
    return max(Prefix.similarity(word, near) for near in words[max(0, at - 1) : at + 1])


def is_function_word(word: str) -> bool:
    """Tell a pronoun, preposition, conjunction, particle or auxiliary, without diacritics."""
    return word in _function_words()


def is_word_of_its_own(bare: str, marked: str) -> bool:
    """Tell a real word (koza) from another typed without its diacritics (zena), which is rare."""
    import wordfreq

    frequencies = wordfreq.get_frequency_dict("sh")
    return frequencies.get(bare, 0) > 0.1 * frequencies.get(marked, math.inf)


@cache
def _function_words() -> frozenset[str]:
    listed = TAGGER.with_name("function-words.txt").read_text("utf-8").split()
    return frozenset(map(strip_diacritics, listed))


@cache
def commonest_spellings() -> dict[str, str]:
    """Map each spelling without diacritics to its commonest word, in order of frequency."""
    import wordfreq

    commonest: dict[str, str] = {}
    for word in wordfreq.iter_wordlist("sh"):
        commonest.setdefault(strip_diacritics(word), word)
    for word in [word for word in commonest.values() if "đ" in word]:  # also typed as a bare d
        commonest.setdefault(strip_diacritics(word.replace("đ", "d")), word)
    return commonest


@cache
def _ranks() -> dict[str, int]:
    return {plain: place for place, plain in enumerate(commonest_spellings())}


@cache
def _sorted_words() -> list[str]:
    return sorted(commonest_spellings())
