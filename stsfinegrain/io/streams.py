"""The bytes of a file, a pipe or standard input, decompressed if need be."""

import io
import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import IO, Any

from xopen import xopen

from stsfinegrain._typing import PathLike
from stsfinegrain.errors import InputError
from stsfinegrain.io.atomic import replacing

HEAD_SIZE = 1 << 16
COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz", ".zst")


@contextmanager
def open_bytes(path: PathLike) -> Iterator[io.BufferedReader]:
    """Open a path, or "-" for standard input. `peek()` then shows the first `HEAD_SIZE` bytes.

    Compression is told from the content, since a pipe has no name and a name can be wrong.
    """
    with ExitStack() as stack:
        stream: Any = io.BufferedReader(_Source(_open(path, stack), path), HEAD_SIZE)
        if (unpacked := stack.enter_context(xopen(stream, "rb", threads=0))) is not stream:
            stream = io.BufferedReader(_Source(unpacked, path, is_compressed=True), HEAD_SIZE)
        yield stream


@contextmanager
def writing_text(path: PathLike) -> Iterator[IO[str]]:
    """Write UTF-8 that replaces the file once it is whole, compressed if its name says so."""
    with (
        replacing(path) as temporary,
        xopen(temporary, "wt", threads=0, errors="backslashreplace", newline="") as file,
    ):
        yield file


def can_reread(path: PathLike) -> bool:
    """Tell a file from a pipe, which can be read only once."""
    return os.fspath(path) != "-" and Path(path).is_file()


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
        self._stream, self._path, self._is_compressed = stream, path, is_compressed

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return not self._is_compressed and self._stream.seekable()

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._stream.seek(offset, whence)

    def readinto(self, buffer: Any) -> int:
        try:
            return self._stream.readinto(buffer)
        except InputError:
            raise
        except Exception as error:  # each decompressor has errors of its own
            problem = "is damaged or cut short" if self._is_compressed else "cannot be read"
            raise InputError(f"{self._path} {problem} ({error}). Get the file again.") from error
