"""The four models, which differ only in the weights that they give the matcher."""

from collections.abc import Sequence
from itertools import combinations
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from stsfinegrain.models.base import (
    SimilarityModel,
    check_pairs,
    check_param,
    gold_scores,
    is_between,
)
from stsfinegrain.models.matches import Match, greedy_match
from stsfinegrain.models.matching.cells import cells_of, short_and_long
from stsfinegrain.models.matching.matcher import COMBINATIONS, Matcher, mix_table
from stsfinegrain.models.matching.packing import (
    Labels,
    PackedPairs,
    classes_of,
    frequency_factors,
    mixed,
)
from stsfinegrain.optimization.climbing import HillClimbing, Move, minimize_values
from stsfinegrain.optimization.coarse import CoarseSearch, best_string_weight
from stsfinegrain.optimization.objective import Objective
from stsfinegrain.optimization.settings import STRING_WEIGHTS, Setting, Variants
from stsfinegrain.optimization.splitters import make_splitter
from stsfinegrain.preprocessing.pairs import Pair

_INNER_FOLDS = 3
_PAIRS_PER_STEP = 2000


class _MatchingModel(SimilarityModel):
    """Counts the shared words, and matches the others greedily by spelling and meaning."""

    _parallel = "threads"
    _uses_frequencies: ClassVar[bool] = False

    def __init__(self, *, string_weight: float | None = None) -> None:
        self.string_weight = string_weight

    def prepare(self, pairs: Sequence[Pair]) -> None:
        for pair in pairs:
            frequency_factors(pair, self._uses_frequencies)

    def fit(self, pairs: Sequence[Pair], scores: ArrayLike) -> "_MatchingModel":
        gold = gold_scores(pairs, scores)
        objective = Objective(self._matcher(pairs), gold, np.arange(len(gold)))
        best = best_string_weight(
            objective, Setting.uniform(1, 5, 10, True), self._string_weights()
        )
        self.string_weight_ = best.string_weight / 10
        return self

    def predict(self, pairs: Sequence[Pair]) -> np.ndarray:
        check_is_fitted(self)
        check_pairs(pairs)
        setting, scores = Variants.of(self._setting()), np.empty(len(pairs))
        for start in range(0, len(pairs), _PAIRS_PER_STEP):
            step = pairs[start : start + _PAIRS_PER_STEP]
            found, rows = self._matcher(step)(setting, np.arange(len(step)))
            scores[start : start + _PAIRS_PER_STEP] = found[rows, 0]
        return scores

    def learned(self) -> dict[str, Any]:
        return {"string_weight": self.string_weight_}

    def match_words(self, pair: Pair) -> list[Match]:
        check_is_fitted(self)
        cells = cells_of(pair)
        shared_frequency, frequency = frequency_factors(pair, self._uses_frequencies)
        shared_class, by_class = self._class_factors(pair)
        values = mixed(cells.string, cells.semantic, _tenths(self.string_weight_))
        found = [
            *zip(
                cells.shared_short, cells.shared_long, shared_frequency * shared_class, strict=True
            ),
            *(
                (cells.rows[row], cells.columns[column], value)
                for row, column, value in greedy_match(values * frequency * by_class)
            ),
        ]
        if short_and_long(pair)[0] is not pair.a:
            found = [(j, i, value) for i, j, value in found]
        return [Match(int(i), int(j), float(value)) for i, j, value in found if value > 0]

    def _string_weights(self) -> Sequence[float]:
        """Return the values to try, in tenths."""
        given = self.string_weight
        is_valid = given is None or is_between(given, 0, 1)
        check_param("string_weight", given, is_valid, "a number from 0 to 1, or none to search")
        return STRING_WEIGHTS if given is None else [_tenths(given)]

    def _setting(self) -> Setting:
        return Setting.uniform(1, _tenths(self.string_weight_), 10, True)

    def _matcher(self, pairs: Sequence[Pair]) -> Matcher:
        packed = PackedPairs(pairs, self._uses_frequencies)
        return Matcher(pairs, packed, packed.one_class(), "arithmetic", cap=np.inf)

    def _class_factors(self, pair: Pair) -> tuple[Any, Any]:
        return 1.0, 1.0


class _PosModel(_MatchingModel):
    """Also learns a weight for each part-of-speech class, and which classes may pair."""

    def __init__(
        self,
        *,
        string_weight: float | None = None,
        initial_string_weight: float = 0.5,
        combine: str = "arithmetic",
        minimize: bool = False,
        keep_climbing: bool = False,
        inner_protocol: str | None = None,
        random_state: int = 0,
    ) -> None:
        self.string_weight = string_weight
        self.initial_string_weight = initial_string_weight
        self.combine = combine
        self.minimize = minimize
        self.keep_climbing = keep_climbing
        self.inner_protocol = inner_protocol
        self.random_state = random_state

    def prepare(self, pairs: Sequence[Pair]) -> None:
        super().prepare(pairs)
        for pair in pairs:
            classes_of(pair)

    def fit(self, pairs: Sequence[Pair], scores: ArrayLike) -> "_PosModel":
        gold = gold_scores(pairs, scores)
        self._check_params()
        tag_set = pairs[0].a.batch.tag_set
        groups = np.array(tag_set.group_indices(), np.uint8)
        packed = PackedPairs(pairs, self._uses_frequencies)
        classes = packed.classes()
        by_class, by_group = (
            Objective(Matcher(pairs, packed, labels, self.combine, 1.0), gold, np.arange(len(gold)))
            for labels in (classes, Labels(*(groups[part] for part in classes)))
        )

        string_weights = self._string_weights()
        initial = self.initial_string_weight if self.string_weight is None else self.string_weight
        search = CoarseSearch(len(tag_set.groups), _tenths(initial), string_weights)
        inner = make_splitter(self.inner_protocol or "cv", _INNER_FOLDS, self.random_state)
        start = search.choose_start(by_group, inner.split(gold, gold))
        coarse = search.run(by_group, start)
        if self.minimize:
            coarse = minimize_values(by_group, coarse)
        setting = coarse.spread(groups)
        moves = list(HillClimbing(by_class, string_weights, self.keep_climbing).run(setting))
        best = moves[-1].setting if moves else setting

        self.class_names_ = list(tag_set.classes)
        self.string_weight_ = best.string_weight / 10
        self.weights_ = best.weights / 10
        self.allowed_ = best.allowed
        self.start_ = {"weight": start.weight / 10, "allowed": start.allowed}
        befores = [setting, *(move.setting for move in moves)]
        self.moves_ = [self._described(*step) for step in zip(befores, moves, strict=False)]
        return self

    def learned(self) -> dict[str, Any]:
        names = self.class_names_
        pairings = combinations(range(len(names)), 2)
        return super().learned() | {
            "weights": dict(zip(names, self.weights_.tolist(), strict=True)),
            "forbidden": [f"{names[c]}-{names[d]}" for c, d in pairings if not self.allowed_[c, d]],
            "start": self.start_,
            "moves": self.moves_,
        }

    def _described(self, before: Setting, move: Move) -> dict[str, Any]:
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
        initial = self.initial_string_weight
        check_param("initial_string_weight", initial, is_between(initial, 0, 1), "0 to 1")
        check_param(
            "combine", self.combine, self.combine in COMBINATIONS, " or ".join(COMBINATIONS)
        )
        is_known = self.inner_protocol in (None, "cv", "paper")
        check_param("inner_protocol", self.inner_protocol, is_known, "cv or paper")
        for name in ("minimize", "keep_climbing"):
            value = getattr(self, name)
            check_param(name, value, value in (True, False), "true or false")

    def _setting(self) -> Setting:
        weights = np.round(self.weights_ * 10).astype(int)
        return Setting(_tenths(self.string_weight_), weights, self.allowed_)

    def _matcher(self, pairs: Sequence[Pair]) -> Matcher:
        known = all(len(p.a.batch.tag_set.classes) == len(self.weights_) for p in pairs)
        check_param("language", "another", known, "pairs in the language that the model learned")
        packed = PackedPairs(pairs, self._uses_frequencies)
        return Matcher(pairs, packed, packed.classes(), self.combine, cap=1.0)

    def _class_factors(self, pair: Pair) -> tuple[Any, Any]:
        weights, labels = self._setting().weights, classes_of(pair)
        table = mix_table(self.combine)[np.ix_(weights, weights)] * self.allowed_
        shared = table[labels.shared_short, labels.shared_long]
        return shared, table[np.ix_(labels.rows, labels.columns)]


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


def _tenths(weight: float) -> float:
    return round(weight * 10, 9)
