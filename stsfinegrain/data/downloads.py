"""Other people's files: looked for on this machine first, and always checked."""

import hashlib
import io
import os
import threading
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from stsfinegrain.data.atomic import replacing
from stsfinegrain.errors import ResourceError, StsWarning

_DEFAULT_MIRROR = "https://raw.githubusercontent.com"
_SECONDS_OF_SILENCE = 4.0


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
        """Tell whether that file is this one, byte for byte."""
        try:
            return path.is_file() and _sha256(path.read_bytes()) == self.sha256
        except OSError as error:
            raise ResourceError(f"{path} cannot be read: {error.strerror}.") from error

    def _download(self) -> Path:
        if is_offline():
            raise self._unavailable("STSFINEGRAIN_OFFLINE forbids downloads")
        try:
            content = _receive(self.url)
        except OSError as error:
            raise self._unavailable(f"the download failed ({_reason(error)})") from error
        self._check(content, self.source_sha256 or self.sha256)
        if self.extract:
            content = self.extract(content)
            self._check(content, self.sha256)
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

    def _check(self, content: bytes, expected: str) -> None:
        if (found := _sha256(content)) != expected:
            raise self._unavailable(
                f"the download has the wrong checksum (SHA-256 {found}, not {expected})"
            )

    def _unavailable(self, reason: str) -> ResourceError:
        state = "damaged in the cache" if (cache_dir() / self.name).exists() else "not here"
        by_hand = "" if self.extract else f", or save {self.url} there yourself"
        return ResourceError(
            f"{self.name} is {state}, and {reason}. Run `stsfinegrain fetch` with a network, "
            f"or copy the file to $STSFINEGRAIN_DATA/{self.name}{by_hand}."
        )


def _receive(url: str) -> bytes:
    """Download in a thread, since no socket timeout covers a name look-up that hangs."""
    import pooch

    failures: list[Exception] = []

    def download() -> None:
        try:
            pooch.HTTPDownloader(timeout=2 * _SECONDS_OF_SILENCE)(url, received, None)
        except Exception as error:
            failures.append(error)

    with io.BytesIO() as received:
        thread = threading.Thread(target=download, daemon=True)
        thread.start()
        while thread.is_alive():
            size = received.tell()
            thread.join(_SECONDS_OF_SILENCE)
            if thread.is_alive() and received.tell() == size:
                raise TimeoutError(f"no answer in {_SECONDS_OF_SILENCE:g} seconds")
        if failures:
            raise ConnectionError from failures[0]
        return received.getvalue()


def _reason(error: BaseException) -> str:
    """Return the first cause, which is far shorter than what the HTTP library wraps it in."""
    while cause := error.__cause__ or error.__context__:
        error = cause
    return getattr(error, "strerror", None) or str(error)


def _sha256(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()
