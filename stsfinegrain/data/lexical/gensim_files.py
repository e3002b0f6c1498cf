"""gensim's `.kv` files, read without running anything that they ask for.

Such a file is a pickle, and a pickle acts only through the classes and functions that it names.
Here every name stands for `_Inert`, which keeps its arguments and does nothing. The words and the
matrix are then taken from those plain values, so neither gensim nor NumPy sees the pickle.
"""

import io
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

from stsfinegrain._typing import PathLike
from stsfinegrain.data.lexical.word2vec_files import Keep, Rows
from stsfinegrain.errors import InputError

_FLOATS = {"f2": np.float16, "f4": np.float32, "f8": np.float64}


class _Inert:
    state: Any = None

    def __init__(self, *arguments: Any) -> None:
        self.arguments = arguments

    def __setstate__(self, state: Any) -> None:
        self.state = state

    def __setitem__(self, key: Any, value: Any) -> None:
        """Stand in for a dict subclass, whose items are of no use here."""


class _InertUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> type:
        return _Inert


def is_pickle(head: bytes) -> bool:
    """Tell whether a file starts as a pickle of protocol 2 to 5 does."""
    return head.startswith((b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"))


def read_gensim(stream: io.BufferedReader, path: PathLike, keep: Keep) -> tuple[int, Rows]:
    """Return the number of dimensions, and a stream of the rows that `keep` accepts."""
    try:
        attributes = _InertUnpickler(stream).load().state
        words = [_word(key) for key in attributes["index_to_key"]]
        has_subwords = "vectors_vocab" in attributes.keys() | attributes.get("__numpys", [])
        matrix = _matrix(attributes, "vectors_vocab" if has_subwords else "vectors", path)
        if len(matrix) != len(words):
            raise ValueError("the matrix does not fit the words")
        complete = _subword_mean(attributes, matrix, path) if has_subwords else None
    except InputError:
        raise
    except Exception as error:  # a damaged pickle can fail in almost any way
        raise InputError(
            f"{path} is damaged, or is not the KeyedVectors of gensim 4. "
            "Export the vectors with gensim's save_word2vec_format."
        ) from error
    rows = (
        (f"{path}, word {row + 1}", word, complete(word, row) if complete else matrix[row])
        for row, word in enumerate(words)
        if word is not None and keep(word)
    )
    return matrix.shape[1], rows


def _matrix(attributes: dict[str, Any], name: str, path: PathLike) -> np.ndarray:
    if name in attributes.get("__numpys", ()):
        matrix = _matrix_beside(path, name)
    else:
        _, shape, dtype, is_fortran, content = attributes[name].state
        stored = np.dtype(_FLOATS[dtype.arguments[0]]).newbyteorder(dtype.state[1])
        matrix = np.frombuffer(content, stored).reshape(shape, order="F" if is_fortran else "C")
    if matrix.ndim != 2 or matrix.dtype.kind != "f":
        raise ValueError(f"{name} is no matrix")
    return matrix


def _subword_mean(
    attributes: dict[str, Any], matrix: np.ndarray, path: PathLike
) -> Callable[[str, int], np.ndarray] | None:
    """FastText saves no finished vectors. Each is the mean of a word's own and its n-grams'."""
    from gensim.models.fasttext import ft_ngram_hashes

    shortest, longest, buckets = (int(attributes[name]) for name in ("min_n", "max_n", "bucket"))
    if not buckets:
        return None
    ngrams = _matrix(attributes, "vectors_ngrams", path)
    if ngrams.shape != (buckets, matrix.shape[1]):
        raise ValueError("the n-grams do not fit the words")

    def complete(word: str, row: int) -> np.ndarray:
        hashes = ft_ngram_hashes(word, shortest, longest, buckets)
        return np.vstack([matrix[row], ngrams[hashes]]).mean(axis=0)

    return complete


def _word(key: Any) -> str | None:
    if key is None:  # the place of a word that gensim met twice
        return None
    if isinstance(key, _Inert):  # a NumPy string, stored as its type and its characters
        return bytes.decode(key.arguments[1], "utf-32-le")
    if not isinstance(key, str | int):
        raise TypeError("a key is not a word")
    return str(key)


def _matrix_beside(path: PathLike, name: str) -> np.ndarray:
    """Map the file in which gensim keeps a large matrix, so that only kept rows are read."""
    plain, compressed = Path(f"{path}.{name}.npy"), Path(f"{path}.{name}.npz")
    if plain.is_file():
        return np.load(plain, mmap_mode="r", allow_pickle=False)
    if compressed.is_file():
        raise InputError(
            f"{compressed} is compressed, so it cannot be read a row at a time. "
            "Save the vectors under a name without .gz or .bz2, or with save_word2vec_format."
        )
    raise InputError(f"{path} keeps its matrix in {plain}, which is missing. Copy that file too.")
