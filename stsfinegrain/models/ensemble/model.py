"""The ensemble over any feature sets, and the `ensemble` model."""

from collections.abc import Sequence
from math import inf

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from stsfinegrain.models.base import (
    SimilarityModel,
    check_pairs,
    check_param,
    gold_scores,
    is_between,
)
from stsfinegrain.models.ensemble.feature_sets import FeatureSet
from stsfinegrain.models.ensemble.features import LexicalFeatures
from stsfinegrain.models.ensemble.fitting import fit_regressor
from stsfinegrain.models.ensemble.word_similarity import match_words
from stsfinegrain.models.matches import Match
from stsfinegrain.models.tags import ModelTags
from stsfinegrain.preprocessing.pairs import Pair, per_pair_in_batches


class FeatureEnsemble(SimilarityModel):
    """Kernel ridge regression and extra trees over the `feature_sets` that a subclass lists.

    `alpha` is the ridge penalty, and `forest_share` the trees' weight in the mean of the two.
    """

    model_tags = ModelTags(parallel="threads", on_gold_scale=True)

    def __init__(
        self, *, alpha: float = 0.15, forest_share: float = 0.5, random_state: int = 0
    ) -> None:
        self.alpha = alpha
        self.forest_share = forest_share
        self.random_state = random_state

    def feature_sets(self) -> list[FeatureSet]:
        """Return the sets whose features the regressors read."""
        raise NotImplementedError

    def prepare(self, pairs: Sequence[Pair]) -> None:
        for feature_set in self._pinned_sets(pairs):
            feature_set.prepare(pairs)

    def fit(self, pairs: Sequence[Pair], scores: ArrayLike) -> "FeatureEnsemble":
        gold, share = gold_scores(pairs, scores), self.forest_share
        check_param("alpha", self.alpha, is_between(self.alpha, 0, inf), "a number from 0")
        check_param("forest_share", share, is_between(share, 0, 1), "a number from 0 to 1")
        self.prepare(pairs)
        self.regressor_ = fit_regressor(
            self._pinned_sets(pairs),
            pairs,
            gold,
            alpha=self.alpha,
            forest_share=share,
            seed=self.random_state,
        )
        return self

    def predict(self, pairs: Sequence[Pair]) -> np.ndarray:
        check_is_fitted(self)
        check_pairs(pairs)
        return self.regressor_.predict(pairs)

    def match_words(self, pair: Pair) -> list[Match]:
        return match_words(pair)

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
