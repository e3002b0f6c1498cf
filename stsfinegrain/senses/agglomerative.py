"""Average-linkage clustering by cosine. It stops at a threshold, so it can find a single sense."""

import warnings
from collections.abc import Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from sklearn.preprocessing import normalize

from stsfinegrain.errors import StsWarning
from stsfinegrain.models.neural.hub import LABSE, MINILM
from stsfinegrain.senses.lexicon import BUNDLED, Lexicon
from stsfinegrain.senses.measures import MEASURES

Labels = tuple[int, ...]


class Settings(NamedTuple):
    """Groups merge while their mean similarity is at least threshold + centering * the set's."""

    threshold: float
    centering: float
    link_weight: float
    frame_weight: float


MPNET = "sentence-transformers/all-mpnet-base-v2"
# Without links, and with them. benchmarks/senses_defaults.py chooses these, and checks them.
DEFAULTS = {
    ("sr", BUNDLED): (Settings(0.0, 0.5, 0.0, 0.0), Settings(0.12, 0.5, 1.0, 0.0)),
    ("sr", LABSE): (Settings(0.3, 0.5, 0.0, 0.0), Settings(0.4, 0.5, 1.0, 0.0)),
    ("sr", MINILM): (Settings(0.34, 0.5, 0.0, 0.0), Settings(0.44, 0.5, 1.0, 0.0)),
    ("en", MPNET): (Settings(0.36, 0.0, 0.0, 0.5), Settings(0.18, 0.5, 1.0, 0.5)),
}
_USUAL_ENCODERS = {"sr": LABSE, "en": MPNET}
_THRESHOLDS = [step / 50 for step in range(-10, 51)]
_CENTERINGS = (0.0, 0.5)  # at 1, a positive threshold would split every set
_LINK_WEIGHTS = (0.0, 0.25, 0.5, 1.0)
_FRAME_WEIGHTS = (0.0, 0.5, 1.0)


def with_defaults(given: dict[str, float], lexicon: Lexicon) -> Settings:
    """Fill in the settings that were chosen for these vectors, or for others of their kind."""
    language, source = lexicon.language, str(lexicon.vector_source)
    if (language, source) not in DEFAULTS:
        language, source = (
            (language, _USUAL_ENCODERS[language]) if lexicon.encoder else ("sr", BUNDLED)
        )
        if "threshold" not in given:
            warnings.warn(
                f"The default threshold was chosen for {source}, and may not suit these vectors. "
                "Give --threshold, which `senses evaluate` can choose.",
                StsWarning,
                stacklevel=3,
            )
    uses_links = "links" in lexicon.resources and given.get("link_weight") != 0
    return DEFAULTS[language, source][uses_links]._replace(**given)


def search_grid(given: dict[str, float], lexicon: Lexicon) -> list[Settings]:
    """Vary each setting that is not given and that the lexicon has the resources for."""
    values: dict[str, Sequence[float]] = {
        "threshold": _THRESHOLDS,
        "centering": _CENTERINGS,
        "link_weight": _LINK_WEIGHTS if "links" in lexicon.resources else [0.0],
        "frame_weight": _FRAME_WEIGHTS if lexicon.has_frames else [0.0],
    }
    values |= {name: [value] for name, value in given.items()}
    return [Settings(*cell) for cell in product(*values.values())]


def similarities(
    words: Sequence[str], pos: str, lexicon: Lexicon, link_weight: float, frame_weight: float
) -> np.ndarray:
    """Return the cosines, plus a bonus for being linked and for having links in common."""
    vectors = normalize(np.array([lexicon.vector(word) for word in words]))
    if frame_weight and lexicon.encoder:
        framed = normalize(lexicon.encoder.encode(words, pos))
        vectors = normalize((1 - frame_weight) * vectors + frame_weight * framed)
    found = vectors @ vectors.T
    if link_weight:
        linked = np.array([[other in lexicon.links_of(word) for other in words] for word in words])
        found += link_weight * (linked + MEASURES["second-order"].matrix(words, lexicon)) / 2
    return found


class Dendrogram:
    """The merges of two or more items under average linkage."""

    def __init__(self, similarities: np.ndarray) -> None:
        pairs = similarities[np.triu_indices(len(similarities), 1)]
        self.mean_similarity = float(pairs.mean())
        self._top = float(pairs.max())
        self._merges = linkage(self._top - pairs, "average")
        self._labels: dict[int, Labels] = {}

    def cut(self, similarity: float) -> Labels:
        """Return each item's cluster after the merges that have at least this mean similarity."""
        height = self._top - similarity
        count = int(self._merges[:, 2].searchsorted(height, "right"))
        if count not in self._labels:
            self._labels[count] = tuple(fcluster(self._merges, height, "distance").tolist())
        return self._labels[count]


def agglomerate(
    words: Sequence[str], pos: str, lexicon: Lexicon, grid: Sequence[Settings]
) -> list[Labels]:
    """Return the words' labels under each of the settings, building each dendrogram once."""
    if len(words) < 2:
        return [(1,) * len(words)] * len(grid)

    @cache
    def dendrogram(link_weight: float, frame_weight: float) -> Dendrogram:
        return Dendrogram(similarities(words, pos, lexicon, link_weight, frame_weight))

    found = []
    for settings in grid:
        tree = dendrogram(settings.link_weight, settings.frame_weight)
        found.append(tree.cut(settings.threshold + settings.centering * tree.mean_similarity))
    return found
