"""Splitting a folded text into tokens."""

import re
from functools import cache, lru_cache

_LETTER_OR_DIGIT = re.compile(r"[^\W_]")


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
