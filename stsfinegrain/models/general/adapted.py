"""Models that learn from a corpus on top of the bundled `general`."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

from stsfinegrain.data.bundled_resources import NETWORKS
from stsfinegrain.models import base
from stsfinegrain.models.base import Clash, Match, ModelTags, SimilarityModel
from stsfinegrain.models.checks import check_range
from stsfinegrain.models.ensemble.feature_sets import FeatureRow, FeatureSet
from stsfinegrain.models.ensemble.lexical import LexicalFeatures
from stsfinegrain.models.ensemble.model import FeatureEnsemble
from stsfinegrain.models.general.features import NAMES
from stsfinegrain.models.general.model import General, bundled_general
from stsfinegrain.models.general.networks import PREPROCESSOR
from stsfinegrain.preprocessing.pairs import Pair, Sentence
from stsfinegrain.preprocessing.preprocessor import Preprocessor
from stsfinegrain.preprocessing.resources import checksum

_PENALTIES = np.logspace(1, 5, 9)
_LINE_PENALTY = 0.5  # so that a few pairs cannot turn the scale upside down
_LEAST_SPREAD = 0.05


@dataclass(frozen=True)
class GeneralFeatures(FeatureSet):
    """`general`'s score and what its head weighs, and with `states` its comparer's last layer.

    A model file holds the `model` itself, so that a later release's cannot change its scores.
    """

    states: bool = False
    model: General = field(default_factory=bundled_general, repr=False)

    @property
    def names(self) -> list[str]:
        return [f"general.{name}" for name in ("score", *NAMES[: len(self.model.head.weights)])]

    def extract_batch(self, pairs: Sequence[Pair]) -> Iterator[FeatureRow]:
        own = PREPROCESSOR.transform([(pair.a.given, pair.b.given) for pair in pairs])
        features, hidden = self.model.features_and_states(own)
        rows = np.column_stack([self.model.scores(own, features), features])
        return map(lambda r, h: FeatureRow(r, states=h[: len(h) * self.states]), rows, hidden)


@dataclass(kw_only=True, eq=False, repr=False)
class AdaptedGeneral(SimilarityModel):
    """The default scorer, adapted to a corpus's scale and to what matters in its labels.

    It fits a line through the bundled score, and a ridge regression of the rest on the features.

    Args:
        alpha: The ridge penalty. By default, the one with the least leave-one-out error.
    """

    alpha: float | None = None

    model_tags = ModelTags(
        parallel="itself", embeds=True, finds_conflicts=True, reads_texts=True, on_gold_scale=True
    )

    def external_resources(self) -> dict[str, str]:
        return {"general": str(checksum(NETWORKS))}

    def prepare(self, pairs: Sequence[Pair]) -> None:
        GeneralFeatures().prepare(pairs)

    def fit(self, pairs: Sequence[Pair], scores: ArrayLike) -> "AdaptedGeneral":
        gold, self.features_ = base.gold_scores(pairs, scores), GeneralFeatures()
        check_range("alpha", 1 if self.alpha is None else self.alpha, 0)
        features, slope = self.features_.transform(pairs), np.ptp(gold) / 5
        means, spreads = features.mean(axis=0), features.std(axis=0) + _LEAST_SPREAD
        inputs = np.column_stack([np.ones(len(gold)), (features - means) / spreads])
        rest, fits = gold - slope * features[:, 0], []
        for alpha in _PENALTIES if self.alpha is None else [self.alpha + 1e-6]:
            penalties = np.diag([0, _LINE_PENALTY, *[alpha] * (len(means) - 1)])
            solver = np.linalg.solve(inputs.T @ inputs + penalties, inputs.T)
            leverages = np.einsum("ij,ji->i", inputs, solver).clip(max=1 - 1e-9)
            errors = (rest - inputs @ (solver @ rest)) / (1 - leverages)
            fits.append((errors @ errors, float(alpha), solver @ rest))
        _, self.alpha_, weights = min(fits, key=lambda fit: fit[0])
        self.weights_ = weights[1:] / spreads
        self.intercept_ = float(weights[0] - self.weights_ @ means)
        self.weights_[0] += slope
        return self

    def predict(self, pairs: Sequence[Pair]) -> np.ndarray:
        base.check_fitted(self, pairs)
        return (self.features_.transform(pairs) * self.weights_).sum(axis=1) + self.intercept_

    def learned(self) -> dict[str, float]:
        return {"alpha": self.alpha_}

    def detach_preprocessor(self) -> Preprocessor:
        return PREPROCESSOR

    def match_words(self, pair: Pair) -> list[Match]:
        return self.features_.model.match_words(pair)

    def conflicts(self, pair: Pair) -> list[Clash]:
        return self.features_.model.conflicts(pair)

    def embed(self, sentences: Sequence[Sentence]) -> np.ndarray:
        return self.features_.model.embed(sentences)

    def spooling(self) -> "AdaptedGeneral":
        model = copy(self)
        model.features_ = GeneralFeatures(model=self.features_.model.spooling())
        return model


class GeneralEnsemble(FeatureEnsemble):
    """`ensemble` with `general`'s features added; it needs no torch."""

    def feature_sets(self) -> list[FeatureSet]:
        return [LexicalFeatures(), GeneralFeatures(states=True)]

    def external_resources(self) -> dict[str, str]:
        return {"general": str(checksum(NETWORKS))}
