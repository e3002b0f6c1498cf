"""A trained model with its preprocessing: raw texts in, readable scores out."""

import re
import unicodedata
import warnings
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from typing import Any, Protocol

import numpy as np

from stsfinegrain._typing import PathLike
from stsfinegrain.data.bundled_resources import DEFAULT_SCORER, SCORERS, scorer_file
from stsfinegrain.data.corpora.pairobjects import text_pairs
from stsfinegrain.errors import InputError, StsWarning
from stsfinegrain.io.atomic import withheld
from stsfinegrain.io.textfiles import batched
from stsfinegrain.io.texttables import single_texts
from stsfinegrain.models.general.head import Head
from stsfinegrain.models.matches import Match
from stsfinegrain.normalizers.folding import bare_spelling
from stsfinegrain.plugins import blaming
from stsfinegrain.preprocessing.pairs import Pair, Sentence
from stsfinegrain.preprocessing.preprocessor import Preprocessor
from stsfinegrain.scoring.model_files import content_hash, read_model, write_model

_PAIRS_PER_STEP = 1024
_GAP_BELOW_TOP = 0.002  # under the full folding, only the same words get the top of the scale
_STORED = ("model", "corpus", "licence", "scale", "slope", "intercept", "predictor", "seen")
_SIGN_OR_SYMBOL = re.compile(r"(?<!\S)-(?=\d)|[^\w\s.,-]")


class Predictor(Protocol):
    """A fitted model, or the part of one that predicts."""

    def predict(self, pairs: Sequence[Pair]) -> np.ndarray: ...
    def match_words(self, pair: Pair) -> list[Match]: ...


@dataclass(frozen=True, eq=False)
class Scorer:
    """Scores texts on the `scale` of the `corpus` that `model` was trained on.

    Get one from `train`, `load`, `bundled` or `default`. Texts with the same words get the top of
    the scale, whatever their script, case, diacritics and punctuation. Else a text with no word
    gets its lowest score.
    """

    model: str
    corpus: str
    licence: str | None
    scale: tuple[float, float]
    slope: float = field(repr=False)
    intercept: float = field(repr=False)
    predictor: Predictor = field(repr=False)
    preprocessor: Preprocessor = field(repr=False)
    seen: np.ndarray | None = field(default=None, repr=False)  # hashes of the training texts
    corpus_fingerprint: str | None = field(default=None, repr=False)  # of the whole corpus
    withhold: int = field(default=0, repr=False)  # permission bits that its file must lack

    @classmethod
    def load(
        cls, path: PathLike, *, vectors: PathLike | None = None, frequencies: PathLike | None = None
    ) -> "Scorer":
        """Open a model file. Name the files of vectors and frequencies only if they have moved."""
        preprocessor, contents = read_model(path, vectors=vectors, frequencies=frequencies)
        return cls(**contents, preprocessor=preprocessor, withhold=withheld(path))

    @staticmethod
    @cache
    def bundled(name: str) -> "Scorer":
        """Return a scorer that ships with the package, by its name."""
        if name not in SCORERS:
            raise InputError(f"No scorer is called {name!r}. Choose from: {', '.join(SCORERS)}.")
        scorer = Scorer.load(scorer_file(name))
        if isinstance(scorer.predictor, Head):  # the wheel has the networks only once
            general: Any = Scorer.bundled("general")
            predictor = replace(general.predictor, head=scorer.predictor)
            scorer = replace(scorer, predictor=predictor, seen=general.seen)
        return replace(scorer, withhold=0)  # it is public, however it was installed

    @staticmethod
    def default() -> "Scorer":
        """Return the bundled `general`. To pin a scorer for later releases, use `bundled`."""
        return Scorer.bundled(DEFAULT_SCORER)

    def save(self, path: PathLike) -> None:
        """Write the model file."""
        contents = self._contents() | {"corpus_fingerprint": self.corpus_fingerprint}
        write_model(path, self.preprocessor, contents, self.withhold)

    @cached_property
    def signature(self) -> str:
        """A hash of all that decides its scores."""
        return content_hash(self.preprocessor, self._contents())

    def _contents(self) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _STORED}

    def score(self, texts: Any, *, columns: Sequence[str | int] | None = None) -> np.ndarray:
        """Return a score for each pair of texts, in their order, and NaN where a text is missing.

        `texts` holds pairs, dict rows or a data frame, whose two text `columns` can be named.
        """
        scores = np.concatenate([[], *map(self._score_step, in_steps(text_pairs(texts, columns)))])
        if len(missing := np.flatnonzero(np.isnan(scores))):
            message = (
                f"{len(missing):,} of {len(scores):,} pairs lack a text and get NaN. "
                f"The first is pair {missing[0] + 1}."
            )
            warnings.warn(message, StsWarning, stacklevel=2)
        return scores

    def _score_step(self, rows: list[tuple[str | None, str | None]]) -> np.ndarray:
        whole = {at: (a, b) for at, (a, b) in enumerate(rows) if a is not None and b is not None}
        scores = np.full(len(rows), np.nan)
        if whole:
            scores[list(whole)] = self.on_scale(self.preprocessor.transform(whole.values()))
        return scores

    @property
    def can_embed(self) -> bool:
        """Whether it has an encoder, and so can give vectors."""
        return hasattr(self.predictor, "embed")

    def embed(self, texts: Any, *, column: str | int | None = None) -> np.ndarray:
        """Return a unit vector for each text, or zeros where it is missing or has no word.

        Their cosines find candidates, but are no scores.
        """
        steps = in_steps(single_texts(texts, column))
        vectors = [self.embed_sentences(self.preprocessor.sentences(step)) for step in steps]
        return np.concatenate(vectors) if vectors else self.embed_sentences([])

    def embed_sentences(self, sentences: Sequence[Sentence]) -> np.ndarray:
        """Embed sentences that this scorer's preprocessor has prepared."""
        if not hasattr(self.predictor, "embed"):
            raise InputError(f"{self.model} has no encoder, and gives no vectors. Use general.")
        return self.predictor.embed(sentences)

    def on_scale(self, pairs: Sequence[Pair]) -> np.ndarray:
        """Score pairs that this scorer's preprocessor has prepared."""
        with blaming(type(self.predictor)):
            raw = np.asarray(self.predictor.predict(pairs), dtype=float)
        low, top = self.scale
        gap = _GAP_BELOW_TOP * (top - low) if self.preprocessor.folding == "full" else 0
        scores = np.clip(self.slope * raw + self.intercept, low, top - gap)
        for at, pair in enumerate(pairs):
            if len(pair.a) == len(pair.b) and wording(pair.a) == wording(pair.b):
                scores[at] = top
            elif not (len(pair.a) and len(pair.b)):
                scores[at] = low
            elif np.isnan(scores[at]):
                raise InputError(
                    f"{self.model} gave no number for '{pair.a.text:.40}' and '{pair.b.text:.40}'. "
                    "Fix the model."
                )
        return scores


def similarity(a: str, b: str, *, scorer: Scorer | None = None) -> float:
    """Return how close two texts are in meaning, from 0 to 5 with the default scorer.

    >>> similarity("Đoković je pobedio.", "Ђоковић је победио!")
    5.0
    """
    return float((scorer or Scorer.default()).score([(a, b)])[0])


def wording(sentence: Sentence) -> str:
    """Return what all ways of typing a sentence have in common: its words and its symbols."""
    is_folded = sentence.batch.folding == "full"  # whose symbols are words
    symbols = [] if is_folded else _SIGN_OR_SYMBOL.findall(sentence.text)
    telling = [s for s in symbols if s in "-%#" or unicodedata.category(s).startswith("S")]
    return bare_spelling(" ".join([*sentence.words, *telling]) if len(sentence) else sentence.text)


def in_steps(items: Iterable) -> Iterator[list]:
    """Cut a stream into lists of the size that is scored at once."""
    return batched(items, _PAIRS_PER_STEP)
