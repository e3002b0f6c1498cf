"""One system's held-out predictions on one corpus, the figures that follow, and its label."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import PureWindowsPath
from typing import Any, TypeVar

import numpy as np
from scipy.stats import rankdata
from sklearn.metrics import f1_score, roc_auc_score

from stsfinegrain.data.corpus import Corpus
from stsfinegrain.experiments import metrics
from stsfinegrain.experiments.metrics import METRICS, Fold
from stsfinegrain.models.correlation import pearson, varies, weighted_pearson
from stsfinegrain.preprocessing.preprocessor import Preprocessor

Item = TypeVar("Item")

RESAMPLES = 2000
SEEN = "†"
SEEN_NOTE = f"{SEEN} Tested on sentences that it was trained on, so the figure may be too high."
FIGURES = {
    "f1": "F1",
    "rmse": "RMSE",
    "bias": "bias",
    "mrr": "MRR",
    "no_answer_auc": "no-answer AUC",
}
_OPTIONS = [name for name in Preprocessor().get_params() if name != "normalizer"]


@dataclass(frozen=True, eq=False, repr=False)
class Result:
    """An evaluation. A figure that cannot be computed is NaN, and `undefined` says why.

    A figure that does not apply, such as `f1` on graded scores, is None.

    Args:
        model, hyperparameters, normalizer, corpus, protocol, metric, seed: What was run.
        record: All that could change the figures, by name.
        corpus_fingerprint: A hash of the corpus's texts and scores.
        gold: Each pair's gold score.
        folds: The held-out predictions.
        coverage: The share of the tokens that each opened resource knows.
        trained_on: The corpus that the system learned from.
        seen, n_seen: Whether it was trained on sentences that it is tested on, and in how many of
            the tested pairs. Each is None where that is not known.
        holds_for: What the figure holds for, if the folds could not hold out every text.
        on_scale: Whether the system is a ready scorer, and it and the corpus have the STS scale.
        groups, questions, categories: For each pair, the number of the group that it is resampled
            with, the number of its question, and that question's kind.
        withhold: The permission bits that a file of it must lack.
        source: The corpus, for its texts. It is not stored.
    """

    model: str
    normalizer: str
    corpus: str
    protocol: str
    record: dict[str, str]
    corpus_fingerprint: str
    gold: np.ndarray
    folds: list[Fold]
    hyperparameters: dict[str, Any] = field(default_factory=dict)
    coverage: dict[str, float] = field(default_factory=dict)
    metric: str = "pearson"
    trained_on: str | None = None
    seen: bool | None = None
    n_seen: int | None = None
    holds_for: str | None = None
    on_scale: bool = False
    seed: int | None = None
    groups: np.ndarray | None = None
    questions: np.ndarray | None = None
    categories: list[str] | None = None
    withhold: int = 0
    source: Corpus | None = None

    def __repr__(self) -> str:
        return f"<Result: {self.model} on {self.corpus}, {self.protocol}, {self.metric}>"

    @property
    def signature(self) -> str:
        """The `record` on one line."""
        return "|".join(f"{name}={value}" for name, value in self.record.items())

    @property
    def n_pairs(self) -> int:
        """The size of the corpus."""
        return len(self.gold)

    @property
    def kind(self) -> str:
        """The kind of gold scores that its metric judges."""
        return METRICS[self.metric].kind

    @cached_property
    def value(self) -> float:
        """The headline figure, in `metric`."""
        if self.undefined:
            return np.nan
        is_graded = self.kind == "graded"
        return getattr(self, self.metric) if is_graded else float(self._credits()[1].mean())

    @cached_property
    def interval(self) -> tuple[float, float]:
        """A 95% bootstrap interval for `value`."""
        return metrics.interval(np.empty(0) if self.undefined else resample([self], RESAMPLES))

    @property
    def chance(self) -> float:
        """The `value` of a system that does not read the texts."""
        if self.kind == "choice":
            return float(self._credits(np.ones_like)[1].mean())
        share = float(self.gold[self.pooled()[0]].mean())
        rows = int(self.record.get("rows", 1))
        return {"graded": 0.0, "binary": max(share, 1 - share), "search": 1 / rows}[self.kind]

    @property
    def f1(self) -> float | None:
        """Under accuracy, the F1 of the label 1."""
        if self.kind != "binary" or self.undefined:
            return np.nan if self.kind == "binary" else None
        said = np.concatenate([fold.predictions >= fold.threshold for fold in self.folds])
        return float(f1_score(self.gold[self.pooled()[0]], said, zero_division=np.nan))

    @property
    def rmse(self) -> float | None:
        """For a scorer on the STS scale, the root of the mean squared error."""
        return float(np.sqrt(np.mean(self._errors**2))) if self.on_scale else None

    @property
    def bias(self) -> float | None:
        """For a scorer on the STS scale, the mean of score less gold."""
        return float(self._errors.mean()) if self.on_scale else None

    @property
    def mrr(self) -> float | None:
        """In a search task, the mean reciprocal rank of the right row, or of 0 beyond the tenth."""
        return float(self.pooled()[1].mean()) if self.kind == "search" else None

    @property
    def no_answer_auc(self) -> float | None:
        """How well the best relevance tells the queries whose right row is there from the rest."""
        found = np.array(self.folds[0].relevances or [], float)
        if not (len(found) and np.isfinite(found).all()):
            return np.nan if len(found) else None
        return float(roc_auc_score(np.arange(len(found)) % 2 == 0, found))

    @property
    def by_category(self) -> dict[str, float]:
        """The top-1 accuracy of each category of questions, where they have categories."""
        if self.kind != "choice" or self.categories is None or self.undefined:
            return {}
        indices, credits = self._credits()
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
            if len(lacking := fold.test_indices[~np.isfinite(fold.predictions)]):
                return f"the model gave no number for pair {lacking[0]}{where}, counting from 0"
            if self.kind == "graded" and not varies(self.gold[fold.test_indices]):
                return f"the gold scores{where} are all equal"
            if self.kind == "graded" and not varies(fold.predictions):
                return f"the model predicted {fold.predictions[0]:g} for every pair{where}"
            if self.kind == "binary" and (fold.threshold is None or np.isnan(fold.threshold)):
                return (
                    f"the model gave no number for a training pair{where}, so it has no threshold"
                )
        return None

    def pooled(self) -> tuple[np.ndarray, np.ndarray]:
        """Return the tested pairs' indices and their predictions, fold after fold."""
        return (
            np.concatenate([fold.test_indices for fold in self.folds]),
            np.concatenate([fold.predictions for fold in self.folds]),
        )

    @property
    def _errors(self) -> np.ndarray:
        indices, predictions = self.pooled()
        return predictions - self.gold[indices]

    def _credits(self, changed: Callable = np.asarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the index of a pair for each answer, and that answer's credit from 0 to 1."""
        each = []
        for fold in self.folds:
            test, found, gold = fold.test_indices, changed(fold.predictions), self.gold
            if self.questions is not None:
                first, credits = metrics.top1_credits(found, gold[test], self.questions[test])
                each.append((test[first], credits))
            else:  # a search is right where its reciprocal rank is 1
                threshold = 1 if self.kind == "search" else fold.threshold
                each.append((test, 1.0 * ((found >= threshold) == gold[test])))
        indices, credits = map(np.concatenate, zip(*each, strict=True))
        return indices, credits


def resample(results: Sequence[Result], resamples: int, seed: int = 0) -> np.ndarray:
    """Bootstrap the `value` of results from the same folds, by the first one's tested groups."""
    first = results[0]
    groups = np.arange(first.n_pairs) if first.groups is None else first.groups
    tested = np.unique(groups[first.pooled()[0]])
    groups = np.searchsorted(tested, groups)
    correlate = weighted_pearson if first.metric == "pearson" else metrics.weighted_spearman

    def mean_correlation(counts: np.ndarray) -> np.ndarray:
        figures = []
        for same in zip(*(result.folds for result in results), strict=True):
            test, found = same[0].test_indices, np.array([fold.predictions for fold in same])
            figures.append(correlate(counts[:, groups[test]], found, first.gold[test]))
        return np.mean(figures, axis=0)

    def mean_credit(counts: np.ndarray) -> np.ndarray:
        each = [result._credits() for result in results]
        drawn = groups[each[0][0]]
        sums = np.array([np.bincount(drawn, credits) for _, credits in each]).T
        return counts @ sums / (counts @ np.bincount(drawn))[:, None]

    statistic = mean_correlation if first.kind == "graded" else mean_credit
    return metrics.bootstrap(statistic, len(tested), resamples, seed)


def figures_of(result: Result) -> dict[str, float]:
    """Return those of the further `FIGURES` that a result has."""
    return {name: value for name in FIGURES if (value := getattr(result, name)) is not None}


def grouped(items: Iterable[Item], key: Callable[[Item], Hashable]) -> list[list[Item]]:
    """Return the items that have the same key, in order of appearance."""
    groups: dict[Hashable, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return list(groups.values())


def told_apart(results: Sequence[Result]) -> list[Result]:
    """Return an object of its own for each result, and a name of its own for each corpus."""
    names = Counter(name for name, _ in {(r.corpus, r.corpus_fingerprint) for r in results})
    counts = Counter(results)
    return [
        replace(r, corpus=r.corpus + f" ({r.corpus_fingerprint[:6]})" * (names[r.corpus] > 1))
        if names[r.corpus] > 1 or counts[r] > 1
        else r
        for r in results
    ]


def labels_of(results: Sequence[Result], *, with_normalizer: bool = True) -> dict[Result, str]:
    """Label each result with its model and the settings in which it differs from its neighbours.

    A system keeps its label from one corpus or seed to the next.
    """
    details = {result: _details(result) for result in results}
    differing: dict[str, dict[str, None]] = {result.model: {} for result in results}
    for same in grouped(results, lambda r: (run_of(r), r.model, "scorer" in r.record)):
        names = dict.fromkeys(name for result in same for name in details[result])
        varied = (name for name in names if len({details[r].get(name) for r in same}) > 1)
        differing[same[0].model] |= dict.fromkeys(varied)
    short = _short_names({value for found in details.values() for value in found.values()})
    has_normalizers = with_normalizer and len({r.normalizer for r in results} - {""}) > 1
    models = {result.model for result in results if "scorer" not in result.record}

    labels = {}
    for r, found in details.items():
        parts = [r.normalizer] if has_normalizers and r.normalizer else []
        parts += ["scorer"] if "scorer" in r.record and r.model in models else []
        parts += [f"{name}={short[found[name]]}" for name in differing[r.model] if name in found]
        labels[r] = r.model + (f" ({', '.join(parts)})" if parts else "")
    for same in grouped(results, lambda r: (run_of(r), r.normalizer, labels[r])):
        for number, result in enumerate(same, 1):
            labels[result] += f" #{number}" * (len(same) > 1)
    return labels


def run_of(result: Result) -> tuple[str, int | None]:
    """Return what the rows of one corpus and one seed share."""
    return result.corpus_fingerprint, result.seed


def _details(result: Result) -> dict[str, str]:
    record = result.record
    details = {name: record[name] for name in _OPTIONS if name in record}
    if "code" not in record or "params" in record:  # a function or an estimator has no short name
        details |= {name: str(value) for name, value in result.hyperparameters.items()}
    if "training" in record and "scorer" not in record:
        details["trained_on"] = result.trained_on or record["training"][:6]
    return details


def _short_names(values: set[str]) -> dict[str, str]:
    """Cut a path, or an encoder's name, to its last part where that is enough."""
    ends = {value: PureWindowsPath(value).name or value for value in values}
    counts = Counter(ends.values())
    return {value: end if counts[end] == 1 else value for value, end in ends.items()}
