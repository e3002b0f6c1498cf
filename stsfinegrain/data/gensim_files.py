"""gensim's `.kv` files, read without running anything that they ask for.

Such a file is a pickle, and a pickle acts only through the classes and functions that it names.
Here every name stands for `_Inert`, which keeps its arguments and does nothing. The words and the
matrix are then taken from those plain values, so neither gensim nor NumPy sees the pickle.
"""

import io
import pickle
from pathlib import Path
from typing import Any

import numpy as np

from stsfinegrain.data.atomic import PathLike
from stsfinegrain.data.word2vec_files import Keep, Rows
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
        words, matrix = _words_and_matrix(_InertUnpickler(stream).load().state, path)
    except InputError:
        raise
    except Exception as error:  # a damaged pickle can fail in almost any way
        raise InputError(
            f"{path} is damaged, or is not the KeyedVectors of gensim 4. "
            "Export the vectors with gensim's save_word2vec_format."
        ) from error
    rows = (
        (f"{path}, word {row + 1}", word, matrix[row])
        for row, word in enumerate(words)
        if keep(word)
    )
    return matrix.shape[1], rows


def _words_and_matrix(attributes: dict[str, Any], path: PathLike) -> tuple[list[str], np.ndarray]:
    words = [_word(key) for key in attributes["index_to_key"]]
    if "vectors" in attributes.get("__numpys", ()):
        matrix = _matrix_beside(path)
    else:
        _, shape, dtype, is_fortran, content = attributes["vectors"].state
        stored = np.dtype(_FLOATS[dtype.arguments[0]]).newbyteorder(dtype.state[1])
        matrix = np.frombuffer(content, stored).reshape(shape, order="F" if is_fortran else "C")
    if matrix.ndim != 2 or len(matrix) != len(words) or matrix.dtype.kind != "f":
        raise ValueError("the matrix does not fit the words")
    return words, matrix


def _word(key: Any) -> str:
    if isinstance(key, _Inert):  # a NumPy string, stored as its type and its characters
        return bytes.decode(key.arguments[1], "utf-32-le")
    if not isinstance(key, str | int):
        raise TypeError("a key is not a word")
    return str(key)


def _matrix_beside(path: PathLike) -> np.ndarray:
    """Map the file in which gensim keeps a large matrix, so that only kept rows are read."""
    plain, compressed = Path(f"{path}.vectors.npy"), Path(f"{path}.vectors.npz")
    if plain.is_file():
        return np.load(plain, mmap_mode="r", allow_pickle=False)
    if compressed.is_file():
        raise InputError(
            f"{compressed} is compressed, so it cannot be read a row at a time. "
            "Save the vectors under a name without .gz or .bz2, or with save_word2vec_format."
        )
    raise InputError(f"{path} keeps its matrix in {plain}, which is missing. Copy that file too.")
