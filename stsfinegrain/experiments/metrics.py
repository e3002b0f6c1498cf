"""How predictions are judged against gold scores, and the bootstrap of any such figure."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar, NamedTuple

import numpy as np
from scipy.ndimage import uniform_filter1d

from stsfinegrain.errors import InputError
from stsfinegrain.models.correlation import pearson, varies, weighted_pearson

ROUNDING = 1e-12  # scores that should be equal can differ in their last bits
_DRAWS_PER_STEP = 1 << 21

# From how often each tested group is drawn, with a row for each resample, to each system's figure.
Statistic = Callable[[np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class Fold:
    """One fold's held-out predictions.

    Args:
        test_indices: The tested pairs, counted from 0.
        predictions: A score for each of them.
        params: What the model learned.
        threshold: Under accuracy, the lowest prediction that counts as 1.
    """

    test_indices: np.ndarray
    predictions: np.ndarray
    params: dict[str, Any] = field(default_factory=dict)
    threshold: float | None = None

    @classmethod
    def from_json(cls, stored: dict[str, Any]) -> "Fold":
        """Build a fold from its `stored` fields."""
        indices, threshold = np.array(stored["test_indices"], int), stored.get("threshold")
        predictions = np.array(stored["predictions"], float).reshape(indices.shape)
        return cls(indices, predictions, stored["params"], threshold and float(threshold))


class Gold(NamedTuple):
    """Each pair's gold score and, under top-1 accuracy, the number of its question."""

    scores: np.ndarray
    questions: Any = None


class Metric(ABC):
    """One way of judging, for a `kind` of gold scores as `Corpus` names them."""

    name: ClassVar[str]
    kind: ClassVar[str]
    title: ClassVar[str]
    short_title: ClassVar[str]
    least_in_a_fold: ClassVar[int] = 1

    @abstractmethod
    def value(self, gold: Gold, folds: Sequence[Fold]) -> float:
        """Return the headline figure."""

    @abstractmethod
    def statistic(
        self, gold: Gold, groups: np.ndarray, systems: Sequence[Sequence[Fold]]
    ) -> Statistic:
        """Return that figure for resampling, for systems that were tested on the same folds."""

    @abstractmethod
    def chance(self, gold: Gold, folds: Sequence[Fold]) -> float:
        """Return what a system gets without reading the texts."""

    def undefined(self, gold: Gold, fold: Fold, where: str) -> str | None:
        """Say why a fold whose predictions are all numbers has no figure, if it has none."""
        return None


class Pearson(Metric):
    """The mean of the folds' r."""

    name, kind, title, short_title = "pearson", "graded", "Pearson r", "r"
    least_in_a_fold = 3  # the r of two pairs is always 1 or -1

    def value(self, gold: Gold, folds: Sequence[Fold]) -> float:
        return float(np.mean([pearson(f.predictions, gold.scores[f.test_indices]) for f in folds]))

    def statistic(
        self, gold: Gold, groups: np.ndarray, systems: Sequence[Sequence[Fold]]
    ) -> Statistic:
        folds = [
            (groups[test], np.array([fold.predictions for fold in same]), gold.scores[test])
            for same in zip(*systems, strict=True)
            for test in [same[0].test_indices]
        ]
        return lambda counts: np.mean(
            [weighted_pearson(counts[:, drawn], x, y) for drawn, x, y in folds], axis=0
        )

    def chance(self, gold: Gold, folds: Sequence[Fold]) -> float:
        return 0.0

    def undefined(self, gold: Gold, fold: Fold, where: str) -> str | None:
        if not varies(gold.scores[fold.test_indices]):
            return f"the gold scores{where} are all equal"
        if not varies(fold.predictions):
            return f"the model predicted {fold.predictions[0]:g} for every pair{where}"
        return None


class _MeanCredit(Metric):
    """A share of right answers, over all the folds together."""

    @abstractmethod
    def _fold_credits(self, gold: Gold, fold: Fold) -> tuple[np.ndarray, np.ndarray]: ...

    def credits(self, gold: Gold, folds: Sequence[Fold]) -> tuple[np.ndarray, np.ndarray]:
        """Return the index of a pair for each answer, and that answer's credit from 0 to 1."""
        indices, credits = zip(*(self._fold_credits(gold, fold) for fold in folds), strict=True)
        return np.concatenate(indices), np.concatenate(credits)

    def value(self, gold: Gold, folds: Sequence[Fold]) -> float:
        return float(self.credits(gold, folds)[1].mean())

    def statistic(
        self, gold: Gold, groups: np.ndarray, systems: Sequence[Sequence[Fold]]
    ) -> Statistic:
        each = [self.credits(gold, folds) for folds in systems]
        drawn = groups[each[0][0]]
        sizes, sums = np.bincount(drawn), np.array([np.bincount(drawn, c) for _, c in each]).T
        return lambda counts: counts @ sums / (counts @ sizes)[:, None]


class Accuracy(_MeanCredit):
    """The share of pairs on the right side of their fold's threshold."""

    name = title = short_title = "accuracy"
    kind = "binary"

    def _fold_credits(self, gold: Gold, fold: Fold) -> tuple[np.ndarray, np.ndarray]:
        is_right = (fold.predictions >= fold.threshold) == gold.scores[fold.test_indices]
        return fold.test_indices, is_right.astype(float)

    def f1(self, gold: Gold, folds: Sequence[Fold]) -> float:
        """Return the F1 of the label 1, or NaN if neither side has that label."""
        indices, is_right = self.credits(gold, folds)
        hits, errors = 2 * is_right @ gold.scores[indices], len(indices) - is_right.sum()
        return float(hits / (hits + errors)) if hits + errors else np.nan

    def chance(self, gold: Gold, folds: Sequence[Fold]) -> float:
        share = np.concatenate([gold.scores[fold.test_indices] for fold in folds]).mean()
        return float(max(share, 1 - share))

    def undefined(self, gold: Gold, fold: Fold, where: str) -> str | None:
        if fold.threshold is None or np.isnan(fold.threshold):
            return f"the model gave no number for a training pair{where}, so it has no threshold"
        return None


class Top1(_MeanCredit):
    """The share of questions whose highest score goes to a right answer. Ties share the credit."""

    name, kind, title, short_title = "top1", "choice", "top-1 accuracy", "top-1"

    def _fold_credits(self, gold: Gold, fold: Fold) -> tuple[np.ndarray, np.ndarray]:
        test = fold.test_indices
        _, first, asked = np.unique(gold.questions[test], return_index=True, return_inverse=True)
        best = np.full(len(first), -np.inf)
        np.maximum.at(best, asked, fold.predictions)
        is_top = np.isclose(fold.predictions, best[asked], rtol=ROUNDING, atol=0)
        right, tied = np.bincount(asked, is_top * gold.scores[test]), np.bincount(asked, is_top)
        return test[first], right / tied

    def chance(self, gold: Gold, folds: Sequence[Fold]) -> float:
        return self.value(gold, [Fold(f.test_indices, np.ones(len(f.test_indices))) for f in folds])


PEARSON, ACCURACY, TOP1 = Pearson(), Accuracy(), Top1()
METRICS: dict[str, Metric] = {metric.name: metric for metric in (PEARSON, ACCURACY, TOP1)}


def get_metric(name: str | None, kind: str) -> Metric:
    """Return the metric of that name, or else the first for a kind of gold scores."""
    if name is None:
        return next(metric for metric in METRICS.values() if metric.kind == kind)
    if name not in METRICS:
        raise InputError(f"Unknown metric '{name}'. Choose from: {', '.join(METRICS)}.")
    return METRICS[name]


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


def bootstrap(statistic: Statistic, n_groups: int, resamples: int, seed: int) -> np.ndarray:
    """Draw groups with replacement. Return a row for each resample, and a column for each system.

    Every system meets the same draws. A resample that leaves a figure undefined is left out, and
    if most do, all are.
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
