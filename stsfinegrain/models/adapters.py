"""A plain function, or a scikit-learn pipeline or search, as a model."""

import functools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils.validation import check_is_fitted

from stsfinegrain.errors import InputError, StsError
from stsfinegrain.models.base import SimilarityModel, check_pairs, gold_scores
from stsfinegrain.models.catalog import PAPER_MODELS, make_model, name_of
from stsfinegrain.models.matches import Match
from stsfinegrain.preprocessing.pairs import Pair
from stsfinegrain.preprocessing.preprocessor import Preprocessor
from stsfinegrain.preprocessing.resources import FILE_OPTIONS, checksum


def as_model(given: Any) -> SimilarityModel:
    """Return a model for a model, its name, a function of two texts, or an estimator."""
    if isinstance(given, SimilarityModel):
        return given
    if isinstance(given, str):
        return make_model(given)
    if isinstance(given, type):
        raise InputError(f"{given.__name__} is a class. Pass an instance: {given.__name__}().")
    if hasattr(given, "fit") and hasattr(given, "predict"):
        return EstimatorModel(given)
    if callable(given):
        return FunctionModel(given)
    raise InputError(
        f"{given!r:.80} is not a model. Pass one such as make_model('linstss'), a function of two "
        "texts, or a scikit-learn Pipeline that ends in a regressor."
    )


def model_name(model: SimilarityModel) -> str:
    """Return the name to show for any model."""
    return model.name if isinstance(model, Adapter) else name_of(model)


def code_of(model: SimilarityModel) -> list[Any]:
    """Return the classes and functions that make up a model, some of which may be the user's."""
    return model.code() if isinstance(model, Adapter) else [type(model)]


class Adapter(SimilarityModel):
    """Wraps something that is no model of ours."""

    @property
    def name(self) -> str:
        """What the user calls the thing inside."""
        raise NotImplementedError

    @property
    def reads_texts(self) -> bool:
        """Whether it reads the raw texts, so that our preprocessing plays no part."""
        raise NotImplementedError

    def code(self) -> list[Any]:
        """Return the classes and functions inside."""
        raise NotImplementedError


class FunctionModel(Adapter):
    """Calls `function(a, b)` with the two texts as they were given."""

    def __init__(self, function: Callable[[str, str], float]) -> None:
        self.function = function

    @property
    def name(self) -> str:
        function = self._unwrapped()
        return getattr(function, "__name__", type(function).__name__).strip("<>")

    @property
    def reads_texts(self) -> bool:
        return True

    def similarity(self, pair: Pair) -> float:
        return float(self.function(pair.a.given, pair.b.given))

    def code(self) -> list[Any]:
        return [self._unwrapped(), type(self._unwrapped())]

    def _unwrapped(self) -> Any:
        function = self.function
        return function.func if isinstance(function, functools.partial) else function

    def __sklearn_clone__(self) -> "FunctionModel":
        """It learns nothing, and the function may hold a network that is too large to copy."""
        return FunctionModel(self.function)


class EstimatorModel(Adapter):
    """Fits a copy of a scikit-learn estimator. Of a search, it keeps the winner and its choices.

    A classifier of 0/1 labels scores a pair by its probability of 1.
    """

    _sorts_texts = False

    def __init__(self, estimator: Any) -> None:
        self.estimator = estimator

    @classmethod
    def restore(cls, name: str, fitted: Any, choices: dict[str, Any]) -> "EstimatorModel":
        """Wrap a fitted estimator for a scorer, in which the texts' order must not matter."""
        model = cls(fitted)
        model.name_, model.fitted_, model.choices_ = name, fitted, choices
        model._sorts_texts = _depends_on_order(model._last_step())
        return model

    @property
    def name(self) -> str:
        return getattr(self, "name_", None) or _describe(self.estimator)

    @property
    def reads_texts(self) -> bool:
        return any(isinstance(part, Preprocessor) for part in self._parts())

    def prepare(self, pairs: Sequence[Pair]) -> None:
        if not self.reads_texts:
            for part in self._parts():
                if isinstance(part, SimilarityModel):
                    part.prepare(pairs)

    def fit(self, pairs: Sequence[Pair], scores: ArrayLike) -> "EstimatorModel":
        gold, estimator = gold_scores(pairs, scores), clone(self.estimator)
        try:
            estimator.fit(_both_ways(pairs), gold)
        except StsError:
            raise
        except (ValueError, TypeError) as error:
            raise InputError(
                f"{self.name} cannot be fitted: {str(error).strip().splitlines()[-1]:.200}. Its "
                "first step gets pairs of texts, and must turn them into what the next one takes."
            ) from error
        self.name_ = self.name
        self.fitted_ = getattr(estimator, "best_estimator_", estimator)
        choices = getattr(estimator, "best_params_", {})
        self.choices_ = {name: plain_value(value) for name, value in choices.items()}
        return self

    def predict(self, pairs: Sequence[Pair]) -> np.ndarray:
        check_is_fitted(self)
        check_pairs(pairs)
        fitted, given = self.fitted_, _both_ways([self._in_order(pair) for pair in pairs])
        if is_classifier(fitted) and len(fitted.classes_) == 2:
            if hasattr(fitted, "predict_proba"):
                return fitted.predict_proba(given)[:, 1]
            if hasattr(fitted, "decision_function"):
                return fitted.decision_function(given)
        return np.asarray(fitted.predict(given), dtype=float)

    def learned(self) -> dict[str, Any]:
        last = self._last_step()
        return (last.learned() if isinstance(last, SimilarityModel) else {}) | self.choices_

    def match_words(self, pair: Pair) -> list[Match]:
        last = self._last_step()
        if not isinstance(last, SimilarityModel):
            return super().match_words(pair)
        ordered = self._in_order(pair)
        matches = last.match_words(ordered)
        return matches if ordered is pair else [Match(j, i, value) for i, j, value in matches]

    def external_resources(self) -> dict[str, str]:
        found: dict[str, str] = {}
        for prefix, part in self.get_params().items():
            if isinstance(part, SimilarityModel):
                found |= {f"{prefix}__{k}": v for k, v in part.external_resources().items()}
            elif isinstance(part, Preprocessor):
                checksums = {name: checksum(getattr(part, name)) for name in FILE_OPTIONS}
                found |= {f"{prefix}__{k}": v for k, v in checksums.items() if v}
        return found

    def detach_preprocessor(self) -> Preprocessor | None:
        """Take a `Preprocessor` off the front of the fitted pipeline, for a scorer to apply."""
        if isinstance(self.fitted_, Pipeline) and isinstance(self.fitted_[0], Preprocessor):
            preprocessor, self.fitted_ = self.fitted_[0], self.fitted_[1:]
            return preprocessor
        return None

    def code(self) -> list[Any]:
        return [part if callable(part) else type(part) for part in self._parts()]

    def _in_order(self, pair: Pair) -> Pair:
        if self._sorts_texts and (pair.a.tokens, pair.a.text) > (pair.b.tokens, pair.b.text):
            return Pair(pair.b, pair.a)
        return pair

    def _parts(self) -> list[Any]:
        return [self.estimator, *self.estimator.get_params().values()]

    def _last_step(self) -> Any:
        return self.fitted_[-1] if isinstance(self.fitted_, Pipeline) else self.fitted_


def symmetric(model: SimilarityModel) -> SimilarityModel:
    """Return a fitted model as a scorer holds it: one of ours gives one score in either order."""
    if isinstance(model, EstimatorModel):
        return EstimatorModel.restore(model.name, model.fitted_, model.choices_)
    return EstimatorModel.restore(name_of(model), model, {}) if _depends_on_order(model) else model


def _depends_on_order(model: Any) -> bool:
    """Islam and Inkpen match the shorter text to the longer, and at equal length go by order."""
    return isinstance(model, SimilarityModel) and name_of(model) in PAPER_MODELS[3:]


class _TextPair(Pair):
    """A prepared pair that also unpacks into its two texts, since a pipeline may expect either."""

    def __len__(self) -> int:
        return 2

    def __getitem__(self, index: int) -> str:
        return (self.a.given, self.b.given)[index]

    def __iter__(self) -> Iterator[str]:
        return iter((self.a.given, self.b.given))

    def __reduce__(self) -> tuple[Any, ...]:
        return _TextPair, super().__reduce__()[1]


def _both_ways(pairs: Sequence[Pair]) -> list[_TextPair]:
    return [_TextPair(**vars(pair)) for pair in pairs]


def _describe(estimator: Any) -> str:
    """Name a pipeline by its last step, and a search by what it tunes."""
    if isinstance(estimator, Pipeline):
        return _describe(estimator[-1])
    if isinstance(estimator, SimilarityModel):
        return name_of(estimator)
    inner = getattr(estimator, "estimator", None)
    return type(estimator).__name__ + ("" if inner is None else f"({_describe(inner)})")


def plain_value(value: Any) -> Any:
    """Return a parameter's value as JSON can hold it, without any address in memory."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, str | int | float | None):
        return value
    return re.sub(r" at 0x[0-9a-fA-F]+", "", str(value))
