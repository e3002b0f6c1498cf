"""Word vectors, and their files a row at a time: word2vec's two formats and gensim's `.kv`."""

import codecs
import io
import pickle
import re
import tempfile
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike

from stsfinegrain._typing import PathLike
from stsfinegrain.errors import InputError, import_extra, warn
from stsfinegrain.io.cells import parse_number
from stsfinegrain.io.files import decode_lines, has_broken_bytes, library_errors, open_bytes

# Where in the file, the word, and a function that gives its vector, since few rows are needed.
Rows = Iterator[tuple[str, str, Callable[[], np.ndarray]]]

_HEADER = r"[ \t]*([0-9]{1,12})[ \t]+([1-9][0-9]{0,5})[ \t\r]*"
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x19]")
_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
_FLOAT = np.dtype("<f4")
_LONGEST_WORD = 10_000
_FEW_WORDS = 3
_GENSIM_FLOATS = {"f2": np.float16, "f4": np.float32, "f8": np.float64}
_PICKLES = (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05")  # protocols 2 to 5


class Vectors:
    """Row `index[word]` of the read-only `matrix` is that word's vector.

    Args:
        words: The words, each once.
        matrix: A row for each word. An array keeps its type and is not copied; anything else
            becomes float32.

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

        Args:
            path: The file, which may be compressed.
            keep: Tells which words to hold in memory; by default all.

        Returns:
            The vectors. A repeated word keeps its first, with a warning.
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
    repeated, broken, beyond_ascii, dimensions = None, [], 0, 0
    with open_bytes(path) as stream:
        for where, word, read in _rows(stream, path):
            dimensions = dimensions or len(read())
            beyond_ascii += not word.isascii()
            if has_broken_bytes(word):  # word2vec itself cuts long words inside a letter
                broken.append(where)
            elif word in words:
                repeated = repeated or f"{where}: '{word}' is listed again."
            elif keep is None or keep(word):
                if not np.isfinite(vector := read()).all():
                    raise InputError(
                        f"{where}: the vector of '{word}' holds NaN or infinity. Remove the word."
                    )
                words[word] = None
                values.write(vector.astype(np.float32, copy=False).tobytes())
    if not dimensions:
        raise InputError(f"{path} is empty. Give a file of word vectors.")
    if len(broken) > max(beyond_ascii // 2, _FEW_WORDS):
        raise InputError(
            f"{broken[0]}: broken bytes, as in most of the words beyond ASCII ({len(broken):,}). "
            "Save the file as UTF-8."
        )
    if broken:
        warn(f"{broken[0]}: a word with broken bytes. Such words are skipped: {len(broken):,}.")
    if repeated:
        warn(f"{repeated} Such a word keeps its first vector.")
    return list(words), dimensions


def _rows(stream: io.BufferedReader, path: PathLike) -> Rows:
    head = stream.peek()
    if head.startswith(_PICKLES):
        return _gensim_rows(stream, path)
    if head.startswith(_FASTTEXT_MAGIC):
        raise InputError(f"{path} is a whole fastText model. Give the .vec file that goes with it.")
    header = re.match(_HEADER.encode() + b"\n", head)
    if header and _is_binary(head[header.end() :], int(header[2])):
        return _binary_rows(stream, path)
    return _text_rows(stream, path)


def _is_binary(body: bytes, dimensions: int) -> bool:
    first_row = _fields(body.partition(b"\n")[0].decode(errors="replace"))[1:]
    if len(first_row) == dimensions and None not in map(parse_number, first_row):
        return False
    first_vector = body.partition(b" ")[2][: dimensions * _FLOAT.itemsize]
    try:
        codecs.getincrementaldecoder("utf-8")().decode(first_vector)
    except UnicodeDecodeError:
        return True
    return bool(_CONTROL_BYTE.search(body))


def _text_rows(stream: io.BufferedReader, path: PathLike) -> Rows:
    count, dimensions, seen = None, 0, 0
    for number, line in decode_lines(stream, path, guess=False):
        where = f"{path}, line {number}"
        if not dimensions and (header := re.fullmatch(_HEADER, line)):
            count, dimensions = int(header[1]), int(header[2])
        elif line.strip():
            dimensions, seen = dimensions or _count_numbers(line, where), seen + 1
            word, numbers = _split_row(line.rstrip(" "), dimensions, where)
            yield where, word, partial(_vector, numbers, where)
    if count is not None and seen != count:
        raise InputError(
            f"{where}: the file ends after {seen:,} words, but its header says "
            f"{count:,}. Get the whole file, or remove the header line."
        )


def _count_numbers(line: str, where: str) -> int:
    _, *numbers = _fields(line)
    if len(numbers) < 2 or parse_number(numbers[-1]) is None:
        raise InputError(
            f"{where}: this is not a word vector. Give a word and its numbers on each line, with "
            "spaces between them."
        )
    return len(numbers)


def _split_row(line: str, dimensions: int, where: str) -> tuple[str, str]:
    word, _, numbers = line.partition(" ")
    if word and line.count(" ") == dimensions and "  " not in line and "\t" not in line:
        return word, numbers  # most rows are not kept, so they are counted and not split
    fields = _fields(line)
    name = fields[:-dimensions]  # it may be a phrase
    if not name or (len(name) > 1 and parse_number(name[-1]) is not None):
        raise InputError(
            f"{where}: {len(fields) - 1} numbers after the word, where vectors have {dimensions}. "
            "Fix or remove the line."
        )
    return " ".join(name), " ".join(fields[-dimensions:])


def _fields(line: str) -> list[str]:
    """Split at spaces and tabs only, since a word may hold a no-break space."""
    return re.findall(r"[^ \t\r]+", line)


def _vector(numbers: str, where: str) -> np.ndarray:
    try:
        with np.errstate(over="ignore"):
            return np.array(numbers.replace(",", ".").split(" "), np.float32)
    except ValueError as error:
        raise InputError(f"{where}: {error}. Fix or remove the line.") from error


def _binary_rows(stream: io.BufferedReader, path: PathLike) -> Rows:
    count, dimensions = map(int, stream.readline().split())
    size = dimensions * _FLOAT.itemsize
    for position in range(1, count + 1):
        where = f"{path}, word {position} (line {position + 1})"
        word, values = _read_word(stream, where), stream.read(size)
        if len(values) < size:
            raise InputError(
                f"{where}: the file ends here, but its header says {count:,} words. "
                "Get the whole file."
            )
        yield where, word, partial(np.frombuffer, values, _FLOAT)
    if stream.read(size).strip():
        raise InputError(
            f"{path}, line 1: the header says {count:,} words of {dimensions} numbers, but the "
            "file holds more. Fix the header."
        )


def _read_word(stream: io.BufferedReader, where: str) -> str:
    spelling = bytearray()
    while (byte := stream.read(1)) not in (b" ", b""):
        if byte == b"\0" or len(spelling) == _LONGEST_WORD:
            raise InputError(f"{where}: broken bytes in place of a UTF-8 word. Get the file again.")
        spelling += byte
    return spelling.lstrip(b"\n").decode(errors="surrogateescape")


class _Inert:
    """Stands for every name in a `.kv` file, which is a pickle, so that nothing in it can run."""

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


def _gensim_rows(stream: io.BufferedReader, path: PathLike) -> Rows:
    problem = f"{path} is damaged, or is not the KeyedVectors of gensim 4"
    with library_errors(problem, "Export the vectors with gensim's save_word2vec_format."):
        attributes = _InertUnpickler(stream).load().state
        words = [_word(key) for key in attributes["index_to_key"]]
        is_fasttext = "vectors_vocab" in attributes.keys() | attributes.get("__numpys", [])
        matrix = _matrix(attributes, "vectors_vocab" if is_fasttext else "vectors", path)
        if len(matrix) != len(words):
            raise ValueError("the matrix does not fit the words")
        subwords = _subwords(attributes, matrix.shape[1], path) if is_fasttext else None

    def vector(word: str, row: int) -> np.ndarray:
        """FastText saves no finished vectors. Each is the mean of a word's own and its n-grams'."""
        return np.vstack([matrix[row], subwords(word)]).mean(axis=0) if subwords else matrix[row]

    for row, word in enumerate(words):
        if word is not None:
            yield f"{path}, word {row + 1}", word, partial(vector, word, row)


def _matrix(attributes: dict[str, Any], name: str, path: PathLike) -> np.ndarray:
    if name in attributes.get("__numpys", ()):
        matrix = _matrix_beside(path, name)
    else:
        _, shape, dtype, is_fortran, content = attributes[name].state
        stored = np.dtype(_GENSIM_FLOATS[dtype.arguments[0]]).newbyteorder(dtype.state[1])
        matrix = np.frombuffer(content, stored).reshape(shape, order="F" if is_fortran else "C")
    if matrix.ndim != 2 or matrix.dtype.kind != "f":
        raise ValueError(f"{name} is no matrix")
    return matrix


def _subwords(attributes: dict[str, Any], dimensions: int, path: PathLike) -> Callable | None:
    """Return a function that gives the vectors of a word's n-grams, if FastText kept any."""
    hashes = import_extra("gensim.models.fasttext", "vectors").ft_ngram_hashes
    shortest, longest, buckets = (int(attributes[name]) for name in ("min_n", "max_n", "bucket"))
    if not buckets:
        return None
    ngrams = _matrix(attributes, "vectors_ngrams", path)
    if ngrams.shape != (buckets, dimensions):
        raise ValueError("the n-grams do not fit the words")
    return lambda word: ngrams[hashes(word, shortest, longest, buckets)]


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
