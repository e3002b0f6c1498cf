"""From a text, or a long stream of texts, to words and tokens."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, groupby
from sys import intern
from typing import NamedTuple

from stsfinegrain._typing import Progress
from stsfinegrain.errors import InputError
from stsfinegrain.io.files import batched
from stsfinegrain.normalizers.base import Normalizer, form_or_word
from stsfinegrain.normalizers.cleaning import as_word, clean
from stsfinegrain.normalizers.dialects import as_ekavian
from stsfinegrain.normalizers.folding import fold, strip_diacritics
from stsfinegrain.normalizers.tokenizers import is_word, mark_negation, tokenize
from stsfinegrain.normalizers.wordlist import drop_digraphs, respell
from stsfinegrain.plugins import blaming

_stripped = lru_cache(1 << 14)(strip_diacritics)
_BATCH = 100
_MAX_CHUNKS = 1_000_000  # 100 to 200 MB


class Analysis(NamedTuple):
    """One text, as `given` and folded. `kept` picks the words from among the `pieces`.

    The pieces have the case and punctuation that a tagger needs.
    `tags` is None unless the user supplied them.
    """

    given: str
    text: str
    pieces: list[str]
    kept: Sequence[int]
    words: tuple[str, ...]
    tokens: tuple[str, ...] = ()
    tags: tuple[str, ...] | None = None


@dataclass(frozen=True)
class Analyzer:
    """Folds, splits and normalizes. With no normalizer, the tokens are the words."""

    normalizer: Normalizer | None
    tokenizer: str
    pretokenized: bool
    negation: bool
    language: str
    fold_diacritics: bool
    folding: str = "basic"

    @property
    def needs_context(self) -> bool:
        """The full folding reads dates and markup across spaces, and a lemmatizer may too."""
        return self.folding != "basic" or bool(self.normalizer and self.normalizer.needs_context)

    def split(self, given: str) -> Analysis:
        """Find a text's words."""
        text = self._folded(given)
        if self.pretokenized or self.tokenizer == "whitespace":
            pieces = text.split()
            return Analysis(given, text, pieces, range(len(pieces)), tuple(pieces))
        pieces = list(map(intern, tokenize(text)))  # one copy of each word, however often it comes
        if self.folding != "basic":
            words = {i: intern(word) for i, piece in enumerate(pieces) if (word := as_word(piece))}
            return Analysis(given, text, pieces, list(words), tuple(words.values()))
        kept = [i for i, piece in enumerate(pieces) if is_word(piece)]
        return Analysis(given, text, pieces, kept, tuple([intern(pieces[i].lower()) for i in kept]))

    def _folded(self, given: str) -> str:
        is_full = self.folding != "basic" and not self.pretokenized
        text = (
            clean(given, self.language) if is_full else given if self.pretokenized else fold(given)
        )
        if self.fold_diacritics and self.language == "sr":
            # Stripped first, or "šh" and "sh" would be read differently.
            text = drop_digraphs(strip_diacritics(text)) if is_full else text
            return respell(as_ekavian(text) if self.folding == "ekavian" else text)
        return text

    def normalize(self, texts: Sequence[Analysis]) -> list[Analysis]:
        """Give each text its tokens."""
        if self.normalizer is None:
            return [self.with_forms(text, text.words) for text in texts]
        with blaming(type(self.normalizer)):
            found = self.normalizer.normalize([text.pieces for text in texts])
        forms = for_words(found, texts, "normalizer")
        return [
            self.with_forms(text, list(map(form_or_word, its_forms, text.words)))
            for text, its_forms in zip(texts, forms, strict=True)
        ]

    def with_forms(self, text: Analysis, forms: Sequence[str]) -> Analysis:
        """Make a text's tokens from a stem or lemma for each word."""
        if self.fold_diacritics:
            forms = list(map(_stripped, forms))
        if self.negation:
            forms = mark_negation(forms, text.words, self.language)
        return text._replace(tokens=tuple(map(intern, forms)))


def for_words(
    found: Sequence[Sequence[str]], texts: Sequence[Analysis], tool: str
) -> list[tuple[str, ...]]:
    """Check that a tool answered for each piece of each text, and drop the punctuation's share."""
    if len(found) != len(texts):
        raise InputError(
            f"The {tool} returned {len(found)} sentences for {len(texts)}. "
            "Make it return a list for each sentence."
        )
    for values, text in zip(found, texts, strict=True):
        if len(values) != len(text.pieces):
            raise InputError(
                f"The {tool} returned {len(values)} values for the {len(text.pieces)} tokens of "
                f"'{text.text[:60]}'. Make it return one for each token, punctuation included."
            )
    return [tuple([values[i] for i in t.kept]) for values, t in zip(found, texts, strict=True)]


def stream_tokens(analyzer: Analyzer, texts: Iterable[str]) -> Iterator[tuple[str, ...]]:
    """Yield each text's tokens. Each distinct run between spaces is analysed only once."""
    if analyzer.needs_context:
        yield from (analysis.tokens for analysis in _analyses(analyzer, texts))
        return
    tokens: dict[str, tuple[str, ...]] = {}
    words: dict[str, tuple[str, ...]] = {}  # which only the marking of negation reads
    unmarked = replace(analyzer, negation=False)
    for chunks in map(str.split, texts):
        try:
            found = _joined(tokens, chunks)
        except KeyError:
            if len(tokens) > _MAX_CHUNKS:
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
    if analyzer.negation or analyzer.needs_context:
        for batch in batched(stream_tokens(analyzer, texts), _BATCH):
            counts.update(chain.from_iterable(batch))
            progress(done := done + sum(map(len, batch)), None)
        return counts

    chunks: Counter[str] = Counter()
    for lines in batched(map(str.split, texts), _BATCH):
        chunks.update(chain.from_iterable(lines))
        progress(done := done + sum(map(len, lines)), None)
        if len(chunks) > _MAX_CHUNKS:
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
