"""Opening a file, a pipe or standard input: its bytes, its lines and its format version."""

import codecs
import io
import os
import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, TypeVar

from xopen import xopen

from stsfinegrain._typing import PathLike
from stsfinegrain.errors import InputError, StsError, warn
from stsfinegrain.io.atomic import replacing

Item = TypeVar("Item")
Line = tuple[int, str]

HEAD_SIZE = 1 << 20  # bytes from which a file's format and encoding are told
MAX_LINE_CHARACTERS = 10_000_000
BOM = "\ufeff"
LINE_ENDS = "\r\n\x1a"  # DOS ends a file with Ctrl-Z

_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or an office document. Unpack it, or save it as text",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file. Save it as text or xlsx",
    b"%PDF-": "a PDF. Save its content as text",
    b"{\\rtf": "rich text (RTF). Save it as plain text",
    b"PAR1\x15": "a Parquet file. Save it as text",
}
_MARKS = {BOM.encode(name): name for name in ("utf_32_le", "utf_32_be", "utf_16_le", "utf_16_be")}
_CODE_PAGES = {"cp1250": "Windows-1250", "cp1251": "Windows-1251", "iso8859_2": "ISO-8859-2"}
_ANY_MESS = 100.0  # a table of numbers or signs is no reason to give up
_UNDECODED = re.compile("[\udc80-\udcff]")


@contextmanager
def open_bytes(path: PathLike) -> Iterator[io.BufferedReader]:
    """Open a path or "-", unpacked by xopen. `peek()` then shows the first `HEAD_SIZE` bytes."""
    with ExitStack() as stack:
        stream: Any = io.BufferedReader(_Source(_open(path, stack), path), HEAD_SIZE)
        if (unpacked := stack.enter_context(xopen(stream, "rb", threads=0))) is not stream:
            stream = io.BufferedReader(_Source(unpacked, path, is_compressed=True), HEAD_SIZE)
        yield stream


@contextmanager
def library_errors(problem: str, advice: str) -> Iterator[None]:
    """Turn whatever a parser raises on a damaged file into an `InputError`."""
    try:
        yield
    except Exception as error:
        if isinstance(error, StsError | Warning | MemoryError) or getattr(error, "errno", None):
            raise  # ours, or the system's, such as a full disk
        raise InputError(f"{problem} ({error}). {advice}") from error


def can_reread(path: PathLike) -> bool:
    """Tell a file from a pipe, which can be read only once."""
    return os.fspath(path) != "-" and Path(path).is_file()


def read_lines(path: PathLike) -> Iterator[Line]:
    """Stream (line number from 1, line without its end) from a text file, a pipe or "-"."""
    with open_bytes(path) as stream:
        yield from decode_lines(stream, path)


def decode_lines(
    stream: io.BufferedReader, path: PathLike, *, guess: bool = True
) -> Iterator[Line]:
    """Do what `read_lines` does on a stream from `open_bytes`."""
    return ((number, bare(line)) for number, line in decode(stream, path, guess=guess)[1])


def decode(
    stream: io.BufferedReader, path: PathLike, *, guess: bool = True
) -> tuple[str, Iterator[Line]]:
    """Return the encoding, and the lines as they were saved, with their marks and ends.

    Without `guess` there are no code pages, and broken bytes are left for `has_broken_bytes`.
    """
    head = stream.peek()
    for magic, description in _NOT_TEXT.items():
        if head.startswith(magic):
            raise InputError(f"{path} is not a text file: it is {description}.")
    encoding = _encoding(head, path, _CODE_PAGES if guess else ())
    if encoding in _CODE_PAGES:
        warn(
            f"{path} is not UTF-8, so it is read as {_CODE_PAGES[encoding]} (a guess). "
            "If letters come out wrong, save it as UTF-8."
        )
    start = head.decode(encoding, "ignore")
    # A lone CR ends lines only in a file that is made of such lines, as from an old Mac.
    ends = re.findall("\r{0,2}\n|\r", start)
    newline = "" if ends[:1] == ["\r"] and 2 * ends.count("\r") > len(ends) else "\n"
    return encoding, _lines(
        io.TextIOWrapper(stream, encoding, "surrogateescape", newline), path, guess
    )


def bare(line: str) -> str:
    """Drop a line's end, and the mark that a file or a joined part of it starts with."""
    is_word = line.startswith(BOM + " ")  # in vectors from the web
    return (line if is_word else line.lstrip(BOM)).rstrip(LINE_ENDS)


def has_broken_bytes(text: str) -> bool:
    """Tell whether a text holds bytes that could not be decoded."""
    return not text.isascii() and _UNDECODED.search(text) is not None


@contextmanager
def writing_text(path: PathLike) -> Iterator[IO[str]]:
    """Write UTF-8 that replaces the file once it is whole, compressed if its name says so."""
    with (
        replacing(path) as temporary,
        xopen(temporary, "wt", threads=0, errors="backslashreplace", newline="") as file,
    ):
        yield file


def check_version(version: object, newest: int, where: object) -> int:
    """Return a file's version if it is from 1 to `newest`. `where` names the file in an error."""
    if type(version) is not int or version < 1:
        raise InputError(
            f"{where} is damaged: its format version is {version!r:.40}, not a whole number from 1."
        )
    if version > newest:
        raise InputError(
            f"{where} has the newer format version {version}, and this release reads up to "
            f"{newest}. Upgrade stsfinegrain."
        )
    return version


def look_ahead(items: Iterable[Item], count: int | None) -> tuple[list[Item], Iterator[Item]]:
    """Return the first items of a stream, and the whole stream with those still in it."""
    rest = iter(items)
    first = list(islice(rest, count))
    return first, chain(first, rest)


def batched(items: Iterable[Item], size: int) -> Iterator[list[Item]]:
    """Cut a stream into lists."""
    remaining = iter(items)
    while batch := list(islice(remaining, size)):
        yield batch


def _encoding(head: bytes, path: PathLike, code_pages: Iterable[str]) -> str:
    """A mark declares the encoding, and UTF-8 needs none. Other text goes to charset-normalizer."""
    if mark := next(filter(head.startswith, _MARKS), None):
        return _MARKS[mark]
    lines = codecs.utf_8_decode(head, "surrogateescape")[0].split("\n")
    beyond_ascii = [line for line in lines if not line.isascii()]
    if b"\0" in head:
        return next(iter(_readings(head, ["utf_8", "utf_16_le", "utf_16_be"])), "utf_8")
    if not (beyond_ascii and all(map(has_broken_bytes, beyond_ascii))):
        return "utf_8"
    sample = "\n".join(beyond_ascii).encode(errors="surrogateescape")
    texts = _readings(sample, ["utf_8", *code_pages])
    best = next(iter(texts), "utf_8")
    if best == "cp1251" or not {"cp1250", "iso8859_2"} <= texts.keys():
        return best
    # These two differ in š and ž. Those of Windows would have been control characters in ISO.
    if not re.search("[šž]", texts["iso8859_2"]):
        raise InputError(f"{path} may be Windows-1250 or ISO-8859-2. Save it as UTF-8.")
    return "iso8859_2"


def _readings(sample: bytes, encodings: list[str]) -> dict[str, str]:
    """Return charset-normalizer's different readings by their encodings, the best first."""
    from charset_normalizer import from_bytes

    matches = from_bytes(sample, threshold=_ANY_MESS, cp_isolation=encodings)
    return {m.encoding: str(m) for m in matches if not re.search("[\x80-\x9f]", str(m))}


def _lines(text: IO[str], path: PathLike, is_strict: bool) -> Iterator[Line]:
    number, broken = 0, "broken bytes, or mixed encodings. Fix the line, or save the file as UTF-8"
    try:
        while line := text.readline(MAX_LINE_CHARACTERS + 1):
            number += 1
            if "\0" in line:
                problem = "a zero byte, so this is a binary or damaged file. Save it as UTF-8 text"
            elif len(line) > MAX_LINE_CHARACTERS:
                problem = f"more than {MAX_LINE_CHARACTERS:,} characters. Break the text into lines"
            elif is_strict and has_broken_bytes(line):
                problem = broken
            else:
                yield number, line
                continue
            raise InputError(f"{path}, line {number}: {problem}.")
    except UnicodeDecodeError as error:  # in UTF-16 or -32
        number += error.object[: error.start].decode(error.encoding, "ignore").count("\n")
        raise InputError(f"{path}, line {number + 1}: {broken}.") from error


def _open(path: PathLike, stack: ExitStack) -> IO[bytes]:
    if os.fspath(path) == "-":
        if sys.stdin is None:
            raise InputError("Standard input is closed. Name a file.")
        return sys.stdin.buffer
    try:
        return stack.enter_context(Path(path).open("rb"))
    except FileNotFoundError as error:
        raise InputError(f"{path}: no such file. Check the path.") from error
    except IsADirectoryError as error:
        raise InputError(f"{path} is a folder. Name a file in it.") from error
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}.") from error


class _Source(io.RawIOBase):
    """Names the file in a stream's failures, hides the name from xopen, and leaves it open."""

    def __init__(self, stream: Any, path: PathLike, *, is_compressed: bool = False) -> None:
        self._stream, self._path, self.is_compressed = stream, path, is_compressed

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        try:
            return self._stream.readinto(buffer)
        except InputError:
            raise
        except Exception as error:  # each decompressor has errors of its own
            problem = "is damaged or cut short" if self.is_compressed else "cannot be read"
            raise InputError(f"{self._path} {problem} ({error}). Get the file again.") from error
