"""What a frozen encoder gives, whatever runs it. This module needs NumPy alone."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from stsfinegrain.preprocessing.pairs import Sentence


class Encoding(NamedTuple):
    """A vector for the whole `sentence`, and `words` with the shape (layers, words, width).

    There is a row for each of the sentence's words, and the last layer is the deepest. A word that
    no piece covers has zeros. No vector needs to have unit length.
    """

    sentence: np.ndarray
    words: np.ndarray


class Encoder(Protocol):
    """A network that reads each sentence by itself."""

    def encode(self, sentences: Sequence[Sentence]) -> list[Encoding]:
        """Return an encoding for each sentence, which does not depend on the others."""


def word_spans(sentence: Sentence) -> np.ndarray:
    """Return a row for each word: where it starts and ends in the sentence's `text`."""
    analysis = sentence.batch.analyses[sentence.index]
    spans, end = [], 0
    for piece in analysis.pieces:
        start = analysis.text.index(piece, end)
        spans.append((start, end := start + len(piece)))
    return np.array([spans[i] for i in analysis.kept], int).reshape(-1, 2)


def overlaps(words: np.ndarray, pieces: np.ndarray) -> np.ndarray:
    """From the spans of words and of an encoder's pieces, mark each word's pieces with a 1."""
    return ((pieces[:, 0] < words[:, 1:]) & (pieces[:, 1] > words[:, :1])).astype(np.float32)
