"""The parts of a news sentence. Two often share their speaker, and differ in what is said."""

import re
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from stsfinegrain.models.ensemble.tokens import NAME, VERB, Tokens

_REPORTING_VERB = re.compile(
    r"(izjavi|saopšti|oceni|poruči|najavi|objavi|javi|potvrdi|upozori|naglasi)(o|la|lo|li|le)"
    r"|rek(ao|la|li)|kaza(o|la|li)|ista(kao|kla|kli)|(nave|prene)(o|la|li|le)"
    r"|(saopšte|reče|najavlje|objavlje|potvrđe|ocenje)no|kaže|tvrdi|smatra|piše|pišu"
    r"|navod[ie]|prenos[ie]|javlja(ju)?|saznaje|said|says|told|announced|reported"
)
_THAT = ("da", "that")
_TITLE_TOKENS = 3


def zones(tokens: Tokens) -> Iterator[np.ndarray]:
    """Yield masks: the statement, what follows the first verb, and what is no name or title."""
    statement = np.zeros(len(tokens.owners), bool)
    for sentence, start in zip(tokens.sentences, tokens.starts.tolist(), strict=True):
        first, end = _statement(sentence.words)
        statement[start + first : start + end] = True
    yield statement

    verbs_so_far = np.cumsum(tokens.kinds == VERB)
    verbs_before = np.concatenate([[0], verbs_so_far])[tokens.starts]
    has_verb = tokens.total(tokens.kinds == VERB) > 0
    yield (verbs_so_far > verbs_before[tokens.owners]) | ~has_verb[tokens.owners]

    is_name = tokens.kinds == NAME
    before_name = np.zeros(len(is_name), bool)
    for distance in range(1, _TITLE_TOKENS + 1):
        before_name |= np.roll(is_name & (tokens.positions >= distance), -distance)
    yield statement & ~is_name & (~before_name | (tokens.kinds == VERB))


def _statement(words: tuple[str, ...]) -> tuple[int, int]:
    """Return the span of what is reported: in "X said that Y" and "Y, said X", that of Y."""
    for at, word in enumerate(words):
        if _reports(word):
            that = next((i for i in range(at, len(words) - 1) if words[i] in _THAT), None)
            if that is not None:
                return that + 1, len(words)
            if 3 * at > len(words):
                return 0, at
    return 0, len(words)


@lru_cache(maxsize=1 << 15)
def _reports(word: str) -> bool:
    return _REPORTING_VERB.fullmatch(word) is not None
