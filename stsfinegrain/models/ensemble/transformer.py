"""The ensemble's features as a scikit-learn transformer."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from stsfinegrain.errors import InputError
from stsfinegrain.models.base import check_pairs
from stsfinegrain.models.catalog import make_model
from stsfinegrain.models.ensemble.feature_sets import FeatureSet
from stsfinegrain.models.ensemble.model import FeatureEnsemble
from stsfinegrain.preprocessing.pairs import Pair


class PairFeatures(TransformerMixin, BaseEstimator):
    """Turns prepared pairs into the named features of an ensemble, given itself or by its name.

    It learns nothing from the pairs, and each feature is the same for either order of the texts.

    >>> from stsfinegrain import Preprocessor
    >>> pairs = Preprocessor().transform([("Pada kiša.", "Ne pada kiša.")])
    >>> table = PairFeatures().set_output(transform="pandas").fit_transform(pairs)
    >>> table.shape, float(table.loc[0, "lone_negation_max"])
    ((1, 87), 1.0)
    """

    def __init__(self, model: FeatureEnsemble | str = "ensemble") -> None:
        self.model = model

    def fit(self, pairs: Sequence[Pair], scores: Any = None) -> "PairFeatures":
        """Pin any pretrained networks, so that a stored pipeline can tell if they change."""
        check_pairs(pairs)
        self.feature_sets_ = [feature_set.pinned() for feature_set in self._listed()]
        for feature_set in self.feature_sets_:
            feature_set.prepare(pairs)
        return self

    def transform(self, pairs: Sequence[Pair]) -> np.ndarray:
        """Return a row for each pair."""
        check_pairs(pairs)
        return np.hstack([feature_set.transform(pairs) for feature_set in self._feature_sets()])

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the name of each column."""
        return np.array([name for found in self._feature_sets() for name in found.names], object)

    def _feature_sets(self) -> list[FeatureSet]:
        return getattr(self, "feature_sets_", None) or self._listed()

    def _listed(self) -> list[FeatureSet]:
        model = make_model(self.model) if isinstance(self.model, str) else self.model
        if not isinstance(model, FeatureEnsemble):
            raise InputError(
                f"{self.model!r} has no feature sets. "
                "Give ensemble, contextual-ensemble, frozen-ensemble or a FeatureEnsemble."
            )
        return model.feature_sets()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags
