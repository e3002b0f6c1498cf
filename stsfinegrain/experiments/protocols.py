"""Which pairs each fold trains and tests on."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.model_selection import check_cv

from stsfinegrain.errors import InputError
from stsfinegrain.experiments.signature import short_hash
from stsfinegrain.models.correlation import varies
from stsfinegrain.optimization.splitters import PaperSplit, make_splitter

_LEAST_PAIRS_IN_A_FOLD = 3  # the r of two pairs is always 1 or -1


@dataclass(frozen=True)
class Plan:
    """A protocol's (training, test) indices on one corpus, and a `label` for the signature."""

    protocol: str
    label: str
    splits: list[tuple[np.ndarray, np.ndarray]]


def make_plan(
    gold: np.ndarray, protocol: str = "cv", folds: int = 10, seed: int = 0, cv: Any = None
) -> Plan:
    """Split a corpus by a named protocol or, given `cv`, as scikit-learn would with that."""
    if protocol not in ("cv", "paper", "full"):
        raise InputError(f"Unknown protocol '{protocol}'. Choose from: cv, paper, full.")
    if len(gold) >= _LEAST_PAIRS_IN_A_FOLD and not varies(gold):
        raise InputError(
            f"All gold scores are equal ({gold[0]:g}), so nothing can correlate with them. "
            "Give pairs with different scores."
        )
    if isinstance(cv, PaperSplit):
        protocol, folds = "paper", cv.n_splits
    elif cv is not None:
        everything = np.arange(len(gold))
        splits = [(everything[a], everything[b]) for a, b in check_cv(cv).split(everything, gold)]
        if not splits or any(np.isin(test, train).any() for train, test in splits):
            raise InputError("`cv` must give folds whose test pairs are not trained on.")
        label = "custom-" + short_hash([(a.tolist(), b.tolist()) for a, b in splits])
        return Plan("custom", label, splits)
    _check_size(len(gold), 1 if protocol == "full" else folds)
    if protocol == "full":
        return Plan("full", "full", [(np.arange(0), np.arange(len(gold)))])
    label = f"paper-{folds}" if protocol == "paper" else f"cv-{folds}-seed-{seed}"
    return Plan(protocol, label, list(make_splitter(protocol, folds, seed).split(gold, gold)))


def _check_size(n_pairs: int, folds: int) -> None:
    possible = n_pairs // _LEAST_PAIRS_IN_A_FOLD
    if possible >= folds:
        return
    advice = [
        "Give more pairs.",
        "Use --protocol full with an unsupervised model, or give more pairs.",
        f"Use --folds {possible} or fewer, or --protocol full with an unsupervised model.",
    ]
    what = f"{folds} folds, which need" if folds > 1 else "a correlation, which needs"
    raise InputError(
        f"{n_pairs} pairs are too few for {what} {folds * _LEAST_PAIRS_IN_A_FOLD}. "
        + advice[min(possible, 2)]
    )
