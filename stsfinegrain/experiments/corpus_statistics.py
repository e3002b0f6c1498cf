"""A corpus's size and scores, and how far its annotators agree (the paper's Tables 1 to 3).

Ratings come as a row for each pair and a column for each annotator, with NaN where one is
missing. A figure that cannot be computed is NaN too, and `undefined` then says why.
"""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import ArrayLike

from stsfinegrain.data.corpus import Corpus
from stsfinegrain.errors import InputError
from stsfinegrain.models.correlation import pearson, varies
from stsfinegrain.preprocessing.preprocessor import Preprocessor

_WIDEST_FULL_SCALE = 10


@dataclass(frozen=True)
class CorpusStatistics:
    """Tokens are words and numbers, without punctuation; types ignore case and script.

    `score_counts` maps each whole score to the number of pairs that round to it, halves upward.
    `score_percentages` has those as percentages of all pairs.
    """

    corpus: str
    n_pairs: int
    n_annotators: int | None
    n_tokens: int
    n_types: int
    tokens_per_text: float
    mean_score: float
    score_counts: dict[int, int]
    score_percentages: dict[int, float]


def describe_corpus(corpus: Corpus) -> CorpusStatistics:
    """Count the pairs, tokens and rounded scores of a corpus."""
    texts = (text for pair in corpus.texts for text in pair)
    words = Counter(word for tokens in Preprocessor("none").tokenize(texts) for word in tokens)
    rounded = Counter(math.floor(score + 0.5) for score in corpus.scores)
    low, high = map(int, corpus.scale)
    listed = range(low, high + 1) if high - low <= _WIDEST_FULL_SCALE else sorted(rounded)
    return CorpusStatistics(
        corpus=corpus.name,
        n_pairs=len(corpus),
        n_annotators=None if corpus.ratings is None else corpus.ratings.shape[1],
        n_tokens=words.total(),
        n_types=len(words),
        tokens_per_text=words.total() / (2 * len(corpus)),
        mean_score=float(corpus.scores.mean()),
        score_counts={score: rounded[score] for score in listed},
        score_percentages={score: 100 * rounded[score] / len(corpus) for score in listed},
    )


@dataclass(frozen=True)
class Agreement:
    """Pearson's r of each annotator with the mean of the others, and with each of them.

    `mean` is the mean of `against_others`. `pairwise` is symmetric, with None on its diagonal.
    """

    annotators: tuple[str, ...]
    n_pairs: int
    n_ratings: tuple[int, ...]
    against_others: tuple[float, ...]
    mean: float
    pairwise: tuple[tuple[float | None, ...], ...]
    alpha: float
    undefined: tuple[str, ...]


@dataclass(frozen=True)
class SelfAgreement:
    """One annotator's two passes, over the `n_pairs` pairs that were scored in both."""

    annotator: str
    n_pairs: int
    pearson: float
    alpha: float
    undefined: tuple[str, ...]


def measure_agreement(ratings: ArrayLike, annotators: Sequence[str] | None = None) -> Agreement:
    """Compare two or more annotators, who are numbered from 1 unless they are named.

    Each r is over the pairs that both of its sides have a score for.

    >>> agreement = measure_agreement([[0, 1], [2, 3], [4, 5], [5, math.nan]])
    >>> round(agreement.mean, 4), round(agreement.alpha, 4)
    (1.0, 0.8571)
    """
    table = np.asarray(ratings, dtype=float)
    if table.ndim != 2 or table.shape[1] < 2:
        raise InputError("Agreement needs a column of ratings from each of two or more annotators.")
    count = table.shape[1]
    names = tuple(annotators or (str(number) for number in range(1, count + 1)))
    columns = [(f"annotator {n}", column) for n, column in zip(names, table.T, strict=True)]
    reasons: list[str] = []

    pairwise: list[list[float | None]] = [[None] * count for _ in names]
    others = (np.ma.masked_invalid(np.delete(table, i, axis=1)) for i in range(count))
    means = [("the others' mean", rest.mean(axis=1).filled(math.nan)) for rest in others]
    against_others = tuple(_pearson(x, y, reasons) for x, y in zip(columns, means, strict=True))
    for i, j in combinations(range(count), 2):
        pairwise[i][j] = pairwise[j][i] = _pearson(columns[i], columns[j], reasons)
    alpha = _interval_alpha(table, reasons)
    return Agreement(
        annotators=names,
        n_pairs=len(table),
        n_ratings=tuple(np.isfinite(table).sum(axis=0).tolist()),
        against_others=against_others,
        mean=float(np.mean(against_others)),
        pairwise=tuple(map(tuple, pairwise)),
        alpha=alpha,
        undefined=tuple(dict.fromkeys(reasons)),
    )


def measure_self_agreement(passes: ArrayLike, annotator: str) -> SelfAgreement:
    """Compare two columns of ratings that one annotator gave to the same pairs."""
    table = np.asarray(passes, dtype=float)
    first, second = table.T
    reasons: list[str] = []
    pearson = _pearson((f"annotator {annotator}", first), ("their other pass", second), reasons)
    alpha = _interval_alpha(table, reasons)
    n_pairs = int(np.isfinite(table).all(axis=1).sum())
    return SelfAgreement(annotator, n_pairs, pearson, alpha, tuple(reasons))


def _pearson(x: tuple[str, np.ndarray], y: tuple[str, np.ndarray], reasons: list[str]) -> float:
    """Correlate two named columns where both have a value, or add the reason why not."""
    shared = np.isfinite(x[1]) & np.isfinite(y[1])
    if shared.sum() < 2:
        reasons.append(f"r is undefined: {x[0]} and {y[0]} share fewer than 2 scored pairs.")
        return math.nan
    for name, column in (x, y):
        if not varies(values := column[shared]):
            reasons.append(f"r is undefined: {name} gives {values[0]:g} to every compared pair.")
            return math.nan
    return pearson(x[1][shared], y[1][shared])


def _interval_alpha(table: np.ndarray, reasons: list[str]) -> float:
    """Return Krippendorff's alpha for interval data: 1 - variance within pairs / variance in all.

    The `krippendorff` package is GPL, so it only checks this in the tests.
    """
    table = table[np.isfinite(table).sum(axis=1) >= 2]
    values = table[np.isfinite(table)]
    if not len(values):
        reasons.append("Alpha is undefined: no pair has two ratings.")
        return math.nan
    if not varies(values):
        reasons.append(f"Alpha is undefined: every compared rating is {values[0]:g}.")
        return math.nan
    within = np.average(np.nanvar(table, axis=1, ddof=1), weights=np.isfinite(table).sum(axis=1))
    return float(1 - within / values.var(ddof=1))
