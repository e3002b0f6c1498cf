"""An annotator's file while it is being scored. The disk is the truth, and memory follows it.

Three guards keep scores from being overwritten: a lock against a second process, a comparison of
the file's bytes against an outside edit, and the mark that a page last saw against a stale tab.
"""

import hashlib
import io
import os
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager
from itertools import count
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from stsfinegrain._typing import PathLike
from stsfinegrain.annotation.ratings import parse_entries
from stsfinegrain.data.stsanno import SKIPPED, UNSCORED, Entry, format_line
from stsfinegrain.errors import InputError, ResourceError, StsError, warn
from stsfinegrain.io.atomic import OWNER_ONLY, replacing
from stsfinegrain.io.files import HEAD_SIZE, decode_lines


class ConflictError(StsError):
    """A mark was refused, as it was given without knowledge of what the file now holds."""


class Snapshot(NamedTuple):
    """The file at one moment.

    `document` changes with the file's path or texts, and not with its marks, so that an open page
    outlives a restart of the server. `notice` tells of the last outside edit, if there was one,
    and differs from one edit to the next.
    """

    content: bytes
    document: str
    entries: list[Entry]
    lines: list[bytes]  # the entries as they will be saved, which halves the time of a save
    notice: str = ""


class Session:
    """Reads and changes the marks in one file. Any thread may call it."""

    def __init__(self, path: Path, scale: range) -> None:
        self.path = path
        self._scale = scale
        self._lock = threading.Lock()
        self._closed = False
        self._outside_edits = count(1)
        self._snapshot = self._parse(path.read_bytes())

    def snapshot(self) -> Snapshot:
        """Return what is on disk now."""
        with self._lock:
            self._reload()
            return self._snapshot

    def set_mark(self, document: str, number: int, previous: str, mark: str) -> Snapshot:
        """Change the mark of a pair, numbered from 1, and return once that is on disk.

        A change that is already there succeeds, so one whose answer was lost can be sent again.
        """
        with self._lock:
            if self._closed:
                raise ResourceError("The server is stopping. Start it again to go on.")
            if self._reload():
                raise ConflictError(self._snapshot.notice)
            if document != self._snapshot.document:
                raise ConflictError("This page showed other pairs than the file now holds.")
            if mark not in (UNSCORED, SKIPPED, *map(str, self._scale)):
                raise InputError(f"'{mark[:40]}' is not on the scale.")
            entries = self._snapshot.entries
            if not 1 <= number <= len(entries):
                raise InputError(f"There is no pair {number}: the file has {len(entries)}.")
            entry = entries[number - 1]
            if entry.mark not in (previous, mark):
                now = {UNSCORED: "unscored", SKIPPED: "skipped"}.get(entry.mark)
                raise ConflictError(
                    f"Pair {number} was changed in another tab or program, "
                    f"and is now {now or f'scored {entry.mark}'}."
                )
            if entry.mark != mark:
                self._save(number - 1, entry._replace(mark=mark))
            return self._snapshot

    def close(self) -> None:
        """Wait for a save that is under way, and look once more for an outside edit."""
        with self._lock:
            self._closed = True
            try:
                self._reload()
            except ResourceError as error:
                warn(str(error))

    def _parse(self, content: bytes) -> Snapshot:
        stream: io.BufferedReader = io.BufferedReader(io.BytesIO(content), HEAD_SIZE)
        entries = parse_entries(decode_lines(stream, self.path), self.path, self._scale).values()
        texts = "".join(f"\n{entry.a}\t{entry.b}" for entry in entries)
        digest = hashlib.sha256(os.fsencode(self.path.resolve()) + texts.encode())
        return Snapshot(content, digest.hexdigest()[:32], list(entries), [*map(_line, entries)])

    def _save(self, index: int, entry: Entry) -> None:
        _check_writable(self.path)
        entries, lines = self._snapshot.entries.copy(), self._snapshot.lines.copy()
        entries[index], lines[index] = entry, _line(entry)
        content = b"".join(lines)
        with replacing(self.path) as temporary:
            with temporary.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            # Writing is the slow part, and an editor may have saved the file meanwhile.
            if self._reload():
                raise ConflictError(self._snapshot.notice)
        self._snapshot = self._snapshot._replace(content=content, entries=entries, lines=lines)

    def _reload(self) -> bool:
        """Take over an outside edit, if there is one, after a backup of any scores that it cost."""
        try:
            if (content := self.path.read_bytes()) == self._snapshot.content:
                return False
            edited = self._parse(content)
        except (InputError, OSError) as error:
            raise ResourceError(
                f"Another program has changed the file. {str(error).rstrip('.')}. "
                f"The earlier version is kept in {self._back_up()}."
            ) from error
        lost = Counter(entry for entry in self._snapshot.entries if entry.mark != UNSCORED)
        cost = ""
        if n_lost := (lost - Counter(edited.entries)).total():
            cost = f" Marks changed or removed: {n_lost:,}. They are kept in {self._back_up()}."
        notice = (
            f"{self.path} was changed by another program, and has been read again "
            f"(change {next(self._outside_edits)}, at {time.strftime('%H:%M:%S')}).{cost}"
        )
        self._snapshot = edited._replace(notice=notice)
        warn(notice)
        return True

    def _back_up(self) -> Path:
        """The name ends in a number, so that `merge *.txt` does not take it for an annotator."""
        paths = (self.path.with_name(f"{self.path.name}.saved-{n}") for n in count(1))
        path = next(p for p in paths if not p.exists() or _holds(p, self._snapshot.content))
        if not path.exists():
            with replacing(path, OWNER_ONLY) as temporary:
                temporary.write_bytes(self._snapshot.content)
        return path


@contextmanager
def open_session(path: PathLike, scale: range) -> Iterator[Session]:
    """Hold a file for this process alone. The system drops the lock however the process ends."""
    target = Path(path).resolve()
    if not target.is_file():
        raise InputError(f"{path}: no such file. Name a file with a pair of texts on each line.")
    _check_writable(Path(path))
    try:
        lock = FileLock(target.with_name(f".{target.name}.lock")).acquire(blocking=False)
    except Timeout as error:
        raise ResourceError(
            f"{path} is open in another `stsfinegrain annotate`. Use that one's page, or stop it."
        ) from error
    with lock, closing(Session(Path(path), scale)) as session:
        yield session


def _line(entry: Entry) -> bytes:
    return f"{format_line(entry)}\n".encode()


def _holds(path: Path, content: bytes) -> bool:
    return os.access(path, os.R_OK) and path.read_bytes() == content


def _check_writable(path: Path) -> None:
    """A rename needs a writable folder, and would replace a write-protected file unasked."""
    for place in (path, path.resolve().parent):
        if not os.access(place, os.W_OK):
            raise ResourceError(
                f"{place} is read-only, so scores cannot be saved. "
                "Make it writable, or work on a copy elsewhere."
            )
