"""The one text reader: numbered lines from a file in any encoding that Serbian is saved in."""

import io
import re
import warnings
from codecs import BOM_UTF16_BE, BOM_UTF16_LE, BOM_UTF32_BE, BOM_UTF32_LE
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from typing import TypeVar

from stsfinegrain._typing import PathLike
from stsfinegrain.errors import InputError, StsWarning
from stsfinegrain.io.limits import MAX_LINE_CHARACTERS
from stsfinegrain.io.streams import open_bytes

Item = TypeVar("Item")
Line = tuple[int, str]

SAMPLE_SIZE = 500  # lines from which a file's dialect and layout are told

_NOT_TEXT = {
    b"PK\x03\x04": "a zip archive or an office document. Unpack it, or save it as text",
    b"\xd0\xcf\x11\xe0": "an old or password-protected Office file. Save it as text or xlsx",
    b"%PDF-": "a PDF. Save its content as text",
    b"{\\rtf": "rich text (RTF). Save it as plain text",
    b"PAR1\x15": "a Parquet file. Save it as text",
}
_MARKS = {
    BOM_UTF16_LE: "utf-16",
    BOM_UTF16_BE: "utf-16",
    BOM_UTF32_LE: "utf-32",
    BOM_UTF32_BE: "utf-32",
}
# Up to the last Serbian word in UTF-16. Almost any other bytes also read in it, as Chinese.
_WIDE_START = re.compile(rb".*[\0\4].[\0\4].(?=[\0\4])", re.DOTALL)
# These are š and ž in ISO-8859-2, and Polish or Slovak letters or signs in Windows-1250.
_NOT_1250 = re.compile(rb"[\xb9\xbe]|[\xa9\xae][A-Za-z]")
_CODE_PAGES = {"cp1250": "Windows-1250", "cp1251": "Windows-1251", "iso8859_2": "ISO-8859-2"}
_ANY_MESS = 100.0  # a table of numbers or signs is no reason to give up
_UNDECODED = re.compile("[\udc80-\udcff]")
_SERBIAN_LETTER = re.compile("[čćđšžČĆĐŠŽЂ-џ]")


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
    """Do what `read_lines` does on a stream from `open_bytes`.

    Without `guess`, bytes that are not UTF-8 are passed on, for `has_broken_bytes` to find.
    """
    head = stream.peek()
    for magic, description in _NOT_TEXT.items():
        if head.startswith(magic):
            raise InputError(f"{path} is not a text file: it is {description}.")
    wide = _MARKS.get(head[:4]) or _MARKS.get(head[:2])
    if wide is None and (start := _WIDE_START.match(head)):
        wide = _detect(head[: start.end() // 2 * 2], ["utf_16_le", "utf_16_be"])
    lines = _split(stream, wide or "utf-8", path)
    is_unicode = wide is not None
    for number, line in lines:
        if guess and not line.isascii():
            if has_broken_bytes(line):
                if is_unicode:
                    raise _broken_bytes(path, number)
                yield from _in_code_page(chain([(number, line)], lines), path)
                return
            is_unicode = True
        yield number, line


def has_broken_bytes(text: str) -> bool:
    """Tell whether a text holds bytes that could not be decoded."""
    return _UNDECODED.search(text) is not None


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


def _detect(sample: bytes, encodings: Iterable[str]) -> str | None:
    from charset_normalizer import from_bytes

    best = from_bytes(sample, threshold=_ANY_MESS, cp_isolation=list(encodings)).best()
    return best.encoding if best else None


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


def _in_code_page(lines: Iterable[Line], path: PathLike) -> Iterator[Line]:
    """Decode the rest of a file whose first line beyond ASCII is not UTF-8."""
    sample, lines = look_ahead(lines, SAMPLE_SIZE)
    first = sample[0][0]
    content = b"\n".join(_raw(text) for _, text in sample if not text.isascii())
    is_not_1250 = _NOT_1250.search(content) and not re.search(rb"[\x80-\x9f]", content)
    encoding = _detect(content, _CODE_PAGES.keys() - ({"cp1250"} if is_not_1250 else set()))
    if encoding is None:
        raise _broken_bytes(path, first)
    warnings.warn(
        f"{path} is not UTF-8, so it is read as {_CODE_PAGES[encoding]} (a guess). "
        "If letters come out wrong, save it as UTF-8.",
        StsWarning,
        stacklevel=2,
    )
    for number, line in lines:
        if _SERBIAN_LETTER.search(line) and not has_broken_bytes(line):
            raise InputError(
                f"{path}, line {first}: bytes that are not UTF-8, though line {number} "
                "is UTF-8. Fix the line, or save all of the file in one encoding."
            )
        try:
            yield number, _raw(line).decode(encoding)
        except UnicodeDecodeError as error:
            raise _broken_bytes(path, number) from error


def _raw(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def _broken_bytes(path: PathLike, number: int) -> InputError:
    return InputError(
        f"{path}, line {number}: broken bytes, or an encoding that is not known. "
        "Fix the line, or save the file as UTF-8."
    )
