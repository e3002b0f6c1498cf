"""The model interface: what every model does, what it declares, and how it checks its input."""

import inspect
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from operator import add, gt
from pathlib import Path
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np
from numpy.typing import ArrayLike

from stsfinegrain.errors import InputError
from stsfinegrain.models.catalog import name_of
from stsfinegrain.models.correlation import pearson
from stsfinegrain.preprocessing.pairs import Pair, Sentence
from stsfinegrain.preprocessing.preprocessor import Preprocessor

Item = TypeVar("Item")


@dataclass(frozen=True, kw_only=True)
class ModelTags:
    """What a model declares about itself, as its `model_tags`.

    Args:
        supervised: It learns from gold scores. By default, true of a class that writes `fit`.
        explains: It matches words. By default, true of a class that writes `match_words`.
        embeds: It writes `embed`, so that `search` and `dedupe` can find candidates by meaning.
        finds_conflicts: It writes `conflicts`.
        searches: It learns nothing, and writes `matrix(queries, rows)`, which cheaply gives each
            of some sentences a score for each row of a table. So it can do a search task.
        deterministic: It gives a pair the same score each time, so kept answers can be checked.
        symmetric: If false, a `Scorer` gives it each pair's texts in a fixed order.
        reads_texts: It reads the texts as given, so that preprocessing plays no part.
        on_gold_scale: It predicts on the corpus's scale, so `train` does not calibrate it.
        slow_to_fit: Fitting takes minutes or more, so it is never started unasked.
        parallel: How its folds run side by side. `threads` suits code that releases the GIL and
            shares no state. `itself` is for a model that uses every core: its folds run in turn.
        param_grid: A list of values for each parameter to tune, which makes the model supervised.
            A run, or `train`, climbs them with `HillClimbing`, but for those that are set.
    """

    supervised: bool | None = None
    explains: bool | None = None
    embeds: bool = False
    finds_conflicts: bool = False
    searches: bool = False
    deterministic: bool = True
    symmetric: bool = True
    reads_texts: bool = False
    on_gold_scale: bool = False
    slow_to_fit: bool = False
    parallel: Literal["processes", "threads", "itself"] = "processes"
    param_grid: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def __post_init__(self) -> None:
        if not isinstance(self.param_grid, Mapping):
            raise InputError(
                "Give the tag param_grid as one dict, such as {'weight': [0, 0.5, 1]}."
            )
        if self.param_grid:
            vars(self)["supervised"] = True


class Match(NamedTuple):
    """The positions of two matched tokens, and how strongly they match."""

    a: int
    b: int
    strength: float


class Clash(NamedTuple):
    """A kind of conflict, and the positions of the words behind it in each sentence."""

    kind: str
    a: tuple[int, ...]
    b: tuple[int, ...]


class SimilarityModel:
    """A scikit-learn estimator over pairs. Its constructor only stores hyperparameters.

    An unsupervised model writes `similarity`. A supervised one writes `fit` and `predict`, and
    keeps what it learns in attributes whose names end in `_`.
    """

    model_tags = ModelTags()

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        for tag, method in ("supervised", "fit"), ("explains", "match_words"):
            is_written = getattr(cls, method) is not getattr(SimilarityModel, method)
            if is_written and getattr(cls.model_tags, tag, False) is None:
                cls.model_tags = replace(cls.model_tags, **{tag: True})  # type: ignore[arg-type]

    def similarity(self, pair: Pair) -> float:
        """Return a number that is higher the closer the pair's two sentences are."""
        if type(self).predict is SimilarityModel.predict:
            raise InputError(f"{type(self).__name__} must define `similarity` or `predict`.")
        return float(self.predict([pair])[0])

    def fit(self, pairs: Sequence[Pair], scores: ArrayLike) -> "SimilarityModel":
        """Learn from training pairs.

        Args:
            pairs: Prepared pairs, from `Preprocessor.transform`.
            scores: The gold score of each.

        Returns:
            The model itself.
        """
        return self

    def predict(self, pairs: Sequence[Pair]) -> np.ndarray:
        """Score pairs.

        Args:
            pairs: Prepared pairs, from `Preprocessor.transform`.

        Returns:
            A raw score for each, which is on the gold scale only if the tags say so.
        """
        check_pairs(pairs)
        return np.array([self.similarity(pair) for pair in pairs], dtype=float)

    def score(self, pairs: Sequence[Pair], scores: ArrayLike) -> float:
        """Return Pearson's r of `predict(pairs)` with the gold scores, or NaN if undefined."""
        return pearson(self.predict(pairs), np.ravel(scores))

    def prepare(self, pairs: Sequence[Pair]) -> None:
        """Do the `per_pair` work on all the pairs at once, before the folds start."""

    def learned(self) -> dict[str, Any]:
        """Return what was learned, as JSON values to store with a fold's result."""
        return {}

    def match_words(self, pair: Pair) -> list[Match]:
        """Return (token of a, token of b, strength) for the words that the model pairs up."""
        return []

    def conflicts(self, pair: Pair) -> list[Clash]:
        """Return what the pair's two sentences disagree on."""
        return []

    def embed(self, sentences: Sequence[Sentence]) -> np.ndarray:
        """Return a unit vector for each sentence, or zeros where it has no word."""
        raise NotImplementedError

    def external_resources(self) -> dict[str, str]:
        """Return a checksum for each parameter that names a file, a folder or a pretrained model.

        The checksums go into the signature, and `train` stores such a folder's path in full. The
        default is the files' sizes and dates, for each `Path` and each saved network's folder.
        """
        params = self.get_params().items()
        return {name: _file_stamps(Path(value)) for name, value in params if _is_resource(value)}

    def for_protocol(self, protocol: str) -> "SimilarityModel":
        """Return the model to evaluate under a protocol, such as one with inner folds to match."""
        return self

    def detach_preprocessor(self) -> Preprocessor | None:
        """Return the preprocessor that a scorer must use for this fitted model, if it has one."""
        return None

    def spooling(self) -> "SimilarityModel":
        """Return the model for one large job: itself, or a copy that keeps its work on a text."""
        return self

    # scikit-learn's protocol, spelled out because importing its base class takes seconds.

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the hyperparameters by name, and with `deep` those of any estimator among them."""
        params: dict[str, Any] = {}
        for name in sorted(self._defaults()):
            value = getattr(self, name)
            if deep and hasattr(value, "get_params") and not isinstance(value, type):
                params |= {f"{name}__{key}": inner for key, inner in value.get_params().items()}
            params[name] = value
        return params

    def set_params(self, **params: Any) -> "SimilarityModel":
        """Change some hyperparameters, and return the model."""
        known = self.get_params(deep=False)
        for key in sorted(params):  # an estimator before its own parameters
            name, _, inner = key.partition("__")
            if name not in known:
                choices = f"Choose from: {', '.join(known)}." if known else "It takes none."
                raise InputError(f"The model '{name_of(self)}' has no parameter '{key}'. {choices}")
            if inner:
                getattr(self, name).set_params(**{inner: params[key]})
            else:
                setattr(self, name, params[key])
            if key in (tags := self.model_tags).param_grid:
                grid = {name: values for name, values in tags.param_grid.items() if name != key}
                learns = type(self).fit is not SimilarityModel.fit
                self.model_tags = replace(tags, param_grid=grid, supervised=learns)
        return self

    def __sklearn_clone__(self) -> "SimilarityModel":
        from sklearn.base import BaseEstimator

        model = BaseEstimator.__sklearn_clone__(self)
        if "model_tags" in vars(self):  # which tell the parameters that are still to be tuned
            model.model_tags = self.model_tags
        return model

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import RegressorTags, Tags, TargetTags

        learns = bool(self.model_tags.supervised) and type(self).fit is not SimilarityModel.fit
        return Tags("regressor", TargetTags(True), None, None, RegressorTags(), requires_fit=learns)

    def __repr__(self) -> str:
        changed = (f"{name}={value!r}" for name, value in self.changed_params().items())
        return f"{type(self).__name__}({', '.join(changed)})"

    def changed_params(self) -> dict[str, Any]:
        """Return the hyperparameters that are off their defaults."""
        defaults, params = self._defaults(), self.get_params(deep=False)
        return {k: v for k, v in params.items() if repr(v) != repr(defaults[k])}

    def _defaults(self) -> dict[str, Any]:
        found = inspect.signature(self.__init__).parameters.values()  # type: ignore[misc]
        return {p.name: p.default for p in found if p.kind not in (p.VAR_POSITIONAL, p.VAR_KEYWORD)}


class Blend(SimilarityModel):
    """A fixed weighted sum of other models' predictions, which are on the gold scale."""

    model_tags = ModelTags(supervised=True, on_gold_scale=True)

    def members(self) -> list[tuple[float, SimilarityModel]]:
        """Return each member's weight, and the member unfitted."""
        raise NotImplementedError

    def fit(self, pairs: Sequence[Pair], scores: ArrayLike) -> "Blend":
        self.members_ = [(weight, model.fit(pairs, scores)) for weight, model in self.members()]
        return self

    def predict(self, pairs: Sequence[Pair]) -> np.ndarray:
        check_fitted(self, pairs)
        return np.sum([weight * model.predict(pairs) for weight, model in self.members_], axis=0)


def greedy_match(weights: ArrayLike) -> list[Match]:
    """Pair rows with columns, heaviest cell first.

    This is the rule of Islam and Inkpen (2008), so the total can fall short of the best
    assignment. Ties go to the first cell in row order, and cells of zero or less never match.

    >>> greedy_match([[1.0, 0.75], [0.75, 0.25]])
    [Match(a=0, b=0, strength=1.0), Match(a=1, b=1, strength=0.25)]
    """
    left = np.array(weights, dtype=float)
    matches = []
    while left.size and left.max() > 0:
        row, column = divmod(int(left.argmax()), left.shape[1])
        matches.append(Match(row, column, float(left[row, column])))
        left[row, :] = left[:, column] = 0
    return matches


def bounded_batches(
    items: Iterable[Item], sizes: Callable[[Item], Sequence[int]], limits: Sequence[int]
) -> Iterator[list[Item]]:
    """Group items so that no sum of their `sizes` passes its limit. A larger item comes alone."""
    batch: list[Item] = []
    totals: Sequence[int] = [0] * len(limits)
    for item in items:
        totals = list(map(add, totals, own := sizes(item)))
        if batch and any(map(gt, totals, limits)):
            yield batch
            batch, totals = [], own
        batch.append(item)
    if batch:
        yield batch


def _is_resource(value: Any) -> bool:
    is_folder = isinstance(value, str) and os.path.isdir(value)  # noqa: PTH112 (never raises)
    return isinstance(value, Path) or (is_folder and any(Path(value).glob("config*.json")))


def _file_stamps(path: Path) -> str:
    files = (file for file in sorted([path, *path.rglob("*")]) if file.is_file())
    return ",".join(f"{f.name}:{f.stat().st_size}:{f.stat().st_mtime_ns}" for f in files)


def check_fitted(model: SimilarityModel, pairs: Sequence[Pair]) -> None:
    """Refuse to predict with a model that has learned nothing, or for what are no pairs."""
    if not any(name.endswith("_") for name in vars(model)):
        from sklearn.exceptions import NotFittedError

        raise NotFittedError(f"{name_of(model)} is not fitted yet. Call `fit` first.")
    check_pairs(pairs)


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
