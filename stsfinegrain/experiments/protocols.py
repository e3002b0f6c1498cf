"""From a corpus to folds: which pairs each trains and tests on, and by which metric."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv
from sklearn.utils.metadata_routing import get_routing_for_object

from stsfinegrain._typing import PathLike
from stsfinegrain.data.corpus import Corpus
from stsfinegrain.data.pairs import numbered
from stsfinegrain.errors import InputError, warn
from stsfinegrain.experiments.metrics import PEARSON, Fold, Metric, best_threshold, get_metric
from stsfinegrain.experiments.signature import DIGITS, Record, short_hash
from stsfinegrain.io.atomic import write_text
from stsfinegrain.models.checks import check_range, check_seed
from stsfinegrain.models.correlation import varies
from stsfinegrain.optimization.copies import copy_groups, pair_hashes
from stsfinegrain.optimization.splitters import (
    SIDES,
    PaperSplit,
    SortedStratifiedKFold,
    linked_groups,
    make_splitter,
)

PROTOCOLS = ("cv", "paper", "full", "split")
_GROUPS_TO_RESAMPLE = 5  # in a fold; with fewer, many resamples leave its r undefined

Splits = list[tuple[np.ndarray, np.ndarray]]


@dataclass(frozen=True)
class Plan:
    """A protocol's (training, test) indices on one corpus, and a `label` for the signature.

    Pairs with the same number in `groups` stay in one fold, and are resampled as one. With
    `inner_groups`, so they do in the folds inside a fit. `side` is set where shared texts link too
    many pairs, and only the texts of that side are held out. `hashes` has those of the texts.
    """

    corpus: Corpus
    protocol: str
    metric: Metric
    seed: int
    hashes: np.ndarray
    splits: Splits
    groups: np.ndarray | None = None
    inner_groups: np.ndarray | None = None
    questions: np.ndarray | None = None
    side: int | None = None
    label: str = "full"

    @property
    def record(self) -> Record:
        """Its part of a result's record."""
        metric = {} if self.metric is PEARSON else {"metric": self.metric.name}
        return {"corpus": self.corpus.fingerprint[:DIGITS], "folds": self.label, **metric}

    @property
    def borrows_threshold(self) -> bool:
        """Whether it needs a threshold, and has no training pairs of its own to choose one on."""
        return self.metric.kind == "binary" and not len(self.splits[0][0])

    @cached_property
    def tested(self) -> np.ndarray:
        """The pairs that some fold tests."""
        return np.unique(np.concatenate([test for _, test in self.splits]))

    def count_seen(self, hashes: np.ndarray) -> int:
        """Count the tested pairs that have a text with one of these hashes."""
        return int(np.isin(self.hashes[self.tested], hashes).any(axis=1).sum())

    @cached_property
    def n_shared(self) -> int:
        """The number of tested pairs that share a text with their own fold's training pairs."""
        shared = [b[np.isin(self.hashes[b], self.hashes[a]).any(axis=1)] for a, b in self.splits]
        return len(np.unique(np.concatenate(shared)))

    def deal(self, whole: Fold) -> list[Fold]:
        """Deal a prediction for every pair to the folds. Their training pairs give a threshold."""
        folds, found, threshold = [], whole.predictions, whole.threshold
        for train, test in self.splits:
            if self.metric.kind == "binary" and len(train):
                threshold = best_threshold(found[train], self.corpus.scores[train])
            folds.append(Fold(test, found[test], whole.params, threshold))
        return folds


def make_plan(
    corpus: Corpus,
    protocol: str | None = None,
    folds: int = 10,
    seed: int = 0,
    metric: str | None = None,
    cv: Any = None,
) -> Plan:
    """Split by a protocol, by default the corpus's fixed split or `cv`, or with the splitter `cv`.

    The corpus's kind chooses the default metric. No fold trains on a copy of a pair that it tests.
    """
    protocol = protocol or ("split" if corpus.n_test else "cv")
    if protocol not in PROTOCOLS:
        raise InputError(f"Unknown protocol '{protocol}'. Choose from: {', '.join(PROTOCOLS)}.")
    if isinstance(cv, PaperSplit):
        protocol, folds, cv = "paper", cv.n_splits, None
    protocol, chosen = protocol if cv is None else "custom", get_metric(metric, corpus.kind)
    if protocol == "full" and chosen.kind == "binary":
        problem = 'Accuracy needs training pairs for its threshold, and `protocol="full"` has none.'
        if metric is not None:
            raise InputError(f'{problem} Use `protocol="cv"`.')
        warn(f"{problem} {corpus.name} is judged by Pearson's r.")
        chosen = PEARSON
    plan, everything = _whole(corpus, protocol, chosen, seed), np.arange(len(corpus))
    units = everything if plan.groups is None else plan.groups

    if protocol == "full":
        label, splits = "full", plan.splits
    elif protocol == "custom":
        splits = _custom_splits(cv, corpus.scores, units)
        label = "custom-" + short_hash([(a.tolist(), b.tolist()) for a, b in splits])
    elif protocol == "split":
        if not corpus.n_test:
            raise InputError(
                'This corpus has no fixed split. Use `protocol="cv"`, or give the training pairs '
                "as `corpora=` and the test pairs as `tests=`."
            )
        label, splits = "split", [(everything[: -corpus.n_test], everything[-corpus.n_test :])]
    else:
        folds = _possible_folds(plan, folds)
        label = f"paper-{folds}" if protocol == "paper" else f"cv-{folds}-seed-{seed}"
        splits = list(make_splitter(protocol, folds, seed).split(units, corpus.scores, units))

    if (asked := plan.questions) is not None and any(
        np.isin(asked, asked[test]).sum() != len(test) for _, test in splits
    ):
        raise InputError(
            "A fold separates the candidates of a question. Keep them in one group, and use a "
            "splitter that takes groups."
        )
    if plan.groups is not None:
        label += "-grouped-" + short_hash(units.tolist())[:6]
    return replace(plan, label=label, splits=_without_leaks(plan, splits))


def testing_plan(
    corpus: Corpus, training: Corpus | None, folds: int, seed: int, metric: str | None = None
) -> Plan:
    """Plan the test of a system that is ready, or that is fitted to another corpus.

    Only a threshold needs training pairs: the corpus's own training part, or else a `training`
    corpus of 0/1 labels, or else the other folds.
    """
    chosen, has_labels = get_metric(metric, corpus.kind), training and training.kind == "binary"
    if corpus.n_test or (chosen.kind == "binary" and not has_labels):
        return make_plan(corpus, None, folds, seed, metric)
    return _whole(corpus, "test", chosen, seed)


def training_plan(corpus: Corpus) -> Plan:
    """Return a whole corpus as one to fit to, which must be neither constant nor tiny."""
    return _whole(corpus, "full", PEARSON, 0)


def export_folds(plan: Plan, path: PathLike) -> None:
    """Write a `fold, pair` row for each test pair, counted from 0. A fold trains on all others."""
    rows = [(number, pair) for number, (_, test) in enumerate(plan.splits) for pair in test]
    lines = (f"{fold}\t{pair}\n" for fold, pair in [("fold", "pair"), *rows])
    write_text(path, "".join(lines), plan.corpus.withhold)


def _whole(corpus: Corpus, protocol: str, metric: Metric, seed: int) -> Plan:
    """Group a corpus's pairs, and test them all in one fold."""
    check_seed("seed", seed)
    _check_gold(corpus.scores, metric)
    hashes, everything = pair_hashes(corpus.texts), np.arange(len(corpus))
    by_first_text, groups, side = numbered(a for a, _ in corpus.texts), corpus.groups, None
    is_choice = "choice" in (corpus.kind, metric.kind)
    if groups is None and is_choice:
        groups = by_first_text
    questions = None
    if metric.kind == "choice":
        questions = by_first_text if corpus.kind == "choice" else groups
        _check_questions(corpus.scores, questions)

    # The folds of the paper and of the published corpora never change, so stored results compare.
    is_chosen = groups is not None and not (
        (is_choice or corpus.known_as) and np.array_equal(groups, by_first_text)
    )
    is_fixed = protocol == "paper" or (corpus.known_as and not is_chosen)
    if not (is_fixed or is_chosen):
        groups, side = linked_groups(hashes, 0 if is_choice else None)
    elif groups is None:
        groups = copy_groups(hashes)
    inner, splits = None if is_fixed else groups, [(everything[:0], everything)]
    return Plan(corpus, protocol, metric, seed, hashes, splits, groups, inner, questions, side)


def _check_gold(gold: np.ndarray, metric: Metric) -> None:
    if len(gold) < metric.least_in_a_fold:
        raise InputError(f"{len(gold)} pairs are too few for a correlation. Give 3 or more.")
    if len(gold) >= PEARSON.least_in_a_fold and not varies(gold):
        raise InputError(
            f"All gold scores are equal ({gold[0]:g}), so nothing can correlate with them. "
            "Give pairs with different scores."
        )
    if metric.kind != "graded" and len(others := gold[(gold != 0) & (gold != 1)]):
        raise InputError(
            f"{metric.title} needs gold scores of 0 or 1, and here is one of {others[0]:g}. "
            'Use `metric="pearson"`.'
        )


def _check_questions(gold: np.ndarray, questions: Any) -> None:
    rights, sizes = np.bincount(questions, gold), np.bincount(questions)
    if (is_no_choice := ((rights == 0) | (rights == sizes))[questions]).any():
        raise InputError(
            f"The question of pair {is_no_choice.argmax() + 1} lacks a right answer or a wrong "
            "one. Give each candidate in a row of its own, with the question as the first text."
        )


def _possible_folds(plan: Plan, folds: int) -> int:
    """Refuse more folds than the pairs can fill. Where only the groups cannot, use fewer."""
    check_range("folds", folds, 2, kind=int)
    least, n_pairs = plan.metric.least_in_a_fold, len(plan.corpus)
    n_groups = n_pairs if plan.groups is None else len(np.unique(plan.groups))
    if n_groups >= least * folds:
        return folds
    what = f"{n_groups} pairs" if plan.groups is None else f"{n_groups} groups of pairs"
    problem, possible = f"{what} are too few for {folds} folds", n_groups // least
    if possible < 2 or n_pairs < least * folds:
        advice = f"Use `folds={possible}` or fewer" if possible > 1 else "Give more"
        raise InputError(f'{problem}. {advice}, or `protocol="full"` with an unsupervised model.')
    fewer = possible if least == 1 else max(2, n_groups // _GROUPS_TO_RESAMPLE)
    warn(f"{plan.corpus.name}: {problem}, so there are {fewer}.")
    return fewer


def _custom_splits(cv: Any, gold: np.ndarray, groups: np.ndarray) -> Splits:
    splitter, everything = check_cv(cv), np.arange(len(gold))
    takes_groups = isinstance(splitter, SortedStratifiedKFold) or bool(
        get_routing_for_object(splitter).consumes("split", ["groups"])
    )
    found = splitter.split(everything, gold, groups if takes_groups else None)
    splits = [(everything[train], everything[test]) for train, test in found]
    if not splits or any(np.isin(test, train).any() for train, test in splits):
        raise InputError("`cv=` must give folds whose test pairs are not trained on.")
    return splits


def _without_leaks(plan: Plan, splits: Splits) -> Splits:
    """Say how pairs are linked, and drop from training what the split itself left there."""
    hashes, groups, copies, notes = plan.hashes, plan.inner_groups, copy_groups(plan.hashes), []
    if copies is not None:
        splits = [(train[~np.isin(copies[train], copies[test])], test) for train, test in splits]
        n_repeats = len(copies) - len(np.unique(copies))
        notes.append(
            f"{n_repeats:,} of {len(copies):,} pairs {'repeats' if n_repeats == 1 else 'repeat'} "
            "another, perhaps in swapped order. No fold trains on a copy of a pair that it tests."
        )
    if plan.protocol == "cv" and plan.side is not None:
        splits = [(a[~np.isin(hashes[a], hashes[b, plan.side]).any(axis=1)], b) for a, b in splits]
        notes.append(
            f"Shared texts link too many pairs of {plan.corpus.name} to keep apart, so the folds "
            f"hold out only the {SIDES[plan.side]} texts."
        )
    elif plan.protocol == "cv" and groups is not None and np.any(groups != copies):
        sizes = f"{len(groups):,} pairs of {plan.corpus.name} form {groups.max() + 1:,} groups"
        notes.append(f"The {sizes}. Each stays in one fold, and is resampled as one.")
    for note in notes if plan.protocol != "full" else ():
        warn(note)
    return splits
