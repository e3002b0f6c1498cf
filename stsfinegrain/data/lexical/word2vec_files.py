"""word2vec's text and binary formats, a row at a time. GloVe and fastText write the text one."""

import codecs
import io
import re
import warnings
from collections.abc import Callable, Iterable, Iterator

import numpy as np

from stsfinegrain._typing import PathLike
from stsfinegrain.errors import InputError, StsWarning
from stsfinegrain.io.numerals import parse_number
from stsfinegrain.io.textfiles import Line, decode_lines, has_broken_bytes, look_ahead

Keep = Callable[[str], bool]
Rows = Iterator[tuple[str, str, np.ndarray]]  # where in the file, the word, its vector

_HEADER = r"[ \t]*([0-9]{1,12})[ \t]+([1-9][0-9]{0,5})[ \t\r]*"
_CONTROL_BYTE = re.compile(rb"[\x00-\x08\x0e-\x19]")
_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")
_FLOAT = np.dtype("<f4")
_LONGEST_WORD = 10_000
_FEW_WORDS = 3


def read_word2vec(stream: io.BufferedReader, path: PathLike, keep: Keep) -> tuple[int, Rows]:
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
    seen, number, spellings = 0, 1, _Spellings()
    for number, line in lines:
        seen += 1
        where = f"{path}, line {number}"
        word, numbers = _split_row(line.rstrip(" "), dimensions, where)
        if spellings.is_sound(word, where) and keep(word):
            yield where, word, _vector(numbers, where)
    if count is not None and seen != count:
        raise InputError(
            f"{path}, line {number}: the file ends after {seen:,} words, but its header says "
            f"{count:,}. Get the whole file, or remove the header line."
        )
    spellings.report()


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
    size, spellings = dimensions * _FLOAT.itemsize, _Spellings()
    for position in range(1, count + 1):
        where = f"{path}, word {position} (line {position + 1})"
        spelling, values = _read_word(stream), stream.read(size)
        if len(values) < size:
            raise InputError(
                f"{where}: the file ends here, but its header says {count:,} words. "
                "Get the whole file."
            )
        word = _decode_word(spelling, where)
        if spellings.is_sound(word, where) and keep(word):
            yield where, word, np.frombuffer(values, _FLOAT)
    if stream.read(size).strip():
        raise InputError(
            f"{path}, line 1: the header says {count:,} words of {dimensions} numbers, but the "
            "file holds more. Fix the header."
        )
    spellings.report()


def _read_word(stream: io.BufferedReader) -> bytes:
    spelling = bytearray()
    while len(spelling) < _LONGEST_WORD and (byte := stream.read(1)) not in (b" ", b""):
        spelling += byte
    return bytes(spelling).lstrip(b"\n")


def _decode_word(spelling: bytes, where: str) -> str:
    if b"\0" in spelling or len(spelling) >= _LONGEST_WORD - 1:
        raise InputError(f"{where}: broken bytes in place of a UTF-8 word. Get the file again.")
    return spelling.decode(errors="surrogateescape")


class _Spellings:
    """Counts the words with broken bytes: word2vec itself cuts long ones in mid-letter."""

    def __init__(self) -> None:
        self._sound = self._broken = 0
        self._first = ""

    def is_sound(self, word: str, where: str) -> bool:
        if has_broken_bytes(word):
            self._broken, self._first = self._broken + 1, self._first or where
            return False
        self._sound += not word.isascii()
        return True

    def report(self) -> None:
        if self._broken > max(self._sound, _FEW_WORDS):
            raise InputError(
                f"{self._first}: broken bytes, as in most of the words beyond ASCII "
                f"({self._broken:,}). Save the file as UTF-8."
            )
        if self._broken:
            message = f"a word with broken bytes. Such words are skipped: {self._broken:,}."
            warnings.warn(f"{self._first}: {message}", StsWarning, stacklevel=2)
