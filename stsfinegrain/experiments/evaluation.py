"""Evaluating models: fit on each fold's training pairs, and keep the held-out predictions."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from stsfinegrain.data.atomic import PathLike
from stsfinegrain.data.corpus import fingerprint_of, recognize
from stsfinegrain.errors import InputError, StsWarning
from stsfinegrain.experiments.checkpoints import Checkpoints
from stsfinegrain.experiments.protocols import Plan, make_plan
from stsfinegrain.experiments.result import Fold, Result
from stsfinegrain.experiments.signature import make_signature, model_fields, preprocessing_fields
from stsfinegrain.experiments.workers import Key, Task, run_tasks
from stsfinegrain.models.base import Blend, SimilarityModel, gold_scores
from stsfinegrain.models.catalog import name_of
from stsfinegrain.plugins import blaming
from stsfinegrain.preprocessing.coverage import coverage
from stsfinegrain.preprocessing.pairs import Pair, Pairs


def evaluate_model(
    model: SimilarityModel,
    pairs: Sequence[Pair],
    scores: ArrayLike,
    *,
    protocol: str = "cv",
    folds: int = 10,
    seed: int = 0,
    cv: Any = None,
    jobs: int | None = 1,
    checkpoints: PathLike | None = None,
) -> Result:
    """Evaluate a model under the protocol `cv`, `paper` or `full`. The model itself is not fitted.

    The argument `cv` takes any scikit-learn splitter, or a list of (training, test) indices, in
    place of a protocol. With a `checkpoints` folder, finished folds are kept there and reused.
    """
    gold = gold_scores(pairs, scores)
    trial = Trial(Pairs(pairs), gold, make_plan(gold, protocol, folds, seed, cv))
    store = None if checkpoints is None else Checkpoints(checkpoints)
    return evaluate_all([(model, trial)], jobs, store)[0]


@dataclass(frozen=True)
class Trial:
    """Prepared pairs, their gold scores and their folds: all that a model is tried on."""

    pairs: Pairs
    gold: np.ndarray
    plan: Plan
    corpus: str | None = None

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the texts and the gold scores."""
        return fingerprint_of(((pair.a.given, pair.b.given) for pair in self.pairs), self.gold)

    @cached_property
    def fields(self) -> dict[str, Any]:
        """Its part of a signature."""
        corpus = {"corpus": self.fingerprint[:12], "folds": self.plan.label}
        return preprocessing_fields(self.pairs) | corpus

    def result(self, model: str, signature: str, folds: list[Fold], **more: Any) -> Result:
        """Wrap up a system's predictions."""
        return Result(
            model=model,
            corpus=self.corpus or recognize(self.fingerprint) or "unnamed",
            protocol=self.plan.protocol,
            signature=signature,
            corpus_fingerprint=self.fingerprint,
            gold=self.gold,
            folds=folds,
            **{"normalizer": self.fields["normalizer"], **more},
        )


def evaluate_all(
    cells: Sequence[tuple[SimilarityModel, Trial]],
    jobs: int | None,
    checkpoints: Checkpoints | None = None,
    progress: Callable[[int, int], None] = lambda done, total: None,
) -> list[Result]:
    """Evaluate a grid of models and trials, whose folds all share one pool of workers."""
    entries = [_Entry(_suited(model, trial.plan), trial) for model, trial in cells]
    tasks = {
        task.key: task for entry in entries for _, part in entry.parts for task in part.tasks()
    }
    done = {key: fold for key in tasks if checkpoints and (fold := checkpoints.load(*key))}
    if done:
        message = f"Reusing {len(done)} of {len(tasks)} folds, which an earlier run finished."
        warnings.warn(message, StsWarning, stacklevel=2)
    progress(len(done), len(tasks))

    pending = [task for key, task in tasks.items() if key not in done]
    for task in {task.key[0]: task for task in pending}.values():
        with blaming(type(task.model)):
            task.model.prepare(task.pairs)
    for key, fold in run_tasks(pending, jobs):
        done[key] = fold
        if checkpoints:
            checkpoints.save(*key, fold)
        progress(len(done), len(tasks))
    return [entry.result(done) for entry in entries]


@dataclass(frozen=True)
class _Entry:
    model: SimilarityModel
    trial: Trial

    @cached_property
    def signature(self) -> str:
        return make_signature(model_fields(name_of(self.model), self.model), self.trial.fields)

    @cached_property
    def parts(self) -> list[tuple[float, "_Entry"]]:
        """A blend is run as its members, so that it shares their folds with other runs."""
        if isinstance(self.model, Blend):
            return [(weight, _Entry(member, self.trial)) for weight, member in self.model.members()]
        return [(1.0, self)]

    def tasks(self) -> list[Task]:
        pairs, gold = self.trial.pairs, self.trial.gold
        return [
            Task((self.signature, number), self.model, pairs, train, gold[train], test)
            for number, (train, test) in enumerate(self.trial.plan.splits)
        ]

    def result(self, done: dict[Key, Fold]) -> Result:
        folds = []
        for number, (_, test) in enumerate(self.trial.plan.splits):
            found = [(weight, done[part.signature, number]) for weight, part in self.parts]
            predictions = np.sum([weight * fold.predictions for weight, fold in found], axis=0)
            folds.append(Fold(test, predictions, found[0][1].params if len(found) == 1 else {}))
        params = {name: _plain(value) for name, value in self.model.get_params(False).items()}
        more = {"hyperparameters": params, "coverage": coverage(self.trial.pairs)}
        return self.trial.result(name_of(self.model), self.signature, folds, **more)


def _suited(model: SimilarityModel, plan: Plan) -> SimilarityModel:
    """Refuse a model that the plan cannot train, and have inner folds drawn like the outer."""
    if not isinstance(model, SimilarityModel):
        raise InputError(f"{model!r} is not a model. Pass one such as make_model('linstss').")
    if model.supervised and plan.protocol == "full":
        raise InputError(
            f"{name_of(model)} learns from gold scores, and the protocol 'full' holds none out. "
            "Use the protocol 'cv', or an unsupervised model such as word-overlap."
        )
    if model.get_params().get("inner_protocol", "") is None and plan.protocol == "paper":
        return clone(model).set_params(inner_protocol="paper")
    return model


def _plain(value: Any) -> Any:
    return value if isinstance(value, str | int | float | None) else str(value)
