"""The cosine of two sentence embeddings."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np

from stsfinegrain.models.base import SimilarityModel, check_pairs
from stsfinegrain.models.neural import pretrained
from stsfinegrain.preprocessing.pairs import Pair, per_pair_in_batches

_PAIRS_PER_STEP = 2048
_open = lru_cache(maxsize=1)(pretrained.load_sentence_transformer)


class SentenceEncoder(SimilarityModel):
    """The cosine under any sentence-transformers model, given by name or folder."""

    _parallel = "threads"

    def __init__(self, *, encoder: str = pretrained.MINILM) -> None:
        self.encoder = encoder

    def prepare(self, pairs: Sequence[Pair]) -> None:
        self.predict(pairs)

    def predict(self, pairs: Sequence[Pair]) -> np.ndarray:
        check_pairs(pairs)
        return np.array(_cosines(pairs, self.encoder), dtype=float)


@per_pair_in_batches
def _cosines(pairs: Sequence[Pair], encoder: str) -> Iterator[float]:
    for start in range(0, len(pairs), _PAIRS_PER_STEP):
        step = pairs[start : start + _PAIRS_PER_STEP]
        texts = sorted({sentence.text for pair in step for sentence in (pair.a, pair.b)})
        found = _open(encoder).encode(texts, normalize_embeddings=True, show_progress_bar=False)
        vectors = dict(zip(texts, found, strict=True))
        yield from (float(vectors[pair.a.text] @ vectors[pair.b.text]) for pair in step)
