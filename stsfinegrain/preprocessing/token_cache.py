"""The tokens of a stream of texts. Each distinct run between spaces is analysed only once."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain, groupby

from stsfinegrain._typing import Progress
from stsfinegrain.io.textfiles import batched
from stsfinegrain.normalizers.base import WordNormalizer
from stsfinegrain.normalizers.negation import mark_negation
from stsfinegrain.preprocessing.analysis import Analysis, Analyzer

_BATCH = 100
_MOST_CHUNKS = 1_000_000  # 100 to 200 MB


def stream_tokens(analyzer: Analyzer, texts: Iterable[str]) -> Iterator[tuple[str, ...]]:
    """Yield the tokens that the analyzer gives for each whole text."""
    if _needs_context(analyzer):
        yield from (analysis.tokens for analysis in _analyses(analyzer, texts))
        return
    tokens: dict[str, tuple[str, ...]] = {}
    words: dict[str, tuple[str, ...]] = {}  # which only the marking of negation reads
    unmarked = replace(analyzer, negation=False)
    for chunks in map(str.split, texts):
        try:
            found = _joined(tokens, chunks)
        except KeyError:
            if len(tokens) > _MOST_CHUNKS:
                tokens.clear()
                words.clear()
            for analysis in _analyses(unmarked, [chunk for chunk in chunks if chunk not in tokens]):
                tokens[analysis.given] = analysis.tokens
                if analyzer.negation:
                    words[analysis.given] = analysis.words
            found = _joined(tokens, chunks)
        if analyzer.negation:
            found = tuple(mark_negation(found, _joined(words, chunks), analyzer.language))
        yield found


def count_tokens(analyzer: Analyzer, texts: Iterable[str], progress: Progress) -> Counter[str]:
    """Count the tokens of `stream_tokens`. Progress is in runs between spaces."""
    counts: Counter[str] = Counter()
    done = 0
    if analyzer.negation or _needs_context(analyzer):
        for batch in batched(stream_tokens(analyzer, texts), _BATCH):
            counts.update(chain.from_iterable(batch))
            progress(done := done + sum(map(len, batch)), None)
        return counts

    chunks: Counter[str] = Counter()
    for lines in batched(map(str.split, texts), _BATCH):
        chunks.update(chain.from_iterable(lines))
        progress(done := done + sum(map(len, lines)), None)
        if len(chunks) > _MOST_CHUNKS:
            _move_counts(analyzer, chunks, counts)
    _move_counts(analyzer, chunks, counts)
    return counts


def _joined(known: dict[str, tuple[str, ...]], chunks: list[str]) -> tuple[str, ...]:
    return tuple(chain.from_iterable(map(known.__getitem__, chunks)))


def _move_counts(analyzer: Analyzer, chunks: Counter[str], counts: Counter[str]) -> None:
    """Count the chunks' tokens. Those that are equally frequent are analysed as one text."""
    for count, group in groupby(sorted(chunks, key=chunks.__getitem__), chunks.__getitem__):
        for analysis in _analyses(analyzer, map(" ".join, batched(group, _BATCH))):
            for token in analysis.tokens:
                counts[token] += count
    chunks.clear()


def _analyses(analyzer: Analyzer, chunks: Iterable[str]) -> Iterator[Analysis]:
    for batch in batched(map(analyzer.split, chunks), _BATCH):
        yield from analyzer.normalize(batch)


def _needs_context(analyzer: Analyzer) -> bool:
    """The full folding reads dates and markup across spaces, and a lemmatizer may too."""
    normalizer = analyzer.normalizer
    is_by_word = normalizer is None or type(normalizer).normalize is WordNormalizer.normalize
    return analyzer.folding != "basic" or not is_by_word
