"""The ensemble's two regressors as plain arrays, and how they are fitted.

Only fitting imports SciPy and scikit-learn, so that a scorer starts quickly.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from stsfinegrain.models.ensemble.feature_sets import FeatureRow, FeatureSet, extract_all
from stsfinegrain.models.ensemble.lexical import WORD_SLOTS, LexicalFeatures
from stsfinegrain.preprocessing.pairs import Pair

_PAIRS_PER_BATCH = 512
_MAX_LANDMARKS = 1500  # beyond these the kernel is approximated, so that fitting stays linear
_GAMMA = 0.25
_TREES = 100
_COMPONENTS = 32
# How much of the gold scores' variance each part may explain, against the RBF kernel's 1.
_FEATURES, _TOPICS, _WORDS = 0.1, 0.04, 0.1


@dataclass(frozen=True, eq=False)
class KernelRidge:
    """RBF kernels at `landmarks`, plus linear terms in the features, topics and words."""

    landmarks: np.ndarray
    gamma: float
    landmark_weights: np.ndarray
    measure_weights: np.ndarray
    topic_weights: np.ndarray
    word_weights: np.ndarray
    intercept: float

    def predict(self, features: np.ndarray, rows: Sequence[FeatureRow]) -> np.ndarray:
        """Return a score for each row, given its standardized features."""
        return (
            rbf_kernel(features, self.landmarks, self.gamma) @ self.landmark_weights
            + features @ self.measure_weights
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

    def __post_init__(self) -> None:
        """Refuse arrays from a file in which a walk would never end, or would wrap around."""
        nodes = np.arange(len(self.values))[:, None]
        descends = (self.children >= nodes) & (self.children < len(nodes))
        if not (descends.all() and self.children.shape == (len(nodes), 2)) or self.roots.min() < 0:
            raise ValueError("a tree's nodes are out of order")

    def predict(self, features: np.ndarray) -> np.ndarray:
        """Walk every row down every tree at once, and return the mean of the leaves."""
        flat = features.astype(np.float32).ravel()  # as scikit-learn compares them
        nodes = np.tile(self.roots, len(features))
        offsets = np.repeat(np.arange(len(features)) * features.shape[1], len(self.roots))
        walking = np.arange(len(nodes))
        while len(walking):
            at = nodes[walking]
            goes_right = flat[offsets[walking] + self.columns[at]] > self.thresholds[at]
            nodes[walking] = reached = self.children.ravel()[2 * at + goes_right]
            walking = walking[reached != at]
        return self.values[nodes].reshape(len(features), -1).mean(axis=1)


@dataclass(frozen=True, eq=False)
class Projection:
    """Takes hidden states to their principal components."""

    means: np.ndarray
    axes: np.ndarray

    def transform(self, rows: Sequence[FeatureRow]) -> np.ndarray:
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
    feature_sets: tuple[FeatureSet, ...] = (LexicalFeatures(),)
    projection: Projection | None = None

    def predict(self, pairs: Sequence[Pair]) -> np.ndarray:
        """Return a score for each pair."""
        rows = extract_all(self.feature_sets, pairs)
        scores = np.empty(len(rows))
        for start in range(0, len(rows), _PAIRS_PER_BATCH):
            batch = rows[start : start + _PAIRS_PER_BATCH]
            features = (np.array([row.features for row in batch]) - self.means) / self.spreads
            if self.projection:
                features = np.hstack([features, self.projection.transform(batch)])
            ridge, forest = self.ridge.predict(features, batch), self.forest.predict(features)
            scores[start : start + len(batch)] = ridge + self.forest_share * (forest - ridge)
        return scores


def rbf_kernel(points: np.ndarray, landmarks: np.ndarray, gamma: float) -> np.ndarray:
    """Return the radial basis function of each point and each landmark."""
    squares = np.square(points).sum(axis=1)[:, None] + np.square(landmarks).sum(axis=1)
    return np.exp(-gamma * (squares - 2 * points @ landmarks.T))


def fit_regressor(
    feature_sets: Sequence[FeatureSet],
    pairs: Sequence[Pair],
    gold: np.ndarray,
    alpha: float,
    forest_share: float,
    seed: int,
) -> Regressor:
    """Fit both regressors to the pairs' features."""
    from sklearn.ensemble import ExtraTreesRegressor
    from sklearn.preprocessing import StandardScaler

    rows = extract_all(feature_sets, pairs)
    scaler = StandardScaler()
    features = scaler.fit_transform([row.features for row in rows])
    width, projection = features.shape[1], None
    if len(rows[0].states):  # their components together weigh as much as the features
        projection = _fit_projection(rows, width, seed)
        features, width = np.hstack([features, projection.transform(rows)]), 2 * width
    trees = ExtraTreesRegressor(_TREES, min_samples_leaf=3, max_features=1 / 3, random_state=seed)
    return Regressor(
        scaler.mean_,
        scaler.scale_,
        _fit_ridge(features, rows, gold, _GAMMA / width, alpha, seed),
        flatten_forest(trees.fit(features, gold)),
        forest_share,
        tuple(feature_sets),
        projection,
    )


def flatten_forest(forest: Any) -> Forest:
    """Lay a fitted forest's trees end to end."""
    trees = [estimator.tree_ for estimator in forest.estimators_]
    sizes = [tree.node_count for tree in trees]
    roots = np.cumsum([0, *sizes[:-1]])
    children = np.vstack([np.column_stack([t.children_left, t.children_right]) for t in trees])
    itself = np.arange(len(children))[:, None]
    return Forest(
        roots=roots,
        columns=np.concatenate([tree.feature for tree in trees]).clip(min=0).astype(np.int16),
        thresholds=np.concatenate([tree.threshold for tree in trees]),
        children=np.where(children < 0, itself, children + np.repeat(roots, sizes)[:, None]),
        values=np.concatenate([tree.value.ravel() for tree in trees]),
    )


def _fit_projection(rows: Sequence[FeatureRow], variance: float, seed: int) -> Projection:
    """Find the states' principal axes, scaled so that the components' variances add up as given."""
    from sklearn.utils.extmath import randomized_svd

    states = np.array([row.states for row in rows], float)
    means = states.mean(axis=0)
    _, lengths, axes = randomized_svd(states - means, _COMPONENTS, random_state=seed)
    return Projection(means, axes.T * _scale(variance, lengths, len(rows)))


def _fit_ridge(
    features: np.ndarray,
    rows: Sequence[FeatureRow],
    gold: np.ndarray,
    gamma: float,
    alpha: float,
    seed: int,
) -> KernelRidge:
    """Fit one ridge regression over Nyström features and the three linear parts."""
    from scipy.linalg import cholesky, solve_triangular

    landmarks = np.random.default_rng(seed).permutation(features)[:_MAX_LANDMARKS]
    root = cholesky(rbf_kernel(landmarks, landmarks, gamma) + 1e-6 * np.eye(len(landmarks)))
    mapped = solve_triangular(root, rbf_kernel(features, landmarks, gamma).T, trans="T").T

    topics = np.array([row.topics for row in rows], float)
    words = _word_matrix(rows)
    used = np.unique(words.indices)
    scales = [
        _scale(share, values, len(rows))
        for share, values in ((_FEATURES, features), (_TOPICS, topics), (_WORDS, words.data))
    ]
    dense = np.hstack([mapped, scales[0] * features, scales[1] * topics])
    weights = _ridge(dense, scales[2] * words[:, used], gold - gold.mean(), alpha)

    ends = np.cumsum([len(landmarks), features.shape[1], topics.shape[1]])
    for_landmarks, for_features, for_topics, for_words = np.split(weights, ends)
    word_weights = np.zeros(WORD_SLOTS)
    word_weights[used] = scales[2] * for_words
    return KernelRidge(
        landmarks,
        gamma,
        solve_triangular(root, for_landmarks),
        scales[0] * for_features,
        scales[1] * for_topics,
        word_weights,
        float(gold.mean()),
    )


def _word_matrix(rows: Sequence[FeatureRow]) -> Any:
    from scipy import sparse

    amounts = np.concatenate([row.word_amounts for row in rows])
    slots = np.concatenate([row.word_slots for row in rows])
    starts = np.cumsum([0, *(len(row.word_slots) for row in rows)])
    matrix = sparse.csr_matrix((amounts, slots, starts), shape=(len(rows), WORD_SLOTS))
    matrix.sum_duplicates()
    return matrix


def _scale(share: float, values: np.ndarray, n_rows: int) -> float:
    """Return the factor that brings the rows' mean squared length to `share`."""
    return float(np.sqrt(share * n_rows / (np.square(values).sum() or 1.0)))


def _ridge(dense: np.ndarray, sparse: Any, targets: np.ndarray, alpha: float) -> np.ndarray:
    """Solve a ridge regression over dense and sparse columns, without joining the two."""
    from scipy.sparse.linalg import LinearOperator, lsqr

    width = dense.shape[1]
    columns = LinearOperator(
        (len(dense), width + sparse.shape[1]),
        matvec=lambda weights: dense @ weights[:width] + sparse @ weights[width:],
        rmatvec=lambda errors: np.concatenate([errors @ dense, sparse.T @ errors]),
    )
    return lsqr(columns, targets, damp=np.sqrt(alpha), atol=1e-8, btol=1e-8)[0]
