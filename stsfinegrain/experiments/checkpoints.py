"""Finished folds on disk, so that an interrupted run can go on from them."""

import hashlib
import json
import warnings
from contextlib import suppress
from pathlib import Path

import numpy as np

from stsfinegrain._typing import PathLike
from stsfinegrain.errors import ResourceError, StsWarning
from stsfinegrain.experiments.metrics import Fold
from stsfinegrain.experiments.signature import fields_of
from stsfinegrain.io.atomic import write_text
from stsfinegrain.io.rendering import to_json

VERSION = 1


class Checkpoints:
    """A file for each fold, named by its signature, so that no changed input can find it."""

    def __init__(self, folder: PathLike) -> None:
        self._folder = Path(folder)
        self._used: dict[Path, str] = {}
        self._is_writable = True

    def load(self, signature: str, number: int) -> Fold | None:
        """Return a fold that was finished before, if its file is whole."""
        with suppress(OSError, ValueError, LookupError, TypeError):
            stored = json.loads(self._path(signature, number).read_bytes())
            indices = np.array(stored["test_indices"], int)
            predictions = np.array(stored["predictions"], float).reshape(indices.shape)
            if stored["version"] == VERSION and stored["signature"] == signature:
                return Fold(indices, predictions, stored["params"], stored.get("threshold"))
        return None

    def save(self, signature: str, number: int, fold: Fold) -> None:
        """Keep a fold. Where that fails, say so once and let the run go on."""
        if not self._is_writable:
            return
        try:
            record = {"version": VERSION, "signature": signature, **vars(fold)}
            write_text(self._path(signature, number), to_json(record))
        except ResourceError as error:
            self._is_writable = False
            message = f"If this run is interrupted it cannot resume. {error}"
            warnings.warn(message, StsWarning, stacklevel=2)

    def clear(self, plugins_only: bool = False) -> None:
        """Remove this run's folds. A plug-in may read files that no signature can follow."""
        for path, signature in self._used.items():
            if not plugins_only or "code" in fields_of(signature):
                with suppress(OSError):
                    path.unlink()

    def _path(self, signature: str, number: int) -> Path:
        path = self._folder / f"{hashlib.sha256(signature.encode()).hexdigest()[:24]}.{number}.json"
        self._used[path] = signature
        return path
