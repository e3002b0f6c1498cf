"""The work that is sent to a worker. A job is what its steps share; none holds a held-out score."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
from sklearn.base import clone

from stsfinegrain.errors import InputError
from stsfinegrain.experiments.metrics import Fold, best_threshold
from stsfinegrain.io.rendering import to_json
from stsfinegrain.models.adapters import code_of, model_name
from stsfinegrain.models.base import SimilarityModel
from stsfinegrain.plugins import blaming
from stsfinegrain.preprocessing.pairs import Pairs


class ReadyScorer(Protocol):
    """A scorer that is only tested: its `model` was trained on `corpus`."""

    @property
    def model(self) -> str: ...
    @property
    def corpus(self) -> str: ...
    def score(self, texts: Iterable[Iterable[str]]) -> np.ndarray: ...


class Job(Protocol):
    """`parallel` is as in `ModelTags`. With `in_turn`, one machine runs its steps one by one."""

    @property
    def name(self) -> str: ...
    @property
    def parallel(self) -> str: ...
    @property
    def in_turn(self) -> bool: ...
    def prepare(self, step: Any) -> None: ...
    def run(self, step: Any) -> Fold: ...


class Split(NamedTuple):
    """One fold's pairs by their indices, with the training pairs' scores."""

    train: np.ndarray
    train_scores: np.ndarray
    test: np.ndarray


@dataclass(eq=False)
class _ModelJob:
    model: SimilarityModel
    pairs: Pairs
    chooses_threshold: bool
    _is_prepared = False

    @property
    def name(self) -> str:
        return model_name(self.model)

    @property
    def parallel(self) -> str:
        return self.model.model_tags.parallel

    def prepare(self, step: Any) -> None:
        if not self._is_prepared and len(self.pairs):
            with blaming(*code_of(self.model)):
                self.model.prepare(self.pairs)
        self._is_prepared = True

    def _fit(self, pairs: Pairs, scores: np.ndarray) -> tuple[SimilarityModel, float | None]:
        with blaming(*code_of(self.model)):
            model = clone(self.model)
            if model.supervised:
                model.fit(pairs, scores)
        if self.chooses_threshold:
            return model, best_threshold(self._predict(model, pairs), scores)
        return model, None

    def _test(
        self, fitted: tuple[SimilarityModel, float | None], pairs: Pairs, indices: np.ndarray
    ) -> Fold:
        model, threshold = fitted
        predictions = self._predict(model, pairs)
        with blaming(*code_of(self.model)):
            learned = dict(model.learned())
            to_json(learned)  # fails here, where the model is blamed, and not when it is stored
        return Fold(indices, predictions, learned, threshold)

    def _predict(self, model: SimilarityModel, pairs: Pairs) -> np.ndarray:
        with blaming(*code_of(self.model)):
            return _one_each(np.asarray(model.predict(pairs), dtype=float), len(pairs), self.name)


@dataclass(eq=False)
class FitEachFold(_ModelJob):
    """Fits a model anew for each `Split` of `pairs`."""

    in_turn = False

    def run(self, step: Split) -> Fold:
        fitted = self._fit(self.pairs[step.train], step.train_scores)
        return self._test(fitted, self.pairs[step.test], step.test)


@dataclass(eq=False)
class FitOnce(_ModelJob):
    """Fits a model to all of `pairs`, and predicts for the other pairs that each step brings."""

    scores: np.ndarray
    in_turn = True

    def prepare(self, step: Pairs) -> None:
        super().prepare(step)
        with blaming(*code_of(self.model)):
            self.model.prepare(step)

    def run(self, step: Pairs) -> Fold:
        return self._test(self._fitted, step, np.arange(len(step)))

    @cached_property
    def _fitted(self) -> tuple[SimilarityModel, float | None]:
        return self._fit(self.pairs, self.scores)


@dataclass(eq=False)
class Score:
    """Has a ready scorer score the texts that each step brings."""

    scorer: ReadyScorer
    name: str
    parallel = "itself"
    in_turn = True

    def prepare(self, step: Sequence[tuple[str, str]]) -> None:
        pass

    def run(self, step: Sequence[tuple[str, str]]) -> Fold:
        scores = np.asarray(self.scorer.score(step), dtype=float)
        return Fold(np.arange(len(step)), _one_each(scores, len(step), self.name))


def _one_each(predictions: np.ndarray, n_pairs: int, name: str) -> np.ndarray:
    if predictions.shape != (n_pairs,):
        raise InputError(
            f"{name} gave predictions of shape {predictions.shape} for {n_pairs} pairs. "
            "Make it return one number for each pair."
        )
    return predictions
