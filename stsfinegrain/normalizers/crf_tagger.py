"""The bundled tagger: a conditional random field over the 29 Serbian classes and punctuation."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from stsfinegrain.data.bundled_resources import TAGGER
from stsfinegrain.errors import InputError
from stsfinegrain.normalizers.base import Tagger

_REPEATS = re.compile(r"(.)\1+")


class CrfTagger(Tagger):
    """A CRF trained on SETimes.SR. Its tags name the class alone, without case or number."""

    def __init__(self, language: str = "sr") -> None:
        if language != "sr":
            raise InputError(
                "The bundled tagger knows Serbian only. Give Penn Treebank tags with --tags "
                "or --conllu, or register a tagger of your own."
            )
        super().__init__(language)

    def tag(self, sentences: list[list[str]]) -> list[list[str]]:
        import pycrfsuite

        crf = pycrfsuite.Tagger()
        with crf.open(str(TAGGER)):
            return [crf.tag(features(sentence)) for sentence in sentences]


def features(tokens: Sequence[str]) -> list[list[bytes]]:
    """Describe each token by its own spelling and that of its neighbours."""
    clues = [_EDGE, *map(_clues, tokens), _EDGE]
    return [
        clues[i].own + clues[i - 1].as_previous + clues[i + 1].as_next
        for i in range(1, len(clues) - 1)
    ]


class _Clues(NamedTuple):
    own: list[bytes]
    as_previous: list[bytes]
    as_next: list[bytes]


_EDGE = _Clues([], [b"start"], [b"end"])


@lru_cache(maxsize=1 << 15)
def _clues(token: str) -> _Clues:
    word = token.lower()
    kinds = (
        "9" if c.isdigit() else "A" if c.isupper() else "a" if c.isalpha() else c for c in token
    )
    shape = _REPEATS.sub(r"\1", "".join(kinds))
    own = [f"w{word}", f"f{shape}"]
    own += [f"s{word[-n:]}" for n in range(1, min(6, len(word)))]
    own += [f"p{word[:n]}" for n in range(2, min(6, len(word)))]
    seen = [f"w{word}", f"s{word[-2:]}", f"f{shape}"]
    return _Clues(
        [clue.encode() for clue in own],
        [f"-{clue}".encode() for clue in seen],
        [f"+{clue}".encode() for clue in seen],
    )
