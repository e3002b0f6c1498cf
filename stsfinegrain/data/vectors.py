"""Word vectors, and their files a row at a time: word2vec's two formats and gensim's `.kv`."""

import codecs
import io
import pickle
import re
import tempfile
import warnings
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.typing import ArrayLike

from stsfinegrain._typing import PathLike
from stsfinegrain.errors import InputError, StsError, StsWarning, import_extra
from stsfinegrain.io.cells import parse_number
from stsfinegrain.io.files import Line, decode_lines, has_broken_bytes, look_ahead, open_bytes

Keep = Callable[[str, str], bool]  # of a word, and where it is
Rows = Iterator[tuple[str, str, np.ndarray]]  # where in the file, the word, its vector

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
    repeated, broken, beyond_ascii = None, [], 0

    def is_kept(word: str, where: str) -> bool:
        nonlocal beyond_ascii
        beyond_ascii += not word.isascii()
        if has_broken_bytes(word):  # word2vec itself cuts long words inside a letter
            broken.append(where)
            return False
        return keep is None or keep(word)

    with open_bytes(path) as stream:
        read = _read_gensim if stream.peek().startswith(_PICKLES) else _read_word2vec
        dimensions, rows = read(stream, path, is_kept)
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
    if len(broken) > max(beyond_ascii // 2, _FEW_WORDS):
        raise InputError(
            f"{broken[0]}: broken bytes, as in most of the words beyond ASCII ({len(broken):,}). "
            "Save the file as UTF-8."
        )
    if broken:
        message = f"{broken[0]}: a word with broken bytes. Such words are skipped: {len(broken):,}."
        warnings.warn(message, StsWarning, stacklevel=3)
    if repeated:
        warnings.warn(f"{repeated} Such a word keeps its first vector.", StsWarning, stacklevel=3)
    return list(words), dimensions


def _read_word2vec(stream: io.BufferedReader, path: PathLike, keep: Keep) -> tuple[int, Rows]:
    """Return the number of dimensions, and a stream of the rows that `keep` accepts."""
    head = stream.peek()
    if head.startswith(_FASTTEXT_MAGIC):
        raise InputError(f"{path} is a whole fastText model. Give the .vec file that goes with it.")
    header = re.match(_HEADER.encode() + b"\n", head)
    if header and _is_binary(head[header.end() :], int(header[2])):
        stream.readline()
        return int(header[2]), _binary_rows(stream, path, keep, int(header[1]), int(header[2]))
    return _read_text(decode_lines(stream, path, guess=False), path, keep)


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


def _read_text(lines: Iterable[Line], path: PathLike, keep: Keep) -> tuple[int, Rows]:
    first, lines = look_ahead((item for item in lines if item[1].strip()), 1)
    if not first:
        raise InputError(f"{path} is empty. Give a file of word vectors.")
    number, line = first[0]
    if header := re.fullmatch(_HEADER, line):
        next(lines)
        count, dimensions = int(header[1]), int(header[2])
        return dimensions, _text_rows(lines, path, keep, count, dimensions)
    fields = _fields(line)
    if len(fields) < 3 or parse_number(fields[-1]) is None:
        raise InputError(
            f"{path}, line {number}: this is not a word vector. Give a word and its numbers on "
            "each line, with spaces between them."
        )
    return len(fields) - 1, _text_rows(lines, path, keep, None, len(fields) - 1)


def _text_rows(
    lines: Iterable[Line], path: PathLike, keep: Keep, count: int | None, dimensions: int
) -> Rows:
    seen, number = 0, 1
    for number, line in lines:
        seen += 1
        where = f"{path}, line {number}"
        word, numbers = _split_row(line.rstrip(" "), dimensions, where)
        if keep(word, where):
            yield where, word, _vector(numbers, where)
    if count is not None and seen != count:
        raise InputError(
            f"{path}, line {number}: the file ends after {seen:,} words, but its header says "
            f"{count:,}. Get the whole file, or remove the header line."
        )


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


def _binary_rows(
    stream: io.BufferedReader, path: PathLike, keep: Keep, count: int, dimensions: int
) -> Rows:
    size = dimensions * _FLOAT.itemsize
    for position in range(1, count + 1):
        where = f"{path}, word {position} (line {position + 1})"
        spelling, values = _read_word(stream), stream.read(size)
        if len(values) < size:
            raise InputError(
                f"{where}: the file ends here, but its header says {count:,} words. "
                "Get the whole file."
            )
        word = _decode_word(spelling, where)
        if keep(word, where):
            yield where, word, np.frombuffer(values, _FLOAT)
    if stream.read(size).strip():
        raise InputError(
            f"{path}, line 1: the header says {count:,} words of {dimensions} numbers, but the "
            "file holds more. Fix the header."
        )


def _read_word(stream: io.BufferedReader) -> bytes:
    spelling = bytearray()
    while len(spelling) < _LONGEST_WORD and (byte := stream.read(1)) not in (b" ", b""):
        spelling += byte
    return bytes(spelling).lstrip(b"\n")


def _decode_word(spelling: bytes, where: str) -> str:
    if b"\0" in spelling or len(spelling) >= _LONGEST_WORD - 1:
        raise InputError(f"{where}: broken bytes in place of a UTF-8 word. Get the file again.")
    return spelling.decode(errors="surrogateescape")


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


def _read_gensim(stream: io.BufferedReader, path: PathLike, keep: Keep) -> tuple[int, Rows]:
    """Return the number of dimensions, and a stream of the rows that `keep` accepts."""
    try:
        attributes = _InertUnpickler(stream).load().state
        words = [_word(key) for key in attributes["index_to_key"]]
        has_subwords = "vectors_vocab" in attributes.keys() | attributes.get("__numpys", [])
        matrix = _matrix(attributes, "vectors_vocab" if has_subwords else "vectors", path)
        if len(matrix) != len(words):
            raise ValueError("the matrix does not fit the words")
        complete = _subword_mean(attributes, matrix, path) if has_subwords else None
    except StsError:
        raise
    except Exception as error:  # a damaged pickle can fail in almost any way
        raise InputError(
            f"{path} is damaged, or is not the KeyedVectors of gensim 4. "
            "Export the vectors with gensim's save_word2vec_format."
        ) from error
    rows = (
        (where, word, complete(word, row) if complete else matrix[row])
        for row, word in enumerate(words)
        if word is not None and keep(word, where := f"{path}, word {row + 1}")
    )
    return matrix.shape[1], rows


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


def _subword_mean(
    attributes: dict[str, Any], matrix: np.ndarray, path: PathLike
) -> Callable[[str, int], np.ndarray] | None:
    """FastText saves no finished vectors. Each is the mean of a word's own and its n-grams'."""
    ft_ngram_hashes = import_extra("gensim.models.fasttext", "vectors").ft_ngram_hashes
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
