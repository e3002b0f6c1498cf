"""Other people's files: looked for on this machine first, and always checked."""

import hashlib
import os
import tempfile
import threading
import warnings
from collections.abc import Callable, Iterator
from concurrent import futures
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from pathlib import Path

from stsfinegrain.errors import InputError, ResourceError, StsWarning
from stsfinegrain.io.atomic import replacing
from stsfinegrain.io.numerals import parse_number

_DEFAULT_MIRROR = "https://raw.githubusercontent.com"
_SECONDS_OF_SILENCE = 30.0
_RETRIES = 2
_SECONDS_IN_A_HURRY = 5.0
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
    """Return `$STSFINEGRAIN_CACHE`, or else the user's cache folder. It may not exist yet."""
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
        cached = cache_dir() / self.name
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
        expected, seconds = self.source_sha256 or self.sha256, _seconds_to_wait()
        try:
            if _is_in_a_hurry.get():
                content = _receive_within(self.url, expected, seconds or _SECONDS_IN_A_HURRY)
            else:
                content = _receive(self.url, expected, seconds or _SECONDS_OF_SILENCE, _RETRIES)
        except OSError as error:
            raise self._unavailable(f"the download failed ({_reason(error)})") from error
        except ValueError as error:
            raise self._unavailable("the download has the wrong checksum") from error
        if self.extract and _sha256(content := self.extract(content)) != self.sha256:
            raise self._unavailable("what was taken out of the download has the wrong checksum")
        # Processes that share a cache each move a whole, checked file into place: no lock needed.
        target = cache_dir() / self.name
        with replacing(target) as temporary:
            temporary.write_bytes(content)
        warnings.warn(
            f"Downloaded {target}. Licence: {self.licence}. Please cite: {self.citation}",
            StsWarning,
            stacklevel=3,
        )
        return target

    def _unavailable(self, reason: str) -> ResourceError:
        state = "damaged in the cache" if (cache_dir() / self.name).exists() else "not here"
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


def _receive_within(url: str, sha256: str, seconds: float) -> bytes:
    """Download in a thread, since no socket timeout covers a name look-up that hangs."""
    import pooch  # noqa: F401  (before the clock starts)

    result: futures.Future[bytes] = futures.Future()

    def download() -> None:
        try:
            result.set_result(_receive(url, sha256, seconds, retries=0))
        except Exception as error:
            result.set_exception(error)

    threading.Thread(target=download, daemon=True).start()
    if not futures.wait([result], seconds).done:
        raise TimeoutError(f"timed out after {seconds:g} seconds")
    return result.result()


def _reason(error: BaseException) -> str:
    """Return the first cause, which is far shorter than what the HTTP library wraps it in."""
    while cause := error.__cause__ or error.__context__:
        error = cause
    reason = getattr(error, "strerror", None) or str(error)
    return reason + "; STSFINEGRAIN_TIMEOUT sets the seconds" * isinstance(error, TimeoutError)


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
