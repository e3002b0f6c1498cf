"""The `ensemble` model."""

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
from stsfinegrain.models.ensemble.features import Description, describe
from stsfinegrain.models.ensemble.fitting import fit_regressor
from stsfinegrain.models.ensemble.likeness import match_words
from stsfinegrain.models.matches import Match
from stsfinegrain.preprocessing.pairs import Pair


class Ensemble(SimilarityModel):
    """Kernel ridge regression and extra trees over word matches; no neural network.

    `alpha` is the ridge penalty, and `forest_share` the trees' weight in the mean of the two.
    """

    _parallel = "threads"
    _on_gold_scale = True

    def __init__(
        self, *, alpha: float = 0.15, forest_share: float = 0.5, random_state: int = 0
    ) -> None:
        self.alpha = alpha
        self.forest_share = forest_share
        self.random_state = random_state

    def prepare(self, pairs: Sequence[Pair]) -> None:
        self._describe(pairs)

    def fit(self, pairs: Sequence[Pair], scores: ArrayLike) -> "Ensemble":
        gold, share = gold_scores(pairs, scores), self.forest_share
        check_param("alpha", self.alpha, is_between(self.alpha, 0, inf), "a number from 0")
        check_param("forest_share", share, is_between(share, 0, 1), "a number from 0 to 1")
        self.regressor_ = fit_regressor(
            self._describe(pairs),
            gold,
            alpha=self.alpha,
            forest_share=share,
            seed=self.random_state,
        )
        return self

    def predict(self, pairs: Sequence[Pair]) -> np.ndarray:
        check_is_fitted(self)
        check_pairs(pairs)
        return self.regressor_.predict_described(self._describe(pairs))

    def match_words(self, pair: Pair) -> list[Match]:
        return match_words(pair)

    def _describe(self, pairs: Sequence[Pair]) -> list[Description]:
        return describe(pairs)
