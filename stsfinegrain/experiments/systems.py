"""Models and scorers as systems: the tasks that each needs on a plan, and the result they give."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from stsfinegrain.data.corpus import Corpus, load_corpus
from stsfinegrain.data.tasks import CORPORA
from stsfinegrain.errors import InputError, ResourceError
from stsfinegrain.experiments.metrics import Fold, best_threshold
from stsfinegrain.experiments.protocols import Plan
from stsfinegrain.experiments.result import Result
from stsfinegrain.experiments.runner import Predictions, Task, Training
from stsfinegrain.experiments.signature import (
    DIGITS,
    Record,
    model_record,
    preprocessing_record,
    scorer_record,
    short_hash,
    versioned,
)
from stsfinegrain.models.adapters import plain_value
from stsfinegrain.models.base import Blend, SimilarityModel
from stsfinegrain.optimization.copies import pair_hashes
from stsfinegrain.optimization.splitters import SIDES
from stsfinegrain.preprocessing.pairs import Pairs, coverage
from stsfinegrain.scoring.scorer import Scorer

_MOST_PAIRS_PER_STEP = 256  # a minute or two of the slowest scorer's work
_FEWEST_PAIRS_PER_STEP, _STEPS = 16, 16


class Pending(NamedTuple):
    """A `result` without folds, which is enough to label it, and how to `finish` it."""

    result: Result
    tasks: list[Task]
    finish: Callable[[Predictions], Result]


@dataclass(frozen=True, eq=False)
class Prepared:
    """A corpus's pairs, as one preprocessor made them."""

    pairs: Pairs

    @cached_property
    def record(self) -> Record:
        """The preprocessing's part of a record."""
        return preprocessing_record(self.pairs)

    def steps(self, record: Record) -> list[Pairs]:
        """Return the pairs in slices for a network or a plug-in, which may be slow, or else whole.

        Slices show progress, share the cores, and are kept one by one.
        """
        return self._slices if record.keys() & {"files", "code"} else [self.pairs]

    @cached_property
    def _slices(self) -> list[Pairs]:
        size = np.clip(-(-len(self.pairs) // _STEPS), _FEWEST_PAIRS_PER_STEP, _MOST_PAIRS_PER_STEP)
        return [self.pairs[start : start + size] for start in range(0, len(self.pairs), size)]


@dataclass(frozen=True, eq=False)
class ModelSystem:
    """An unfitted model, with the function that gives its pairs for a corpus."""

    model: SimilarityModel
    prepared: Callable[[Corpus], Prepared]

    @cached_property
    def _record(self) -> Record:
        return model_record(self.model)

    def schedule(self, plan: Plan, training: Plan | None = None) -> Pending:
        """Fit in each fold of a plan or, given another corpus's `training` plan, once to that."""
        if (model := self.model.for_protocol(plan.protocol)) is not self.model:
            return replace(self, model=model).schedule(plan, training)
        prepared, record, tags = self.prepared(plan.corpus), self._record, model.model_tags
        about: dict[str, Any] = {"seen": False}
        if training and (tags.supervised or plan.borrows_threshold):
            record = record | {"training": self._identify(training)}
        if not tags.supervised:
            tasks, folds = _unfitted(self._predict_all, plan, training)
        elif training:
            tasks, folds = self._fitted_once(record, plan, training)
            about = {"trained_on": training.corpus.name, **_seen(plan.count_seen(training.hashes))}
        else:
            tasks, folds = self._fitted_in_folds(plan)
            about |= {"trained_on": plan.corpus.name, **_leak(plan)}

        result = blank_result(
            plan,
            record | prepared.record,
            training,
            normalizer="" if tags.reads_texts else prepared.record["normalizer"],
            hyperparameters={k: plain_value(v) for k, v in model.get_params(False).items()},
            **about,
        )

        def finish(done: Predictions) -> Result:
            shares = {} if tags.reads_texts else coverage(prepared.pairs)
            return replace(result, folds=folds(done), coverage=shares)

        return Pending(result, tasks, finish)

    def _identify(self, training: Plan) -> str:
        corpus, groups = training.corpus, training.inner_groups
        hashes = corpus.fingerprint[:DIGITS] + self.prepared(corpus).record["tokens"]
        return hashes if groups is None else hashes + short_hash(groups.tolist())

    def _predict_all(self, corpus: Corpus) -> "_Whole":
        prepared = self.prepared(corpus)
        record = versioned(self._record | prepared.record | {"corpus": corpus.fingerprint})
        tasks = [
            Task(record, str(number), self.model, pairs, to_prepare=[pairs])
            for number, pairs in enumerate(prepared.steps(record))
        ]
        return [(task, at) for task in tasks for at in range(len(task.pairs))]

    def _fitted_once(self, record: Record, plan: Plan, training: Plan) -> "_Work":
        source, tested = self.prepared(training.corpus), self.prepared(plan.corpus)
        record = versioned(record | source.record | {"threshold": str(plan.borrows_threshold)})
        gold, groups = training.corpus.scores, training.inner_groups
        fit = Training(source.pairs, gold, groups, plan.borrows_threshold)
        steps = source.steps(record) + tested.steps(record)
        part = str([plan.corpus.fingerprint, tested.record])
        task = Task(record, part, self.model, tested.pairs, fit, steps)
        return [task], lambda done: plan.deal(done[task.key])

    def _fitted_in_folds(self, plan: Plan) -> "_Work":
        if not len(plan.splits[0][0]):
            raise InputError(
                f'{self._record["model"]} learns from gold scores, and `protocol="full"` holds '
                'none out. Use `protocol="cv"`, or an unsupervised model such as word-overlap.'
            )
        needs_threshold = plan.metric.kind == "binary"
        if isinstance(self.model, Blend) and not needs_threshold:
            return self._blended(self.model.members(), plan)
        prepared, gold, groups = self.prepared(plan.corpus), plan.corpus.scores, plan.inner_groups
        record, pairs = versioned(self._record | prepared.record | plan.record), prepared.pairs
        steps, tested = prepared.steps(record), {}
        tasks = []
        for number, (train, test) in enumerate(plan.splits):
            inner = None if groups is None else groups[train]
            fit = Training(pairs[train], gold[train], inner, needs_threshold)
            tasks.append(Task(record, str(number), self.model, pairs[test], fit, steps))
            tested[tasks[-1].key] = test
        return tasks, lambda done: [replace(done[k], test_indices=i) for k, i in tested.items()]

    def _blended(self, members: Sequence[tuple[float, SimilarityModel]], plan: Plan) -> "_Work":
        """Run a blend as its members, so that it shares their folds with other runs."""
        weights = [weight for weight, _ in members]
        parts = [replace(self, model=member)._fitted_in_folds(plan) for _, member in members]

        def folds(done: Predictions) -> list[Fold]:
            return [
                Fold(same[0].test_indices, np.dot(weights, [fold.predictions for fold in same]))
                for same in zip(*(of_member(done) for _, of_member in parts), strict=True)
            ]

        return [task for tasks, _ in parts for task in tasks], folds


@dataclass(frozen=True, eq=False)
class ScorerSystem:
    """A ready scorer. It scores a pair once, however many corpora hold that pair."""

    name: str
    scorer: Scorer
    _places: dict[tuple[str, str], tuple[Task, int]] = field(default_factory=dict)

    @cached_property
    def _record(self) -> Record:
        return scorer_record(self.scorer)

    def schedule(self, plan: Plan, training: Plan | None = None) -> Pending:
        """Test it. A threshold is chosen on `training` if the plan has no pairs for one."""
        record = {"model": self.name, **self._record}
        if training and plan.borrows_threshold:
            record["training"] = training.corpus.fingerprint[:DIGITS]
        scales = {tuple(self.scorer.scale), tuple(plan.corpus.scale)}
        on_scale = scales == {(0, 5)} and plan.corpus.known_as != "qrev.sr"  # it counts errors
        about = {"trained_on": self.scorer.corpus, "on_scale": on_scale, **self._overlap(plan)}
        result = blank_result(plan, record, training, **about)
        tasks, folds = _unfitted(self._predict_all, plan, training)
        return Pending(result, tasks, lambda done: replace(result, folds=folds(done)))

    def _predict_all(self, corpus: Corpus) -> "_Whole":
        new = [pair for pair in dict.fromkeys(corpus.texts) if pair not in self._places]
        for start in range(0, len(new), _MOST_PAIRS_PER_STEP):
            part = new[start : start + _MOST_PAIRS_PER_STEP]
            task = Task(versioned(self._record), short_hash(part), self.scorer, part)
            self._places.update((pair, (task, at)) for at, pair in enumerate(part))
        return [self._places[pair] for pair in corpus.texts]

    def _overlap(self, plan: Plan) -> dict[str, Any]:
        """Tell what it has seen by its hashes, or else by its corpus's fingerprint or name."""
        if self._hashes is not None:
            return _seen(plan.count_seen(self._hashes))
        name, corpus = self.scorer.corpus, plan.corpus
        if self.scorer.corpus_fingerprint == corpus.fingerprint:
            return _seen(len(plan.tested))
        names = {name, CORPORA[name].has_sentences_of} if name in CORPORA else {name}
        is_named = (
            not self.scorer.corpus_fingerprint and {corpus.name, corpus.known_as or ""} & names
        )
        return {"seen": True if is_named else None}

    @cached_property
    def _hashes(self) -> np.ndarray | None:
        """Those that the scorer holds, or those of its named corpus if that is on this machine."""
        known = CORPORA.get(self.scorer.corpus)
        with suppress(ResourceError):
            if self.scorer.seen is None and known and all(file.find() for file in known.downloads):
                return pair_hashes(load_corpus(self.scorer.corpus).texts)
        return self.scorer.seen


_Whole = list[tuple[Task, int]]  # for each pair, the task that scores it and its position there
_Work = tuple[list[Task], Callable[[Predictions], list[Fold]]]


def blank_result(plan: Plan, record: Record, training: Plan | None = None, **about: Any) -> Result:
    """Return a system's result on a plan, as yet without folds."""
    corpus = plan.corpus
    return Result(
        model=record["model"],
        normalizer=about.pop("normalizer", ""),
        corpus=corpus.name,
        protocol=plan.protocol,
        record=versioned(record | plan.record),
        corpus_fingerprint=corpus.fingerprint,
        gold=corpus.scores,
        folds=[],
        metric=plan.metric.name,
        seed=plan.seed,
        groups=plan.groups,
        questions=plan.questions,
        categories=corpus.categories,
        withhold=corpus.withhold | (training or plan).corpus.withhold,
        source=corpus,
        **about,
    )


def _unfitted(predict_all: Callable[[Corpus], _Whole], plan: Plan, training: Plan | None) -> _Work:
    """What learns nothing is asked once for each pair, whatever the folds are."""
    lender = training.corpus if training and plan.borrows_threshold else None
    places, lent = predict_all(plan.corpus), predict_all(lender) if lender else []
    tasks = {id(task): task for task, _ in places + lent}

    def folds(done: Predictions) -> list[Fold]:
        found = {identity: done[task.key] for identity, task in tasks.items()}

        def gathered(wanted: Iterable[tuple[Task, int]]) -> np.ndarray:
            return np.array([found[id(task)].predictions[at] for task, at in wanted])

        threshold = best_threshold(gathered(lent), lender.scores) if lender else None
        params = found[id(places[0][0])].params
        return plan.deal(Fold(np.arange(len(places)), gathered(places), params, threshold))

    return list(tasks.values()), folds


def _seen(n_seen: int) -> dict[str, Any]:
    return {"seen": n_seen > 0, "n_seen": n_seen}


def _leak(plan: Plan) -> dict[str, Any]:
    """Mark a figure if the folds of a user's corpus leave tested texts among the training pairs."""
    if plan.corpus.known_as or not plan.n_shared:
        return {}
    if plan.side is None or plan.protocol != "cv":
        return _seen(plan.n_shared)
    new, known = SIDES[plan.side], SIDES[1 - plan.side]
    return _seen(plan.n_shared) | {"holds_for": f"new {new} texts against known {known} texts"}
