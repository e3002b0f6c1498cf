"""The encoder and the comparer, in int8 on ONNX Runtime.

Each text and each pair runs by itself on one thread, so that no result depends on its batch.
"""

import os
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import chain, pairwise
from tempfile import SpooledTemporaryFile
from typing import IO, Any, NamedTuple

import numpy as np
from rapidfuzz.distance import Indel
from rapidfuzz.process import cdist

from stsfinegrain.errors import ResourceError
from stsfinegrain.io.files import batched
from stsfinegrain.normalizers.quantities import value_of
from stsfinegrain.preprocessing.pairs import Pair, Sentence
from stsfinegrain.preprocessing.preprocessor import Preprocessor

PREPROCESSOR = Preprocessor(folding="ekavian", fold_diacritics=True)  # they read only the words
CONFLICTS = ("negation", "opposites", "roles", "number", "thing")
_SIDE = ("sentence", "vectors", "rarities", "keys", "words")
INPUTS = [*(f"{side}_{name}" for side in "ab" for name in _SIDE), "spelling"]
WIDTH = 256
MAX_PIECES = 10  # of one word, as in training
FIRST, LAST, UNKNOWN = 0, 2, 3
_WINDOW = 128  # pieces
_WINDOWS_KEPT = 2400
_WORDS_KEPT = 1 << 15
_BYTES_IN_MEMORY = 1 << 24
_MAX_BYTES = 1 << 31  # about 180,000 news sentences; any more are encoded anew each time
_ITEMS_PER_TASK, _FEWEST_TO_SHARE = 8, 4
_CHANCE_SPELLING = 0.5  # unrelated words of one language often share this much

Words = tuple[str, ...]


class Encoding(NamedTuple):
    """A vector for the whole `sentence`, and `words` with the shape (1, words, width)."""

    sentence: np.ndarray
    words: np.ndarray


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
        return UNKNOWN not in self.pieces(word)

    def _windows(self, words: Words) -> list[Words]:
        """Split at words, into the fewest windows of about one size."""
        ends = np.cumsum([len(self.pieces(word)) for word in words])
        if not words or ends[-1] <= _WINDOW:
            return [words] if words else []
        limits = np.linspace(0, ends[-1], -(-ends[-1] // _WINDOW) + 1)
        return [words[i:j] for i, j in pairwise(np.searchsorted(ends, limits, side="right"))]

    @cached_property
    def pieces(self) -> Callable[[str], list[int]]:
        """A function from a word to the numbers of its pieces."""
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_str(self.tokenizer.tobytes().decode())

        @lru_cache(_WORDS_KEPT)
        def pieces(word: str) -> list[int]:
            return tokenizer.encode(word.encode(errors="replace").decode()).ids[:MAX_PIECES]

        return pieces

    @cached_property
    def _encode_window(self) -> Callable[[Words], Encoding]:
        session, pieces_of = open_graph(self.graph), self.pieces

        @lru_cache(_WINDOWS_KEPT)
        def encode_window(words: Words) -> Encoding:
            pieces = list(map(pieces_of, words))
            ids = np.array([FIRST, *chain.from_iterable(pieces), LAST], np.int64)
            sizes = np.array(list(map(len, pieces)), np.int64)
            sentence, vectors = session.run(None, {"ids": ids, "sizes": sizes})
            return Encoding(sentence, vectors[None])

        return encode_window


@dataclass(frozen=True, eq=False)
class SpoolingEncoder(OnnxEncoder):
    """Keeps its encodings in a temporary file, which goes when it does. It serves one thread."""

    _offsets: dict[Words, int] = field(default_factory=dict, init=False, repr=False)

    def encode(self, sentences: Sequence[Sentence]) -> list[Encoding]:
        """Read back the texts that it has met, and encode the others."""
        distinct = {sentence.words: sentence for sentence in sentences}
        new = {words: s for words, s in distinct.items() if words not in self._offsets}
        found = dict(zip(new, super().encode(list(new.values())), strict=True))
        try:
            for words, encoding in found.items():
                self._write(words, encoding)
            found |= {words: self._read(words) for words in distinct if words not in new}
        except OSError as error:
            raise ResourceError(
                f"The texts' encodings cannot be kept in the temporary folder: {error.strerror}. "
                "Free 2 GB there, or name another folder in TMPDIR."
            ) from error
        return [found[sentence.words] for sentence in sentences]

    def _write(self, words: Words, encoding: Encoding) -> None:
        if (end := self._file.seek(0, 2)) < _MAX_BYTES:
            self._file.write(encoding.sentence.tobytes() + encoding.words.tobytes())
            self._offsets[words] = end

    def _read(self, words: Words) -> Encoding:
        self._file.seek(self._offsets[words])
        sentence = np.frombuffer(self._file.read(4 * WIDTH), np.float32)
        vectors = np.frombuffer(self._file.read(2 * WIDTH * len(words)), np.float16)
        return Encoding(sentence, vectors.reshape(1, len(words), WIDTH))

    @cached_property
    def _file(self) -> IO[bytes]:
        file = SpooledTemporaryFile(_BYTES_IN_MEMORY)  # noqa: SIM115
        weakref.finalize(self, file.close)
        return file


class Comparison(NamedTuple):
    """How alike each two words are spelled, the network's score, and the cosines of the two texts
    and of each two words.

    The `evidence` has a row for each word, with a logit for each of the `CONFLICTS`.
    """

    spelling: np.ndarray
    score: float
    cosine: float
    evidence_a: np.ndarray
    evidence_b: np.ndarray
    grid: np.ndarray
    hidden: np.ndarray = np.empty(0, np.float32)  # the network's last layer


@dataclass(frozen=True, eq=False)
class Comparer:
    """The bytes of an ONNX graph."""

    graph: np.ndarray

    def __reduce__(self) -> tuple[Any, ...]:
        return Comparer, (self.graph,)

    def compare(self, pair: Pair, a: Encoding, b: Encoding) -> Comparison:
        """Compare two sentences that each have a word."""
        spelling = spelling_grid(match_keys(pair.a), match_keys(pair.b))
        values = (*_inputs(pair.a, a), *_inputs(pair.b, b), spelling)
        read = zip(INPUTS[: len(self._session.get_inputs())], values, strict=False)
        score, cosine, *rest = self._session.run(None, dict(read))
        return Comparison(spelling, float(score), float(cosine), *rest)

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


def match_keys(sentence: Sentence) -> list[str]:
    """Return a key for each word, the same for the forms of a word and for "5" and "pet"."""
    values = map(value_of, sentence.words)
    return [
        token if value is None else f"={value}"
        for token, value in zip(sentence.tokens, values, strict=True)
    ]


def spelling_grid(first: Sequence[str], second: Sequence[str]) -> np.ndarray:
    """Return how alike each two keys are spelled, beyond what chance gives."""
    letters = cdist(first, second, scorer=Indel.normalized_similarity)
    return np.maximum(letters - _CHANCE_SPELLING, 0) / (1 - _CHANCE_SPELLING)


def _joined(windows: list[Encoding]) -> Encoding:
    if len(windows) == 1:
        return windows[0]
    if not windows:
        return Encoding(np.zeros(WIDTH, np.float32), np.zeros((1, 0, WIDTH), np.float16))
    sentences, words = zip(*windows, strict=True)
    return Encoding(np.mean(sentences, axis=0), np.concatenate(words, axis=1))


def open_graph(graph: np.ndarray) -> Any:
    """Return a session for the bytes of an ONNX file."""
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # in case the program imported it before this package
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 4  # an error is raised, and need not be printed too
    options.intra_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep a plan for every length of text
    options.enable_cpu_mem_arena = False  # it would never return a long text's memory
    providers = ["CPUExecutionProvider"]
    return onnxruntime.InferenceSession(graph.tobytes(), options, providers, enable_fallback=False)


def in_threads(function: Callable[[Any], Any], items: Sequence[Any]) -> list[Any]:
    """Map over the items on all cores, or on as many threads as `OMP_NUM_THREADS` says."""
    if len(items) < _FEWEST_TO_SHARE or (threads := _thread_count()) < 2:
        return list(map(function, items))
    size = min(_ITEMS_PER_TASK, len(items) // (4 * threads) + 1)  # so that they finish together
    tasks = batched(items, size)
    with ThreadPoolExecutor(threads) as pool:
        return [r for done in pool.map(lambda task: list(map(function, task)), tasks) for r in done]


def _thread_count() -> int:
    from joblib import cpu_count

    asked = os.environ.get("OMP_NUM_THREADS", "")
    return int(asked) if asked.isdecimal() else cpu_count()
