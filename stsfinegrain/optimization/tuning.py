"""Hill climbing over any estimator's parameters, as a scikit-learn search."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from functools import cache
from numbers import Real
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator, MetaEstimatorMixin, clone
from sklearn.metrics import check_scoring
from sklearn.model_selection import check_cv
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import check_is_fitted

from stsfinegrain.errors import InputError
from stsfinegrain.optimization.climbing import STEPS, Move, first_best, hill_climb
from stsfinegrain.optimization.splitters import SortedStratifiedKFold, nested_in, training_groups

Point = tuple[int, ...]  # each parameter's position among its values


class HillClimbing(MetaEstimatorMixin, BaseEstimator):
    """Tunes an estimator by the paper's hill climbing, which visits only a little of a large grid.

    It starts at the values nearest to the estimator's own. A move takes a number one or two places
    along its values, or gives any other kind of parameter another of its values. A setting is
    judged by its mean score over inner folds, and the last one is fitted to all the pairs.

    Args:
        estimator: A model, or any scikit-learn estimator or `Pipeline`.
        param_grid: For each parameter's name, a list of its values.
        cv: The number of inner folds, which keep the run's groups; or a splitter.
        scoring: As in scikit-learn. By default the estimator's `score`, which for a model is r.

    Attributes:
        best_params_: The value that was chosen for each parameter.
        best_score_: Their mean score over the inner folds.
        best_estimator_: The estimator with those values, fitted.
        cv_results_: The `params` and the `mean_test_score` of each setting that was tried.
    """

    def __init__(
        self, estimator: Any, param_grid: Mapping[str, Any], *, cv: Any = 3, scoring: Any = None
    ) -> None:
        self.estimator, self.param_grid, self.cv, self.scoring = estimator, param_grid, cv, scoring

    def fit(self, X: Any, y: Any, groups: Any = None) -> "HillClimbing":
        """Climb, and fit the winner.

        Args:
            X: What the estimator takes: for a model, prepared pairs.
            y: The gold scores.
            groups: Pairs with the same value stay in one inner fold.

        Returns:
            The search itself.
        """
        grid, y = _checked_grid(self.estimator, self.param_grid), np.asarray(y)
        groups = training_groups(len(y)) if groups is None else np.asarray(groups)
        splitter = SortedStratifiedKFold(self.cv) if isinstance(self.cv, int) else check_cv(self.cv)
        folds = list(splitter.split(X, y, groups))
        tried: dict[str, list[Any]] = {"params": [], "mean_test_score": []}

        def params_at(point: Point) -> dict[str, Any]:
            return {name: grid[name][at] for name, at in zip(grid, point, strict=True)}

        @cache
        def score(point: Point) -> float:
            tried["params"].append(params := params_at(point))
            found = []
            for train, test in folds:
                inner = None if groups is None else groups[train]
                fitted = self._fitted(params, _safe_indexing(X, train), y[train], inner)
                found.append(self._score(fitted, _safe_indexing(X, test), y[test]))
            tried["mean_test_score"].append(mean := float(np.mean(found)))
            return mean if np.isfinite(mean) else -np.inf

        def moves(point: Point, _: float, only: int | None) -> Iterator[Move]:
            for axis, values in enumerate(grid.values()):
                for at in _neighbours(values, point[axis]) if only in (None, axis) else ():
                    moved = (*point[:axis], at, *point[axis + 1 :])
                    yield Move(axis, moved, score(moved))

        own = self.estimator.get_params()
        point = tuple(_nearest(values, own[name]) for name, values in grid.items())
        if score(point) == -np.inf:  # as when all weights start at 0, and the scores are constant
            near = [point, *(move.setting for move in moves(point, 0, None))]
            point = near[first_best(list(map(score, near)))]
        if score(point) == -np.inf:
            raise InputError(
                f"{self.estimator!r:.80} cannot be tuned: near its start, each setting's score is "
                "undefined in some inner fold. Give more pairs, or values that make scores vary."
            )
        for move in hill_climb(point, score(point), moves, keep_climbing=True):
            point = move.setting

        self.best_params_, self.best_score_ = params_at(point), score(point)
        self.cv_results_ = tried
        self.best_estimator_ = self._fitted(self.best_params_, X, y, groups)
        return self

    def predict(self, X: Any) -> np.ndarray:
        """Return the winner's predictions."""
        check_is_fitted(self)
        return self.best_estimator_.predict(X)

    def score(self, X: Any, y: Any) -> float:
        """Return the winner's score, by the same `scoring`."""
        check_is_fitted(self)
        return self._score(self.best_estimator_, X, y)

    def _fitted(self, params: dict[str, Any], X: Any, y: np.ndarray, groups: Any) -> Any:
        estimator = clone(self.estimator).set_params(**clone(params, safe=False))
        with nullcontext() if groups is None else nested_in(groups):
            estimator.fit(X, y)
        return estimator

    def _score(self, fitted: Any, X: Any, y: Any) -> float:
        return check_scoring(fitted, self.scoring)(fitted, X, y)


def _checked_grid(estimator: Any, given: Any) -> dict[str, list[Any]]:
    """Return each parameter's values as a list, in order if they are numbers."""
    if isinstance(estimator, type) or not hasattr(estimator, "get_params"):
        raise InputError(f"{estimator!r:.80} cannot be tuned. Give a model, as make_model returns.")
    if not (isinstance(given, Mapping) and given):
        raise InputError(f"The grid is {given!r:.80}. Give one such as {{'weight': [0, 0.5, 1]}}.")
    grid, known = {}, estimator.get_params()
    for name, values in given.items():
        if name not in known:
            choices = f"Choose from: {', '.join(known)}." if known else "It takes none."
            raise InputError(f"The grid has '{name}', which {estimator!r:.80} lacks. {choices}")
        values = values.tolist() if isinstance(values, np.ndarray) else values
        if isinstance(values, str) or not (isinstance(values, Sequence) and values):
            raise InputError(f"The grid has {values!r:.80} for '{name}'. Give a list of values.")
        grid[name] = sorted(set(values)) if _are_numbers(values) else list(values)
    return grid


def _are_numbers(values: Sequence[Any]) -> bool:
    return all(isinstance(value, Real) for value in values)


def _neighbours(values: list[Any], at: int) -> list[int]:
    steps = STEPS if _are_numbers(values) else range(-at, len(values))
    return [at + step for step in steps if step and 0 <= at + step < len(values)]


def _nearest(values: list[Any], own: Any) -> int:
    """Return the position of a value, or of the nearest number, or else the middle."""
    if _are_numbers([*values, own]):
        return int(np.argmin(np.abs(np.subtract(values, own, dtype=float))))
    same = (at for at, value in enumerate(values) if repr(value) == repr(own))
    return next(same, (len(values) - 1) // 2)
