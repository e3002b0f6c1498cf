"""The bytes of a file, a pipe or standard input, decompressed if need be."""

import bz2
import gzip
import io
import lzma
import os
import re
import sys
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from stsfinegrain.data.atomic import PathLike, replacing
from stsfinegrain.errors import InputError

HEAD_SIZE = 1 << 16
_DECOMPRESSORS: dict[bytes, Callable[[Any], Any]] = {
    rb"\x1f\x8b": gzip.open,
    rb"BZh[1-9](1AY&SY|\x17rE8P)": bz2.open,
    rb"\xfd7zXZ\x00": lzma.open,
}
_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


@contextmanager
def open_bytes(path: PathLike) -> Iterator[io.BufferedReader]:
    """Open a path, or "-" for standard input. `peek()` then shows the first `HEAD_SIZE` bytes.

    Compression is told from the content, since a pipe has no name and a name can be wrong.
    """
    try:
        with ExitStack() as stack:
            stream = _peekable(_source(path, stack), stack)
            for magic, decompress in _DECOMPRESSORS.items():
                if re.match(magic, stream.peek()):
                    stream = _peekable(stack.enter_context(decompress(stream)), stack)
            yield stream
    except FileNotFoundError as error:
        raise InputError(f"{error.filename}: no such file. Check the path.") from error
    except IsADirectoryError as error:
        raise InputError(f"{path} is a folder. Name a file in it.") from error
    except (EOFError, zlib.error, lzma.LZMAError, gzip.BadGzipFile) as error:
        raise InputError(
            f"{path}: the compressed file is damaged or cut short ({error}). Get it again."
        ) from error
    except OSError as error:
        raise InputError(f"{path} cannot be read: {error.strerror or error}.") from error


@contextmanager
def writing_text(path: PathLike) -> Iterator[IO[str]]:
    """Write UTF-8 that replaces the file once it is whole, compressed if its name says so."""
    opener = _OPENERS.get(Path(path).suffix, open)
    with (
        replacing(path) as temporary,
        opener(temporary, "wt", encoding="utf-8", newline="") as file,
    ):
        yield file


def _source(path: PathLike, stack: ExitStack) -> Any:
    if os.fspath(path) != "-":
        return stack.enter_context(Path(path).open("rb"))
    if sys.stdin is None:
        raise InputError("Standard input is closed. Name a file.")
    return sys.stdin.buffer


def _peekable(source: Any, stack: ExitStack) -> io.BufferedReader:
    """Add a second buffer, which fills up even where a pipe hands over a byte at a time."""
    stream = io.BufferedReader(source, HEAD_SIZE)
    stack.callback(lambda: stream.closed or stream.detach())  # standard input must stay open
    return stream
