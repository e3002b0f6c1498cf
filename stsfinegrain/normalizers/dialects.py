"""Reading ijekavian words as ekavian ones.

Stored scorers name this folding, so a change to what it returns needs a new name.
"""

import re
from functools import cache, lru_cache

from stsfinegrain.data.bundled_resources import TAGGER

TABLE = TAGGER.with_name("ekavian.tsv")
# What the old vowel yat may have become in ijekavian, and what it is in ekavian.
REFLEXES = {"ije": "e", "je": "e", "io": "eo", "ij": "ej"}
PLACE = re.compile("ije|(?<=[^aeiou])je|io$|ij(?=[au])")
_WORD = re.compile("[A-Za-z]*(?:[Jj][Ee]|[Ii][JjOo])[A-Za-z]*")
_REACH = ((1, 1), (2, 1), (2, 2), (3, 2), (4, 3), (6, 4), (20, 20))  # letters before and after


def as_ekavian(text: str) -> str:
    """Respell the words of a text that has no diacritics.

    >>> as_ekavian("Cijena bijelog hljeba nije ono sto je Srbija htjela")
    'Cena belog hleba nije ono sto je Srbija htela'
    """
    return _WORD.sub(lambda word: _ekavian_word(word[0]), text)


def contexts(word: str, place: re.Match[str]) -> list[str]:
    """Return a place with more and more of the letters around it."""
    before, after = f"^{word[: place.start()]}", f"{word[place.end() :]}$"
    return [f"{before[-left:]}({place[0]}){after[:right]}" for left, right in _REACH]


@lru_cache(maxsize=1 << 15)
def _ekavian_word(word: str) -> str:
    lower, table = word.lower(), _table()

    def reflex(place: re.Match[str]) -> str:
        known = [table[context] for context in contexts(lower, place) if context in table]
        return REFLEXES[place[0]] if known and known[-1] else place[0]

    if (found := PLACE.sub(reflex, lower)) == lower:
        return word
    return found.upper() if word.isupper() else found.capitalize() if word[0].isupper() else found


@cache
def _table() -> dict[str, bool]:
    rows = (line.split("\t") for line in TABLE.read_text("utf-8").splitlines())
    return {context: is_yat == "1" for context, is_yat in rows}
