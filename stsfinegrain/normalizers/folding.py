"""Fold the many ways of typing one Serbian text into a single Latin spelling."""

import re
import unicodedata

_CYRILLIC = "абвгдђежзијклљмнњопрстћуфхцчџшѐѝ"
_LATIN = "a b v g d đ e ž z i j k l lj m n nj o p r s t ć u f h c č dž š è ì"
_LETTERS = dict(zip(_CYRILLIC, _LATIN.split(), strict=True))
_TRANSLITERATION = str.maketrans(_LETTERS | {c.upper(): x.title() for c, x in _LETTERS.items()})

# Letters that look the same in both scripts, and so stray into words of the other one.
_CYRILLIC_TWINS = "аеојксрухіѕАЕОЈКМТСРХВНІЅ"
_LATIN_TWINS = "aeojkcpyxisAEOJKMTCPXBHIS"
_AS_LATIN = str.maketrans(_CYRILLIC_TWINS, _LATIN_TWINS)
_AS_CYRILLIC = str.maketrans("cpyxCPXBH", "срухСРХВН")

_CYRILLIC_LETTERS = frozenset(_CYRILLIC + _CYRILLIC.upper() + _CYRILLIC_TWINS)
_HAS_CYRILLIC = re.compile("[\u0400-\u045f]")
_WORD = re.compile(r"[^\W\d_]+")
_ACCENTS = re.compile("[\u0300-\u036f]")
_LOOK_ALIKES = {"\u00d0": "Đ", "\u0189": "Đ", "\u00f0": "đ", "\u2010": "-", "\u2011": "-"}
# Digraphs, ligatures and wide forms.
_COMPOUND = re.compile("[\u01c4-\u01cc\ufb00-\ufb06\uff01-\uff5e]")
_PLAIN = str.maketrans({"đ": "dj", "Đ": "Dj"})
_AMONG_CAPITALS = re.compile("Đ(?=[A-ZĐ])|(?<=[A-ZĐ])Đ")


class _Cleanup(dict[int, str]):
    """A `str.translate` table that works out each character when it first meets it."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        if character.isspace():
            fixed = " "
        elif unicodedata.category(character) in ("Cc", "Cf", "Cs"):
            fixed = ""
        elif _COMPOUND.match(character):
            fixed = unicodedata.normalize("NFKC", character)
        else:
            fixed = _LOOK_ALIKES.get(character, character)
        self[code] = fixed
        return fixed


_CLEANUP = _Cleanup()


def fold(text: str) -> str:
    """Return the text in composed Latin letters, with single spaces and nothing invisible.

    Case, punctuation and diacritics stay. In a word that mixes the scripts, a stray letter is
    read as the one that it looks like.

    >>> fold("ЉУБАВ и Џеп")
    'LJUBAV i Džep'
    """
    text = _compose(text.translate(_CLEANUP))
    if _HAS_CYRILLIC.search(text):
        text = _compose(_WORD.sub(lambda match: _latin_word(match[0]), text))
    # The tokenizer would split a word at an accent that has no composed form.
    return " ".join(_compose(_ACCENTS.sub("", text)).split())


def transliterate(text: str) -> str:
    """Write each Serbian Cyrillic letter in Latin, by its sound, and leave all else."""
    return text.translate(_TRANSLITERATION)


def strip_diacritics(text: str) -> str:
    """Spell a folded text as it is typed on an English keyboard.

    >>> strip_diacritics("Đoković u četvrtfinalu")
    'Djokovic u cetvrtfinalu'
    """
    if text.isascii():
        return text
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", text))
    return _compose(_AMONG_CAPITALS.sub("DJ", bare).translate(_PLAIN))


def bare_spelling(text: str) -> str:
    """Return what is left of a text without script, case and diacritics, where đ is d or dj.

    >>> bare_spelling("Ђоковић") == bare_spelling("DJOKOVIC") == "dokovic"
    True
    """
    return strip_diacritics(fold(text)).lower().replace("dj", "d")


def _compose(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _latin_word(word: str) -> str:
    cyrillic = [letter for letter in word if letter in _CYRILLIC_LETTERS]
    if not cyrillic:
        return word
    if len(cyrillic) < len(word):
        others = [letter for letter in word if letter not in _CYRILLIC_LETTERS]
        is_latin = _evidence(others, _LATIN_TWINS) >= _evidence(cyrillic, _CYRILLIC_TWINS)
        word = word.translate(_AS_LATIN if is_latin else _AS_CYRILLIC)
    latin = word.translate(_TRANSLITERATION).translate(_AS_LATIN)
    return latin.upper() if len(word) > 1 and word.isupper() else latin


def _evidence(letters: list[str], twins: str) -> tuple[int, int]:
    """Rank a script's claim to a word: by letters that only it has, then by all its letters."""
    return sum(letter not in twins for letter in letters), len(letters)
