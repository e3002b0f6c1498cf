"""A row of a run: the tasks that it needs, and how their folds become its result."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from stsfinegrain.errors import InputError
from stsfinegrain.experiments.jobs import FitEachFold, FitOnce, Job, ReadyScorer, Score, Split
from stsfinegrain.experiments.metrics import Fold, best_threshold
from stsfinegrain.experiments.overlap import hashes_of_corpus, seen_by_name, text_hashes
from stsfinegrain.experiments.result import Result
from stsfinegrain.experiments.signature import (
    make_signature,
    model_fields,
    scorer_fields,
    short_hash,
)
from stsfinegrain.experiments.trials import Target, Trial
from stsfinegrain.experiments.workers import Key, Task
from stsfinegrain.models.adapters import Adapter, model_name, plain_value
from stsfinegrain.models.base import Blend, SimilarityModel
from stsfinegrain.preprocessing.coverage import coverage
from stsfinegrain.preprocessing.pairs import Pairs

_PAIRS_PER_PART = 256  # a minute or two of the slowest scorer's work

Done = dict[Key, Fold]
Jobs = dict[Hashable, Job]
_Place = tuple[Task, int]  # the task that scores a pair, and the pair's position in it


@dataclass(frozen=True)
class Entry:
    """`blank` is the result without folds, which is enough to label it before anything has run."""

    blank: Result
    tasks: list[Task]
    finish: Callable[[Done], Result]


def model_entries(cells: Sequence[tuple[SimilarityModel, Trial]]) -> list[Entry]:
    """Plan each model on its trial. Those that are fitted to the same corpus share that fit."""
    jobs: Jobs = {}
    fields = {id(model): _fields(model) for model, _ in cells}
    return [_model_entry(model, fields[id(model)], trial, jobs) for model, trial in cells]


def _fields(model: SimilarityModel) -> dict[str, Any]:
    return model_fields(model_name(model), model)


def _model_entry(given: SimilarityModel, fields: dict[str, Any], trial: Trial, jobs: Jobs) -> Entry:
    plan, training = trial.plan, trial.training
    if given.supervised and not training and not len(plan.splits[0][0]):
        raise InputError(
            f"{model_name(given)} learns from gold scores, and the protocol 'full' holds none out. "
            "Use the protocol 'cv', or an unsupervised model such as word-overlap."
        )
    if (model := given.for_protocol(plan.protocol)) is not given:
        fields = _fields(model)

    about: dict[str, Any] = {"seen": False}
    if model.supervised:
        about["trained_on"] = (training or trial).target.name
        if training:
            texts = (text for pair in training.target.texts for text in pair)
            about |= trial.target.overlap(text_hashes(texts))
    if not (model.supervised or trial.target.borrows_threshold):
        training = None
    fitted_to = {}
    if training:
        fitted_to = {
            "training": training.target.fingerprint[:12] + training.preprocessing["tokens"]
        }
    signature = make_signature(fields, fitted_to, trial.preprocessing, trial.target.fields)

    is_one_pass = len(plan.splits) == 1 or plan.metric.needs_threshold
    if training or (is_one_pass and not model.supervised):
        tasks, folds = _fit_once(model, fields | fitted_to, trial, training, jobs)
    else:
        tasks, folds = _fit_each_fold(model, fields, trial)
    reads_texts = isinstance(model, Adapter) and model.reads_texts
    blank = trial.target.result(
        model_name(model),
        signature,
        "" if reads_texts else trial.preprocessing["normalizer"],
        hyperparameters={k: plain_value(v) for k, v in model.get_params(False).items()},
        **about,
    )

    def finish(done: Done) -> Result:
        shares = {} if reads_texts else coverage(trial.pairs)
        return replace(blank, folds=folds(done), coverage=shares)

    return Entry(blank, tasks, finish)


def _fit_each_fold(
    model: SimilarityModel, fields: dict[str, Any], trial: Trial
) -> tuple[list[Task], Callable[[Done], list[Fold]]]:
    """A blend is run as its members, so that it shares their folds with other runs."""
    splits, needs_threshold = trial.plan.splits, trial.plan.metric.needs_threshold
    parts = [(1.0, model, fields)]
    if isinstance(model, Blend) and not needs_threshold:
        parts = [(weight, member, _fields(member)) for weight, member in model.members()]
    tasks, weights = [], []
    for weight, part, part_fields in parts:
        job = FitEachFold(part, trial.pairs, needs_threshold)
        signature = make_signature(part_fields, trial.preprocessing, trial.target.fields)
        weights.append((signature, weight))
        for number, (train, test) in enumerate(splits):
            tasks.append(Task((signature, number), job, Split(train, trial.gold[train], test)))

    def fold(done: Done, number: int) -> Fold:
        if len(weights) == 1 and weights[0][1] == 1:
            return done[weights[0][0], number]
        weighted = [weight * done[part, number].predictions for part, weight in weights]
        return Fold(splits[number][1], np.sum(weighted, axis=0))

    return tasks, lambda done: [fold(done, number) for number in range(len(splits))]


def _fit_once(
    model: SimilarityModel, fields: dict[str, Any], trial: Trial, training: Trial | None, jobs: Jobs
) -> tuple[list[Task], Callable[[Done], list[Fold]]]:
    """Predict for every pair in one step, whatever the folds are."""
    target, borrows = trial.target, trial.target.borrows_threshold
    pairs, scores = (training.pairs, training.gold) if training else (Pairs([]), np.empty(0))
    job = jobs.setdefault((id(model), id(pairs), borrows), FitOnce(model, pairs, borrows, scores))
    whole = {"corpus": target.fields["corpus"], "folds": "threshold" if borrows else "none"}
    key = make_signature(fields, trial.preprocessing, whole), 0

    def folds(done: Done) -> list[Fold]:
        return target.folds(done[key].predictions, done[key].params, done[key].threshold)

    return [Task(key, job, trial.pairs)], folds


@dataclass(frozen=True)
class NamedScorer:
    """A ready scorer. It scores a pair once, however many of its entries hold that pair."""

    name: str
    scorer: ReadyScorer
    _planned: dict[tuple[str, str], _Place] = field(default_factory=dict)

    def entry(self, target: Target, training: Target | None = None) -> Entry:
        """Plan its test. A threshold is chosen on `training` if the target has no pairs for it."""
        lender = training if target.borrows_threshold else None
        places, lent = self._places(target), self._places(lender) if lender else []
        fields = self._fields | ({"training": lender.fingerprint[:12]} if lender else {})
        blank = target.result(
            self.name,
            make_signature({"model": self.name}, fields, target.fields),
            trained_on=self.scorer.corpus,
            **self._overlap(target),
        )

        def finish(done: Done) -> Result:
            threshold = best_threshold(_gathered(lent, done), lender.gold) if lender else None
            return replace(blank, folds=target.folds(_gathered(places, done), threshold=threshold))

        return Entry(blank, list({task.key: task for task, _ in places + lent}.values()), finish)

    def _places(self, target: Target) -> list[_Place]:
        new = [pair for pair in dict.fromkeys(target.texts) if pair not in self._planned]
        for start in range(0, len(new), _PAIRS_PER_PART):
            part = new[start : start + _PAIRS_PER_PART]
            signature = make_signature(self._fields, {"pairs": short_hash(part)})
            task = Task((signature, 0), self._job, part)
            self._planned.update((pair, (task, at)) for at, pair in enumerate(part))
        return [self._planned[pair] for pair in target.texts]

    def _overlap(self, target: Target) -> dict[str, Any]:
        if self._seen is not None:
            return target.overlap(self._seen)
        names = [target.name, target.corpus.known_as if target.corpus else None]
        return {"seen": seen_by_name(self.scorer.corpus, names)}

    @cached_property
    def _job(self) -> Job:
        return Score(self.scorer, self.name)

    @cached_property
    def _fields(self) -> dict[str, Any]:
        return scorer_fields(self.scorer)

    @cached_property
    def _seen(self) -> np.ndarray | None:
        """A scorer from the first release knows only the name of its corpus."""
        seen = getattr(self.scorer, "seen", None)
        return hashes_of_corpus(self.scorer.corpus) if seen is None else seen


def _gathered(places: Sequence[_Place], done: Done) -> np.ndarray:
    return np.array([done[task.key].predictions[at] for task, at in places])
