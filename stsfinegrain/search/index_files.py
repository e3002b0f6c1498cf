"""The index file: a zip of `index.json`, `rows.json` and `.npy` arrays. It never holds a pickle."""

import hashlib
import json
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import msgspec
import numpy as np

from stsfinegrain._typing import PathLike
from stsfinegrain._version import __version__
from stsfinegrain.errors import InputError, StsError
from stsfinegrain.io.atomic import replacing
from stsfinegrain.io.files import can_reread, check_version
from stsfinegrain.scoring.scorer import Scorer
from stsfinegrain.search.neighbours import Features
from stsfinegrain.search.rows import Rows

FORMAT = "stsfinegrain-index"
VERSION = 2  # version 1 lacks the names of the rows' `column` and `key`
_HEADER, _ROWS = "index.json", "rows.json"
_FIRST_NAME_AT = 30  # where a zip gives the name of its first member
_DAMAGE = zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, LookupError, TypeError


class Origin(msgspec.Struct):
    """The scorer that made an index. A `bundled` one is found again by its `model`."""

    model: str
    signature: str
    bundled: bool


def is_index(path: PathLike) -> bool:
    """Tell an index from a table by its first bytes, which one that is cut short still has."""
    if not can_reread(path):
        return False
    with Path(path).open("rb") as file:
        start = file.read(_FIRST_NAME_AT + len(_HEADER))
    return start.startswith(b"PK") and start[_FIRST_NAME_AT:] == _HEADER.encode()


def write_index(
    path: PathLike, origin: Origin, rows: Rows, features: Features, withhold: int
) -> None:
    """Replace the file with this index."""
    header = {"format": FORMAT, "version": VERSION, "written_by": __version__}
    labels = [int(x) if isinstance(x, int | np.integer) else str(x) for x in rows.labels]
    documents = {
        _HEADER: {**header, "scorer": msgspec.structs.asdict(origin)},
        _ROWS: msgspec.structs.asdict(rows) | {"labels": labels},
    }
    with replacing(path, withhold) as temporary, zipfile.ZipFile(temporary, "w") as file:
        for name, document in documents.items():
            text = json.dumps(document, ensure_ascii=False).encode(errors="surrogatepass")
            file.writestr(name, text, zipfile.ZIP_DEFLATED, compresslevel=1)
        for name, array in features.to_arrays().items():
            with file.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def read_index(path: PathLike) -> tuple[Origin, Rows, Features]:
    """Return what `write_index` stored."""
    if not Path(path).is_file():
        raise InputError(f"{path}: no such file. Give one that `stsfinegrain index` wrote.")
    try:
        with zipfile.ZipFile(path) as file, np.load(path, allow_pickle=False) as arrays:
            header = json.loads(file.read(_HEADER))
            if header["format"] != FORMAT:
                raise ValueError(f"its format is {header['format']}")
            check_version(header["version"], VERSION, path)
            origin = msgspec.convert(header["scorer"], Origin)
            rows = msgspec.convert(json.loads(file.read(_ROWS)), Rows)
            features = Features.from_arrays(arrays)
        if len(features) != len(rows.texts):
            raise ValueError("its vectors do not fit its texts")
    except StsError:
        raise
    except _DAMAGE as error:
        raise InputError(
            f"{path} is damaged, or is no index ({error}). Copy it again, or index the table anew."
        ) from error
    return origin, rows, features


def resumed(folder: PathLike | None, texts: list[str], scorer: Scorer, withhold: int) -> Features:
    """Describe texts. A `folder` keeps that under a hash of the inputs, for a second try."""
    if not folder:
        return Features.of(texts, scorer)
    name = hashlib.sha256(json.dumps([VERSION, scorer.signature, *texts]).encode()).hexdigest()[:24]
    path = Path(folder, f"{name}.npz")
    with suppress(OSError, *_DAMAGE), path.open("rb") as file, np.load(file) as arrays:
        return Features.from_arrays(arrays)
    features = Features.of(texts, scorer)
    with replacing(path, withhold) as temporary:
        np.savez(temporary, **features.to_arrays())  # type: ignore[arg-type]
    return features


@contextmanager
def working_on(path: PathLike) -> Iterator[Path]:
    """Lock an index, by whatever link it is named, or else one of two runs would lose its rows.

    Yield a folder for checkpoints, which stay only if the work fails.
    """
    from filelock import FileLock, Timeout

    folder = Path(f"{Path(path).resolve()}.partial")
    lock = FileLock(folder / "lock", timeout=0)
    try:
        lock.acquire()
    except Timeout as error:
        raise InputError(f"Another run is writing {path}. Wait until it ends.") from error
    try:
        yield folder
        for checkpoint in folder.glob("*.npz"):
            checkpoint.unlink()
    finally:
        with suppress(OSError):  # while it is held, so that no later run locks a file that goes
            Path(lock.lock_file).unlink()
        lock.release()
        with suppress(OSError):
            folder.rmdir()
