"""One model's held-out predictions on one corpus, and the figures that follow from them."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from scipy.stats import rankdata

from stsfinegrain.experiments.bootstrap import interval, resampled_means
from stsfinegrain.models.correlation import pearson, varies

RESAMPLES = 2000


@dataclass(frozen=True, eq=False)
class Fold:
    """The predictions for the pairs at `test_indices`, and the `params` that were learned."""

    test_indices: np.ndarray
    predictions: np.ndarray
    params: dict[str, Any] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Result:
    """An evaluation. A figure that cannot be computed is NaN, and `undefined` says why.

    `signature` records all that could change the figures.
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

    @property
    def n_pairs(self) -> int:
        """The size of the corpus."""
        return len(self.gold)

    @cached_property
    def fold_pearsons(self) -> list[float]:
        """Each fold's r."""
        return [pearson(fold.predictions, self.gold[fold.test_indices]) for fold in self.folds]

    @property
    def pearson(self) -> float:
        """The headline figure: the mean of the folds' r."""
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
    def interval(self) -> tuple[float, float]:
        """A 95% bootstrap interval for `pearson`."""
        if self.undefined:
            return np.nan, np.nan
        folds = [(fold.test_indices, fold.predictions[None]) for fold in self.folds]
        return interval(resampled_means(self.gold, folds, RESAMPLES, seed=0), RESAMPLES)

    @cached_property
    def undefined(self) -> str | None:
        """Why there is no r, if there is none. Folds and pairs are counted from 0."""
        for number, fold in enumerate(self.folds):
            where = f" in fold {number}" if len(self.folds) > 1 else ""
            finite = np.isfinite(fold.predictions)
            if not finite.all():
                pair = fold.test_indices[~finite][0]
                return f"the model gave no number for pair {pair}{where}, counting from 0"
            if not varies(self.gold[fold.test_indices]):
                return f"the gold scores{where} are all equal"
            if not varies(fold.predictions):
                return f"the model predicted {fold.predictions[0]:g} for every pair{where}"
        return None

    def pooled(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the tested pairs' indices and their predictions, fold after fold."""
        return (
            np.concatenate([fold.test_indices for fold in self.folds]),
            np.concatenate([fold.predictions for fold in self.folds]),
        )
