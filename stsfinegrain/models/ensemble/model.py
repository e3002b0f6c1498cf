"""The ensemble over any list of feature sets, and the `ensemble` model."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from stsfinegrain.models import base
from stsfinegrain.models.base import Match, ModelTags, SimilarityModel, greedy_match
from stsfinegrain.models.checks import check_range, check_seed
from stsfinegrain.models.ensemble.feature_sets import FeatureSet
from stsfinegrain.models.ensemble.lexical import LexicalFeatures, unit_rows, word_similarities
from stsfinegrain.models.ensemble.regressor import fit_regressor
from stsfinegrain.preprocessing.pairs import Pair, per_pair_in_batches

_MIN_STRENGTH = 0.25


@dataclass(kw_only=True, eq=False, repr=False)
class FeatureEnsemble(SimilarityModel):
    """Kernel ridge regression and extra trees over the `feature_sets` that a subclass lists.

    Args:
        alpha: The ridge penalty.
        forest_share: The trees' weight in the mean of the two.
        random_state: The seed of the trees, and of the kernel's approximation.
    """

    alpha: float = 0.15
    forest_share: float = 0.5
    random_state: int = 0

    model_tags = ModelTags(parallel="threads", supervised=True, explains=True, on_gold_scale=True)

    def feature_sets(self) -> list[FeatureSet]:
        """Return the sets whose features the regressors read."""
        raise NotImplementedError

    def prepare(self, pairs: Sequence[Pair]) -> None:
        for feature_set in self._pinned_sets(pairs):
            feature_set.prepare(pairs)

    def fit(self, pairs: Sequence[Pair], scores: ArrayLike) -> "FeatureEnsemble":
        gold = base.gold_scores(pairs, scores)
        check_range("alpha", self.alpha, 0)
        check_range("forest_share", self.forest_share, 0, 1)
        check_seed("random_state", self.random_state)
        self.prepare(pairs)
        settings = self.alpha, self.forest_share, self.random_state
        self.regressor_ = fit_regressor(self._pinned_sets(pairs), pairs, gold, *settings)
        return self

    def predict(self, pairs: Sequence[Pair]) -> np.ndarray:
        base.check_fitted(self, pairs)
        return self.regressor_.predict(pairs)

    def match_words(self, pair: Pair) -> list[Match]:
        *_, grid = word_similarities(pair, unit_rows(pair.a.vectors), unit_rows(pair.b.vectors))
        return [match for match in greedy_match(grid) if match.strength >= _MIN_STRENGTH]

    def _pinned_sets(self, pairs: Sequence[Pair]) -> tuple[FeatureSet, ...]:
        return _pinned(pairs, *self.feature_sets())[0] if len(pairs) else ()


class Ensemble(FeatureEnsemble):
    """Kernel ridge regression and extra trees over word matches; no neural network."""

    def feature_sets(self) -> list[FeatureSet]:
        return [LexicalFeatures()]


@per_pair_in_batches
def _pinned(pairs: Sequence[Pair], *feature_sets: FeatureSet) -> list[tuple[FeatureSet, ...]]:
    """Note on the pairs which networks describe them, so that a worker needs no copy of those."""
    return [tuple(feature_set.pinned() for feature_set in feature_sets)] * len(pairs)
