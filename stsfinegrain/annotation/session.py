"""An annotator's file while it is being scored. The disk is the truth, and memory follows it.

Three guards keep scores from being overwritten: a lock against a second process, a comparison of
the file's bytes against an outside edit, and the mark that a page last saw against a stale tab.
"""

import hashlib
import io
import os
import threading
import time
import warnings
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path

from stsfinegrain._typing import PathLike
from stsfinegrain.annotation.files import parse_annotator_file
from stsfinegrain.data.corpora.stsanno import SKIPPED, UNSCORED, Entry, format_line
from stsfinegrain.errors import InputError, ResourceError, StsError, StsWarning
from stsfinegrain.io.atomic import replacing
from stsfinegrain.io.streams import HEAD_SIZE
from stsfinegrain.io.textfiles import decode_lines


class ConflictError(StsError):
    """A mark was refused, as it was given without knowledge of what the file now holds."""


@dataclass(frozen=True)
class Snapshot:
    """The file at one moment.

    `document` changes with the file's path or texts, and not with its marks, so that an open page
    outlives a restart of the server. `notice` tells of the last outside edit, if there was one,
    and differs from one edit to the next.
    """

    document: str
    entries: list[Entry]
    notice: str = ""


class Session:
    """Reads and changes the marks in one file. Any thread may call it."""

    def __init__(self, path: PathLike, scale: range) -> None:
        self.path = Path(path)
        self._scale = scale
        self._marks = {UNSCORED, SKIPPED, *map(str, scale)}
        self._turn = threading.Lock()
        self._copy: tuple[bytes, Path] | None = None
        self._closed = False
        self._outside_edits = 0
        self._load(self._read())

    def snapshot(self) -> Snapshot:
        """Return what is on disk now."""
        with self._turn:
            self._follow_disk()
            return self._snapshot

    def set_mark(self, document: str, number: int, previous: str, mark: str) -> Snapshot:
        """Change the mark of a pair, numbered from 1, and return once that is on disk.

        A change that is already there succeeds, so one whose answer was lost can be sent again.
        """
        with self._turn:
            if self._closed:
                raise ResourceError("The server is stopping. Start it again to go on.")
            if self._follow_disk():
                raise ConflictError(self._snapshot.notice)
            if document != self._snapshot.document:
                raise ConflictError("This page showed other pairs than the file now holds.")
            if mark not in self._marks:
                raise InputError(f"'{mark[:40]}' is not on the scale {self._scale_name}.")
            if not 1 <= number <= len(self._lines):
                raise InputError(f"There is no pair {number}: the file has {len(self._lines)}.")
            entry = self._snapshot.entries[number - 1]
            if entry.mark not in (previous, mark):
                raise ConflictError(
                    f"Pair {number} was changed in another tab or program, "
                    f"and is now {_described(entry.mark)}."
                )
            if entry.mark != mark:
                self._save(number - 1, entry._replace(mark=mark))
            return self._snapshot

    def close(self) -> None:
        """Wait for a save that is under way, and look once more for an outside edit."""
        with self._turn:
            self._closed = True
            try:
                self._follow_disk()
            except ResourceError as error:
                warnings.warn(str(error), StsWarning, stacklevel=2)

    @property
    def _scale_name(self) -> str:
        return f"{self._scale[0]}-{self._scale[-1]}"

    def _read(self) -> bytes:
        try:
            return self.path.read_bytes()
        except OSError as error:
            raise InputError(f"{self.path} cannot be read: {error.strerror}.") from error

    def _load(self, content: bytes) -> None:
        stream: io.BufferedReader = io.BufferedReader(io.BytesIO(content), HEAD_SIZE)
        file = parse_annotator_file(decode_lines(stream, self.path), self.path)
        digest = hashlib.sha256(os.fsencode(self.path.resolve()))
        for index, entry in enumerate(file.entries):
            if entry.mark not in self._marks:
                raise InputError(
                    f"{file.where(index)}: the score {entry.mark} is not on the scale "
                    f"{self._scale_name}. Correct it, or give your scale with --scale."
                )
            digest.update(f"\n{entry.a}\t{entry.b}".encode())
        self._content = content
        self._lines = [_encoded(entry) for entry in file.entries]
        self._snapshot = Snapshot(digest.hexdigest()[:32], file.entries)

    def _save(self, index: int, entry: Entry) -> None:
        _check_writable(self.path)
        lines, entries = self._lines.copy(), self._snapshot.entries.copy()
        lines[index], entries[index] = _encoded(entry), entry
        content = b"".join(lines)
        with replacing(self.path) as temporary:
            with temporary.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            # Writing is the slow part, and an editor may have saved the file meanwhile.
            if self._follow_disk():
                raise ConflictError(self._snapshot.notice)
        self._content, self._lines = content, lines
        self._snapshot = replace(self._snapshot, entries=entries)

    def _follow_disk(self) -> bool:
        """Take over an outside edit, keeping a copy of any scores that it would cost."""
        known, before = self._content, self._snapshot.entries
        try:
            if (content := self._read()) == known:
                return False
            self._load(content)
        except InputError as error:
            raise ResourceError(
                f"Another program has changed the file. {error} "
                f"The earlier version is kept in {self._keep_copy(known)}."
            ) from error
        notice = (
            f"{self.path} was changed by another program, and has been read again "
            f"(change {self._outside_edits + 1}, at {time.strftime('%H:%M:%S')})."
        )
        if lost := (_marked(before) - _marked(self._snapshot.entries)).total():
            try:
                copy = self._keep_copy(known)
            except ResourceError:
                self._load(known)  # memory holds the only copy, so try again next time
                raise
            notice += f" Marks changed or removed: {lost:,}. The earlier ones are kept in {copy}."
        self._outside_edits += 1
        self._snapshot = replace(self._snapshot, notice=notice)
        warnings.warn(notice, StsWarning, stacklevel=2)
        return True

    def _keep_copy(self, content: bytes) -> Path:
        if self._copy is None or self._copy[0] != content:
            # The name ends in a number, so that `merge *.txt` does not take it for an annotator.
            names = (self.path.with_name(f"{self.path.name}.saved-{n}") for n in count(1))
            path = next(name for name in names if not name.exists())
            with replacing(path) as temporary:
                temporary.write_bytes(content)
            self._copy = content, path
        return self._copy[1]


@contextmanager
def open_session(path: PathLike, scale: range) -> Iterator[Session]:
    """Hold a file for this process alone. The system drops the lock however the process ends."""
    from filelock import FileLock, Timeout

    target = Path(path).resolve()
    if not target.is_file():
        raise InputError(f"{path}: no such file. Name a file with a pair of texts on each line.")
    _check_writable(Path(path))
    lock = FileLock(target.with_name(f".{target.name}.lock"))
    try:
        lock.acquire(blocking=False)
    except Timeout as error:
        raise ResourceError(
            f"{path} is open in another `stsfinegrain annotate`. Use that one's page, or stop it."
        ) from error
    except OSError as error:
        raise ResourceError(
            f"Cannot lock {path}: {error.strerror}. Copy it to a folder that you may write to."
        ) from error
    try:
        session = Session(path, scale)
        try:
            yield session
        finally:
            session.close()
    finally:
        lock.release()


def _check_writable(path: Path) -> None:
    """A rename needs a writable folder, and would replace a write-protected file unasked."""
    for place in (path, path.resolve().parent):
        if not os.access(place, os.W_OK):
            raise ResourceError(
                f"{place} is read-only, so scores cannot be saved. "
                "Make it writable, or work on a copy elsewhere."
            )


def _encoded(entry: Entry) -> bytes:
    return f"{format_line(entry)}\n".encode()


def _marked(entries: list[Entry]) -> Counter[Entry]:
    return Counter(entry for entry in entries if entry.mark != UNSCORED)


def _described(mark: str) -> str:
    return {UNSCORED: "unscored", SKIPPED: "skipped"}.get(mark, f"scored {mark}")
