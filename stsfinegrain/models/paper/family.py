"""The four models, which differ only in the weights that they give the matcher."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from stsfinegrain.errors import InputError, StsWarning
from stsfinegrain.models import base
from stsfinegrain.models.base import Match, ModelTags, SimilarityModel, greedy_match
from stsfinegrain.models.correlation import pearson
from stsfinegrain.models.paper.cells import Cells, LabelKind, frequency_factor, mixed, packs_of
from stsfinegrain.models.paper.kernels import COMBINATIONS, mix_table
from stsfinegrain.models.paper.matcher import Matcher
from stsfinegrain.optimization import objective, search
from stsfinegrain.optimization.objective import Objective, Setting
from stsfinegrain.preprocessing.pairs import Pair, per_pair_in_batches

_INNER_FOLDS = 3
_TOO_LONG = (
    "Some texts are too long for their word similarities to be kept in memory, so each step of the "
    "search computes them again, which can take hours. Split the longest texts, or choose a model "
    "that needs no search, such as linstss or ensemble."
)


@dataclass(kw_only=True, eq=False, repr=False)
class _MatchingModel(SimilarityModel):
    """Counts the shared words, and matches the others greedily by spelling and meaning."""

    string_weight: float | None = None

    # The shorter text is matched to the longer, and at equal length their order decides.
    model_tags = ModelTags(parallel="threads", supervised=True, explains=True, symmetric=False)
    _uses_frequencies: ClassVar[bool] = False

    def prepare(self, pairs: Sequence[Pair]) -> None:
        for pack in dict.fromkeys(pack for pack, _ in packs_of(pairs)):
            pack.layout(self._uses_frequencies)
            pack.prepare()

    def fit(self, pairs: Sequence[Pair], scores: ArrayLike) -> "_MatchingModel":
        gold, weights = base.gold_scores(pairs, scores), self._string_weights()
        found = [pearson(_plain_scores(pairs, self._uses_frequencies, w), gold) for w in weights]
        self.string_weight_ = weights[objective.first_best(np.nan_to_num(found, nan=-np.inf))] / 10
        return self

    def predict(self, pairs: Sequence[Pair]) -> np.ndarray:
        base.check_fitted(self, pairs)
        return np.array(_plain_scores(pairs, self._uses_frequencies, _tenths(self.string_weight_)))

    def learned(self) -> dict[str, Any]:
        return {"string_weight": self.string_weight_}

    def match_words(self, pair: Pair) -> list[Match]:
        base.check_fitted(self, [pair])
        cells = Cells.of(pair)
        shared_frequency, frequency = np.ones(len(cells.shared_short)), 1.0
        if self._uses_frequencies:
            short, long, rows, columns = cells.pick("rarities")
            shared_frequency = frequency_factor(short, long)
            frequency = frequency_factor(rows[:, None], columns)
        shared_class, by_class = self._class_factors(cells)
        values = mixed(*cells.similarities(), _tenths(self.string_weight_))
        shared = cells.shared_short, cells.shared_long, shared_frequency * shared_class
        found = list(zip(*shared, strict=True))
        for row, column, value in greedy_match(values * frequency * by_class):
            found.append((cells.rows[row], cells.columns[column], value))
        if cells.short is not pair.a:
            found = [(j, i, value) for i, j, value in found]
        return [Match(int(i), int(j), float(value)) for i, j, value in found if value > 0]

    def _string_weights(self) -> Sequence[float]:
        """Return the values to try, in tenths."""
        if self.string_weight is None:
            return objective.STRING_WEIGHTS
        base.check_range("string_weight", self.string_weight, 0, 1)
        return [_tenths(self.string_weight)]

    def _class_factors(self, cells: Cells) -> tuple[Any, Any]:
        return 1.0, 1.0


@dataclass(kw_only=True, eq=False, repr=False)
class _PosModel(_MatchingModel):
    """Also learns a weight for each part-of-speech class, and which classes may pair."""

    initial_string_weight: float = 0.5
    combine: str = "arithmetic"
    minimize: bool = False
    keep_climbing: bool = False
    inner_protocol: str | None = None
    random_state: int = 0

    def for_protocol(self, protocol: str) -> "_PosModel":
        if protocol == "paper" and self.inner_protocol is None:
            return replace(self, inner_protocol="paper")
        return self

    def prepare(self, pairs: Sequence[Pair]) -> None:
        super().prepare(pairs)
        for pack, _ in packs_of(pairs):
            pack.labels("classes")

    def fit(self, pairs: Sequence[Pair], scores: ArrayLike) -> "_PosModel":
        gold = base.gold_scores(pairs, scores)
        self._check_params()
        tag_set = pairs[0].a.batch.tag_set
        if not all(pack.is_kept for pack, _ in packs_of(pairs)):
            warnings.warn(_TOO_LONG, StsWarning, stacklevel=2)
        start, coarse = self._search_groups(pairs, gold)
        groups = np.array(tag_set.group_indices())  # each class starts as its group ended
        allowed = coarse.allowed[groups][:, groups]
        setting = Setting(coarse.string_weight, coarse.weights[groups], allowed)
        by_class = Objective(self._matcher(pairs, "classes"), gold, np.arange(len(gold)))
        options = search.ClassMoves(by_class, self._string_weights())
        moves = list(search.hill_climb(setting, by_class(setting), options, self.keep_climbing))
        best = moves[-1].setting if moves else setting

        self.class_names_ = list(tag_set.classes)
        self.string_weight_ = best.string_weight / 10
        self.weights_ = best.weights / 10
        self.allowed_ = best.allowed
        self.start_ = {"weight": start.weight / 10, "allowed": start.allowed}
        befores = [setting, *(move.setting for move in moves)]
        self.moves_ = [self._described(*step) for step in zip(befores, moves, strict=False)]
        return self

    def predict(self, pairs: Sequence[Pair]) -> np.ndarray:
        base.check_fitted(self, pairs)
        if any(len(pair.a.batch.tag_set.classes) != len(self.weights_) for pair in pairs):
            raise InputError("The model learned another `language=`. Give pairs in that one.")
        return self._matcher(pairs, "classes").scores(self._setting())

    def learned(self) -> dict[str, Any]:
        names = self.class_names_
        pairings = combinations(range(len(names)), 2)
        return super().learned() | {
            "weights": dict(zip(names, self.weights_.tolist(), strict=True)),
            "forbidden": [f"{names[c]}-{names[d]}" for c, d in pairings if not self.allowed_[c, d]],
            "start": self.start_,
            "moves": self.moves_,
        }

    def _search_groups(self, pairs: Sequence[Pair], gold: np.ndarray) -> tuple[Any, Setting]:
        from stsfinegrain.optimization.splitters import make_splitter  # loads scikit-learn

        by_group = Objective(self._matcher(pairs, "groups"), gold, np.arange(len(gold)))
        initial = self.initial_string_weight if self.string_weight is None else self.string_weight
        n_groups, string_weights = len(pairs[0].a.batch.tag_set.groups), self._string_weights()
        coarse = search.CoarseSearch(n_groups, _tenths(initial), string_weights)
        inner = make_splitter(self.inner_protocol or "cv", _INNER_FOLDS, self.random_state)
        start = coarse.choose_start(by_group, inner.split(gold, gold))
        found = coarse.run(by_group, start)
        return start, search.minimize_values(by_group, found) if self.minimize else found

    def _described(self, before: Setting, move: search.Move) -> dict[str, Any]:
        names = "-".join(self.class_names_[c] for c in move.parameter)
        after, at = move.setting, move.parameter
        if len(at) == 2:
            parameter, change = f"pairing {names}", "allow" if after.allowed[at] else "forbid"
        elif at:
            parameter = f"weight {names}"
            change = f"{(after.weights[at] - before.weights[at]) / 10:+.1f}"
        else:
            parameter = "string weight"
            change = f"{(after.string_weight - before.string_weight) / 10:+.1f}"
        return {"parameter": parameter, "change": change, "train_r": float(move.correlation)}

    def _check_params(self) -> None:
        base.check_range("initial_string_weight", self.initial_string_weight, 0, 1)
        base.check_choice("combine", self.combine, *COMBINATIONS)
        base.check_choice("inner_protocol", self.inner_protocol, "cv", "paper", None)
        base.check_choice("minimize", self.minimize, True, False)
        base.check_choice("keep_climbing", self.keep_climbing, True, False)
        base.check_seed("random_state", self.random_state)

    def _setting(self) -> Setting:
        """Return what was learned. It may come from a file, and the kernels check no index."""
        weights = np.round(self.weights_ * 10).astype(int)
        is_square = weights.shape * 2 == self.allowed_.shape
        if not (is_square and np.isin(weights, objective.CLASS_WEIGHTS).all()):
            raise ValueError("its class weights or pairings are out of range")
        return Setting(_tenths(self.string_weight_), weights, self.allowed_)

    def _matcher(self, pairs: Sequence[Pair], kind: LabelKind) -> Matcher:
        return Matcher(pairs, kind, self._uses_frequencies, self.combine)

    def _class_factors(self, cells: Cells) -> tuple[Any, Any]:
        weights, (short, long, rows, columns) = self._setting().weights, cells.pick("classes")
        table = mix_table(self.combine)[np.ix_(weights, weights)] * self.allowed_
        return table[short, long], table[np.ix_(rows, columns)]


class IslamInkpen(_MatchingModel):
    """Islam and Inkpen's greedy matching of words, by spelling and by meaning."""


class LInSTSS(_MatchingModel):
    """The same matching, in which rare words count for more."""

    _uses_frequencies = True


class PostStss(_PosModel):
    """The same matching, with learned weights and pairings for parts of speech."""


class PosTfStss(_PosModel):
    """The same matching, weighted by both part of speech and rarity."""

    _uses_frequencies = True


@per_pair_in_batches
def _plain_scores(
    pairs: Sequence[Pair], uses_frequencies: bool, string_weight: float
) -> list[float]:
    matcher = Matcher(pairs, "none", uses_frequencies, "arithmetic")
    return matcher.scores(Setting.uniform(1, string_weight, 10, True)).tolist()


def _tenths(weight: float) -> float:
    return round(weight * 10, 9)
