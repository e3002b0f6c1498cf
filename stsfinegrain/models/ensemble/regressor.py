"""A fitted ensemble as plain arrays. Predicting needs NumPy alone, so a scorer starts quickly."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stsfinegrain.models.ensemble.feature_sets import Description, FeatureSet, describe_all
from stsfinegrain.models.ensemble.features import LexicalFeatures
from stsfinegrain.models.ensemble.word_similarity import match_words
from stsfinegrain.models.matches import Match
from stsfinegrain.preprocessing.pairs import Pair

_PAIRS_PER_STEP = 512


@dataclass(frozen=True, eq=False)
class KernelRidge:
    """RBF kernels at `landmarks`, plus linear terms in the measures, topics and words."""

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
            rbf_kernel(measures, self.landmarks, self.gamma) @ self.landmark_weights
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
class Projection:
    """Takes hidden states to their principal components."""

    means: np.ndarray
    axes: np.ndarray

    def transform(self, rows: Sequence[Description]) -> np.ndarray:
        """Return each row's components."""
        return (np.array([row.states for row in rows], float) - self.means) @ self.axes


@dataclass(frozen=True, eq=False)
class Regressor:
    """The two regressors, the features that they read, and how those are standardized."""

    means: np.ndarray
    spreads: np.ndarray
    ridge: KernelRidge
    forest: Forest
    forest_share: float
    feature_sets: tuple[FeatureSet, ...] = (LexicalFeatures(),)  # a file of version 1 names none
    projection: Projection | None = None

    def predict(self, pairs: Sequence[Pair]) -> np.ndarray:
        """Return a score for each pair."""
        rows = describe_all(self.feature_sets, pairs)
        scores = np.empty(len(rows))
        for start in range(0, len(rows), _PAIRS_PER_STEP):
            step = rows[start : start + _PAIRS_PER_STEP]
            measures = (np.array([row.measures for row in step]) - self.means) / self.spreads
            if self.projection:
                measures = np.hstack([measures, self.projection.transform(step)])
            smooth, stepped = self.ridge.predict(measures, step), self.forest.predict(measures)
            scores[start : start + len(step)] = smooth + self.forest_share * (stepped - smooth)
        return scores

    def match_words(self, pair: Pair) -> list[Match]:
        """Pair the words up by the similarity that the features are built on."""
        return match_words(pair)


def rbf_kernel(points: np.ndarray, landmarks: np.ndarray, gamma: float) -> np.ndarray:
    """Return the radial basis function of each point and each landmark."""
    squares = np.square(points).sum(axis=1)[:, None] + np.square(landmarks).sum(axis=1)
    return np.exp(-gamma * (squares - 2 * points @ landmarks.T))
