"""The four models, which differ only in the weights that they give the matcher."""

import warnings
from collections.abc import Iterator, Sequence
from itertools import combinations
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from stsfinegrain.errors import StsWarning
from stsfinegrain.models.base import (
    SimilarityModel,
    check_pairs,
    check_param,
    gold_scores,
    is_between,
)
from stsfinegrain.models.matches import Match, greedy_match
from stsfinegrain.models.paper.cells import Cells, frequency_factor, mixed
from stsfinegrain.models.paper.factors import COMBINATIONS, mix_table
from stsfinegrain.models.paper.matcher import Matcher
from stsfinegrain.models.paper.packing import LabelKind, packs_of
from stsfinegrain.models.tags import ModelTags
from stsfinegrain.optimization.climbing import HillClimbing, Move, minimize_values
from stsfinegrain.optimization.coarse import CoarseSearch, Start, best_string_weight
from stsfinegrain.optimization.objective import Objective, Scores
from stsfinegrain.optimization.settings import STRING_WEIGHTS, Setting, Variants
from stsfinegrain.optimization.splitters import make_splitter
from stsfinegrain.preprocessing.pairs import Pair, per_pair_in_batches

_INNER_FOLDS = 3
_TOO_LONG = (
    "Some texts are too long for their word similarities to be kept in memory, so each step of the "
    "search works them out again, which can take hours. Split the longest texts, or choose a model "
    "that needs no search, such as linstss or ensemble."
)


class _MatchingModel(SimilarityModel):
    """Counts the shared words, and matches the others greedily by spelling and meaning."""

    model_tags = ModelTags(parallel="threads")
    _uses_frequencies: ClassVar[bool] = False

    def __init__(self, *, string_weight: float | None = None) -> None:
        self.string_weight = string_weight

    def prepare(self, pairs: Sequence[Pair]) -> None:
        for pack in dict.fromkeys(pack for pack, _ in packs_of(pairs)):
            pack.layout(self._uses_frequencies)
            pack.prepare()

    def fit(self, pairs: Sequence[Pair], scores: ArrayLike) -> "_MatchingModel":
        def scorer(variants: Variants, indices: np.ndarray) -> Iterator[Scores]:
            found = _plain_scores(pairs, self._uses_frequencies, variants.root.string_weight)
            yield Scores(np.array(found)[:, None], indices, np.arange(len(indices)))

        gold = gold_scores(pairs, scores)
        objective = Objective(scorer, gold, np.arange(len(gold)))
        best = best_string_weight(objective, _plain_setting(5), self._string_weights())
        self.string_weight_ = best.string_weight / 10
        return self

    def predict(self, pairs: Sequence[Pair]) -> np.ndarray:
        check_is_fitted(self)
        check_pairs(pairs)
        return self._predict(pairs)

    def learned(self) -> dict[str, Any]:
        return {"string_weight": self.string_weight_}

    def match_words(self, pair: Pair) -> list[Match]:
        check_is_fitted(self)
        cells = Cells.of(pair)
        shared_frequency, frequency = np.ones(len(cells.shared_short)), 1.0
        if self._uses_frequencies:
            short, long, rows, columns = cells.pick("rarities")
            shared_frequency = frequency_factor(short, long)
            frequency = frequency_factor(rows[:, None], columns)
        shared_class, by_class = self._class_factors(cells)
        values = mixed(*cells.similarities(), _tenths(self.string_weight_))
        found = [
            *zip(
                cells.shared_short, cells.shared_long, shared_frequency * shared_class, strict=True
            ),
            *(
                (cells.rows[row], cells.columns[column], value)
                for row, column, value in greedy_match(values * frequency * by_class)
            ),
        ]
        if cells.short is not pair.a:
            found = [(j, i, value) for i, j, value in found]
        return [Match(int(i), int(j), float(value)) for i, j, value in found if value > 0]

    def _string_weights(self) -> Sequence[float]:
        """Return the values to try, in tenths."""
        given = self.string_weight
        is_valid = given is None or is_between(given, 0, 1)
        check_param("string_weight", given, is_valid, "a number from 0 to 1, or none to search")
        return STRING_WEIGHTS if given is None else [_tenths(given)]

    def _predict(self, pairs: Sequence[Pair]) -> np.ndarray:
        return np.array(_plain_scores(pairs, self._uses_frequencies, _tenths(self.string_weight_)))

    def _class_factors(self, cells: Cells) -> tuple[Any, Any]:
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
        for pack, _ in packs_of(pairs):
            pack.labels("classes")

    def fit(self, pairs: Sequence[Pair], scores: ArrayLike) -> "_PosModel":
        gold = gold_scores(pairs, scores)
        self._check_params()
        tag_set = pairs[0].a.batch.tag_set
        if not all(pack.is_kept for pack, _ in packs_of(pairs)):
            warnings.warn(_TOO_LONG, StsWarning, stacklevel=2)
        start, coarse = self._search_groups(pairs, gold)
        setting = coarse.spread(np.array(tag_set.group_indices()))
        by_class = Objective(self._matcher(pairs, "classes"), gold, np.arange(len(gold)))
        string_weights = self._string_weights()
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

    def _search_groups(self, pairs: Sequence[Pair], gold: np.ndarray) -> tuple[Start, Setting]:
        objective = Objective(self._matcher(pairs, "groups"), gold, np.arange(len(gold)))
        initial = self.initial_string_weight if self.string_weight is None else self.string_weight
        n_groups = len(pairs[0].a.batch.tag_set.groups)
        search = CoarseSearch(n_groups, _tenths(initial), self._string_weights())
        inner = make_splitter(self.inner_protocol or "cv", _INNER_FOLDS, self.random_state)
        start = search.choose_start(objective, inner.split(gold, gold))
        coarse = search.run(objective, start)
        return start, minimize_values(objective, coarse) if self.minimize else coarse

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

    def _matcher(self, pairs: Sequence[Pair], kind: LabelKind) -> Matcher:
        return Matcher(pairs, kind, self._uses_frequencies, self.combine)

    def _predict(self, pairs: Sequence[Pair]) -> np.ndarray:
        known = all(len(p.a.batch.tag_set.classes) == len(self.weights_) for p in pairs)
        check_param("language", "another", known, "pairs in the language that the model learned")
        return self._matcher(pairs, "classes").scores(self._setting())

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
    return matcher.scores(_plain_setting(string_weight)).tolist()


def _plain_setting(string_weight: float) -> Setting:
    return Setting.uniform(1, string_weight, 10, True)


def _tenths(weight: float) -> float:
    return round(weight * 10, 9)
