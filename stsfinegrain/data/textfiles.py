"""The one text reader: numbered lines from a file in any encoding that Serbian is saved in."""

import codecs
import io
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from typing import TypeVar

from stsfinegrain.data.atomic import PathLike
from stsfinegrain.data.limits import MAX_LINE_CHARACTERS
from stsfinegrain.data.streams import open_bytes
from stsfinegrain.errors import InputError, StsWarning

Item = TypeVar("Item")
Line = tuple[int, str]

_BYTE_ORDER_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",  # first, since it starts like UTF-16's
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
    codecs.BOM_UTF8: "utf-8-sig",
}
_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or an office document. Unpack it, or save it as text",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file. Save it as text or xlsx",
    b"%PDF-": "a PDF. Save its content as text",
    b"{\\rtf": "rich text (RTF). Save it as plain text",
    b"PAR1\x15": "a Parquet file. Save it as CSV or JSON Lines",
    b"\x28\xb5\x2f\xfd": "compressed with zstd. Unpack it, or use gzip, bzip2 or xz",
}

_CODE_PAGES = ("Windows-1250", "Windows-1251", "ISO-8859-2")
_LINES_TO_GUESS_FROM = 500
_UNDECODED = re.compile("[\udc80-\udcff]")
# What a right guess gives: words in one of the two scripts, and ordinary typography.
_PLAUSIBLE = re.compile(
    r"\b[a-zčćđšžáäéóöü]{2,}\b|\b[а-ик-шђјљњћџ]{2,}\b|\b[аиоус]\b|[„“”‘’«»–—…€°§\xa0]",
    re.IGNORECASE,
)


def read_lines(path: PathLike) -> Iterator[Line]:
    """Stream (line number from 1, line without its end) from a file, a pipe or "-".

    The text may be compressed, and in UTF-8, -16 or -32. A legacy code page is guessed, with a
    warning. Bytes that fit no encoding raise an `InputError` that names their line.
    """
    with open_bytes(path) as stream:
        yield from decode_lines(stream, path)


def decode_lines(
    stream: io.BufferedReader, path: PathLike, *, guess: bool = True
) -> Iterator[Line]:
    """Do what `read_lines` does on a stream from `open_bytes`; without `guess`, Unicode only."""
    head = stream.peek()
    for magic, description in _NOT_TEXT.items():
        if head.startswith(magic):
            raise InputError(f"{path} is not a text file: it is {description}.")
    encoding = _unicode_encoding(head)
    may_be_legacy = guess and encoding == "utf-8"
    lines = _split(stream, encoding, path)
    for number, line in lines:
        if not line.isascii():
            if _UNDECODED.search(line):
                if not may_be_legacy:
                    raise _broken_bytes(path, number)
                yield from _as_legacy(chain([(number, line)], lines), path)
                return
            may_be_legacy = False
        yield number, line


def look_ahead(items: Iterable[Item], count: int) -> tuple[list[Item], Iterator[Item]]:
    """Return the first items of a stream, and the whole stream with those still in it."""
    rest = iter(items)
    first = list(islice(rest, count))
    return first, chain(first, rest)


def _unicode_encoding(head: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if head.startswith(mark):
            return encoding
    # Without a mark, UTF-16 shows in its high bytes: 0 or 1 for Latin and 4 for Cyrillic.
    even, odd = (sum(map(head[start::2].count, (0, 1, 4))) / (len(head) or 1) for start in (0, 1))
    if max(even, odd) > 0.35 and min(even, odd) < 0.05:
        return "utf-16-le" if odd > even else "utf-16-be"
    return "utf-8"


def _split(stream: io.BufferedReader, encoding: str, path: PathLike) -> Iterator[Line]:
    start = stream.peek().decode(encoding, "ignore")
    # A lone CR ends lines only in a file that is made of such lines, as from an old Mac.
    newline = None if len(re.findall("\r(?![\r\n])", start)) > start.count("\n") else "\n"
    text = io.TextIOWrapper(stream, encoding, "surrogateescape", newline)
    number = 0
    try:
        while line := text.readline(MAX_LINE_CHARACTERS + 1):
            number += 1
            if "\0" in line:
                raise InputError(
                    f"{path}, line {number}: a zero byte, so this is a binary or damaged file. "
                    "Save it as UTF-8 text."
                )
            if len(line) > MAX_LINE_CHARACTERS:
                raise InputError(
                    f"{path}, line {number}: more than {MAX_LINE_CHARACTERS:,} characters. "
                    "Break the text into lines."
                )
            # Joined files have marks inside, but vectors from the web have one as a word.
            if not line.startswith("\ufeff "):
                line = line.lstrip("\ufeff")
            yield number, line.rstrip("\r\n\x1a")  # DOS ends a file with Ctrl-Z
    except UnicodeDecodeError as error:
        readable = error.object[: error.start].decode(error.encoding, "ignore")
        raise _broken_bytes(path, number + 1 + readable.count("\n")) from error
    finally:
        _release(text)


def _release(text: io.TextIOWrapper) -> None:
    """Keep the wrapper from closing a stream that `open_bytes` owns, and may have let go."""
    with suppress(ValueError):
        text.detach()


def _as_legacy(lines: Iterable[Line], path: PathLike) -> Iterator[Line]:
    sample, lines = look_ahead(lines, _LINES_TO_GUESS_FROM)
    first_number = sample[0][0]
    encoding = _guess_code_page(_raw("\n".join(line for _, line in sample)))
    if encoding is None:
        raise _broken_bytes(path, first_number)
    warnings.warn(
        f"{path} is not UTF-8, so it is read as {encoding} (a guess). "
        "If letters come out wrong, save it as UTF-8.",
        StsWarning,
        stacklevel=2,
    )
    for number, line in lines:
        try:
            decoded = _raw(line).decode(encoding)
        except UnicodeDecodeError as error:
            raise _broken_bytes(path, number) from error
        if not line.isascii() and not _UNDECODED.search(line) and not _is_plausible(decoded):
            raise InputError(
                f"{path}, line {first_number}: bytes that are not UTF-8, though line {number} "
                "is UTF-8. Mend the line, or save all of the file in one encoding."
            )
        yield number, decoded


def _guess_code_page(sample: bytes) -> str | None:
    """Pick by what reads as Serbian: general detectors often miss on a few lines of it."""
    best = min(_CODE_PAGES, key=lambda name: _oddities(sample.decode(name, "replace")))
    return best if _is_plausible(sample.decode(best, "replace")) else None


def _is_plausible(text: str) -> bool:
    return 2 * _oddities(text) < _count_non_ascii(text)


def _oddities(text: str) -> int:
    return _count_non_ascii(_PLAUSIBLE.sub("", text))


def _count_non_ascii(text: str) -> int:
    return len(text) - len(text.encode("ascii", "ignore"))


def _raw(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _broken_bytes(path: PathLike, number: int) -> InputError:
    return InputError(
        f"{path}, line {number}: broken bytes, or an encoding that is not known. "
        "Mend the line, or save the file as UTF-8."
    )
