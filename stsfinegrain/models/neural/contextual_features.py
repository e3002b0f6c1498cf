"""Features from a frozen encoder's vectors for the words in context, and for the whole texts."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from stsfinegrain.errors import InputError
from stsfinegrain.models.ensemble.feature_sets import Description
from stsfinegrain.models.ensemble.features import (
    COSINES,
    WEIGHTINGS,
    compare_sums,
    matched_shares,
    weightings,
)
from stsfinegrain.models.ensemble.tokens import (
    NOUN,
    VERB,
    Tokens,
    best_matches,
    both_ways,
    both_ways_names,
    unit_rows,
)
from stsfinegrain.models.neural.encoder import Encoder
from stsfinegrain.models.neural.network_features import NetworkFeatures
from stsfinegrain.models.neural.snapshots import pin
from stsfinegrain.models.neural.transformer_encoder import TransformerEncoder
from stsfinegrain.preprocessing.pairs import Pair

_TOPIC_SCALE = 0.5  # a sentence's vectors in context point alike, so their sums are twice as long
_ROUNDING = 1e-5


@dataclass(frozen=True)
class ContextualFeatures(NetworkFeatures):
    """The texts' cosine under an encoder, and word matches at three of its depths.

    The `prefix` stands before each text. A long text is read in windows, unless `truncate`.
    """

    prefix: str = ""
    truncate: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.prefix, str):
            raise InputError(f"prefix={self.prefix!r} is not valid. Give a text.")

    @property
    def names(self) -> list[str]:
        return [f"{self.label}.{name}" for name in contextual_names(("middle", "upper", "last"))]

    def describe_batch(self, pairs: Sequence[Pair]) -> Iterator[Description]:
        encoder = TransformerEncoder(pin(self.encoder), self.prefix, self.truncate, self.cached)
        return describe_in_context(pairs, encoder)


def contextual_names(layers: Sequence[str]) -> list[str]:
    """Name the measures of `describe_in_context`, given a name for each of the encoder's layers."""
    shares = [f"matched_{part}" for part in (*WEIGHTINGS, "common_nouns", "verbs")]
    by_layer = [*both_ways_names(shares), *COSINES]
    return ["cosine", *(f"{layer}.{name}" for layer in layers for name in by_layer)]


def describe_in_context(pairs: Sequence[Pair], encoder: Encoder) -> Iterator[Description]:
    """Describe a batch under any encoder: measures from each layer, and topics from the last."""
    tokens = Tokens(pairs)
    encodings = encoder.encode(tokens.sentences)
    wholes = unit_rows(np.array([encoding.sentence for encoding in encodings]))
    measures = [np.einsum("pd,pd->p", wholes[::2], wholes[1::2])[:, None]]
    parts = weightings(tokens)
    kinds = [tokens.weights * (tokens.kinds == kind) for kind in (NOUN, VERB)]
    for layer in range(len(encodings[0].words)):
        vectors = [unit_rows(encoding.words[layer]) for encoding in encodings]
        best = best_matches(a @ b.T for a, b in zip(vectors[::2], vectors[1::2], strict=True))
        cosines, topics = compare_sums(tokens, parts, best, vectors)
        # Where the encoder sees the same text twice, only rounding errors are left unmatched.
        matched, unmatched = (np.linalg.norm(sums, axis=1) for sums in np.hsplit(topics, 2))
        cosines[unmatched < _ROUNDING * matched, COSINES.index("cosine_unmatched")] = 1
        measures += [both_ways(matched_shares(tokens, [*parts, *kinds], best)), cosines]
    return map(Description, np.hstack(measures), _TOPIC_SCALE * topics)
