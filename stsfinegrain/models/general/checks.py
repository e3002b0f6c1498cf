"""Rule checks for two kinds of conflict, on sentences from `words.PREPROCESSOR`.

The bundled scorers' heads weigh what these find, so a change here moves their scores.
"""

from collections import Counter
from typing import NamedTuple

from stsfinegrain.normalizers.negation import NEGATIONS
from stsfinegrain.normalizers.quantities import Quantity, quantities
from stsfinegrain.preprocessing.pairs import Pair, Sentence

_NEGATIONS = (NEGATIONS["sr"] - {"ni"}) | {"bez"}  # "ni" only repeats a verb's negation
_PREPOSITIONS = frozenset(["u", "o", "ka", "po", "prema"])  # "u Nišu" is typed like "nisu"
_REACH = 4  # words, from a negation to what it denies
_LEAST_RARITY = 0.28  # below it lie the pronouns, prepositions and auxiliaries


class Clash(NamedTuple):
    """A kind of conflict, and the positions of the words behind it in each sentence."""

    kind: str
    a: tuple[int, ...]
    b: tuple[int, ...]


def run_checks(pair: Pair) -> list[Clash]:
    """Return what the checks for negation and for numbers find."""
    return [clash for clash in (_negation(pair), _numbers(pair)) if clash.a or clash.b]


def _negation(pair: Pair) -> Clash:
    """One sentence has more negations, and one of them denies a word that the other has too."""
    first, second = _negations(pair.a), _negations(pair.b)
    return Clash(
        "negation",
        _denying(first, pair.a, pair.b) if len(first) > len(second) else (),
        _denying(second, pair.b, pair.a) if len(second) > len(first) else (),
    )


def _negations(sentence: Sentence) -> list[int]:
    words = sentence.words
    return [
        at
        for at, (before, word) in enumerate(zip(("", *words), words, strict=False))
        if word in _NEGATIONS and not (word == "nisu" and before in _PREPOSITIONS)
    ]


def _denying(negations: list[int], own: Sentence, other: Sentence) -> tuple[int, ...]:
    rarities, shared = own.rarities, set(other.tokens)

    def denied(at: int) -> int:
        after = range(at + 1, min(at + 1 + _REACH, len(own)))
        content = [i for i in after if rarities[i] >= _LEAST_RARITY]
        return [*content, *after, at - 1][0]

    return tuple(at for at in negations if own.tokens[denied(at)] in shared)


def _numbers(pair: Pair) -> Clash:
    """Each sentence names a number, month or weekday that the other lacks."""
    first, second = list(quantities(pair.a.words)), list(quantities(pair.b.words))
    a, b = _lacking(first, second), _lacking(second, first)
    return Clash("number", a, b) if a and b else Clash("number", (), ())


def _lacking(own: list[Quantity], other: list[Quantity]) -> tuple[int, ...]:
    extra = Counter(found.value for found in own) - Counter(found.value for found in other)
    return tuple(at for start, end, value in own if value in extra for at in range(start, end))
