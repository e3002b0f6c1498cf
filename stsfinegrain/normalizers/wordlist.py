"""Serbian word lists, and respelling by them: one spelling with or without diacritics."""

import math
import re
from bisect import bisect_left
from functools import cache, lru_cache
from itertools import product

from rapidfuzz.distance import OSA, Prefix

from stsfinegrain.data.bundled_resources import TAGGER
from stsfinegrain.normalizers.folding import strip_diacritics

_WORD = re.compile(r"[^\W\d_]+")
_DIGRAPH_H = re.compile("(?<=[scz])(h)", re.IGNORECASE)
_MAX_DIGRAPHS = 4
_ONE_LETTER_PREFIXES = "aosuz"
SHORTEST_TYPO = 5
RARE_WORDS = TAGGER.with_name("rare-words.txt")
THESAURUS = TAGGER.with_name("thesaurus.txt")  # each line: a word and its synonyms, the best first
FUNCTION_WORDS = TAGGER.with_name("function-words.txt")


def respell(text: str) -> str:
    """Strip a folded text's diacritics, then give each word those that it most often has.

    Both typings of a text so become one, in a spelling that the tagger and the vectors know.

    >>> respell("Djokovic je u cetvrtfinalu") == respell("Đoković je u četvrtfinalu")
    True
    >>> respell("Kisa ce padati")
    'Kiša će padati'
    """
    return " ".join(map(_respell_chunk, text.split(" ")))


def drop_digraphs(text: str) -> str:
    """Turn the sh, ch and zh that stand for š, č and ž into s, c and z, for `respell`.

    >>> respell(drop_digraphs("Shta kazhesh, shvatash li ishranu?"))
    'Šta kažeš, shvataš li ishranu?'
    """
    if not _DIGRAPH_H.search(text):
        return text
    return _WORD.sub(lambda word: _without_digraphs(word[0]), text)


@lru_cache(maxsize=1 << 16)
def _respell_chunk(chunk: str) -> str:
    return _WORD.sub(lambda match: _respell_word(match[0]), strip_diacritics(chunk))


def _respell_word(word: str) -> str:
    spelling = commonest_spellings().get(word.lower())
    if spelling is None or spelling == word.lower():
        return word
    if word.isupper():
        return spelling.upper()
    return spelling.capitalize() if word[0].isupper() else spelling


@lru_cache(maxsize=1 << 14)
def _without_digraphs(word: str) -> str:
    """Choose the commonest reading, or else the one that leaves the fewest unknown letters."""
    parts = _DIGRAPH_H.split(word)
    if not 1 < len(parts) <= 2 * _MAX_DIGRAPHS + 1:
        return word
    options = ([part] if at % 2 == 0 else ["", part] for at, part in enumerate(parts))

    readings = map("".join, product(*options))
    return min(readings, key=lambda r: (rank(r.lower()), _unknown_letters(r.lower())))


def _unknown_letters(word: str) -> int:
    """Count the letters after the longest beginning that a listed word has too."""
    plain, words = strip_diacritics(word), _sorted_words()
    at = bisect_left(words, plain)
    return len(plain) - max(Prefix.similarity(plain, w) for w in words[max(0, at - 1) : at + 1])


def rank(word: str) -> float:
    """Return a lowercase word's place by frequency, whatever its diacritics, or infinity."""
    return _ranks().get(strip_diacritics(word), math.inf)


def is_known(word: str) -> bool:
    """Tell a listed word, or a rare one that only looks like a typo of one.

    >>> is_known("pevao"), is_known("zevao"), is_known("pveao")
    (True, True, False)
    """
    return rank(word) < math.inf or strip_diacritics(word) in _rare_words()


def is_typo(typed: str, word: str) -> bool:
    """Tell an unlisted word that is one slip from a likelier one, and no ending or prefix of it.

    >>> is_typo("trmperatura", "temperatura"), is_typo("atipican", "tipican")
    (True, False)
    """
    typed, word = strip_diacritics(typed), strip_diacritics(word)
    if len(word) < SHORTEST_TYPO or OSA.distance(typed, word) != 1 or rank(typed) < math.inf:
        return False
    is_ending = Prefix.distance(typed, word) == 1
    is_prefix = typed[1:] == word and typed[0] in _ONE_LETTER_PREFIXES
    is_likelier = rank(word) < math.inf or _unknown_letters(word) + 1 < _unknown_letters(typed)
    return (typed + word).isalpha() and is_likelier and not (is_ending or is_prefix)


def is_word_of_its_own(bare: str, marked: str) -> bool:
    """Tell a real word (koza) from another typed without its diacritics (zena), which is rare."""
    import wordfreq

    frequencies = wordfreq.get_frequency_dict("sh")
    return frequencies.get(bare, 0) > 0.1 * frequencies.get(marked, math.inf)


@cache
def function_words() -> frozenset[str]:
    """Return the words of SETimes.SR's closed classes."""
    return frozenset(FUNCTION_WORDS.read_text("utf-8").split())


@cache
def plain_function_words() -> frozenset[str]:
    """Return the pronouns, prepositions, conjunctions, particles and auxiliaries, in ASCII."""
    return frozenset(map(strip_diacritics, function_words())) | {"si"}  # which news never says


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


@cache
def _rare_words() -> frozenset[str]:
    return frozenset(RARE_WORDS.read_text("utf-8").split())
