"""Models and scorers in a run: the tasks that each needs, and its result."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from sklearn.base import clone

from stsfinegrain.data.corpus import Corpus, load_corpus
from stsfinegrain.data.tasks import CORPORA
from stsfinegrain.errors import InputError, ResourceError
from stsfinegrain.experiments import signature
from stsfinegrain.experiments.checkpoints import Done
from stsfinegrain.experiments.metrics import Fold, best_threshold
from stsfinegrain.experiments.protocols import Plan
from stsfinegrain.experiments.result import Result
from stsfinegrain.experiments.runner import Task, Training, slices, writes
from stsfinegrain.experiments.signature import DIGITS, Record, key_of, short_hash, versioned
from stsfinegrain.models.adapters import code_of, plain_value, tuned_params
from stsfinegrain.models.base import Blend, SimilarityModel
from stsfinegrain.optimization.copies import pair_hashes
from stsfinegrain.optimization.splitters import SIDES
from stsfinegrain.plugins import blaming
from stsfinegrain.preprocessing.pairs import Pairs, coverage
from stsfinegrain.scoring.scorer import Scorer

_Work = tuple[list[Task], Callable[[Done], list[Fold]]]


class Pending(NamedTuple):
    """A `result` without folds, which is enough to label it, and how to `finish` it."""

    result: Result
    tasks: list[Task]
    finish: Callable[[Done], Result]


@dataclass(frozen=True, eq=False)
class Prepared:
    """A corpus's pairs, as one preprocessor made them."""

    pairs: Pairs

    @cached_property
    def record(self) -> Record:
        """The preprocessing's part of a record."""
        return signature.preprocessing_record(self.pairs)

    def steps(self, record: Record) -> list[Pairs]:
        """Return the pairs in the slices in which a model with that record prepares them."""
        return [self.pairs[part] for part in slices(len(self.pairs), record)]


@dataclass(frozen=True, eq=False)
class ModelSystem:
    """An unfitted model, with the function that gives its pairs for a corpus."""

    model: SimilarityModel
    prepared: Callable[[Corpus], Prepared]

    @cached_property
    def _record(self) -> Record:
        return signature.model_record(self.model)

    @cached_property
    def _asked(self) -> SimilarityModel:
        with blaming(*code_of(self.model)):
            return clone(self.model).spooling()

    def schedule(self, plan: Plan, training: Plan | None = None) -> Pending:
        """Fit in each fold of a plan or, given another corpus's `training` plan, once to that."""
        if (model := self.model.for_protocol(plan.protocol)) is not self.model:
            return replace(self, model=model).schedule(plan, training)
        prepared, record, tags = self.prepared(plan.corpus), self._record, model.model_tags
        about: dict[str, Any] = {"seen": False}
        if training and (tags.supervised or plan.borrows_threshold):
            corpus, groups = training.corpus, training.inner_groups
            hashes = corpus.fingerprint[:DIGITS] + self.prepared(corpus).record["tokens"]
            hashes += "" if groups is None else short_hash(groups.tolist())
            record = record | {"training": hashes}
        if not tags.supervised:
            tasks, folds = _unfitted(self._ask, plan, training, self._asked.learned)
        elif training:
            tasks, folds = self._fitted_once(record, plan, training)
            about = {"trained_on": training.corpus.name, **_seen(plan.count_seen(training.hashes))}
        else:
            tasks, folds = self._fitted_in_folds(plan)
            about |= {"trained_on": plan.corpus.name, **_leak(plan)}
        about["normalizer"] = "" if tags.reads_texts else prepared.record["normalizer"]
        params = model.get_params(False) | tuned_params(model)
        about["hyperparameters"] = {name: plain_value(value) for name, value in params.items()}
        result = blank_result(plan, record | prepared.record, training, **about)

        def finish(done: Done) -> Result:
            shares = {} if tags.reads_texts else coverage(prepared.pairs)
            return replace(result, folds=folds(done), coverage=shares)

        return Pending(result, tasks, finish)

    def _ask(self, corpus: Corpus) -> Task:
        record, pairs, model = versioned(self._record), self.prepared(corpus).pairs, self._asked
        keys = [signature.pair_key(record, pair, model.model_tags.reads_texts) for pair in pairs]
        return Task(record, keys, model, pairs, None, [pairs] * writes(model, "prepare"))

    def _fitted_once(self, record: Record, plan: Plan, training: Plan) -> _Work:
        source, tested = self.prepared(training.corpus), self.prepared(plan.corpus)
        record = versioned(record | source.record | {"threshold": str(plan.borrows_threshold)})
        gold, groups = training.corpus.scores, training.inner_groups
        fit = Training(source.pairs, gold, groups, plan.borrows_threshold)
        steps = source.steps(record) + tested.steps(record)
        key = key_of(record, plan.corpus.fingerprint, tested.record)
        task = Task(record, [key], self.model, tested.pairs, fit, steps)
        return [task], lambda done: plan.deal(_fold(task, range(len(task.pairs)), done))

    def _fitted_in_folds(self, plan: Plan) -> _Work:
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
        steps, tasks = prepared.steps(record), []
        for number, (train, test) in enumerate(plan.splits):
            inner = None if groups is None else groups[train]
            fit = Training(pairs[train], gold[train], inner, needs_threshold)
            tasks.append(
                Task(record, [key_of(record, number)], self.model, pairs[test], fit, steps)
            )
        tested = list(zip(tasks, plan.splits, strict=True))
        return tasks, lambda done: [_fold(task, test, done) for task, (_, test) in tested]

    def _blended(self, members: Sequence[tuple[float, SimilarityModel]], plan: Plan) -> _Work:
        """Run a blend as its members, so that it shares their folds with other runs."""
        weights = [weight for weight, _ in members]
        parts = [replace(self, model=member)._fitted_in_folds(plan) for _, member in members]

        def folds(done: Done) -> list[Fold]:
            return [
                Fold(same[0].test_indices, np.dot(weights, [fold.predictions for fold in same]))
                for same in zip(*(of_member(done) for _, of_member in parts), strict=True)
            ]

        return [task for tasks, _ in parts for task in tasks], folds


@dataclass(frozen=True, eq=False)
class ScorerSystem:
    """A ready scorer, under a name."""

    name: str
    scorer: Scorer

    @cached_property
    def _record(self) -> Record:
        return signature.scorer_record(self.scorer)

    def schedule(self, plan: Plan, training: Plan | None = None) -> Pending:
        """Test it. A threshold is chosen on `training` if the plan has no pairs for one."""
        record = {"model": self.name, **self._record}
        if training and plan.borrows_threshold:
            record["training"] = training.corpus.fingerprint[:DIGITS]
        scales = {tuple(self.scorer.scale), tuple(plan.corpus.scale)}
        on_scale = scales == {(0, 5)} and plan.corpus.known_as != "qrev.sr"  # it counts errors
        about = {"trained_on": self.scorer.corpus, "on_scale": on_scale, **self._overlap(plan)}
        result = blank_result(plan, record, training, **about)
        tasks, folds = _unfitted(self._ask, plan, training, dict)
        return Pending(result, tasks, lambda done: replace(result, folds=folds(done)))

    def _ask(self, corpus: Corpus) -> Task:
        record = versioned({"model": self.scorer.model, **self._record})
        keys = [key_of(record, pair) for pair in corpus.texts]
        return Task(record, keys, self.scorer, corpus.texts, parallel="itself")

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


def answers_to(task: Task, done: Done) -> np.ndarray:
    """Return what a system that learns nothing has said of each of a task's pairs."""
    return np.array([done[key] for key in task.keys])


def _fold(task: Task, indices: Any, done: Done) -> Fold:
    return Fold.from_json(done[task.keys[0]] | {"test_indices": indices})


def _unfitted(ask: Callable, plan: Plan, training: Plan | None, learned: Callable) -> _Work:
    """What learns nothing is asked once for each pair, whatever the folds are."""
    lender = training.corpus if training and plan.borrows_threshold else None
    tasks = [ask(corpus) for corpus in (plan.corpus, lender) if corpus]

    def folds(done: Done) -> list[Fold]:
        found = [answers_to(task, done) for task in tasks]
        threshold = best_threshold(found[1], lender.scores) if lender else None
        return plan.deal(Fold(np.arange(len(plan.corpus)), found[0], dict(learned()), threshold))

    return tasks, folds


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
