"""What a system is tried on: the gold scores and folds, and for a model the prepared pairs."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from stsfinegrain.data.corpora.corpus import Corpus, fingerprint_of, recognize
from stsfinegrain.experiments.metrics import PEARSON, Fold, best_threshold
from stsfinegrain.experiments.overlap import count_seen
from stsfinegrain.experiments.protocols import Plan
from stsfinegrain.experiments.result import Result
from stsfinegrain.experiments.signature import preprocessing_fields
from stsfinegrain.preprocessing.pairs import Pairs


@dataclass(frozen=True)
class Target:
    """Texts with their gold scores and their plan: all that predictions are judged against."""

    texts: Sequence[tuple[str, str]]
    gold: np.ndarray
    plan: Plan
    corpus: Corpus | None = None

    @classmethod
    def of(cls, corpus: Corpus, plan: Plan) -> "Target":
        """Make one from a loaded corpus."""
        return cls(corpus.texts, corpus.scores, plan, corpus)

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the texts and the gold scores."""
        return self.corpus.fingerprint if self.corpus else fingerprint_of(self.texts, self.gold)

    @property
    def name(self) -> str:
        """The corpus's name."""
        return self.corpus.name if self.corpus else recognize(self.fingerprint) or "unnamed"

    @property
    def fields(self) -> dict[str, Any]:
        """Its part of a signature."""
        metric = {} if self.plan.metric is PEARSON else {"metric": self.plan.metric.name}
        return {"corpus": self.fingerprint[:12], "folds": self.plan.label, **metric}

    @property
    def borrows_threshold(self) -> bool:
        """Whether it needs a threshold, and has no training pairs of its own to choose one on."""
        return self.plan.metric.needs_threshold and not len(self.plan.splits[0][0])

    def folds(
        self,
        predictions: np.ndarray,
        params: dict[str, Any] | None = None,
        threshold: float | None = None,
    ) -> list[Fold]:
        """Deal a prediction for every pair to the folds. `threshold` is a borrowed one."""
        folds, chooses = [], self.plan.metric.needs_threshold and not self.borrows_threshold
        for train, test in self.plan.splits:
            chosen = best_threshold(predictions[train], self.gold[train]) if chooses else threshold
            folds.append(Fold(test, predictions[test], params or {}, chosen))
        return folds

    def overlap(self, seen: np.ndarray) -> dict[str, Any]:
        """Return a result's fields for a system that was trained on the texts with those hashes."""
        tested = np.unique(np.concatenate([test for _, test in self.plan.splits]))
        n_seen = count_seen([self.texts[i] for i in tested], seen)
        return {"seen": n_seen > 0, "n_seen": n_seen}

    def result(self, model: str, signature: str, normalizer: str = "", **more: Any) -> Result:
        """Return a system's result, as yet without folds."""
        return Result(
            model=model,
            normalizer=normalizer,
            corpus=self.name,
            protocol=self.plan.protocol,
            signature=signature,
            corpus_fingerprint=self.fingerprint,
            gold=self.gold,
            folds=[],
            metric=self.plan.metric.name,
            seed=self.plan.seed,
            groups=self.plan.groups,
            categories=self.corpus.categories if self.corpus else None,
            **more,
        )


@dataclass(frozen=True)
class Trial:
    """Prepared pairs, their gold scores and their folds: all that a model is tried on.

    With `training`, a model is fitted once to all the pairs of that trial, and not in each fold.
    """

    pairs: Pairs
    gold: np.ndarray
    plan: Plan
    corpus: Corpus | None = None
    training: "Trial | None" = None

    @cached_property
    def target(self) -> Target:
        """The trial without its preprocessing."""
        texts = [(pair.a.given, pair.b.given) for pair in self.pairs]
        return Target(texts, self.gold, self.plan, self.corpus)

    @cached_property
    def preprocessing(self) -> dict[str, Any]:
        """The preprocessing's part of a signature."""
        return preprocessing_fields(self.pairs)
