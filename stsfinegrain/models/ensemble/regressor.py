"""A fitted ensemble as plain arrays. Predicting needs NumPy alone, so a scorer starts quickly."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stsfinegrain.models.ensemble.features import Description, describe
from stsfinegrain.models.ensemble.likeness import match_words
from stsfinegrain.models.matches import Match
from stsfinegrain.preprocessing.pairs import Pair

_PAIRS_PER_STEP = 512


@dataclass(frozen=True, eq=False)
class KernelRidge:
    """Bumps around `landmarks`, plus straight lines in the measures, topics and words."""

    landmarks: np.ndarray
    gamma: float
    landmark_weights: np.ndarray
    measure_weights: np.ndarray
    topic_weights: np.ndarray
    word_weights: np.ndarray
    intercept: float

    def predict(self, measures: np.ndarray, rows: Sequence[Description]) -> np.ndarray:
        """Return a score for each row, given its standardized measures."""
        return (
            bumps(measures, self.landmarks, self.gamma) @ self.landmark_weights
            + measures @ self.measure_weights
            + np.array([row.topics for row in rows]) @ self.topic_weights
            + [self.word_weights[row.word_slots] @ row.word_amounts for row in rows]
            + self.intercept
        )


@dataclass(frozen=True, eq=False)
class Forest:
    """The nodes of all the trees. Both `children` of a leaf are the leaf itself."""

    roots: np.ndarray
    columns: np.ndarray
    thresholds: np.ndarray
    children: np.ndarray
    values: np.ndarray

    def predict(self, measures: np.ndarray) -> np.ndarray:
        """Walk every row down every tree at once, and return the mean of the leaves."""
        flat = measures.astype(np.float32).ravel()  # as scikit-learn compares them
        nodes = np.tile(self.roots, len(measures))
        offsets = np.repeat(np.arange(len(measures)) * measures.shape[1], len(self.roots))
        walking = np.arange(len(nodes))
        while len(walking):
            at = nodes[walking]
            goes_right = flat[offsets[walking] + self.columns[at]] > self.thresholds[at]
            nodes[walking] = reached = self.children.ravel()[2 * at + goes_right]
            walking = walking[reached != at]
        return self.values[nodes].reshape(len(measures), -1).mean(axis=1)


@dataclass(frozen=True, eq=False)
class Regressor:
    """The two regressors, and how the measures are standardized for them."""

    means: np.ndarray
    spreads: np.ndarray
    ridge: KernelRidge
    forest: Forest
    forest_share: float

    def predict(self, pairs: Sequence[Pair]) -> np.ndarray:
        """Return a score for each pair."""
        return self.predict_described(describe(pairs))

    def predict_described(self, rows: Sequence[Description]) -> np.ndarray:
        """Return a score for each description."""
        scores = np.empty(len(rows))
        for start in range(0, len(rows), _PAIRS_PER_STEP):
            step = rows[start : start + _PAIRS_PER_STEP]
            measures = (np.array([row.measures for row in step]) - self.means) / self.spreads
            smooth, stepped = self.ridge.predict(measures, step), self.forest.predict(measures)
            scores[start : start + len(step)] = smooth + self.forest_share * (stepped - smooth)
        return scores

    def match_words(self, pair: Pair) -> list[Match]:
        """Pair the words up by the likeness that the features are built on."""
        return match_words(pair)


def bumps(points: np.ndarray, landmarks: np.ndarray, gamma: float) -> np.ndarray:
    """Return the radial basis function of each point and each landmark."""
    squares = np.square(points).sum(axis=1)[:, None] + np.square(landmarks).sum(axis=1)
    return np.exp(-gamma * (squares - 2 * points @ landmarks.T))
