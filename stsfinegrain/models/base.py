"""What every model is."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin, clone
from sklearn.utils.validation import check_is_fitted

from stsfinegrain.errors import InputError
from stsfinegrain.models.correlation import pearson
from stsfinegrain.models.matches import Match
from stsfinegrain.models.tags import ModelTags
from stsfinegrain.preprocessing.pairs import Pair


class SimilarityModel(RegressorMixin, BaseEstimator):
    """A scikit-learn estimator over pairs. Its constructor only stores hyperparameters.

    An unsupervised model writes `similarity`. A supervised one writes `fit` and `predict`, and
    keeps what it learns in attributes whose names end in `_`.
    """

    model_tags: ClassVar[ModelTags] = ModelTags()

    def similarity(self, pair: Pair) -> float:
        """Return a number that is higher the closer the two sentences are."""
        if type(self).predict is SimilarityModel.predict:
            raise InputError(f"{type(self).__name__} must define `similarity` or `predict`.")
        return float(self.predict([pair])[0])

    def fit(self, pairs: Sequence[Pair], scores: ArrayLike) -> "SimilarityModel":
        """Learn from training pairs and their gold scores."""
        return self

    def predict(self, pairs: Sequence[Pair]) -> np.ndarray:
        """Return a score for each pair."""
        check_pairs(pairs)
        return np.array([self.similarity(pair) for pair in pairs], dtype=float)

    def score(self, pairs: Sequence[Pair], scores: ArrayLike) -> float:
        """Return Pearson's r with the gold scores, or NaN where it is undefined."""
        return pearson(self.predict(pairs), np.ravel(scores))

    def prepare(self, pairs: Sequence[Pair]) -> None:
        """Do the `per_pair` work on all the pairs at once, before the folds start."""

    def learned(self) -> dict[str, Any]:
        """Return what was learned, as JSON values to store with a fold's result."""
        return {}

    def match_words(self, pair: Pair) -> list[Match]:
        """Return (token of a, token of b, strength) for the words that the model pairs up."""
        raise InputError(
            f"{type(self).__name__} does not match single words, so it has nothing to explain. "
            "Use ensemble, word-overlap or a model of the Islam-Inkpen family."
        )

    def external_resources(self) -> dict[str, str]:
        """Return a checksum for each parameter that names a file, a folder or a pretrained model.

        The checksums go into the signature, and `train` stores such a local path in full. By
        default they are the sizes and dates of the files under each `Path`, and under each
        parameter whose name ends in `encoder`.
        """
        return {
            name: _file_stamps(Path(value))
            for name, value in self.get_params().items()
            if isinstance(value, Path) or (name.endswith("encoder") and isinstance(value, str))
        }

    def for_protocol(self, protocol: str) -> "SimilarityModel":
        """Return the model to evaluate under a protocol, such as one with inner folds to match."""
        if protocol == "paper" and self.get_params().get("inner_protocol", "") is None:
            return clone(self).set_params(inner_protocol="paper")
        return self

    @property
    def supervised(self) -> bool:
        """Whether the model learns from gold scores."""
        return type(self).fit is not SimilarityModel.fit

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.requires_fit = self.supervised
        return tags


class Blend(SimilarityModel):
    """A fixed weighted sum of other models' predictions, which are on the gold scale."""

    model_tags = ModelTags(on_gold_scale=True)

    def members(self) -> list[tuple[float, SimilarityModel]]:
        """Return each member's weight, and the member unfitted."""
        raise NotImplementedError

    def fit(self, pairs: Sequence[Pair], scores: ArrayLike) -> "Blend":
        self.members_ = [(weight, model.fit(pairs, scores)) for weight, model in self.members()]
        return self

    def predict(self, pairs: Sequence[Pair]) -> np.ndarray:
        check_is_fitted(self)
        return np.sum([weight * model.predict(pairs) for weight, model in self.members_], axis=0)


def _file_stamps(path: Path) -> str:
    files = (file for file in sorted([path, *path.rglob("*")]) if file.is_file())
    return ",".join(f"{f.name}:{f.stat().st_size}:{f.stat().st_mtime_ns}" for f in files)


def check_pairs(pairs: Sequence[Pair]) -> None:
    """Refuse raw texts, and a generator, which this check would use up."""
    if isinstance(pairs, Iterator):
        raise InputError("Models read their pairs more than once: pass list(pairs).")
    if not all(isinstance(pair, Pair) for pair in pairs):
        raise InputError("Models take prepared pairs: pass Preprocessor().transform(texts).")


def gold_scores(pairs: Sequence[Pair], scores: ArrayLike) -> np.ndarray:
    """Return the scores as an array, having checked that they go with these pairs."""
    check_pairs(pairs)
    try:
        gold = np.asarray(list(scores) if isinstance(scores, Iterator) else scores, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"The gold scores are not all numbers ({error}).") from error
    if gold.ndim == 2 and gold.shape[1] == 1:  # a column, as a table gives it
        gold = gold[:, 0]
    if gold.ndim > 1:
        raise InputError(f"The gold scores have the shape {gold.shape}. Give a single column.")
    if gold.shape != (len(pairs),):
        raise InputError(
            f"{len(pairs)} pairs but {gold.size} scores. Give one score for each pair."
        )
    if not len(gold):
        raise InputError("There are no pairs. Give at least two, with different scores.")
    if not np.isfinite(gold).all():
        first = int(np.argmin(np.isfinite(gold)))
        raise InputError(f"The gold score of pair {first + 1} is {gold[first]}. Give a number.")
    return gold


def check_param(name: str, value: Any, is_valid: bool, wanted: str) -> None:
    """Refuse a hyperparameter's value."""
    if not is_valid:
        raise InputError(f"{name}={value!r} is not valid. Give {wanted}.")


def check_seed(name: str, value: Any) -> None:
    """Refuse a seed that NumPy or scikit-learn would."""
    check_param(name, value, is_between(value, 0, 2**32 - 1, int), "a whole number from 0")


def is_between(value: Any, low: float, high: float, kind: type = float) -> bool:
    """Tell whether a value is a number of that kind, from low to high."""
    kinds = (int, np.integer) if kind is int else (int, float, np.number)
    return isinstance(value, kinds) and not isinstance(value, bool) and low <= float(value) <= high
