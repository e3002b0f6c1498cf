"""The resources that ship in the wheel. `scripts/` rebuilds them, and NOTICE credits them."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from stsfinegrain.data.vectors import Vectors

_FOLDER = Path(__file__).with_name("bundled")
VECTORS = _FOLDER / "vectors.npz"
TAGGER = _FOLDER / "tagger.npz"
SCORER = _FOLDER / "ensemble.sts"


@cache
def bundled_vectors() -> "Vectors":
    """Return the Serbian word vectors: about unit length, the most frequent word first."""
    from stsfinegrain.data.vectors import Vectors

    with np.load(VECTORS) as stored:
        words = stored["words"].tobytes().decode().split("\n")
        return Vectors(words, stored["matrix"] * np.float32(stored["step"]))
