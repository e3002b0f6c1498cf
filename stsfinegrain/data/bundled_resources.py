"""The resources that ship in the wheel. `scripts/` rebuilds them, and NOTICE credits them."""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from stsfinegrain.data.vectors import Vectors

_FOLDER = Path(__file__).with_name("bundled")
VECTORS = _FOLDER / "vectors.npz"
TAGGER = _FOLDER / "tagger.npz"
NETWORKS = _FOLDER / "general.npz"
SAMPLE = _FOLDER / "sample.tsv"
SCORERS = {
    "general": "The default: a small Serbian encoder, for any kind of text (CC BY-SA 4.0)",
    "accurate": "Adds three large networks, and needs the neural extra (CC BY-SA 4.0)",
    "ensemble": "The fastest, for news; it counts shared words (CC BY-NC-SA 4.0)",
    **dict.fromkeys(
        [
            "word-overlap",
            "word2vec-mean",
            "joint",
            "islam-inkpen",
            "linstss",
            "post-stss",
            "pos-tf-stss",
        ],
        "The paper's model of this name, as fitted to STS.news.sr (CC BY-NC-SA 4.0)",
    ),
}
DEFAULT_SCORER = "general"


def scorer_file(name: str) -> Path:
    """Return the model file of one of the `SCORERS`."""
    return _FOLDER / f"{name}.sts"


@cache
def bundled_vectors() -> "Vectors":
    """Return the Serbian word vectors: about unit length, the most frequent word first."""
    import numpy as np

    from stsfinegrain.data.vectors import Vectors

    with np.load(VECTORS) as stored:
        words = stored["words"].tobytes().decode().split("\n")
        return Vectors(words, stored["matrix"] * np.float32(stored["step"]))
