"""Other people's files: looked for on this machine first, and always checked."""

import hashlib
import os
import stat
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from stsfinegrain.errors import InputError, ResourceError, warn
from stsfinegrain.io.atomic import OWNER_ONLY, replacing
from stsfinegrain.io.cells import parse_number

_DEFAULT_MIRROR = "https://raw.githubusercontent.com"
_PATIENT_TRY, _QUICK_TRY = (30.0, 2), (5.0, 0)  # seconds of silence, and retries
_LEFT_OPEN = ("folds", "encodings-v1")  # by earlier releases, in a shared cache
_is_in_a_hurry = ContextVar("is_in_a_hurry", default=False)


@contextmanager
def giving_up_quickly() -> Iterator[None]:
    """Give each download one short try, for a caller that has something else to fall back on."""
    token = _is_in_a_hurry.set(True)
    try:
        yield
    finally:
        _is_in_a_hurry.reset(token)


def cache_dir() -> Path:
    """Return a folder that only its owner can read, for what may be private. Make it if need be.

    That is the cache itself, unless others share the cache: then it is a folder inside.
    """
    folder = cache_root()
    with suppress(OSError):  # where nothing can be written, nothing can leak
        folder.mkdir(stat.S_IRWXU, parents=True, exist_ok=True)
        if os.name == "nt" or not (status := folder.stat()).st_mode & OWNER_ONLY:
            return folder
        is_shared = (
            status.st_uid != os.geteuid()
            or status.st_mode & (stat.S_IWOTH | stat.S_ISGID | stat.S_ISVTX)
            or (status.st_mode & stat.S_IWGRP and status.st_gid != os.getegid())
            or not status.st_mode & stat.S_IWUSR
            or any(path.is_relative_to(folder.resolve()) for path in (Path.home(), Path.cwd()))
        )
        if is_shared:
            for name in _LEFT_OPEN:
                with suppress(OSError):
                    (folder / name).chmod(stat.S_IRWXU)
            folder /= f"private-{os.geteuid()}"
            folder.mkdir(stat.S_IRWXU, exist_ok=True)
        folder.chmod(stat.S_IRWXU)
    return folder


def cache_root() -> Path:
    """Return the cache as the user named it, which others may share."""
    if folder := os.environ.get("STSFINEGRAIN_CACHE"):
        return Path(folder).expanduser()

    from platformdirs import user_cache_path

    return user_cache_path("stsfinegrain", appauthor=False)


def is_offline() -> bool:
    """Tell whether `$STSFINEGRAIN_OFFLINE` forbids downloads."""
    return os.environ.get("STSFINEGRAIN_OFFLINE", "").lower() not in ("", "0", "false", "no")


@dataclass(frozen=True)
class Download:
    """A published file. Declaring it reads nothing.

    `name` is its path under `$STSFINEGRAIN_DATA` and the cache, and `address` its path under the
    mirror. Where it is published inside another file, `extract` takes it out of that one, whose
    checksum is `source_sha256`.
    """

    name: str
    address: str
    sha256: str
    licence: str
    citation: str
    extract: Callable[[bytes], bytes] | None = None
    source_sha256: str | None = None

    @property
    def url(self) -> str:
        """Where it is downloaded from, under `$STSFINEGRAIN_MIRROR` if that is set."""
        mirror = os.environ.get("STSFINEGRAIN_MIRROR") or _DEFAULT_MIRROR
        return f"{mirror.rstrip('/')}/{self.address}"

    def fetch(self) -> Path:
        """Return a checked copy: from `$STSFINEGRAIN_DATA`, the cache, or a new download."""
        return self.find() or self._download()

    def find(self) -> Path | None:
        """Return a checked copy that is on this machine, if there is one."""
        if folder := os.environ.get("STSFINEGRAIN_DATA"):
            given = Path(folder).expanduser() / self.name
            if self.is_stored_at(given):
                return given
            if given.exists():
                raise ResourceError(
                    f"{given} is not the published file: its SHA-256 should be {self.sha256}. "
                    "Restore it or move it away. An edited corpus can be given by its path."
                )
        cached = cache_root() / self.name
        return cached if self.is_stored_at(cached) else None

    def is_stored_at(self, path: Path) -> bool:
        """Tell whether that file is this one, apart from the CRs that git adds on Windows."""
        try:
            content = path.read_bytes() if path.is_file() else None
        except OSError as error:
            raise ResourceError(f"{path} cannot be read: {error.strerror}.") from error
        return content is not None and (
            _sha256(content) == self.sha256
            or _sha256(content.replace(b"\r\n", b"\n")) == self.sha256
        )

    def _download(self) -> Path:
        if is_offline():
            raise self._unavailable("STSFINEGRAIN_OFFLINE forbids downloads")
        seconds, retries = _QUICK_TRY if _is_in_a_hurry.get() else _PATIENT_TRY
        seconds = _seconds_to_wait() or seconds
        try:
            content = _receive(self.url, self.source_sha256 or self.sha256, seconds, retries)
        except OSError as error:
            raise self._unavailable(f"the download failed ({_reason(error)})") from error
        except ValueError as error:
            raise self._unavailable("the download has the wrong checksum") from error
        if self.extract and _sha256(content := self.extract(content)) != self.sha256:
            raise self._unavailable("what was taken out of the download has the wrong checksum")
        cache_dir()  # makes the cache, and closes it to others
        # Processes that share a cache each move a whole, checked file into place: no lock needed.
        target = cache_root() / self.name
        with replacing(target) as temporary:
            temporary.write_bytes(content)
        warn(f"Downloaded {target}. Licence: {self.licence}. Please cite: {self.citation}")
        return target

    def _unavailable(self, reason: str) -> ResourceError:
        state = "damaged in the cache" if (cache_root() / self.name).exists() else "not here"
        by_hand = "" if self.extract else f", or save {self.url} there yourself"
        return ResourceError(
            f"{self.name} is {state}, and {reason}. Run `stsfinegrain fetch` with a network, "
            f"or copy the file to $STSFINEGRAIN_DATA/{self.name}{by_hand}."
        )


def _seconds_to_wait() -> float | None:
    if not (given := os.environ.get("STSFINEGRAIN_TIMEOUT")):
        return None
    if (seconds := parse_number(given)) is None or not 0 < seconds <= 86_400:
        raise InputError(
            f"STSFINEGRAIN_TIMEOUT is '{given}'. Give a number of seconds, such as 60."
        )
    return seconds


def _receive(url: str, sha256: str, seconds: float, retries: int) -> bytes:
    import pooch

    pooch.get_logger().setLevel("ERROR")  # it would name its scratch file on standard error
    with tempfile.TemporaryDirectory() as folder:
        files = pooch.Pooch(folder, "", {"file": sha256}, {"file": url}, retry_if_failed=retries)
        fetched = files.fetch("file", downloader=pooch.HTTPDownloader(timeout=seconds))
        return Path(fetched).read_bytes()


def _reason(error: BaseException) -> str:
    """Return the first cause, which is far shorter than what the HTTP library wraps it in."""
    while cause := error.__cause__ or error.__context__:
        error = cause
    reason = getattr(error, "strerror", None) or str(error)
    return reason + "; STSFINEGRAIN_TIMEOUT sets the seconds" * isinstance(error, TimeoutError)


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
