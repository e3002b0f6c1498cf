"""The small Serbian sentence encoder, in int8 on ONNX Runtime."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain, pairwise
from typing import Any

import numpy as np

from stsfinegrain.models.general.runtime import in_threads, open_graph
from stsfinegrain.models.neural.encoder import Encoding
from stsfinegrain.preprocessing.pairs import Sentence

WIDTH = 256
MOST_PIECES = 10  # of one word, as in training
FIRST, LAST, UNKNOWN = 0, 2, 3
_WINDOW = 128  # pieces
_WINDOWS_KEPT = 3072
_WORDS_KEPT = 1 << 15

Words = tuple[str, ...]


@dataclass(frozen=True, eq=False)
class OnnxEncoder:
    """The bytes of a `tokenizer.json` and of an ONNX graph. It reads a sentence's `words` alone."""

    tokenizer: np.ndarray
    graph: np.ndarray

    def __reduce__(self) -> tuple[Any, ...]:
        return OnnxEncoder, (self.tokenizer, self.graph)

    def encode(self, sentences: Sequence[Sentence]) -> list[Encoding]:
        """Encode each distinct text once, a long one in windows."""
        windows = {words: self._windows(words) for words in {s.words: None for s in sentences}}
        distinct = list(dict.fromkeys(chain.from_iterable(windows.values())))
        encoded = dict(zip(distinct, in_threads(self._encode_window, distinct), strict=True))
        joined = {words: _joined([encoded[w] for w in its]) for words, its in windows.items()}
        return [joined[sentence.words] for sentence in sentences]

    def can_read(self, word: str) -> bool:
        """Tell whether the vocabulary spells a word, which it does not in other scripts."""
        return UNKNOWN not in self._pieces(word)

    def _windows(self, words: Words) -> list[Words]:
        """Split at words, into the fewest windows of about one size."""
        ends = np.cumsum([len(self._pieces(word)) for word in words])
        if not words or ends[-1] <= _WINDOW:
            return [words] if words else []
        limits = np.linspace(0, ends[-1], -(-ends[-1] // _WINDOW) + 1)
        return [words[i:j] for i, j in pairwise(np.searchsorted(ends, limits, side="right"))]

    @cached_property
    def _pieces(self) -> Callable[[str], list[int]]:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_str(self.tokenizer.tobytes().decode())

        @lru_cache(_WORDS_KEPT)
        def pieces(word: str) -> list[int]:
            return tokenizer.encode(word.encode(errors="replace").decode()).ids[:MOST_PIECES]

        return pieces

    @cached_property
    def _encode_window(self) -> Callable[[Words], Encoding]:
        session, pieces_of = open_graph(self.graph), self._pieces

        @lru_cache(_WINDOWS_KEPT)
        def encode_window(words: Words) -> Encoding:
            pieces = list(map(pieces_of, words))
            ids = np.array([FIRST, *chain.from_iterable(pieces), LAST], np.int64)
            sizes = np.array(list(map(len, pieces)), np.int64)
            sentence, vectors = session.run(None, {"ids": ids, "sizes": sizes})
            return Encoding(sentence, vectors[None])

        return encode_window


def _joined(windows: list[Encoding]) -> Encoding:
    if len(windows) == 1:
        return windows[0]
    if not windows:
        return Encoding(np.zeros(WIDTH, np.float32), np.zeros((1, 0, WIDTH), np.float16))
    sentences, words = zip(*windows, strict=True)
    return Encoding(np.mean(sentences, axis=0), np.concatenate(words, axis=1))
