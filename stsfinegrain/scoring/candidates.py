"""Finding the pairs of sentences that score highly, while scoring few of the others."""

from collections.abc import Callable, Sequence
from itertools import combinations
from typing import Any

import numpy as np

from stsfinegrain.errors import InputError
from stsfinegrain.preprocessing.pairs import Sentence

Link = tuple[int, int]

_FEW_ENOUGH_TO_SCORE_ALL = 100
_ENOUGH_TO_JOIN = 32
_MOST_LINKS = 500_000
_LEAST_COSINE = 0.1
_FUNCTION_WORD_RARITY = 0.33
_MISSES_IN_ALL = 20_000
_FEWEST_MISSES, _MOST_MISSES = 2, 20


def search(
    sentences: Sequence[Sentence], are_close: Callable[[list[Link]], list[bool]], groups_only: bool
) -> None:
    """Call `are_close` on the likely pairs (i < j), each of them once.

    Each sentence's neighbours are tried in order of shared rare words. The search goes on, with no
    limit on their number, for as long as they keep proving close. A few dozen are enough to join
    a sentence to its group.
    """
    if len(sentences) <= _FEW_ENOUGH_TO_SCORE_ALL:
        are_close(list(combinations(range(len(sentences)), 2)))
        return

    from joblib import cpu_count
    from sparse_dot_topn import sp_matmul_topn

    words = _word_matrix(sentences)
    columns = words.T.tocsr()
    patience = int(np.clip(_MISSES_IN_ALL // len(sentences), _FEWEST_MISSES, _MOST_MISSES))
    verdicts: dict[Link, bool] = {}
    searching, wanted = list(range(len(sentences))), patience
    while searching:
        nearest = sp_matmul_topn(
            words[searching], columns, wanted + 1, _LEAST_COSINE, n_threads=cpu_count()
        )
        neighbours = np.split(nearest.indices, nearest.indptr[1:-1])
        links = [
            [(min(i, j), max(i, j)) for j in found.tolist() if j != i]
            for i, found in zip(searching, neighbours, strict=True)
        ]
        new = sorted({link for own in links for link in own} - verdicts.keys())
        verdicts.update(zip(new, are_close(new), strict=True))
        searching = [
            i
            for i, own in zip(searching, links, strict=True)
            if len(own) >= wanted
            and sum(not verdicts[link] for link in own) < max(patience, wanted // 2)
        ]
        wanted *= 2
        if groups_only and wanted > _ENOUGH_TO_JOIN:
            return
        if wanted > _ENOUGH_TO_JOIN and len(searching) * wanted > _MOST_LINKS:
            raise InputError(
                f"{len(searching):,} texts have dozens of near-duplicates each, which makes too "
                "many pairs to score. Ask for the groups alone (--groups-only)."
            )


def _word_matrix(sentences: Sequence[Sentence]) -> Any:
    """Return a unit row for each sentence: its tokens, weighted by rarity."""
    from sklearn.feature_extraction import DictVectorizer
    from sklearn.preprocessing import normalize

    return normalize(DictVectorizer(dtype=np.float32).fit_transform(map(_weights, sentences)))


def _weights(sentence: Sentence) -> dict[str, float]:
    """Leave out function words, which would make every two sentences neighbours."""
    every = dict(zip(sentence.tokens, sentence.rarities.tolist(), strict=True))
    telling = {token: rarity for token, rarity in every.items() if rarity > _FUNCTION_WORD_RARITY}
    return telling or every or {sentence.text: 1.0}
