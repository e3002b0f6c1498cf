"""A frozen network's outputs on disk, so that a corpus is encoded once and a killed run resumes."""

import hashlib
import warnings
import zipfile
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np

from stsfinegrain.errors import ResourceError, StsWarning
from stsfinegrain.io.atomic import replacing
from stsfinegrain.io.downloads import cache_dir
from stsfinegrain.models.neural.snapshots import Snapshot

VERSION = 1  # of what is computed, too
_MOST_BYTES = 8 << 30

Arrays = Sequence[np.ndarray]


def outputs_of(
    snapshot: Snapshot,
    keys: Sequence[Any],
    compute: Callable[[list[int]], Iterable[tuple[int, Arrays]]],
    *,
    cached: bool,
) -> list[Arrays]:
    """Return the arrays for each key, whose `repr` holds all that they depend on but the network.

    `compute` takes the indices of the keys that are not on disk. It yields, in any order, a place
    in that list and its arrays, which are written at once.
    """
    found: list[Any] = [None] * len(keys)
    if cached:
        folder = cache_dir() / f"encodings-v{VERSION}" / snapshot.content_key()
        paths = [folder / f"{hashlib.sha256(ascii(key).encode()).hexdigest()}.npz" for key in keys]
        found = list(map(_read, paths))
    if missing := [at for at, arrays in enumerate(found) if arrays is None]:
        for place, arrays in compute(missing):
            found[missing[place]] = arrays
            cached = cached and _write(paths[missing[place]], arrays)
        if cached:
            _trim(folder.parent)
    return found


def _read(path: Path) -> Arrays | None:
    try:
        with path.open("rb") as stream, np.load(stream) as file:
            return list(file.values())
    except (OSError, ValueError, EOFError, RuntimeError, zipfile.BadZipFile):
        return None  # absent or damaged


def _write(path: Path, arrays: Arrays) -> bool:
    try:
        with replacing(path) as temporary:
            np.savez(temporary, *arrays)
    except ResourceError:
        message = (
            f"The encoder's outputs cannot be kept in {path.parents[1]}, so the next run will "
            "encode again. Make room there, or set STSFINEGRAIN_CACHE to another folder."
        )
        warnings.warn(message, StsWarning, stacklevel=2)
        return False
    return True


def _trim(root: Path) -> None:
    """Delete the oldest files beyond the size limit."""
    with suppress(FileNotFoundError):  # another run is trimming
        files = [(file.stat(), file) for file in root.glob("*/[!.]*.npz")]
        size = 0
        for status, file in sorted(files, key=lambda found: -found[0].st_mtime_ns):
            if (size := size + status.st_size) > _MOST_BYTES:
                file.unlink()
