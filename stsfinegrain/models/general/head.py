"""From a pair's features to its score."""

from dataclasses import dataclass

import numpy as np

from stsfinegrain.models.ensemble.feature_sets import FeatureSet

_KNEE, _TOP = 4.8, 4.99  # scores bend toward the top, since cutting them there would make ties


@dataclass(frozen=True, eq=False)
class Head:
    """A weighted sum of the features, kept near the score of a network with one hidden layer.

    The `weights` rise with overlap, which in most real text tells the score best. The network knows
    paraphrases in other words, so the sum may not fall below it. It also knows near copies that
    conflict, so the sum may exceed it by `leeway` at most. Both read the features' `NAMES`, and
    then those of any `feature_sets`.
    """

    weights: np.ndarray
    intercept: float
    hidden_weights: np.ndarray
    hidden_intercepts: np.ndarray
    output_weights: np.ndarray
    output_intercept: float
    leeway: float
    feature_sets: tuple[FeatureSet, ...] = ()

    def predict(self, features: np.ndarray) -> np.ndarray:
        """Return a score for each row."""
        # One row at a time, since a matrix product rounds differently with the batch's size.
        return np.array([_under_top(self._score(row)) for row in features])

    def _score(self, row: np.ndarray) -> float:
        overlap = (self.weights * row).sum() + self.intercept
        hidden = np.tanh((self.hidden_weights * row).sum(axis=1) + self.hidden_intercepts)
        judged = (self.output_weights * hidden).sum() + self.output_intercept
        return min(max(overlap, judged), judged + self.leeway)


def _under_top(score: float) -> float:
    room = _TOP - _KNEE
    return _TOP - room**2 / (room + score - _KNEE) if score > _KNEE else score
