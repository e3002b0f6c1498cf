"""Writing files so that a crash, a full disk or a second writer never leaves half of one."""

import os
import secrets
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from stsfinegrain._typing import PathLike
from stsfinegrain.errors import InputError, ResourceError

OWNER_ONLY = stat.S_IRWXG | stat.S_IRWXO

_withheld_from_all = 0


def withheld(*inputs: object) -> int:
    """Return the permission bits that an output must lack, to be no more readable than its inputs.

    An input is a path or a file descriptor. What is no regular file is passed over.
    """
    bits = 0
    for source in inputs:
        with suppress(OSError, TypeError, ValueError):
            status = os.stat(source)  # type: ignore[arg-type]  # noqa: PTH116
            if stat.S_ISREG(status.st_mode) and not status.st_mode & stat.S_IROTH:
                is_for_our_group = status.st_mode & stat.S_IRGRP and _is_our_group(status.st_gid)
                bits |= stat.S_IRWXO if is_for_our_group else OWNER_ONLY
    return bits


@contextmanager
def withholding(bits: int) -> Iterator[None]:
    """Withhold permission bits from every file that this process writes meanwhile."""
    global _withheld_from_all
    before, _withheld_from_all = _withheld_from_all, _withheld_from_all | bits
    try:
        yield
    finally:
        _withheld_from_all = before


@contextmanager
def replacing(path: PathLike, withhold: int = 0) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, and move it onto `path` once it is on disk.

    A file that is replaced keeps its mode and group, less the permission bits to `withhold`.
    """
    if Path(path).exists() and not Path(path).is_file():
        raise ResourceError(f"Cannot write {path}: it is a folder or a device. Name a file.")
    target = Path(path).resolve()  # through a link, not over it
    temporary = target.with_name(f".{secrets.token_hex(6)}.partial{Path(path).suffix.lower()}")
    withhold |= _withheld_from_all
    try:
        target.parent.mkdir(parents=True, exist_ok=True)
        temporary.touch(0o600 if target.exists() else 0o666 & ~withhold)
        mode = _mode_for(target, temporary, withhold)
        temporary.chmod(mode | stat.S_IRUSR | stat.S_IWUSR)  # before it holds anything
        yield temporary
        with temporary.open("rb+") as file:
            os.fsync(file.fileno())
        temporary.chmod(mode)
        temporary.replace(target)
        _sync_folder(target.parent)
    except OSError as error:
        raise ResourceError(
            f"Cannot write {path}: {error.strerror or error}. "
            "Make room there, or choose a folder that you may write to."
        ) from error
    finally:
        with suppress(OSError):
            temporary.unlink()


def _mode_for(target: Path, temporary: Path, withhold: int) -> int:
    """Return the mode of the new file. The group's bits hold only for the group that had them."""
    status = (target if target.exists() else temporary).stat()
    with suppress(OSError, AttributeError):  # Windows has no groups
        os.chown(temporary, -1, status.st_gid)
    group = temporary.stat().st_gid
    if group != status.st_gid or (withhold and not _is_our_group(group)):
        withhold |= stat.S_IRWXG
    return stat.S_IMODE(status.st_mode) & ~withhold


def _is_our_group(group: int) -> bool:
    return os.name == "nt" or group == os.getegid()


def write_text(path: PathLike, text: str, withhold: int = 0) -> None:
    """Replace the file with this text, in UTF-8 and with the line ends as given."""
    with replacing(path, withhold) as temporary:
        temporary.write_bytes(text.encode())


def refuse_overwriting(outputs: PathLike | Iterable[object], inputs: Iterable[object]) -> None:
    """Refuse an output that is an input or another output. What is no path is passed over."""
    written = _paths([outputs] if isinstance(outputs, str | os.PathLike) else outputs)
    read = [path for path in _paths(inputs) if os.path.exists(path)]  # noqa: PTH110 (never raises)
    for at, output in enumerate(written):
        if output.exists() and any(map(output.samefile, read)):
            raise InputError(
                f"{output} is itself an input, and would be written over. Choose another name."
            )
        if output.resolve() in map(Path.resolve, written[:at]):
            raise InputError(
                f"{output} would be written over by another output. Give each its own name."
            )


def _paths(values: Iterable[object]) -> list[Path]:
    return [Path(value) for value in values if isinstance(value, str | os.PathLike)]


def _sync_folder(folder: Path) -> None:
    with suppress(OSError):  # not every system can open a folder
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
