"""Telling when two texts, or two pairs, are copies of each other."""

import hashlib
import re
from collections.abc import Iterable

import numpy as np

from stsfinegrain.data.pairs import numbered
from stsfinegrain.normalizers.folding import bare_spelling


def text_key(text: str) -> str:
    """Return a text without script, case, diacritics and punctuation.

    Stored scorers hold hashes of these keys, so the rule must not change.

    >>> text_key("Пада киша!") == text_key("pada  kisa") == "pada kisa"
    True
    """
    bare = bare_spelling(text)
    return " ".join(re.findall(r"\w+", bare)) or bare


def text_hashes(texts: Iterable[str]) -> np.ndarray:
    """Return the sorted, distinct hashes of texts, as a scorer keeps them in `seen`."""
    return np.unique(pair_hashes([texts]))


def pair_hashes(texts: Iterable[Iterable[str]]) -> np.ndarray:
    """Return a row for each pair, with a 64-bit hash of the key of each of its texts."""
    return np.array([[_hash(text) for text in pair] for pair in texts], np.uint64)


def copy_groups(hashes: np.ndarray) -> np.ndarray | None:
    """Give the copies of a pair, in either order, one number. Without copies, return None.

    >>> copy_groups(pair_hashes([("a", "b"), ("a", "c"), ("B", "a")])).tolist()
    [0, 1, 0]
    """
    return shared_numbers(map(frozenset, hashes.tolist()))


def shared_numbers(keys: Iterable[object]) -> np.ndarray | None:
    """Give equal keys one number, in order of appearance. If all differ, return None."""
    groups = numbered(keys)
    return groups if len(np.unique(groups)) < len(groups) else None


def _hash(text: str) -> int:
    key = text_key(text).encode(errors="surrogatepass")
    return int.from_bytes(hashlib.blake2b(key, digest_size=8).digest(), "little")
