"""Fitting the ensemble's regressors with scikit-learn, and keeping only their arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import sparse
from scipy.linalg import cholesky, solve_triangular
from scipy.sparse.linalg import LinearOperator, lsqr
from sklearn.ensemble import ExtraTreesRegressor
from sklearn.preprocessing import StandardScaler
from sklearn.utils.extmath import randomized_svd

from stsfinegrain.models.ensemble.feature_sets import Description, FeatureSet, describe_all
from stsfinegrain.models.ensemble.features import WORD_SLOTS
from stsfinegrain.models.ensemble.regressor import (
    Forest,
    KernelRidge,
    Projection,
    Regressor,
    rbf_kernel,
)
from stsfinegrain.preprocessing.pairs import Pair

_MOST_LANDMARKS = 1500  # beyond these the kernel is approximated, so that fitting stays linear
_GAMMA = 0.25
_TREES = 100
_COMPONENTS = 32
# How much of the gold scores' variance each part may explain, against the RBF kernel's 1.
_MEASURES, _TOPICS, _WORDS = 0.1, 0.04, 0.1


def fit_regressor(
    feature_sets: Sequence[FeatureSet],
    pairs: Sequence[Pair],
    gold: np.ndarray,
    *,
    alpha: float,
    forest_share: float,
    seed: int,
) -> Regressor:
    """Fit both regressors to the pairs' features."""
    rows = describe_all(feature_sets, pairs)
    scaler = StandardScaler()
    measures = scaler.fit_transform([row.measures for row in rows])
    width, projection = measures.shape[1], None
    if len(rows[0].states):  # their components together weigh as much as the measures
        projection = _fit_projection(rows, width, seed)
        measures, width = np.hstack([measures, projection.transform(rows)]), 2 * width
    trees = ExtraTreesRegressor(_TREES, min_samples_leaf=3, max_features=1 / 3, random_state=seed)
    return Regressor(
        scaler.mean_,
        scaler.scale_,
        _fit_ridge(measures, rows, gold, _GAMMA / width, alpha, seed),
        flatten_forest(trees.fit(measures, gold)),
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


def _fit_projection(rows: Sequence[Description], variance: float, seed: int) -> Projection:
    """Find the states' principal axes, scaled so that the components' variances add up as given."""
    states = np.array([row.states for row in rows], float)
    means = states.mean(axis=0)
    _, lengths, axes = randomized_svd(states - means, _COMPONENTS, random_state=seed)
    return Projection(means, axes.T * _scale(variance, lengths, len(rows)))


def _fit_ridge(
    measures: np.ndarray,
    rows: Sequence[Description],
    gold: np.ndarray,
    gamma: float,
    alpha: float,
    seed: int,
) -> KernelRidge:
    """Fit one ridge regression over Nyström features and the three linear parts."""
    landmarks = np.random.default_rng(seed).permutation(measures)[:_MOST_LANDMARKS]
    root = cholesky(rbf_kernel(landmarks, landmarks, gamma) + 1e-6 * np.eye(len(landmarks)))
    mapped = solve_triangular(root, rbf_kernel(measures, landmarks, gamma).T, trans="T").T

    topics = np.array([row.topics for row in rows], float)
    words = _word_matrix(rows)
    used = np.unique(words.indices)
    scales = [
        _scale(share, values, len(rows))
        for share, values in ((_MEASURES, measures), (_TOPICS, topics), (_WORDS, words.data))
    ]
    dense = np.hstack([mapped, scales[0] * measures, scales[1] * topics])
    weights = _ridge(dense, scales[2] * words[:, used], gold - gold.mean(), alpha)

    ends = np.cumsum([len(landmarks), measures.shape[1], topics.shape[1]])
    for_landmarks, for_measures, for_topics, for_words = np.split(weights, ends)
    word_weights = np.zeros(WORD_SLOTS)
    word_weights[used] = scales[2] * for_words
    return KernelRidge(
        landmarks,
        gamma,
        solve_triangular(root, for_landmarks),
        scales[0] * for_measures,
        scales[1] * for_topics,
        word_weights,
        float(gold.mean()),
    )


def _word_matrix(rows: Sequence[Description]) -> sparse.csr_matrix:
    amounts = np.concatenate([row.word_amounts for row in rows])
    slots = np.concatenate([row.word_slots for row in rows])
    starts = np.cumsum([0, *(len(row.word_slots) for row in rows)])
    matrix = sparse.csr_matrix((amounts, slots, starts), shape=(len(rows), WORD_SLOTS))
    matrix.sum_duplicates()
    return matrix


def _scale(share: float, values: np.ndarray, n_rows: int) -> float:
    """Return the factor that brings the rows' mean squared length to `share`."""
    return float(np.sqrt(share * n_rows / (np.square(values).sum() or 1.0)))


def _ridge(
    dense: np.ndarray, few: sparse.csr_matrix, wanted: np.ndarray, alpha: float
) -> np.ndarray:
    """Solve a ridge regression over dense and sparse columns, without joining the two."""
    width = dense.shape[1]
    columns = LinearOperator(
        (len(dense), width + few.shape[1]),
        matvec=lambda weights: dense @ weights[:width] + few @ weights[width:],
        rmatvec=lambda errors: np.concatenate([errors @ dense, few.T @ errors]),
    )
    return lsqr(columns, wanted, damp=np.sqrt(alpha), atol=1e-8, btol=1e-8)[0]
