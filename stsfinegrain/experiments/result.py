"""One model's held-out predictions on one corpus, and the figures that follow from them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy.stats import rankdata

from stsfinegrain.experiments.bootstrap import Statistic, interval, resample
from stsfinegrain.experiments.metrics import ACCURACY, METRICS, TOP1, Fold
from stsfinegrain.models.correlation import pearson

RESAMPLES = 2000
SEEN = "†"
SEEN_NOTE = f"{SEEN} Tested on sentences that it was trained on, so the figure may be too high."


@dataclass(frozen=True, eq=False)
class Result:
    """An evaluation. A figure that cannot be computed is NaN, and `undefined` says why.

    `signature` records all that could change the figures. `seen` says whether the system was
    trained on sentences that it is tested on, and `n_seen` in how many of the tested pairs; each is
    None where that is not known.
    """

    model: str
    normalizer: str
    corpus: str
    protocol: str
    signature: str
    corpus_fingerprint: str = field(repr=False)
    gold: np.ndarray = field(repr=False)
    folds: list[Fold] = field(repr=False)
    hyperparameters: dict[str, Any] = field(default_factory=dict, repr=False)
    coverage: dict[str, float] = field(default_factory=dict, repr=False)
    metric: str = "pearson"
    trained_on: str | None = None
    seen: bool | None = None
    n_seen: int | None = field(default=None, repr=False)
    seed: int | None = field(default=None, repr=False)
    groups: np.ndarray | None = field(default=None, repr=False)
    categories: list[str] | None = field(default=None, repr=False)

    @property
    def n_pairs(self) -> int:
        """The size of the corpus."""
        return len(self.gold)

    @cached_property
    def value(self) -> float:
        """The headline figure, in `metric`."""
        if self.undefined:
            return np.nan
        return METRICS[self.metric].value(self.gold, self._groups, self.folds)

    @cached_property
    def interval(self) -> tuple[float, float]:
        """A 95% bootstrap interval for `value`."""
        if self.undefined:
            return np.nan, np.nan
        return interval(resample(statistic_of([self]), RESAMPLES, seed=0), RESAMPLES)

    @property
    def chance(self) -> float:
        """The `value` of a system that does not read the texts."""
        return METRICS[self.metric].chance(self.gold, self._groups, self.folds)

    @property
    def f1(self) -> float | None:
        """Under accuracy, the F1 of the label 1."""
        if self.metric != ACCURACY.name:
            return None
        return np.nan if self.undefined else ACCURACY.f1(self.gold, self.folds)

    @property
    def by_category(self) -> dict[str, float]:
        """The top-1 accuracy of each category of questions, where they have categories."""
        if self.metric != TOP1.name or self.categories is None or self.undefined:
            return {}
        indices, credits = TOP1.pooled_credits(self.gold, self._groups, self.folds)
        found = np.array(self.categories)[indices]
        names = [name for name in dict.fromkeys(self.categories) if name in found]
        return {name: float(credits[found == name].mean()) for name in names}

    @cached_property
    def fold_pearsons(self) -> list[float]:
        """Each fold's r."""
        return [pearson(fold.predictions, self.gold[fold.test_indices]) for fold in self.folds]

    @property
    def pearson(self) -> float:
        """The mean of the folds' r."""
        return float(np.mean(self.fold_pearsons))

    @property
    def pearson_pooled(self) -> float:
        """One r over all the folds' predictions."""
        indices, predictions = self.pooled()
        return np.nan if self.undefined else pearson(predictions, self.gold[indices])

    @property
    def spearman(self) -> float:
        """The mean of the folds' rank correlations."""
        ranks = [(rankdata(f.predictions), rankdata(self.gold[f.test_indices])) for f in self.folds]
        return np.nan if self.undefined else float(np.mean([pearson(*two) for two in ranks]))

    @cached_property
    def undefined(self) -> str | None:
        """Why there is no `value`, if there is none. Folds and pairs are counted from 0."""
        for number, fold in enumerate(self.folds):
            where = f" in fold {number}" if len(self.folds) > 1 else ""
            finite = np.isfinite(fold.predictions)
            if not finite.all():
                pair = fold.test_indices[~finite][0]
                return f"the model gave no number for pair {pair}{where}, counting from 0"
            if reason := METRICS[self.metric].undefined(self.gold, fold, where):
                return reason
        return None

    def pooled(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the tested pairs' indices and their predictions, fold after fold."""
        return (
            np.concatenate([fold.test_indices for fold in self.folds]),
            np.concatenate([fold.predictions for fold in self.folds]),
        )

    @property
    def _groups(self) -> np.ndarray:
        return np.arange(len(self.gold)) if self.groups is None else self.groups


def statistic_of(results: Sequence[Result]) -> Statistic:
    """Return the `value` of results from the same folds, for resampling."""
    first = results[0]
    return METRICS[first.metric].statistic(first.gold, first._groups, [r.folds for r in results])
