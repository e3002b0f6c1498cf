"""The four models, which differ only in the weights that they give the matcher."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from stsfinegrain.errors import InputError, warn
from stsfinegrain.models import base
from stsfinegrain.models.base import Match, ModelTags, SimilarityModel, greedy_match
from stsfinegrain.models.checks import check_choice, check_range, check_seed
from stsfinegrain.models.correlation import pearson
from stsfinegrain.models.paper.cells import Cells, LabelKind, Pack, packs_of
from stsfinegrain.models.paper.matcher import COMBINATIONS, Matcher
from stsfinegrain.optimization import class_weights as search
from stsfinegrain.optimization.class_weights import Setting
from stsfinegrain.optimization.climbing import Move, first_best, hill_climb
from stsfinegrain.preprocessing.pairs import Pair, per_pair_in_batches

_INNER_FOLDS = 3
_TOO_LONG = (
    "Some texts are too long for their word similarities to be kept in memory, so each step of the "
    "search computes them again, which can take hours. Split the longest texts, or choose a model "
    "that needs no search, such as linstss or ensemble."
)


@dataclass(kw_only=True, eq=False, repr=False)
class IslamInkpen(SimilarityModel):
    """Islam and Inkpen's greedy matching of words, by spelling and by meaning."""

    string_weight: float | None = None

    # The shorter text is matched to the longer, and at equal length their order decides.
    model_tags = ModelTags(parallel="threads", supervised=True, explains=True, symmetric=False)
    _uses_frequencies: ClassVar[bool] = False
    _labels: ClassVar[LabelKind] = "none"

    def prepare(self, pairs: Sequence[Pair]) -> None:
        for pack in dict.fromkeys(pack for pack, _ in packs_of(pairs) if pack.is_kept):
            pack.grid(self._labels, 5, self._uses_frequencies)

    def fit(self, pairs: Sequence[Pair], scores: ArrayLike) -> "IslamInkpen":
        gold, weights = base.gold_scores(pairs, scores), self._string_weights()
        found = [pearson(_plain_scores(pairs, self._uses_frequencies, w), gold) for w in weights]
        self.string_weight_ = weights[first_best(np.nan_to_num(found, nan=-np.inf))] / 10
        return self

    def predict(self, pairs: Sequence[Pair]) -> np.ndarray:
        base.check_fitted(self, pairs)
        return np.array(_plain_scores(pairs, self._uses_frequencies, _tenths(self.string_weight_)))

    def learned(self) -> dict[str, Any]:
        return {"string_weight": self.string_weight_}

    def match_words(self, pair: Pair) -> list[Match]:
        base.check_fitted(self, [pair])
        cells, setting = Cells.of(pair), self._setting()
        grid = Pack([cells], False).grid(
            self._labels, setting.string_weight, self._uses_frequencies
        )
        factors = self._matcher([]).factors([setting]).values[:, :, 0]
        shared = grid.shared_values * factors[grid.shared_short, grid.shared_long]
        found = list(zip(cells.shared_short, cells.shared_long, shared, strict=True))
        values = np.empty((len(cells.rows), len(cells.columns)))
        values[np.arange(len(values)).repeat(len(cells.columns)), grid.places] = grid.values
        for row, column, value in greedy_match(values * factors[np.ix_(grid.rows, grid.columns)]):
            found.append((cells.rows[row], cells.columns[column], value))
        if cells.short is not pair.a:
            found = [(j, i, value) for i, j, value in found]
        return [Match(int(i), int(j), float(value)) for i, j, value in found if value > 0]

    def _string_weights(self) -> Sequence[float]:
        """Return the values to try, in tenths."""
        if self.string_weight is None:
            return search.STRING_WEIGHTS
        check_range("string_weight", self.string_weight, 0, 1)
        return [_tenths(self.string_weight)]

    def _setting(self) -> Setting:
        return Setting.uniform(1, _tenths(self.string_weight_), 10, True)

    def _matcher(self, pairs: Sequence[Pair]) -> Matcher:
        return Matcher(pairs, "none", self._uses_frequencies)


class LInSTSS(IslamInkpen):
    """The same matching, in which rare words count for more."""

    _uses_frequencies = True


@dataclass(kw_only=True, eq=False, repr=False)
class PostStss(IslamInkpen):
    """The same matching, with learned weights and pairings for parts of speech."""

    initial_string_weight: float = 0.5
    combine: str = "arithmetic"
    minimize: bool = False
    keep_climbing: bool = False
    inner_protocol: str | None = None
    random_state: int = 0

    _labels = "classes"

    def for_protocol(self, protocol: str) -> "PostStss":
        if protocol == "paper" and self.inner_protocol is None:
            return replace(self, inner_protocol="paper")
        return self

    def fit(self, pairs: Sequence[Pair], scores: ArrayLike) -> "PostStss":
        gold = base.gold_scores(pairs, scores)
        self._check_params()
        if not all(pack.is_kept for pack, _ in packs_of(pairs)):
            warn(_TOO_LONG)
        by_class, tag_set = replace(self._matcher(pairs), gold=gold), pairs[0].a.batch.tag_set
        start, coarse = self._search_groups(replace(by_class, kind="groups"), len(tag_set.groups))
        groups = tag_set.group_indices()  # each class starts as its group ended
        weights = tuple(coarse.weights[group] for group in groups)
        setting = Setting(coarse.string_weight, weights, coarse.allowed[np.ix_(groups, groups)])
        options = partial(search.class_moves, by_class, self._string_weights())
        moves = list(hill_climb(setting, by_class.each([setting])[0], options, self.keep_climbing))
        best = moves[-1].setting if moves else setting

        self.class_names_ = list(tag_set.classes)
        self.string_weight_ = best.string_weight / 10
        self.weights_ = np.divide(best.weights, 10)
        self.allowed_ = best.allowed
        self.start_ = {"weight": start.weight / 10, "allowed": start.allowed}
        befores = [setting, *(move.setting for move in moves)]
        self.moves_ = [self._described(*step) for step in zip(befores, moves, strict=False)]
        return self

    def predict(self, pairs: Sequence[Pair]) -> np.ndarray:
        base.check_fitted(self, pairs)
        if any(len(pair.a.batch.tag_set.classes) != len(self.weights_) for pair in pairs):
            raise InputError("The model learned another `language=`. Give pairs in that one.")
        return self._matcher(pairs).scores(self._setting())

    def learned(self) -> dict[str, Any]:
        names = self.class_names_
        pairings = combinations(range(len(names)), 2)
        return super().learned() | {
            "weights": dict(zip(names, self.weights_.tolist(), strict=True)),
            "forbidden": [f"{names[c]}-{names[d]}" for c, d in pairings if not self.allowed_[c, d]],
            "start": self.start_,
            "moves": self.moves_,
        }

    def _search_groups(self, matcher: Matcher, n_groups: int) -> tuple[search.Start, Setting]:
        from stsfinegrain.optimization.splitters import make_splitter  # loads scikit-learn

        initial = self.initial_string_weight if self.string_weight is None else self.string_weight
        starts = [search.Start(n_groups, _tenths(initial), *start) for start in search.STARTS]
        inner = make_splitter(self.inner_protocol or "cv", _INNER_FOLDS, self.random_state)
        folds, string_weights = inner.split(matcher.gold, matcher.gold), self._string_weights()
        start = search.choose_start(matcher, starts, string_weights, folds)
        found = search.coarse_search(matcher, start, string_weights)
        return start, search.minimize_values(matcher, found) if self.minimize else found

    def _described(self, before: Setting, move: Move) -> dict[str, Any]:
        at, after, r = move
        names = "-".join(self.class_names_[c] for c in at)
        if len(at) == 2:
            parameter, change = f"pairing {names}", "allow" if after.allowed[at] else "forbid"
        else:
            old, new = (s.weights[at[0]] if at else s.string_weight for s in (before, after))
            parameter = f"weight {names}" if at else "string weight"
            change = f"{(new - old) / 10:+.1f}"
        return {"parameter": parameter, "change": change, "train_r": float(r)}

    def _check_params(self) -> None:
        check_range("initial_string_weight", self.initial_string_weight, 0, 1)
        check_choice("combine", self.combine, *COMBINATIONS)
        check_choice("inner_protocol", self.inner_protocol, "cv", "paper", None)
        check_choice("minimize", self.minimize, True, False)
        check_choice("keep_climbing", self.keep_climbing, True, False)
        check_seed("random_state", self.random_state)

    def _setting(self) -> Setting:
        """Return what was learned. It may come from a file, and the kernels check no index."""
        weights = np.round(self.weights_ * 10).astype(int)
        is_square = weights.shape * 2 == self.allowed_.shape
        if not (is_square and np.isin(weights, search.CLASS_WEIGHTS).all()):
            raise ValueError("its class weights or pairings are out of range")
        return Setting(_tenths(self.string_weight_), tuple(weights), self.allowed_)

    def _matcher(self, pairs: Sequence[Pair]) -> Matcher:
        return Matcher(pairs, "classes", self._uses_frequencies, self.combine)


class PosTfStss(PostStss):
    """The same matching, weighted by both part of speech and rarity."""

    _uses_frequencies = True


@per_pair_in_batches
def _plain_scores(
    pairs: Sequence[Pair], uses_frequencies: bool, string_weight: float
) -> list[float]:
    matcher = Matcher(pairs, "none", uses_frequencies)
    return matcher.scores(Setting.uniform(1, string_weight, 10, True)).tolist()


def _tenths(weight: float) -> float:
    return round(weight * 10, 9)
