"""One spelling for a Serbian word, whether or not it was typed with its diacritics."""

import re
from functools import lru_cache
from itertools import product

from stsfinegrain.normalizers.folding import strip_diacritics
from stsfinegrain.normalizers.wordlist import commonest_spellings, known_letters, rank

_WORD = re.compile(r"[^\W\d_]+")
_DIGRAPH_H = re.compile("(?<=[scz])(h)", re.IGNORECASE)
_MOST_DIGRAPHS = 4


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
    if not 1 < len(parts) <= 2 * _MOST_DIGRAPHS + 1:
        return word
    options = ([part] if at % 2 == 0 else ["", part] for at, part in enumerate(parts))

    def strangeness(reading: str) -> tuple[float, int]:
        plain = strip_diacritics(reading).lower()
        return rank(plain), len(plain) - known_letters(plain)

    return min(map("".join, product(*options)), key=strangeness)
