"""Which pairs each fold trains and tests on, and by which metric."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv
from sklearn.utils.metadata_routing import get_routing_for_object

from stsfinegrain.data.corpora.choices import numbered
from stsfinegrain.data.corpora.corpus import Corpus
from stsfinegrain.errors import InputError, StsWarning
from stsfinegrain.experiments.metrics import ACCURACY, PEARSON, TOP1, Metric, get_metric
from stsfinegrain.experiments.signature import short_hash
from stsfinegrain.models.base import check_param, check_seed, is_between
from stsfinegrain.models.correlation import varies
from stsfinegrain.optimization.copies import copy_groups
from stsfinegrain.optimization.splitters import PaperSplit, SortedStratifiedKFold, make_splitter

PROTOCOLS = ("cv", "paper", "full", "split")
_METRIC_OF_KIND = {"graded": PEARSON, "binary": ACCURACY, "choice": TOP1}

Splits = list[tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Plan:
    """A protocol's (training, test) indices on one corpus, and a `label` for the signature.

    Pairs with the same number in `groups` are resampled as one.
    """

    protocol: str
    label: str
    splits: Splits
    metric: Metric = PEARSON
    groups: np.ndarray | None = None
    seed: int | None = None


def plan_for(
    corpus: Corpus,
    protocol: str | None = None,
    folds: int = 10,
    seed: int = 0,
    metric: str | None = None,
) -> Plan:
    """Split a corpus: by default at its fixed split if it has one, with its kind's metric."""
    chosen = metric_for(corpus, metric)
    if metric is None and chosen.needs_threshold and protocol == "full":
        message = (
            f"{corpus.name} is labelled 0 or 1, but the protocol 'full' has no training pairs to "
            "choose a threshold on. It is judged by Pearson's r; use 'cv' for accuracy."
        )
        warnings.warn(message, StsWarning, stacklevel=2)
        chosen = PEARSON
    protocol = protocol or ("split" if corpus.n_test else "cv")
    about = {"texts": corpus.texts, "groups": corpus.groups, "n_test": corpus.n_test}
    return make_plan(corpus.scores, protocol, folds, seed, metric=chosen, **about)  # type: ignore[arg-type]


def plan_for_testing(
    corpus: Corpus, training: Corpus | None, folds: int, seed: int, metric: str | None
) -> Plan:
    """Plan the test of a system that is ready, or that is fitted to another corpus.

    Only a threshold needs training pairs: the corpus's own training part, or else a `training`
    corpus of 0/1 labels, or else the other folds.
    """
    chosen = metric_for(corpus, metric)
    has_labels = training is not None and training.kind == "binary"
    if corpus.n_test or (chosen.needs_threshold and not has_labels):
        return plan_for(corpus, None, folds, seed, metric)
    groups = _groups(corpus.scores, corpus.texts, corpus.groups, chosen)[0]
    _check_size(len(corpus), groups, 1, chosen)
    return Plan("test", "full", [(np.arange(0), np.arange(len(corpus)))], chosen, groups, seed)


def metric_for(corpus: Corpus, name: str | None) -> Metric:
    """Return the metric of that name, or else the one for the corpus's kind."""
    return _METRIC_OF_KIND[corpus.kind] if name is None else get_metric(name)


def make_plan(
    gold: np.ndarray,
    protocol: str = "cv",
    folds: int = 10,
    seed: int = 0,
    cv: Any = None,
    *,
    metric: Metric = PEARSON,
    texts: Sequence[tuple[str, str]] = (),
    groups: np.ndarray | None = None,
    n_test: int = 0,
) -> Plan:
    """Split by a named protocol or, given `cv`, as scikit-learn would with that.

    No fold trains on a copy of a pair that it tests, if the `texts` are given.
    """
    if protocol not in PROTOCOLS:
        raise InputError(f"Unknown protocol '{protocol}'. Choose from: {', '.join(PROTOCOLS)}.")
    check_seed("seed", seed)
    groups, copies = _groups(gold, texts, groups, metric)
    if isinstance(cv, PaperSplit):
        protocol, folds, cv = "paper", cv.n_splits, None
    everything = np.arange(len(gold))

    if cv is not None:
        splits = _custom_splits(cv, gold, groups)
        protocol = "custom"
        label = "custom-" + short_hash([(a.tolist(), b.tolist()) for a, b in splits])
    elif protocol == "split":
        if not n_test:
            raise InputError(
                "This corpus has no fixed split. Use the protocol 'cv', or give the training "
                "pairs as --corpus and the test pairs as --test."
            )
        label, splits = "split", [(everything[:-n_test], everything[-n_test:])]
    elif protocol == "full":
        if metric.needs_threshold:
            raise InputError(
                f"{metric.title} needs training pairs to choose a threshold on, and the protocol "
                "'full' has none. Use the protocol 'cv'."
            )
        _check_size(len(gold), groups, 1, metric)
        label, splits = "full", [(everything[:0], everything)]
    else:
        check_param("folds", folds, is_between(folds, 2, np.inf, int), "2 folds or more")
        _check_size(len(gold), groups, folds, metric)
        label = f"paper-{folds}" if protocol == "paper" else f"cv-{folds}-seed-{seed}"
        splits = list(make_splitter(protocol, folds, seed).split(gold, gold, groups))

    if groups is not None:
        label += "-grouped-" + short_hash(groups.tolist())[:6]
    if protocol == "custom":
        _check_whole_questions(splits, groups if metric is TOP1 else None)
    if copies is not None and protocol != "full":
        splits = _without_copies(splits, copies)
    return Plan(protocol, label, splits, metric, groups, seed)


def _groups(
    gold: np.ndarray, texts: Sequence[tuple[str, str]], given: np.ndarray | None, metric: Metric
) -> tuple[np.ndarray | None, np.ndarray | None]:
    """Check that the gold scores suit the metric, and return the groups and the copies."""
    if len(gold) >= PEARSON.least_in_a_fold and not varies(gold):
        raise InputError(
            f"All gold scores are equal ({gold[0]:g}), so nothing can correlate with them. "
            "Give pairs with different scores."
        )
    if metric is not PEARSON and len(others := gold[(gold != 0) & (gold != 1)]):
        raise InputError(
            f"{metric.title} needs gold scores of 0 or 1, and here is one of {others[0]:g}. "
            "Use the metric 'pearson'."
        )
    if metric is TOP1:
        given = numbered(a for a, _ in texts) if given is None else given
        rights, sizes = np.bincount(given, gold), np.bincount(given)
        if (is_no_choice := ((rights == 0) | (rights == sizes))[given]).any():
            raise InputError(
                f"The question of pair {is_no_choice.argmax() + 1} lacks a right answer or a wrong "
                "one. Give each candidate in a row of its own, with the question as the first text."
            )
    copies = copy_groups(texts)
    return copies if given is None else given, copies


def _custom_splits(cv: Any, gold: np.ndarray, groups: np.ndarray | None) -> Splits:
    splitter, everything = check_cv(cv), np.arange(len(gold))
    takes_groups = isinstance(splitter, SortedStratifiedKFold) or bool(
        get_routing_for_object(splitter).consumes("split", ["groups"])
    )
    given = (everything if groups is None else groups) if takes_groups else None
    splits = [(everything[a], everything[b]) for a, b in splitter.split(everything, gold, given)]
    if not splits or any(np.isin(test, train).any() for train, test in splits):
        raise InputError("`cv` must give folds whose test pairs are not trained on.")
    return splits


def _check_whole_questions(splits: Splits, questions: np.ndarray | None) -> None:
    if questions is not None and any(
        np.isin(questions, questions[test]).sum() != len(test) for _, test in splits
    ):
        raise InputError("`cv` separates the candidates of a question. Use one such as GroupKFold.")


def _without_copies(splits: Splits, copies: np.ndarray) -> Splits:
    """Say that there are copies, and drop from training those that the split itself left there."""
    kept = [(train[~np.isin(copies[train], copies[test])], test) for train, test in splits]
    n_repeats = len(copies) - len(np.unique(copies))
    message = (
        f"{n_repeats:,} of {len(copies):,} pairs {'repeats' if n_repeats == 1 else 'repeat'} "
        "another, perhaps in swapped order. No fold trains on a copy of a pair that it tests."
    )
    warnings.warn(message, StsWarning, stacklevel=3)
    return kept


def _check_size(n_pairs: int, groups: np.ndarray | None, folds: int, metric: Metric) -> None:
    n_units = n_pairs if groups is None else len(np.unique(groups))
    possible = n_units // metric.least_in_a_fold
    if possible >= folds or (folds == 1 and n_pairs >= metric.least_in_a_fold):
        return
    advice = [
        "Give more pairs.",
        "Use --protocol full with an unsupervised model, or give more pairs.",
        f"Use --folds {possible} or fewer, or --protocol full with an unsupervised model.",
    ]
    units = "pairs" if groups is None else "questions" if metric is TOP1 else "distinct pairs"
    what = f"{folds} folds, which need" if folds > 1 else "a correlation, which needs"
    raise InputError(
        f"{n_units} {units} are too few for {what} {folds * metric.least_in_a_fold}. "
        + advice[min(possible, 2)]
    )
