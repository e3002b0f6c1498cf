"""How predictions are judged against gold scores, and the bootstrap of any such figure."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from stsfinegrain.errors import InputError

ROUNDING = 1e-12  # scores that should be equal can differ in their last bits
_DRAWS_PER_STEP = 1 << 21


@dataclass(frozen=True, eq=False)
class Fold:
    """One fold's held-out predictions.

    Args:
        test_indices: The tested pairs, counted from 0.
        predictions: A score for each of them.
        params: What the model learned.
        threshold: Under accuracy, the lowest prediction that counts as 1.
        relevances: In a search task, each query's best relevance in a table that lacks the right
            row of every second query. The predictions are then reciprocal ranks.
    """

    test_indices: np.ndarray
    predictions: np.ndarray
    params: dict[str, Any] = field(default_factory=dict)
    threshold: float | None = None
    relevances: list[float] | None = None

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Fold":
        """Build a fold from its `stored` fields."""
        indices, threshold = np.array(stored["test_indices"], int), stored.get("threshold")
        predictions = np.array(stored["predictions"], float).reshape(indices.shape)
        optional = threshold and float(threshold), stored.get("relevances")
        return cls(indices, predictions, stored["params"], *optional)


class Metric(NamedTuple):
    """One way of judging, for a `kind` of gold scores as `Corpus` names them."""

    name: str
    kind: str
    title: str
    short_title: str
    least_in_a_fold: int = 1


PEARSON = Metric("pearson", "graded", "Pearson r", "r", 3)  # the r of two pairs is 1 or -1
_FOR_PAIRS = (
    PEARSON,
    Metric("spearman", "graded", "Spearman rho", "rho", 3),
    Metric("accuracy", "binary", "accuracy", "accuracy"),
    Metric("top1", "choice", "top-1 accuracy", "top-1"),
)
SEARCH = Metric("search", "search", "top-1 accuracy", "top-1")
METRICS = {metric.name: metric for metric in (*_FOR_PAIRS, SEARCH)}


def get_metric(name: str | None, kind: str) -> Metric:
    """Return the metric of that name, or else the first for a kind of gold scores."""
    for metric in _FOR_PAIRS:
        if metric.name == name or (name is None and metric.kind == kind):
            return metric
    choices = ", ".join(metric.name for metric in _FOR_PAIRS)
    raise InputError(f"Unknown metric '{name}'. Choose from: {choices}.")


def top1_credits(
    predictions: np.ndarray, gold: np.ndarray, questions: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each question's first pair, and the share of its best-scored ones that are right."""
    _, first, asked = np.unique(questions, return_index=True, return_inverse=True)
    best = np.full(len(first), -np.inf)
    np.maximum.at(best, asked, predictions)
    is_top = np.isclose(predictions, best[asked], rtol=ROUNDING, atol=0)
    return first, np.bincount(asked, is_top * gold) / np.bincount(asked, is_top)


def weighted_spearman(weights: np.ndarray, found: np.ndarray, gold: np.ndarray) -> np.ndarray:
    """Like `weighted_pearson`. Each row of `weights` ranks anew, with a pair as often as drawn."""

    def centred_ranks(values: np.ndarray) -> np.ndarray:
        order = np.argsort(values)
        below = np.pad(weights[:, order].cumsum(axis=1), [(0, 0), (1, 0)])
        first, last = (np.searchsorted(values[order], values, side) for side in ("left", "right"))
        ranks = below[:, first] + below[:, last] - below[:, -1:]
        with np.errstate(invalid="ignore", divide="ignore"):
            return weights**0.5 * ranks / np.sqrt((weights * ranks**2).sum(axis=1, keepdims=True))

    y = centred_ranks(gold)
    return np.transpose([(centred_ranks(x) * y).sum(axis=1) for x in found])


def best_threshold(predictions: np.ndarray, labels: np.ndarray) -> float:
    """Return the threshold where the accuracy, smoothed over the predictions' ranks, is highest.

    The raw maximum jumps with single pairs. That ties the folds' errors together, and doubles the
    false alarms of a comparison. Labels that a threshold can separate are still separated. A NaN
    among the predictions gives NaN.

    >>> best_threshold(np.array([0.1, 0.9, 0.3, 0.7]), np.array([0, 1, 0, 1]))
    0.5
    """
    if not np.isfinite(predictions).all():
        return np.nan
    values, ranks, counts = np.unique(predictions, return_inverse=True, return_counts=True)
    # Raising the threshold past a pair gains a 0 or loses a 1. Tied pairs share that evenly.
    steps = np.repeat(np.bincount(ranks, 1 - 2 * labels) / counts, counts)
    width = int(1.25 * min(labels.sum(), len(labels) - labels.sum()) ** 0.8) | 1
    curve = np.cumsum(np.pad(steps, width, constant_values=(1, -1)))
    smoothed = uniform_filter1d(uniform_filter1d(curve, width), width)
    gains = smoothed[width - 1 + np.concatenate([[0], np.cumsum(counts)])]
    above = np.nextafter(values, np.inf)
    cuts = [values[0], *np.maximum((values[:-1] + values[1:]) / 2, above[:-1]), above[-1]]
    best = np.flatnonzero(gains >= gains.max() - 1e-9)
    return float(cuts[best[len(best) // 2]])


def bootstrap(statistic: Callable, n_groups: int, resamples: int, seed: int) -> np.ndarray:
    """Draw groups with replacement. Return a row for each resample, and a column for each system.

    The `statistic` makes those rows of how often each group is drawn, so every system meets the
    same draws. A resample that leaves a figure undefined is left out, and if most do, all are.
    """
    random, step, figures = np.random.default_rng(seed), max(1, _DRAWS_PER_STEP // n_groups), []
    for done in range(0, resamples, step):
        size = min(step, resamples - done)
        draws = random.integers(n_groups, size=(size, n_groups))
        draws += n_groups * np.arange(size)[:, None]
        counts = np.bincount(draws.ravel(), minlength=draws.size).reshape(draws.shape)
        figures.append(statistic(counts.astype(float)))
    found = np.concatenate(figures)
    found = found[np.isfinite(found).all(axis=1)]
    return found if 2 * len(found) >= resamples else found[:0]


def interval(values: np.ndarray) -> tuple[float, float]:
    """Return the middle 95% of the values, or NaN if there are none."""
    low, high = np.quantile(values, [0.025, 0.975]) if len(values) else (np.nan, np.nan)
    return float(low), float(high)
