"""Word vectors: one matrix and an index of its rows."""

import io
import tempfile
import warnings
from collections.abc import Callable, Iterable
from typing import IO

import numpy as np
from numpy.typing import ArrayLike

from stsfinegrain._typing import PathLike
from stsfinegrain.data.lexical.gensim_files import is_pickle, read_gensim
from stsfinegrain.data.lexical.word2vec_files import read_word2vec
from stsfinegrain.errors import InputError, StsWarning
from stsfinegrain.io.streams import open_bytes


class Vectors:
    """Row `index[word]` of the read-only `matrix` is that word's vector.

    An array keeps its type and is not copied; anything else becomes float32.

    >>> vectors = Vectors(["kiša", "sneg"], [[1, 0], [0.5, 0.5]])
    >>> vectors.matrix[vectors.index["sneg"]].tolist()
    [0.5, 0.5]
    """

    def __init__(self, words: Iterable[str], matrix: ArrayLike) -> None:
        self.words = list(words)
        self.index = {word: row for row, word in enumerate(self.words)}
        given = matrix if isinstance(matrix, np.ndarray) else np.array(matrix, np.float32)
        self.matrix = given.view()
        self.matrix.flags.writeable = False
        if self.matrix.ndim != 2 or len(self.matrix) != len(self.words):
            raise InputError(
                f"{len(self.words)} words, but a matrix of shape {self.matrix.shape}. "
                "Give one row for each word."
            )
        if len(self.index) != len(self.words):
            repeated = next(word for row, word in enumerate(self.words) if self.index[word] != row)
            raise InputError(f"The word '{repeated}' has several vectors. Give each word once.")

    def __repr__(self) -> str:
        return f"<Vectors: {len(self.words):,} words in {self.matrix.shape[1]} dimensions>"

    def __reduce__(self) -> tuple[type, tuple[list[str], np.ndarray]]:
        return type(self), (self.words, self.matrix)  # so that a worker's copy is read-only too

    @classmethod
    def load(cls, path: PathLike, *, keep: Callable[[str], bool] | None = None) -> "Vectors":
        """Read word2vec text or binary, fastText `.vec` or gensim `.kv`, told by the content.

        Only the words that `keep` accepts are held in memory. A repeated word keeps its first
        vector, with a warning.
        """
        values = io.BytesIO()  # grows in place, where stacking rows would double the peak
        words, dimensions = _copy_rows(path, keep, values)
        return cls(words, np.frombuffer(values.getbuffer(), np.float32).reshape(-1, dimensions))


def load_on_disk(path: PathLike) -> Vectors:
    """Read all the vectors into a nameless scratch file, and keep only the words in memory."""
    with tempfile.TemporaryFile() as values:
        words, dimensions = _copy_rows(path, None, values)
        values.flush()
        return Vectors(words, np.memmap(values, np.float32, "r", shape=(len(words), dimensions)))


def _copy_rows(
    path: PathLike, keep: Callable[[str], bool] | None, values: IO[bytes]
) -> tuple[list[str], int]:
    words: dict[str, None] = {}
    repeated = None
    with open_bytes(path) as stream:
        read = read_gensim if is_pickle(stream.peek()) else read_word2vec
        dimensions, rows = read(stream, path, keep or (lambda word: True))
        for where, word, vector in rows:
            if not np.isfinite(vector).all():
                raise InputError(
                    f"{where}: the vector of '{word}' holds NaN or infinity. Remove the word."
                )
            if word in words:
                repeated = repeated or f"{where}: '{word}' is listed again."
            else:
                words[word] = None
                values.write(vector.astype(np.float32, copy=False).tobytes())
    if repeated:
        warnings.warn(f"{repeated} Such a word keeps its first vector.", StsWarning, stacklevel=3)
    return list(words), dimensions
