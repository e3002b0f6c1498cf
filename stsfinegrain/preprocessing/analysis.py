"""From a text, or a long stream of texts, to words and tokens."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain
from sys import intern
from typing import NamedTuple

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
_CACHED_CHUNKS = 500_000  # 100 to 200 MB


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

    def tokens(self, texts: Iterable[str]) -> Iterator[tuple[str, ...]]:
        """Yield the tokens of any number of texts, each analysed as a whole."""
        for batch in batched(map(self.split, texts), _BATCH):
            yield from (text.tokens for text in self.normalize(batch))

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
        yield from analyzer.tokens(texts)
        return
    unmarked, cached = replace(analyzer, negation=False), lru_cache(_CACHED_CHUNKS)
    tokens_of = cached(lambda chunk: unmarked.normalize([unmarked.split(chunk)])[0].tokens)
    words_of = cached(lambda chunk: unmarked.split(chunk).words)
    for chunks in map(str.split, texts):
        tokens = tuple(chain.from_iterable(map(tokens_of, chunks)))
        if analyzer.negation:
            words = tuple(chain.from_iterable(map(words_of, chunks)))
            tokens = mark_negation(tokens, words, analyzer.language)
        yield tokens
