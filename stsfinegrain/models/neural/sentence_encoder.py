"""The cosine of two sentence embeddings."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from stsfinegrain.models.base import SimilarityModel, check_pairs, check_param
from stsfinegrain.models.neural import hub, pretrained
from stsfinegrain.models.neural.snapshots import Snapshot
from stsfinegrain.models.tags import ModelTags
from stsfinegrain.preprocessing.pairs import Pair, per_pair_in_batches

_PAIRS_PER_STEP = 2048
_BATCH = 16
_open = lru_cache(maxsize=1)(pretrained.load_sentence_transformer)


class SentenceEncoder(SimilarityModel):
    """The cosine under any sentence-transformers model, given by name or folder.

    The `prefix` stands before each text.
    """

    model_tags = ModelTags(parallel="threads")
    prefix = ""  # which a pickle from the first release lacks

    def __init__(self, *, encoder: str = hub.MINILM, prefix: str = "") -> None:
        self.encoder = encoder
        self.prefix = prefix

    @property
    def supervised(self) -> bool:
        return False

    def external_resources(self) -> dict[str, str]:
        return {"encoder": pretrained.pin_sentence_transformer(self.encoder).identity()}

    def prepare(self, pairs: Sequence[Pair]) -> None:
        self.predict(pairs)

    def fit(self, pairs: Sequence[Pair], scores: ArrayLike) -> "SentenceEncoder":
        """Learn nothing, but pin the encoder, so that a stored model can tell if it changes."""
        self.snapshot_ = pretrained.pin_sentence_transformer(self.encoder)
        return self

    def predict(self, pairs: Sequence[Pair]) -> np.ndarray:
        check_pairs(pairs)
        check_param("prefix", self.prefix, isinstance(self.prefix, str), "a text")
        encoder = getattr(self, "snapshot_", self.encoder)
        return np.array(_cosines(pairs, encoder, self.prefix), dtype=float)


@per_pair_in_batches
def _cosines(pairs: Sequence[Pair], encoder: str | Snapshot, prefix: str) -> Iterator[float]:
    model = _open(pretrained.pin_sentence_transformer(encoder))
    texts = [(prefix + pair.a.text, prefix + pair.b.text) for pair in pairs]
    if callable(model.tokenizer):  # that of static embeddings is not, and has no limit
        lengths = [max(map(len, model.tokenizer(list(both))["input_ids"])) for both in texts]
        pretrained.warn_of_cuts(lengths, model.max_seq_length, "pairs")
    for start in range(0, len(texts), _PAIRS_PER_STEP):
        step = texts[start : start + _PAIRS_PER_STEP]
        distinct = sorted({text for both in step for text in both})
        found = model.encode(
            distinct, batch_size=_BATCH, normalize_embeddings=True, show_progress_bar=False
        )
        vectors = dict(zip(distinct, found, strict=True))
        yield from (float(vectors[a] @ vectors[b]) for a, b in step)
