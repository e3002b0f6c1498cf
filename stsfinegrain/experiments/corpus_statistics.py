"""The size of a corpus and the spread of its scores (the paper's Table 3)."""

import math
from collections import Counter
from dataclasses import dataclass

from stsfinegrain.data.corpora.corpus import Corpus
from stsfinegrain.preprocessing.preprocessor import Preprocessor

_WIDEST_FULL_SCALE = 10


@dataclass(frozen=True)
class CorpusStatistics:
    """Tokens are words and numbers, without punctuation; types ignore case and script.

    `score_counts` maps each whole score to the number of pairs that round to it, halves upward.
    """

    corpus: str
    n_pairs: int
    n_annotators: int | None
    n_tokens: int
    n_types: int
    tokens_per_text: float
    mean_score: float
    score_counts: dict[int, int]

    @property
    def score_percentages(self) -> dict[int, float]:
        """`score_counts` as percentages of all pairs."""
        return {score: 100 * count / self.n_pairs for score, count in self.score_counts.items()}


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
    )
