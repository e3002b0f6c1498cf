"""Bridges to scikit-learn: a function, an encoder or an estimator as a model, and features."""

import functools
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, TransformerMixin, clone, is_classifier
from sklearn.pipeline import Pipeline

from stsfinegrain.errors import InputError, StsError
from stsfinegrain.models import base
from stsfinegrain.models.base import Match, ModelTags, SimilarityModel
from stsfinegrain.models.catalog import make_model, name_of
from stsfinegrain.models.ensemble.feature_sets import FeatureSet
from stsfinegrain.models.ensemble.lexical import unit_rows
from stsfinegrain.models.ensemble.model import FeatureEnsemble
from stsfinegrain.preprocessing.pairs import Pair, Sentence
from stsfinegrain.preprocessing.preprocessor import Preprocessor
from stsfinegrain.preprocessing.resources import FILE_OPTIONS, checksum


def as_model(given: Any) -> SimilarityModel:
    """Return a model for a model, its name, a function of two texts, an encoder or an estimator."""
    if isinstance(given, SimilarityModel):
        chosen = {
            k: v for k, v in given.changed_params().items() if k in given.model_tags.param_grid
        }
        return clone(given).set_params(**chosen) if chosen else given  # so they are not tuned
    if isinstance(given, str):
        return make_model(given)
    if isinstance(given, type):
        raise InputError(f"{given.__name__} is a class. Pass an instance: {given.__name__}().")
    if hasattr(given, "fit") and hasattr(given, "predict"):
        return EstimatorModel(given)
    if hasattr(given, "encode"):
        return EncoderModel(given)
    if callable(given):
        return FunctionModel(given)
    raise InputError(
        f"{given!r:.80} is not a model. Pass one such as make_model('linstss'), a function of two "
        "texts, an object with encode(texts), or a scikit-learn Pipeline that ends in a regressor."
    )


def model_name(model: Any) -> str:
    """Return the name to show: for a pipeline its last step's, and for a search what it tunes."""
    if isinstance(model, FunctionModel | EncoderModel):
        function = code_of(model)[0]
        return getattr(function, "__name__", type(function).__name__).strip("<>")
    if isinstance(model, EstimatorModel):
        return model.name_ or model_name(model.estimator)
    if isinstance(model, Pipeline):
        return model_name(model[-1])
    inner = None if isinstance(model, SimilarityModel) else getattr(model, "estimator", None)
    return name_of(model) + ("" if inner is None else f"({model_name(inner)})")


def code_of(model: SimilarityModel) -> list[Any]:
    """Return the classes and functions that make up a model, some of which may be the user's."""
    if isinstance(model, FunctionModel):
        given = model.function
        function = given.func if isinstance(given, functools.partial) else given
        return [function, type(function)]
    if isinstance(model, EncoderModel):
        return [type(model.encoder)]
    if isinstance(model, EstimatorModel):
        return [part if callable(part) else type(part) for part in model.get_params().values()]
    return [type(model)]


class Adapter(SimilarityModel):
    """Wraps something that is no model of ours, and that its name alone does not identify."""


@dataclass(eq=False, repr=False)
class FunctionModel(Adapter):
    """Calls `function(a, b)` with the two texts as they were given."""

    function: Callable[[str, str], float]

    model_tags = ModelTags(reads_texts=True)

    def similarity(self, pair: Pair) -> float:
        return float(self.function(pair.a.given, pair.b.given))

    def __sklearn_clone__(self) -> "FunctionModel":
        """It learns nothing, and the function may hold a network that is too large to copy."""
        return FunctionModel(self.function)


@dataclass(eq=False, repr=False)
class EncoderModel(Adapter):
    """The cosine of the vectors that `encoder.encode(texts)` gives for the texts as given."""

    encoder: Any

    model_tags = ModelTags(reads_texts=True, searches=True, parallel="itself")

    def predict(self, pairs: Sequence[Pair]) -> np.ndarray:
        base.check_pairs(pairs)
        vectors = self._vectors([sentence for pair in pairs for sentence in (pair.a, pair.b)])
        return (vectors[::2] * vectors[1::2]).sum(axis=-1)

    def matrix(self, queries: Sequence[Sentence], rows: Sequence[Sentence]) -> np.ndarray:
        """Return the cosine of each query with each row."""
        return self._vectors(queries) @ self._vectors(rows).T

    def spooling(self) -> "EncoderModel":
        vars(keeping := EncoderModel(self.encoder))["_known"] = {}
        return keeping

    def _vectors(self, sentences: Sequence[Sentence]) -> np.ndarray:
        known = vars(self).get("_known", {})
        if new := list(dict.fromkeys(s.given for s in sentences if s.given not in known)):
            vectors = np.asarray(self.encoder.encode(new), dtype=float)
            if vectors.ndim != 2 or len(vectors) != len(new):
                raise InputError(f"{model_name(self)}.encode must give a vector for each text.")
            known.update(zip(new, unit_rows(vectors), strict=True))
        return np.array([known[sentence.given] for sentence in sentences], ndmin=2)

    def __sklearn_clone__(self) -> "EncoderModel":
        return EncoderModel(self.encoder)


@dataclass(eq=False, repr=False)
class EstimatorModel(Adapter):
    """Fits a copy of a scikit-learn estimator. Of a search, it keeps the winner and its choices.

    A classifier of 0/1 labels scores a pair by its probability of 1.
    """

    estimator: Any
    name_ = ""

    @property
    def model_tags(self) -> ModelTags:  # type: ignore[override]
        last = self._last_model().model_tags
        is_raw = any(isinstance(part, Preprocessor) for part in self.get_params().values())
        return ModelTags(
            supervised=True, explains=last.explains, symmetric=last.symmetric, reads_texts=is_raw
        )

    def prepare(self, pairs: Sequence[Pair]) -> None:
        for part in () if self.model_tags.reads_texts else self.get_params().values():
            if isinstance(part, SimilarityModel):
                part.prepare(pairs)

    def fit(self, pairs: Sequence[Pair], scores: ArrayLike) -> "EstimatorModel":
        gold, estimator = base.gold_scores(pairs, scores), clone(self.estimator)
        name = model_name(estimator)
        try:
            estimator.fit([_TextPair(**vars(pair)) for pair in pairs], gold)
        except StsError:
            raise
        except (ValueError, TypeError) as error:
            raise InputError(
                f"{name} cannot be fitted: {str(error).strip().splitlines()[-1]:.200}. Its "
                "first step gets pairs of texts, and must turn them into what the next one takes."
            ) from error
        self.choices_: dict[str, Any] = {}
        self.name_, self.fitted_ = name, _winner(estimator, self.choices_)
        return self

    def predict(self, pairs: Sequence[Pair]) -> np.ndarray:
        base.check_fitted(self, pairs)
        fitted, given = self.fitted_, [_TextPair(**vars(pair)) for pair in pairs]
        if is_classifier(fitted) and len(fitted.classes_) == 2:
            if hasattr(fitted, "predict_proba"):
                return fitted.predict_proba(given)[:, 1]
            if hasattr(fitted, "decision_function"):
                return fitted.decision_function(given)
        return np.asarray(fitted.predict(given), dtype=float)

    def learned(self) -> dict[str, Any]:
        return self._last_model().learned() | self.choices_

    def match_words(self, pair: Pair) -> list[Match]:
        return self._last_model().match_words(pair)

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

    def _last_model(self) -> SimilarityModel:
        """Return the fitted last step if it is a model of ours, and else one that does nothing."""
        fitted = vars(self).get("fitted_")
        last = fitted[-1] if isinstance(fitted, Pipeline) else fitted
        return last if isinstance(last, SimilarityModel) else SimilarityModel()


def _winner(fitted: Any, choices: dict[str, Any], prefix: str = "") -> Any:
    """Put each search's winner in its place, also within a pipeline, and note its `choices`."""
    choices |= {prefix + k: plain_value(v) for k, v in getattr(fitted, "best_params_", {}).items()}
    if isinstance(fitted, Pipeline):
        fitted.steps = [(n, _winner(step, choices, f"{prefix}{n}__")) for n, step in fitted.steps]
    is_search = hasattr(fitted, "best_estimator_")
    return _winner(fitted.best_estimator_, choices, prefix) if is_search else fitted


class _TextPair(Pair, Sequence):
    """A prepared pair that also unpacks into its two texts, since a pipeline may expect either."""

    def __len__(self) -> int:
        return 2

    def __getitem__(self, index: Any) -> Any:
        return (self.a.given, self.b.given)[index]

    def __reduce__(self) -> tuple[Any, ...]:
        return _TextPair, super().__reduce__()[1]


class PairFeatures(TransformerMixin, BaseEstimator):
    """Turns prepared pairs into the named features of an ensemble.

    It learns nothing from the pairs, and each feature is the same for either order of the texts.

    Args:
        model: The ensemble, or its name.

    >>> from stsfinegrain import Preprocessor
    >>> pairs = Preprocessor().transform([("Pada kiša.", "Ne pada kiša.")])
    >>> table = PairFeatures().set_output(transform="pandas").fit_transform(pairs)
    >>> table.shape, float(table.loc[0, "lone_negation_max"])
    ((1, 87), 1.0)
    """

    def __init__(self, model: FeatureEnsemble | str = "ensemble") -> None:
        self.model = model

    def fit(self, pairs: Sequence[Pair], scores: Any = None) -> "PairFeatures":
        """Pin any pretrained networks, so that a stored pipeline can tell if they change."""
        base.check_pairs(pairs)
        self.feature_sets_ = [feature_set.pinned() for feature_set in self._listed()]
        for feature_set in self.feature_sets_:
            feature_set.prepare(pairs)
        return self

    def transform(self, pairs: Sequence[Pair]) -> np.ndarray:
        """Return a row for each pair."""
        base.check_pairs(pairs)
        return np.hstack([feature_set.transform(pairs) for feature_set in self._feature_sets()])

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """Return the name of each column."""
        return np.array([name for found in self._feature_sets() for name in found.names], object)

    def _feature_sets(self) -> list[FeatureSet]:
        return getattr(self, "feature_sets_", None) or self._listed()

    def _listed(self) -> list[FeatureSet]:
        model = make_model(self.model) if isinstance(self.model, str) else self.model
        if not isinstance(model, FeatureEnsemble):
            raise InputError(
                f"{self.model!r} has no feature sets. "
                "Give ensemble, contextual-ensemble, frozen-ensemble or a FeatureEnsemble."
            )
        return model.feature_sets()

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags


def tuned_params(model: SimilarityModel) -> dict[str, str]:
    """Return what a record shows in place of the values that each fold will choose."""
    return dict.fromkeys(model.model_tags.param_grid, "tuned")


def plain_value(value: Any) -> Any:
    """Return a parameter's value as JSON can hold it, without any address in memory."""
    value = value.item() if isinstance(value, np.generic) else value
    if isinstance(value, str | int | float | None):
        return value
    return re.sub(r" at 0x[0-9a-fA-F]+", "", str(value))
