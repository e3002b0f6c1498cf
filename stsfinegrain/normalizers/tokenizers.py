"""Splitting a folded text into tokens, and marking those that follow a negation."""

import re
from collections.abc import Sequence
from functools import cache, lru_cache

_LETTER_OR_DIGIT = re.compile(r"[^\W_]")
NEGATION_PREFIX = "NE_"

# The paper gives no list. This one has the particles and the verbs with a fused negation.
_SERBIAN = """
    ne ni niti nisam nisi nije nismo niste nisu neću nećeš neće nećemo nećete
    nemam nemaš nema nemamo nemate nemaju nemoj nemojmo nemojte
"""
_ENGLISH = """
    no not never neither nor cannot n't isn't aren't wasn't weren't don't doesn't didn't
    hasn't haven't hadn't can't couldn't won't wouldn't shouldn't
"""
NEGATIONS = {"sr": frozenset(_SERBIAN.split()), "en": frozenset(_ENGLISH.split())}


def tokenize(text: str) -> list[str]:
    """Split a text as the ReLDI tokenizer does, keeping case and punctuation.

    >>> tokenize("Pobeda SAD-a, 1:0.")
    ['Pobeda', 'SAD-a', ',', '1:0.']
    """
    tokens: list[str] = []
    for chunk in text.split():  # no token spans a space, and most chunks are plain words
        if chunk.isalpha():
            tokens.append(chunk)
        else:
            tokens += _split(chunk)
    return tokens


def is_word(token: str) -> bool:
    """Tell whether a token holds a letter or a digit."""
    return token.isalnum() or _LETTER_OR_DIGIT.search(token) is not None


@lru_cache(maxsize=1 << 14)
def _split(chunk: str) -> tuple[str, ...]:
    return tuple(match[0] for match in _pattern().finditer(chunk))


@cache
def _pattern() -> re.Pattern[str]:
    from reldi_tokeniser.tokeniser import generate_tokenizer

    return generate_tokenizer("sr")


def mark_negation(tokens: Sequence[str], words: Sequence[str], language: str) -> tuple[str, ...]:
    """Prefix each token whose surface word comes straight after a negation word.

    >>> mark_negation(["nij", "doš", "kuć"], ["nije", "došao", "kući"], "sr")
    ('nij', 'NE_doš', 'kuć')
    """
    return tuple(
        NEGATION_PREFIX + token if before.lower() in NEGATIONS[language] else token
        for token, before in zip(tokens, ["", *words], strict=False)
    )
