"""A trained model with its preprocessing: raw texts in, readable scores out."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from itertools import islice
from typing import Protocol

import numpy as np

from stsfinegrain.data.atomic import PathLike
from stsfinegrain.data.bundled_resources import SCORER
from stsfinegrain.errors import InputError
from stsfinegrain.models.matches import Match
from stsfinegrain.normalizers.folding import bare_spelling
from stsfinegrain.plugins import blaming
from stsfinegrain.preprocessing.pairs import Pair, Sentence
from stsfinegrain.preprocessing.preprocessor import Preprocessor, checked_pairs
from stsfinegrain.scoring.model_files import read_model, write_model

_PAIRS_PER_STEP = 1024
_SIGN_OR_SYMBOL = re.compile(r"(?<!\S)-(?=\d)|[^\w\s.,-]")


class Predictor(Protocol):
    """A fitted model, or the part of one that predicts."""

    def predict(self, pairs: Sequence[Pair]) -> np.ndarray: ...
    def match_words(self, pair: Pair) -> list[Match]: ...


@dataclass(frozen=True, eq=False)
class Scorer:
    """Scores texts on the `scale` of the `corpus` that `model` was trained on.

    Get one from `train`, `load` or `default`. Texts with the same words get the top of the scale,
    whatever their script, case, diacritics and punctuation. Else a text with no word gets its foot.
    """

    model: str
    corpus: str
    licence: str | None
    scale: tuple[float, float]
    slope: float = field(repr=False)
    intercept: float = field(repr=False)
    predictor: Predictor = field(repr=False)
    preprocessor: Preprocessor = field(repr=False)

    @classmethod
    def load(
        cls, path: PathLike, *, vectors: PathLike | None = None, frequencies: PathLike | None = None
    ) -> "Scorer":
        """Open a model file. Name the files of vectors and frequencies only if they have moved."""
        preprocessor, contents = read_model(path, vectors=vectors, frequencies=frequencies)
        return cls(**contents, preprocessor=preprocessor)

    @staticmethod
    @cache
    def default() -> "Scorer":
        """Return the bundled `ensemble`, which was trained on a non-commercial corpus."""
        return Scorer.load(SCORER)

    def save(self, path: PathLike) -> None:
        """Write the model file."""
        contents = dict(vars(self))
        write_model(path, contents.pop("preprocessor"), contents)

    def score(self, texts: Iterable[Iterable[str]]) -> np.ndarray:
        """Return a score for each pair of texts. They are worked through a thousand at a time."""
        steps = in_steps(checked_pairs(texts))
        return np.concatenate([[], *(self.on_scale(self.preprocessor.transform(s)) for s in steps)])

    def on_scale(self, pairs: Sequence[Pair]) -> np.ndarray:
        """Score pairs that this scorer's preprocessor has prepared."""
        with blaming(type(self.predictor)):
            raw = np.asarray(self.predictor.predict(pairs), dtype=float)
        scores = np.clip(self.slope * raw + self.intercept, *self.scale)
        for at, pair in enumerate(pairs):
            if len(pair.a) == len(pair.b) and wording(pair.a) == wording(pair.b):
                scores[at] = self.scale[1]
            elif not (len(pair.a) and len(pair.b)):
                scores[at] = self.scale[0]
            elif np.isnan(scores[at]):
                raise InputError(
                    f"{self.model} gave no number for '{pair.a.text:.40}' and '{pair.b.text:.40}'. "
                    "Mend the model."
                )
        return scores


def similarity(a: str, b: str, *, scorer: Scorer | None = None) -> float:
    """Return how close two texts are in meaning, from 0 to 5 with the default scorer.

    That scorer was trained on STS.news.sr, whose licence is non-commercial.

    >>> similarity("Đoković je pobedio.", "Ђоковић је победио!")
    5.0
    """
    return float((scorer or Scorer.default()).score([(a, b)])[0])


def wording(sentence: Sentence) -> str:
    """Return what all ways of typing a sentence have in common: its words and its symbols."""
    symbols = _SIGN_OR_SYMBOL.findall(sentence.text)
    telling = [s for s in symbols if s in "-%#" or unicodedata.category(s).startswith("S")]
    return bare_spelling(" ".join([*sentence.words, *telling]) if len(sentence) else sentence.text)


def in_steps(items: Iterable) -> Iterator[list]:
    """Cut a stream into lists."""
    remaining = iter(items)
    while step := list(islice(remaining, _PAIRS_PER_STEP)):
        yield step
