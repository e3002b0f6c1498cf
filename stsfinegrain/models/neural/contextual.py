"""The ensemble, with more features from a frozen encoder."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

import numpy as np
from numpy.typing import ArrayLike

from stsfinegrain.models.ensemble.features import (
    Description,
    compare_sums,
    describe,
    in_fixed_order,
    matched_shares,
    weightings,
)
from stsfinegrain.models.ensemble.model import Ensemble
from stsfinegrain.models.ensemble.tokens import (
    NOUN,
    VERB,
    Tokens,
    best_matches,
    both_ways,
    unit_rows,
)
from stsfinegrain.models.neural import pretrained
from stsfinegrain.models.neural.word_states import States, encode
from stsfinegrain.preprocessing.pairs import Pair, per_pair_in_batches

_PAIRS_PER_STEP = 256
_TOPIC_SCALE = 0.5  # a sentence's vectors in context point alike, so their sums are twice as long
_open = lru_cache(maxsize=1)(pretrained.load_network)


class ContextualEnsemble(Ensemble):
    """The ensemble, also matching words by a frozen encoder's vectors for them in context."""

    def __init__(
        self,
        *,
        encoder: str = pretrained.MINILM,
        alpha: float = 0.15,
        forest_share: float = 0.5,
        random_state: int = 0,
    ) -> None:
        super().__init__(alpha=alpha, forest_share=forest_share, random_state=random_state)
        self.encoder = encoder

    def fit(self, pairs: Sequence[Pair], scores: ArrayLike) -> "ContextualEnsemble":
        super().fit(pairs, scores)
        self.encoder_checksum_ = _contextual(pairs[:1], self.encoder)[0][1]
        return self

    def predict(self, pairs: Sequence[Pair]) -> np.ndarray:
        scores = super().predict(pairs)
        for _, checksum in _contextual(pairs[:1], self.encoder):
            pretrained.check_unchanged(checksum, self.encoder_checksum_, self.encoder)
        return scores

    def _describe(self, pairs: Sequence[Pair]) -> list[Description]:
        return [description for description, _ in _contextual(pairs, self.encoder)]


@per_pair_in_batches
def _contextual(pairs: Sequence[Pair], encoder: str) -> Iterator[tuple[Description, str]]:
    """Describe each pair, and note which encoder did, so that a worker need not open it."""
    network, tokenizer = _open(encoder)
    checksum = pretrained.embedding_checksum(network)
    for start in range(0, len(pairs), _PAIRS_PER_STEP):
        step = pairs[start : start + _PAIRS_PER_STEP]
        tokens = Tokens([in_fixed_order(pair) for pair in step])
        measures, topics = _features(tokens, encode(network, tokenizer, tokens.sentences))
        for plain, more_measures, more_topics in zip(describe(step), measures, topics, strict=True):
            joined = plain._replace(
                measures=np.concatenate([plain.measures, more_measures]),
                topics=np.concatenate([plain.topics, more_topics]),
            )
            yield joined, checksum


def _features(tokens: Tokens, by_text: dict[str, States]) -> tuple[np.ndarray, np.ndarray]:
    """Return each pair's further measures, from every layer, and its topics, from the last."""
    states = [by_text[sentence.text] for sentence in tokens.sentences]
    wholes = unit_rows(np.array([state.sentence for state in states]))
    measures = [np.einsum("pd,pd->p", wholes[::2], wholes[1::2])[:, None]]
    parts = weightings(tokens)
    kinds = [tokens.weights * (tokens.kinds == kind) for kind in (NOUN, VERB)]
    for layer in range(len(states[0].words)):
        vectors = [unit_rows(state.words[layer]) for state in states]
        best = best_matches(a @ b.T for a, b in zip(vectors[::2], vectors[1::2], strict=True))
        cosines, topics = compare_sums(tokens, parts, best, vectors)
        measures += [both_ways(matched_shares(tokens, [*parts, *kinds], best)), cosines]
    return np.hstack(measures), _TOPIC_SCALE * topics
