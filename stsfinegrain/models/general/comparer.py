"""The small network that aligns two encoded texts word by word, and judges them."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from stsfinegrain.models.general.runtime import open_graph
from stsfinegrain.models.general.words import match_keys
from stsfinegrain.models.neural.encoder import Encoding
from stsfinegrain.preprocessing.pairs import Pair, Sentence

CONFLICTS = ("negation", "opposites", "roles", "number", "thing")
INPUTS = [
    f"{side}_{n}" for side in "ab" for n in ("sentence", "vectors", "rarities", "keys", "words")
]


class Comparison(NamedTuple):
    """The network's score, and the cosines of the two texts and of each two words.

    The `evidence` has a row for each word, with a logit for each of the `CONFLICTS`.
    """

    score: float
    cosine: float
    evidence_a: np.ndarray
    evidence_b: np.ndarray
    grid: np.ndarray


@dataclass(frozen=True, eq=False)
class Comparer:
    """The bytes of an ONNX graph."""

    graph: np.ndarray

    def __reduce__(self) -> tuple[Any, ...]:
        return Comparer, (self.graph,)

    def compare(self, pair: Pair, a: Encoding, b: Encoding) -> Comparison:
        """Compare two sentences that each have a word."""
        values = (*_inputs(pair.a, a), *_inputs(pair.b, b))
        score, cosine, *rest = self._session.run(None, dict(zip(INPUTS, values, strict=True)))
        return Comparison(float(score), float(cosine), *rest)

    @cached_property
    def _session(self) -> Any:
        return open_graph(self.graph)


def _inputs(sentence: Sentence, encoding: Encoding) -> tuple[np.ndarray, ...]:
    # The network only asks which numbers are equal, and takes 0 for padding.
    keys, words = (
        np.array([hash(item) or 1 for item in items], np.int64)
        for items in (match_keys(sentence), sentence.words)
    )
    return encoding.sentence, encoding.words[0], sentence.rarities.astype(np.float32), keys, words
