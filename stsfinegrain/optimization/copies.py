"""Telling when two texts, or two pairs, are copies of each other."""

import re
from collections.abc import Iterable, Sequence

import numpy as np

from stsfinegrain.data.corpora.choices import numbered
from stsfinegrain.normalizers.folding import bare_spelling


def text_key(text: str) -> str:
    """Return a text without script, case, diacritics and punctuation.

    Stored scorers hold hashes of these keys, so the rule must not change.

    >>> text_key("Пада киша!") == text_key("pada  kisa") == "pada kisa"
    True
    """
    bare = bare_spelling(text)
    return " ".join(re.findall(r"\w+", bare)) or bare


def copy_groups(texts: Iterable[Sequence[str]]) -> np.ndarray | None:
    """Give the copies of a pair, in either order, one number. Without copies, return None.

    >>> copy_groups([("a", "b"), ("a", "c"), ("B", "a")]).tolist()
    [0, 1, 0]
    """
    groups = numbered(frozenset(map(text_key, pair)) for pair in texts)
    return groups if len(np.unique(groups)) < len(groups) else None
