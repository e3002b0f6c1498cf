"""One spelling for a Serbian word, whether or not it was typed with its diacritics."""

import re
from functools import cache, lru_cache

from stsfinegrain.normalizers.folding import strip_diacritics

_WORD = re.compile(r"[^\W\d_]+")


def respell(text: str) -> str:
    """Strip a folded text's diacritics, then give each word those that it most often has.

    Both typings of a text so become one, in a spelling that the tagger and the vectors know.

    >>> respell("Djokovic je u cetvrtfinalu") == respell("Đoković je u četvrtfinalu")
    True
    >>> respell("Kisa ce padati")
    'Kiša će padati'
    """
    return " ".join(map(_respell_chunk, text.split(" ")))


@lru_cache(maxsize=1 << 16)
def _respell_chunk(chunk: str) -> str:
    return _WORD.sub(lambda match: _respell_word(match[0]), strip_diacritics(chunk))


def _respell_word(word: str) -> str:
    spelling = _commonest_spellings().get(word.lower())
    if spelling is None:
        return word
    if word.isupper():
        return spelling.upper()
    return spelling.capitalize() if word[0].isupper() else spelling


@cache
def _commonest_spellings() -> dict[str, str]:
    """Map plain spellings to the commonest word with diacritics, where that is the commoner."""
    import wordfreq

    commonest: dict[str, str] = {}
    for word in wordfreq.iter_wordlist("sh"):
        commonest.setdefault(strip_diacritics(word), word)
    for word in [word for word in commonest.values() if "đ" in word]:  # also typed as a bare d
        commonest.setdefault(strip_diacritics(word.replace("đ", "d")), word)
    return {plain: word for plain, word in commonest.items() if plain != word}
