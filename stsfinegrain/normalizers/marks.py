"""The small marks that folding drops, but that can make a text say something else.

They are codes, units, symbols, links, tags, diacritics, a pause after a negation, and the question
mark. A mark that one text merely leaves out is no difference.
"""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from stsfinegrain.normalizers.cleaning import clean, links_by_word
from stsfinegrain.normalizers.dialects import as_ekavian
from stsfinegrain.normalizers.folding import bare_spelling, fold
from stsfinegrain.normalizers.quantities import value_of
from stsfinegrain.normalizers.tokenizers import NEGATIONS
from stsfinegrain.normalizers.wordlist import is_typo, is_word_of_its_own, plain_function_words

# A link's hash, a number, a word with any signs after it, or one symbol.
_ATOM = re.compile(
    r"#[0-9a-f]{12}|(?<![\w)])-?\d(?:[\d,.:/]*\d)?|\d+|[^\W\d_]+(?:[+#−]+(?!\w))?"
    r"|([^\w\s.,;:!?…\"'„“”‘’«»()\[\]/|~-])(?:(?<=[^\0-\x7f])\1)*"
)
_TARGET = re.compile(r"\]\(([^\s)]+)[^)]*\)|\b(?:href|src)=[\"']?([^\s\"'>]+)", re.IGNORECASE)
_TAG = re.compile(r"<(/?)([a-z]\w*)[^<>]*>", re.IGNORECASE)
_LINE_BREAKS = ("br", "p")
_PAUSE = re.compile(r"\s*[,;:.!?…]|\s+-\s")
_ENDS_CLAUSE = re.compile(r"\s*(?:[,;.!?)]|$)")
_FINAL_MARK = re.compile(r"(\?|[^.]\.|!)[!\s\"'”“»)]*$")
_QUESTION_WORD = re.compile(
    r"(?:^|[,.!?] )(?:\w{1,3} )?(?:zar|jel|t?ko|kom[eu]?|koga|kim|st[ao]|cega|cemu|cime?|gdj?e"
    r"|kuda?|kamo|odakle|otkud|dokle|kada?|kako|zasto|kolik\w*|koj\w+|kak\w+|cij\w+)\b[^.!?,]*\W*$"
)
_SIGNS = {"€": "evr|eur", "$": "dol|usd", "£": "funt|gbp", "%": "odsto|posto|procen", "°": "step"}
_LONGEST_UNIT = 3  # letters, when it is abbreviated


class Atom(NamedTuple):
    """A number, word or symbol, as `typed` and as a `key` that any way of typing it shares."""

    typed: str
    key: str
    is_code: bool
    is_unit: bool  # it stands by a number, as a unit does
    has_pause: bool


class Marks(NamedTuple):
    """What one text has. `asks` is None where it may be a question that lacks its mark."""

    atoms: list[Atom]
    links: set[str]
    lone_tags: set[str]
    asks: bool | None


class Difference(NamedTuple):
    """A kind of conflict, and what each text has there."""

    kind: str
    a: str
    b: str


@lru_cache(maxsize=1 << 12)
def read_marks(text: str) -> Marks:
    """Find the marks of a text as it was given."""
    folded = fold(text)
    targets = {a or b for a, b in _TARGET.findall(folded)} | set(links_by_word(text))
    tags = Counter((bool(closes), name.lower()) for closes, name in _TAG.findall(folded))
    lone = {name for _, name in tags if tags[False, name] != tags[True, name]}
    atoms, final = list(_atoms(clean(text))), _FINAL_MARK.search(_TAG.sub("", folded))
    asks: bool | None = (final and final[1] == "?") or any(atom.key == "li" for atom in atoms)
    if not asks and (not final or _QUESTION_WORD.search(bare_spelling(text))):
        asks = None
    return Marks(atoms, targets, lone, asks)


def differences(a: str, b: str) -> list[Difference]:
    """Return the conflicts between two texts' marks, at most one of each kind.

    >>> differences("Kabl od 5 m", "kabl od 5cm")
    [Difference(kind='unit', a='m', b='cm')]
    >>> differences("Koliko kosta <b>dostava</b>", "Koliko košta dostava?")
    []
    """
    first, second = read_marks(a), read_marks(b)
    found = [*_exchanged_codes(first.atoms, second.atoms), *_other_markup(first, second)]
    found += _other_pauses(first.atoms, second.atoms)
    found += _other_diacritics(first.atoms, second.atoms)
    words = ({atom.key for atom in m.atoms} - {"da", "li"} for m in (first, second))
    if {first.asks, second.asks} == {True, False} and next(words) == next(words):
        found.append(Difference("question", *("?" if m.asks else "." for m in (first, second))))
    return list({difference.kind: difference for difference in reversed(found)}.values())[::-1]


def have_same_marks(a: str, b: str) -> bool:
    """Tell whether nothing conflicts, and neither text has a number, code or link of its own."""
    first, second = read_marks(a), read_marks(b)
    if first.links != second.links or (first.lone_tags ^ second.lone_tags).difference(_LINE_BREAKS):
        return False
    if {first.asks, second.asks} == {True, False}:
        return False
    codes = {atom.key for atom in first.atoms + second.atoms if atom.is_code}
    counts = [Counter(atom.key for atom in m.atoms if atom.key in codes) for m in (first, second)]
    return counts[0] == counts[1] and not differences(a, b)


def _atoms(text: str) -> Iterator[Atom]:
    found = list(_ATOM.finditer(text))
    is_number = [isinstance(value_of(match[0].lower()), float) for match in found] + [False]
    for at, match in enumerate(found):
        typed, (start, end) = match[0], match.span()
        value = value_of(typed.lower())
        word = as_ekavian(bare_spelling(typed))
        key = f"{value:.15g}" if is_number[at] and typed[-1].isdigit() else word
        is_attached = any(c.isdigit() for c in text[max(0, start - 1) : start] + text[end:][:1])
        # A preposition or a conjunction is never the last word of its clause.
        is_last = len(typed) == 1 and _ENDS_CLAUSE.match(text, end) is not None
        is_grammar = key in plain_function_words() and not is_attached and not is_last
        is_unit = not (is_number[at] or is_grammar) and (
            is_number[at - 1] or (is_number[at + 1] and not typed.isalpha())
        )
        is_code = (
            not typed.isalpha()
            or is_attached
            or (typed.isupper() and (len(typed) > 1 or not is_grammar))
            or (not is_grammar and len(typed) <= (_LONGEST_UNIT if is_unit else 2))
        )
        key = key[0] if match[1] else key  # an emoji says no more for being repeated
        yield Atom(typed, key, is_code, is_unit, _PAUSE.match(text, end) is not None)


def _exchanged_codes(first: list[Atom], second: list[Atom]) -> Iterator[Difference]:
    """Find a code or a unit in the place where the other text has another."""
    own, other = _unshared(first, second), _unshared(second, first)
    for x, before, after in own:
        for y, other_before, other_after in other:
            if (before != other_before and after != other_after) or _is_number(x) or _is_number(y):
                continue
            if x.is_unit and y.is_unit and not _is_same_unit(x.key, y.key):
                is_all = len(own) == len(other) == 1 and before == other_before
                if x.is_code or y.is_code or is_all:
                    yield Difference("unit", x.typed, y.typed)
            elif x.is_code and y.is_code and not (x.is_unit and y.is_unit):
                yield Difference("code", x.typed, y.typed)


def _unshared(own: list[Atom], other: list[Atom]) -> list[tuple[Atom, str, str]]:
    """Return the atoms that the other text lacks, each with the keys before and after it."""
    keys, shared = ["", *(atom.key for atom in own), ""], {atom.key for atom in other}
    return [(atom, keys[at], keys[at + 2]) for at, atom in enumerate(own) if atom.key not in shared]


def _is_number(atom: Atom) -> bool:
    return atom.key[0] != "#" and value_of(atom.key) is not None


def _is_same_unit(a: str, b: str) -> bool:
    """Take a unit's name for its sign, its abbreviation, or itself in another case or mistyped."""
    short, long = sorted((a, b), key=len)
    if short in _SIGNS:
        return re.match(_SIGNS[short], long) is not None
    if len(short) <= _LONGEST_UNIT and any(
        re.fullmatch(names, short) and re.match(names, long) for names in _SIGNS.values()
    ):
        return True
    if len(long) <= _LONGEST_UNIT:
        return False
    if len(short) <= _LONGEST_UNIT:
        return re.match(".*".join(map(re.escape, short)), long) is not None
    return short[:-1] == long[: len(short) - 1] or is_typo(a, b) or is_typo(b, a)


def _other_markup(first: Marks, second: Marks) -> Iterator[Difference]:
    if first.lone_tags and second.lone_tags and first.lone_tags != second.lone_tags:
        tags = (" ".join(f"<{name}>" for name in sorted(m.lone_tags)) for m in (first, second))
        yield Difference("code", *tags)
    if first.links - second.links and second.links - first.links:
        yield Difference("code", min(first.links - second.links), min(second.links - first.links))


def _other_pauses(first: list[Atom], second: list[Atom]) -> Iterator[Difference]:
    """After a negation, a pause turns "do not" into "no, do"."""
    a, b = (
        {(x.typed.lower(), y.key): x.has_pause for x, y in pairwise(atoms)}
        for atoms in (first, second)
    )
    for (word, after), has_pause in a.items():
        if word in ("da", *NEGATIONS["sr"]) and b.get((word, after), has_pause) != has_pause:
            yield Difference("negation", word + "," * has_pause, word + "," * (not has_pause))


def _other_diacritics(first: list[Atom], second: list[Atom]) -> Iterator[Difference]:
    """Find two words that only their diacritics tell apart, in texts that both write those."""
    a, b = ({x.typed.lower(): bare_spelling(x.typed) for x in atoms} for atoms in (first, second))
    if all(word.isascii() for word in a) or all(word.isascii() for word in b):
        return
    unshared = {key: word for word, key in b.items() if word not in a}
    for word, key in a.items():
        if word not in b and (other := unshared.get(key)) and len(word) == len(other):
            added = {x.isascii() - y.isascii() for x, y in zip(word, other, strict=True) if x != y}
            is_left_out = added in ({1}, {-1})
            if not is_left_out or is_word_of_its_own(
                *((word, other) if 1 in added else (other, word))
            ):
                yield Difference("spelling", word, other)
