"""How predictions are judged against gold scores: Pearson's r, accuracy, and top-1 accuracy."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from scipy.ndimage import uniform_filter1d

from stsfinegrain.errors import InputError
from stsfinegrain.experiments.bootstrap import Statistic
from stsfinegrain.models.correlation import pearson, varies, weighted_pearson

_ROUNDING = 1e-12  # scores that should be equal can differ in their last bits


@dataclass(frozen=True, eq=False)
class Fold:
    """The predictions for the pairs at `test_indices`, and the `params` that were learned.

    Under accuracy, a prediction from `threshold` up counts as 1.
    """

    test_indices: np.ndarray
    predictions: np.ndarray
    params: dict[str, Any] = field(default_factory=dict)
    threshold: float | None = None


class Metric(ABC):
    """One way of judging. `groups` has a number for each pair, shared by those drawn together."""

    name: ClassVar[str]
    title: ClassVar[str]
    short_title: ClassVar[str]
    needs_threshold: ClassVar[bool] = False
    least_in_a_fold: ClassVar[int] = 1

    @abstractmethod
    def value(self, gold: np.ndarray, groups: np.ndarray, folds: Sequence[Fold]) -> float:
        """Return the headline figure."""

    @abstractmethod
    def statistic(
        self, gold: np.ndarray, groups: np.ndarray, systems: Sequence[Sequence[Fold]]
    ) -> Statistic:
        """Return that figure for resampling, for systems that were tested on the same folds."""

    @abstractmethod
    def chance(self, gold: np.ndarray, groups: np.ndarray, folds: Sequence[Fold]) -> float:
        """Return what a system gets without reading the texts."""

    def undefined(self, gold: np.ndarray, fold: Fold, where: str) -> str | None:
        """Say why a fold whose predictions are all numbers has no figure, if it has none."""
        return None


class Pearson(Metric):
    """The mean of the folds' r."""

    name, title, short_title = "pearson", "Pearson r", "r"
    least_in_a_fold = 3  # the r of two pairs is always 1 or -1

    def value(self, gold: np.ndarray, groups: np.ndarray, folds: Sequence[Fold]) -> float:
        return float(np.mean([pearson(f.predictions, gold[f.test_indices]) for f in folds]))

    def statistic(
        self, gold: np.ndarray, groups: np.ndarray, systems: Sequence[Sequence[Fold]]
    ) -> Statistic:
        tests = [fold.test_indices for fold in systems[0]]
        tested = np.unique(groups[np.concatenate(tests)])
        folds = [
            (
                np.searchsorted(tested, groups[test]),
                np.array([folds[number].predictions for folds in systems]),
                gold[test],
            )
            for number, test in enumerate(tests)
        ]

        def compute(counts: np.ndarray) -> np.ndarray:
            each = [weighted_pearson(counts[:, units], x, y) for units, x, y in folds]
            return np.mean(each, axis=0)

        return Statistic(len(tested), compute)

    def chance(self, gold: np.ndarray, groups: np.ndarray, folds: Sequence[Fold]) -> float:
        return 0.0

    def undefined(self, gold: np.ndarray, fold: Fold, where: str) -> str | None:
        if not varies(gold[fold.test_indices]):
            return f"the gold scores{where} are all equal"
        if not varies(fold.predictions):
            return f"the model predicted {fold.predictions[0]:g} for every pair{where}"
        return None


class _MeanCredit(Metric):
    """A share of right answers, over all the folds together."""

    @abstractmethod
    def credits(
        self, gold: np.ndarray, groups: np.ndarray, fold: Fold
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the index of a pair for each answer in a fold, and its credit from 0 to 1."""

    def pooled_credits(
        self, gold: np.ndarray, groups: np.ndarray, folds: Sequence[Fold]
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return `credits`, fold after fold."""
        indices, credits = zip(*(self.credits(gold, groups, fold) for fold in folds), strict=True)
        return np.concatenate(indices), np.concatenate(credits)

    def value(self, gold: np.ndarray, groups: np.ndarray, folds: Sequence[Fold]) -> float:
        return float(self.pooled_credits(gold, groups, folds)[1].mean())

    def statistic(
        self, gold: np.ndarray, groups: np.ndarray, systems: Sequence[Sequence[Fold]]
    ) -> Statistic:
        each = [self.pooled_credits(gold, groups, folds) for folds in systems]
        units = np.unique(groups[each[0][0]], return_inverse=True)[1]
        sizes = np.bincount(units)
        sums = np.array([np.bincount(units, credits) for _, credits in each]).T
        return Statistic(len(sizes), lambda counts: counts @ sums / (counts @ sizes)[:, None])


class Accuracy(_MeanCredit):
    """The share of pairs on the right side of their fold's threshold."""

    name = title = short_title = "accuracy"
    needs_threshold = True

    def credits(
        self, gold: np.ndarray, groups: np.ndarray, fold: Fold
    ) -> tuple[np.ndarray, np.ndarray]:
        is_right = (fold.predictions >= fold.threshold) == gold[fold.test_indices]
        return fold.test_indices, is_right.astype(float)

    def f1(self, gold: np.ndarray, folds: Sequence[Fold]) -> float:
        """Return the F1 of the label 1, or NaN if neither side has that label."""
        said = np.concatenate([fold.predictions >= fold.threshold for fold in folds])
        true = np.concatenate([gold[fold.test_indices] == 1 for fold in folds])
        total = said.sum() + true.sum()
        return float(2 * (said & true).sum() / total) if total else np.nan

    def chance(self, gold: np.ndarray, groups: np.ndarray, folds: Sequence[Fold]) -> float:
        share = np.concatenate([gold[fold.test_indices] for fold in folds]).mean()
        return float(max(share, 1 - share))

    def undefined(self, gold: np.ndarray, fold: Fold, where: str) -> str | None:
        if fold.threshold is None or np.isnan(fold.threshold):
            return f"the model gave no number for a training pair{where}, so it has no threshold"
        return None


class Top1(_MeanCredit):
    """The share of questions whose highest score goes to a right answer. Ties share the credit."""

    name, title, short_title = "top1", "top-1 accuracy", "top-1"

    def credits(
        self, gold: np.ndarray, groups: np.ndarray, fold: Fold
    ) -> tuple[np.ndarray, np.ndarray]:
        test = fold.test_indices
        _, first, questions = np.unique(groups[test], return_index=True, return_inverse=True)
        best = np.full(len(first), -np.inf)
        np.maximum.at(best, questions, fold.predictions)
        is_top = np.isclose(fold.predictions, best[questions], rtol=_ROUNDING, atol=0)
        right, tied = np.bincount(questions, is_top * gold[test]), np.bincount(questions, is_top)
        return test[first], right / tied

    def chance(self, gold: np.ndarray, groups: np.ndarray, folds: Sequence[Fold]) -> float:
        ties = [Fold(fold.test_indices, np.ones(len(fold.test_indices))) for fold in folds]
        return self.value(gold, groups, ties)


PEARSON, ACCURACY, TOP1 = Pearson(), Accuracy(), Top1()
METRICS: dict[str, Metric] = {metric.name: metric for metric in (PEARSON, ACCURACY, TOP1)}


def get_metric(name: str) -> Metric:
    """Return the metric of that name."""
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
