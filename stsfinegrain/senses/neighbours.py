"""Candidate paraphrases for a word that comes without any: its neighbours in vector space."""

from collections.abc import Callable
from functools import cache

import numpy as np

from stsfinegrain.data.bundled_resources import bundled_vectors
from stsfinegrain.data.lexical.vectors import Vectors

_COMMON_WORDS = 30_000


def nearest_words(
    vector: np.ndarray, vectors: Vectors, count: int, stem: Callable[[str], str], *, own_stem: str
) -> list[str]:
    """Return a word for each of the nearest stems, which keeps inflections from filling the list.

    Of a stem's near forms it takes the first in `vectors`, where frequent words come first.
    """
    lengths = np.sqrt(np.einsum("ij,ij->i", vectors.matrix, vectors.matrix, dtype=float))
    closeness = vectors.matrix @ vector.astype(np.float32) / np.where(lengths > 0, lengths, 1)
    rows: dict[str, int] = {}
    for row in np.argsort(-closeness, kind="stable")[: np.count_nonzero(closeness > 0)]:
        found = stem(vectors.words[row])
        if found == own_stem:
            continue
        if found not in rows and len(rows) >= count:
            break
        rows[found] = min(row, rows.get(found, row))
    return [vectors.words[row] for row in rows.values()]


@cache
def common_serbian_words() -> Vectors:
    """Return the bundled vectors that make good neighbours.

    Their multilingual encoder places a rare word by its spelling, and reads one that is commoner
    in English (`house`, `top`) as English.
    """
    from wordfreq import get_frequency_dict

    serbian, english = get_frequency_dict("sh"), get_frequency_dict("en", "small")
    bundled = bundled_vectors()
    words = [w for w in bundled.words[:_COMMON_WORDS] if serbian.get(w, 0) > english.get(w, 0)]
    return Vectors(words, bundled.matrix[[bundled.index[word] for word in words]])
