"""A feature set: named columns for pairs. An ensemble is a regressor over some of them."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from stsfinegrain.errors import InputError
from stsfinegrain.plugins import blaming
from stsfinegrain.preprocessing.pairs import Pair, per_pair_in_batches
from stsfinegrain.registry import Registry

# What a batch may hold. Word vectors grow with its tokens, and comparing them with its cells.
_MOST_PAIRS, _MOST_TOKENS, _MOST_CELLS = 256, 12_000, 1_000_000


class Description(NamedTuple):
    """One pair, the same for either order of its sentences.

    `measures` are the named features. The rest tell which words are matched and which are left
    over, by their vectors (`topics`) and their hashes, so that a model can learn which matter.
    `states` are a network's hidden units, of which a model reads the principal components.
    """

    measures: np.ndarray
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
        """Return a row for each pair of a batch. A pair's texts always come in the same order."""
        raise NotImplementedError

    def describe_batch(self, pairs: Sequence[Pair]) -> Iterable[Description]:
        """Stands in for `compute` where a set also gives topics, words or states."""
        with blaming(type(self)):
            rows, shape = np.asarray(self.compute(pairs), float), (len(pairs), len(self.names))
        if rows.shape != shape or not np.isfinite(rows).all():
            raise InputError(
                f"{type(self).__name__} must give a finite number for each pair and name, in the "
                f"shape {shape}. It gave the shape {rows.shape}, with "
                f"{np.sum(~np.isfinite(rows))} values that are not finite."
            )
        return map(Description, rows)

    def pinned(self) -> "FeatureSet":
        """Return the set with any pretrained network named by its revision and checksum."""
        return self

    def prepare(self, pairs: Sequence[Pair]) -> None:
        """Describe a corpus. A set that is slow may keep its work on disk for the next run."""
        self.describe(pairs)

    def describe(self, pairs: Sequence[Pair]) -> list[Description]:
        """Describe each pair, once for all folds and models."""
        return _described(pairs, self)

    def transform(self, pairs: Sequence[Pair]) -> np.ndarray:
        """Return a row for each pair, and a column for each name."""
        return np.array([row.measures for row in self.describe(pairs)]).reshape(-1, len(self.names))


# The names are part of the model file's format. A set whose columns change needs a new name.
FEATURE_SETS: Registry[type[FeatureSet]] = Registry(
    "feature_set",
    {
        "lexical": "stsfinegrain.models.ensemble.features:LexicalFeatures",
        "contextual": "stsfinegrain.models.neural.contextual_features:ContextualFeatures",
        "entailment": "stsfinegrain.models.neural.entailment_features:EntailmentFeatures",
    },
)
register_feature_set = FEATURE_SETS.register


def describe_all(feature_sets: Sequence[FeatureSet], pairs: Sequence[Pair]) -> list[Description]:
    """Join each pair's descriptions by all the sets."""
    first, *others = (feature_set.describe(pairs) for feature_set in feature_sets)
    if not others:
        return first
    by_pair = zip(first, *others, strict=True)
    return [Description(*map(np.concatenate, zip(*parts, strict=True))) for parts in by_pair]


def in_fixed_order(pair: Pair) -> Pair:
    """Order a pair's sentences by their text, so that even rounding is symmetric."""
    return pair if pair.a.text <= pair.b.text else Pair(pair.b, pair.a)


def batches(pairs: Iterable[Pair]) -> Iterator[list[Pair]]:
    """Group pairs so that the memory for a batch is bounded, however long the texts."""
    batch: list[Pair] = []
    tokens = cells = 0
    for pair in pairs:
        a, b = len(pair.a), len(pair.b)
        tokens, cells = tokens + a + b, cells + a * b
        if batch and (len(batch) == _MOST_PAIRS or tokens > _MOST_TOKENS or cells > _MOST_CELLS):
            yield batch
            batch, tokens, cells = [], a + b, a * b
        batch.append(pair)
    if batch:
        yield batch


@per_pair_in_batches
def _described(pairs: Sequence[Pair], feature_set: FeatureSet) -> Iterator[Description]:
    for batch in batches(map(in_fixed_order, pairs)):
        yield from feature_set.describe_batch(batch)
