"""A feature set: named columns for pairs. An ensemble is a regressor over some of them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from stsfinegrain.errors import InputError
from stsfinegrain.models.base import bounded_batches
from stsfinegrain.plugins import Registry, blaming
from stsfinegrain.preprocessing.pairs import Pair, per_pair_in_batches

# What a batch may hold. Word vectors grow with its tokens, and comparing them with its cells.
_MAX_PAIRS, _MAX_TOKENS, _MAX_CELLS = 256, 12_000, 1_000_000


class FeatureRow(NamedTuple):
    """What a set gives for one pair, the same for either order of its sentences.

    `features` are the named columns. The rest tell which words are matched and which are left
    over, by their vectors (`topics`) and their hashes, so that a model can learn which matter.
    `states` are a network's hidden units, of which a model reads the principal components.
    """

    features: np.ndarray
    topics: np.ndarray = np.empty(0, np.float32)
    word_slots: np.ndarray = np.empty(0, np.int32)
    word_amounts: np.ndarray = np.empty(0)
    states: np.ndarray = np.empty(0, np.float32)


@dataclass(frozen=True)
class FeatureSet:
    """Named features of a pair. A subclass is a frozen dataclass with `names` and `compute`.

    Its fields are its settings, and are all that a model file stores of it. It learns nothing.
    """

    @property
    def names(self) -> Sequence[str]:
        """The name of each column."""
        raise NotImplementedError

    def compute(self, pairs: Sequence[Pair]) -> ArrayLike:
        """Compute the features of a batch.

        Args:
            pairs: Prepared pairs. Two texts always come in the same order, however they were given.

        Returns:
            A row of finite numbers for each pair, with a column for each of the `names`.
        """
        raise NotImplementedError

    def extract_batch(self, pairs: Sequence[Pair]) -> Iterable[FeatureRow]:
        """Stands in for `compute` where a set also gives topics, words or states."""
        with blaming(type(self)):
            rows, shape = np.asarray(self.compute(pairs), float), (len(pairs), len(self.names))
        if rows.shape != shape or not np.isfinite(rows).all():
            raise InputError(
                f"{type(self).__name__} must give a finite number for each pair and name, in the "
                f"shape {shape}. It gave the shape {rows.shape}, with "
                f"{np.sum(~np.isfinite(rows))} values that are not finite."
            )
        return map(FeatureRow, rows)

    def pinned(self) -> "FeatureSet":
        """Return the set with any pretrained network named by its revision and checksum."""
        return self

    def prepare(self, pairs: Sequence[Pair]) -> None:
        """Extract a corpus's rows. A slow set may keep its work on disk for the next run."""
        self.extract(pairs)

    def extract(self, pairs: Sequence[Pair]) -> list[FeatureRow]:
        """Return each pair's row, computed once for all folds and models."""
        return _extracted(pairs, self)

    def transform(self, pairs: Sequence[Pair]) -> np.ndarray:
        """Return a row for each pair, and a column for each name."""
        return np.array([row.features for row in self.extract(pairs)]).reshape(-1, len(self.names))


# The names are part of the model file's format. A set whose columns change needs a new name.
FEATURE_SETS: Registry[type[FeatureSet]] = Registry(
    "feature_set",
    {
        "lexical": "stsfinegrain.models.ensemble.lexical:LexicalFeatures",
        "general": "stsfinegrain.models.general.adapted:GeneralFeatures",
        "contextual": "stsfinegrain.models.neural.features:ContextualFeatures",
        "entailment": "stsfinegrain.models.neural.features:EntailmentFeatures",
    },
)
register_feature_set = FEATURE_SETS.register


def extract_all(feature_sets: Sequence[FeatureSet], pairs: Sequence[Pair]) -> list[FeatureRow]:
    """Join each pair's rows from all the sets."""
    if len(feature_sets) == 1:
        return feature_sets[0].extract(pairs)
    by_pair = zip(*(feature_set.extract(pairs) for feature_set in feature_sets), strict=True)
    return [FeatureRow(*map(np.concatenate, zip(*parts, strict=True))) for parts in by_pair]


@per_pair_in_batches
def _extracted(pairs: Sequence[Pair], feature_set: FeatureSet) -> Iterator[FeatureRow]:
    def sizes(pair: Pair) -> tuple[int, int, int]:
        return 1, len(pair.a) + len(pair.b), len(pair.a) * len(pair.b)

    # In a fixed order, even rounding is symmetric.
    ordered = (pair if pair.a.text <= pair.b.text else Pair(pair.b, pair.a) for pair in pairs)
    for batch in bounded_batches(ordered, sizes, (_MAX_PAIRS, _MAX_TOKENS, _MAX_CELLS)):
        yield from feature_set.extract_batch(batch)
