"""A trained model with its preprocessing: raw texts in, readable scores out."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from itertools import product
from typing import Any

import numpy as np

from stsfinegrain._typing import PathLike
from stsfinegrain.data.bundled_resources import DEFAULT_SCORER, NETWORKS, SCORERS, scorer_file
from stsfinegrain.data.pairs import text_pairs
from stsfinegrain.data.texts import single_texts
from stsfinegrain.errors import InputError, warn
from stsfinegrain.io.atomic import withheld
from stsfinegrain.io.files import batched
from stsfinegrain.models.base import Match, ModelTags, SimilarityModel
from stsfinegrain.models.general.model import Head, bundled_general
from stsfinegrain.models.general.networks import PREPROCESSOR
from stsfinegrain.normalizers.folding import bare_spelling
from stsfinegrain.normalizers.marks import differences
from stsfinegrain.plugins import blaming
from stsfinegrain.preprocessing.pairs import Pair, Sentence
from stsfinegrain.preprocessing.preprocessor import Preprocessor
from stsfinegrain.scoring import model_files

_PAIRS_PER_BATCH = 1024
_GAP_BELOW_TOP = 0.002  # under the full folding, only the same words get the top of the scale
# Words, and the most of the scale that texts so long can get if a code, unit or mark conflicts.
_CAPS_BY_LENGTH = (5, 35, 100), (0.56, 0.76, 0.9)
_SIGNED = ("model", "corpus", "licence", "scale", "slope", "intercept", "predictor", "seen")
_GENERAL_CORPUS = "model-labelled pairs of open and model-written texts"
_CST_LICENCE = "CC BY-NC 4.0 for the CST lemmatizer's rules"
_SIGN_OR_SYMBOL = re.compile(r"(?<!\S)-(?=\d)|[^\w\s.,-]")


@dataclass(frozen=True, eq=False)
class Scorer:
    """A fitted model, its preprocessing and its scale: from `train`, `load` or `bundled`.

    Texts with the same words get the top of the scale, whatever their script, case, diacritics and
    punctuation, unless `general` or `accurate` finds that those change the meaning. Otherwise a
    text with no word gets the lowest score.

    Args:
        model: The model's name.
        corpus: The name of what it was trained on.
        licence: The terms of that corpus, if known, and of a non-commercial normalizer.
        scale: The lowest and the highest score.
        slope: With `intercept`, the line that puts the model's raw scores on the scale.
        predictor: The fitted model.
        preprocessor: What turns texts into the pairs that the model takes.
        seen: A hash of each training text.
        corpus_fingerprint: One hash of the whole training corpus.
        withhold: Permission bits that its file must lack. This is not stored.
        keeps_order: Pass texts on as they come, even to a model that is not symmetric.
    """

    model: str
    corpus: str
    licence: str | None
    scale: tuple[float, float]
    slope: float = field(repr=False)
    intercept: float = field(repr=False)
    predictor: SimilarityModel = field(repr=False)
    preprocessor: Preprocessor = field(repr=False)
    seen: np.ndarray | None = field(default=None, repr=False)
    corpus_fingerprint: str | None = field(default=None, repr=False)
    withhold: int = field(default=0, repr=False)
    keeps_order: bool = field(default=False, repr=False)
    _path: PathLike | None = field(default=None, init=False, repr=False)
    _stored: dict[str, Any] | None = field(default=None, init=False, repr=False)

    def __post_init__(self) -> None:
        if self.preprocessor.normalizer == "cst" and _CST_LICENCE not in (self.licence or ""):
            vars(self)["licence"] = "; ".join(filter(None, [self.licence, _CST_LICENCE]))

    @classmethod
    def load(
        cls, path: PathLike, *, vectors: PathLike | None = None, frequencies: PathLike | None = None
    ) -> "Scorer":
        """Open a model file.

        Args:
            path: The file that `save` or the `train` command wrote.
            vectors: The file of vectors that it was trained with, if that has moved.
            frequencies: Likewise, its file of frequencies.

        Returns:
            The scorer.
        """
        scorer = _read(path, vectors=vectors, frequencies=frequencies)
        if isinstance(scorer.predictor, Head):
            raise InputError(f"{path} is only a part of {scorer.model}. Give that name instead.")
        return scorer.with_licence_noted()

    @staticmethod
    def bundled(name: str) -> "Scorer":
        """Open a scorer that ships with the package.

        Args:
            name: `general`, `accurate`, `ensemble`, or one of the paper's seven models.

        Returns:
            The scorer; the same object on each call.
        """
        if name not in SCORERS:
            raise InputError(f"No scorer is called {name!r}. Choose from: {', '.join(SCORERS)}.")
        return _bundled(name).with_licence_noted()

    @staticmethod
    def default() -> "Scorer":
        """Return the bundled `general`. To pin it for later releases, `save` it."""
        return Scorer.bundled(DEFAULT_SCORER)

    def with_licence_noted(self) -> "Scorer":
        """Return the scorer, having warned if it is not for commercial use."""
        if "-NC" in (self.licence or ""):
            what = f"{self.model}, trained on {self.corpus},"
            warn(f"{what} is for non-commercial use only ({self.licence}).")
        return self

    def save(self, path: PathLike) -> None:
        """Write the model file, whole or not at all.

        Args:
            path: Where to write it.
        """
        names = (*_SIGNED, "corpus_fingerprint", "keeps_order")
        contents = {name: getattr(self, name) for name in names}
        model_files.write_model(path, self.preprocessor, contents, self.withhold)

    @cached_property
    def signature(self) -> str:
        """A hash of all that decides its scores. No migration changes that of a stored scorer."""
        contents = self._stored or vars(self)
        names = [*_SIGNED, "keeps_order"] if contents.get("keeps_order") else _SIGNED
        return model_files.content_hash(self.preprocessor, {n: contents.get(n) for n in names})

    @property
    def tags(self) -> ModelTags:
        """What its model can do."""
        return self.predictor.model_tags

    def score(self, texts: Any, *, columns: Sequence[str | int] | None = None) -> np.ndarray:
        """Score pairs of texts.

        Args:
            texts: Pairs, dict rows or a data frame.
            columns: The names or numbers of the two columns of text, where that is not clear.

        Returns:
            A score for each pair, in their order, and NaN where a text is missing.
        """
        scores = np.concatenate([[], *map(self._score_batch, batches(text_pairs(texts, columns)))])
        if len(missing := np.flatnonzero(np.isnan(scores))):
            warn(
                f"{len(missing):,} of {len(scores):,} pairs lack a text and get NaN. "
                f"The first is pair {missing[0] + 1}."
            )
        return scores

    def matrix(self, a: Any, b: Any) -> np.ndarray:
        """Score every text of one list against every text of another, encoding each text once.

        Args:
            a: Texts, or a table with one column of them.
            b: The other texts.

        Returns:
            A row for each of `a` and a column for each of `b`, with NaN where a text is blank.
        """
        texts = [list(single_texts(side)) for side in (a, b)]
        distinct = list(filter(None, dict.fromkeys(texts[0] + texts[1])))
        prepared = dict(zip(distinct, self.preprocessor.sentences(distinct), strict=True))
        cells = product(*([at for at, text in enumerate(side) if text] for side in texts))
        scorer = replace(self, predictor=self.predictor.spooling())
        scores = np.full(list(map(len, texts)), np.nan)
        for batch in batches(cells):
            pairs = [Pair(prepared[texts[0][i]], prepared[texts[1][j]]) for i, j in batch]
            scores[tuple(zip(*batch, strict=True))] = scorer.score_prepared(pairs)
        return scores

    def _score_batch(self, rows: list[tuple[str | None, str | None]]) -> np.ndarray:
        whole = {at: (a, b) for at, (a, b) in enumerate(rows) if a is not None and b is not None}
        scores = np.full(len(rows), np.nan)
        if whole:
            scores[list(whole)] = self.score_prepared(self.preprocessor.transform(whole.values()))
        return scores

    def score_prepared(self, pairs: Sequence[Pair]) -> np.ndarray:
        """Return a score for each of the `pairs`, which this scorer's preprocessor has prepared."""
        low, top = self.scale
        gap = _GAP_BELOW_TOP * (top - low) if self.preprocessor.folding != "basic" else 0
        reads_marks = self.tags.finds_conflicts and self.preprocessor.folding == "ekavian"
        with self._running():
            raw = np.array(self.predictor.predict(self._ordered(pairs)), float).reshape(len(pairs))
        scores = np.clip(self.slope * raw + self.intercept, low, top - gap)
        for at, pair in enumerate(pairs):
            if len(pair.a) == len(pair.b) and canonical(pair.a) == canonical(pair.b):
                scores[at] = top
            elif not (len(pair.a) and len(pair.b)):
                scores[at] = low
            elif np.isnan(scores[at]):
                raise InputError(
                    f"{self.model} gave no number for '{pair.a.text:.40}' and '{pair.b.text:.40}'. "
                    "Fix the model."
                )
            if reads_marks:
                share = np.interp(max(len(pair.a), len(pair.b)), *_CAPS_BY_LENGTH)
                cap = low + share * (top - low)
                if scores[at] > cap and differences(pair.a.given, pair.b.given):
                    scores[at] = cap
        return scores

    @property
    def can_embed(self) -> bool:
        """Whether it has an encoder, and so can give vectors."""
        return self.tags.embeds

    def embed(self, texts: Any, *, column: str | int | None = None) -> np.ndarray:
        """Encode single texts. The vectors' cosines find candidates, but are no scores.

        Args:
            texts: Texts, dict rows or a data frame.
            column: The name or number of the column of text, where that is not clear.

        Returns:
            A unit vector for each text, or zeros where it is missing or has no word.
        """
        prepared = map(self.preprocessor.sentences, batches(single_texts(texts, column)))
        return np.concatenate([self.embed_sentences([]), *map(self.embed_sentences, prepared)])

    def embed_sentences(self, sentences: Sequence[Sentence]) -> np.ndarray:
        """Return a vector for each of the `sentences`, which its preprocessor has prepared."""
        if not self.tags.embeds:
            raise InputError(f"{self.model} has no encoder, and gives no vectors. Use general.")
        with self._running():
            return self.predictor.embed(sentences)

    def match_words(self, pair: Pair) -> list[Match]:
        """Return the words of a prepared `pair` that its model matches, in the first's order."""
        if not self.tags.explains:
            raise InputError(
                f"{self.model} does not match single words, so it has nothing to explain. "
                "Use general, ensemble, word-overlap or a model of the Islam-Inkpen family."
            )
        (ordered,) = self._ordered([pair])
        with self._running():
            matches = self.predictor.match_words(ordered)
        return sorted(Match(*(m if ordered is pair else (m[1], m[0], m[2]))) for m in matches)

    def _ordered(self, pairs: Sequence[Pair]) -> Sequence[Pair]:
        if self.keeps_order or self.tags.symmetric:
            return pairs
        swaps = ((p.a.tokens, p.a.text) > (p.b.tokens, p.b.text) for p in pairs)
        return [Pair(p.b, p.a) if swap else p for p, swap in zip(pairs, swaps, strict=True)]

    @contextmanager
    def _running(self) -> Iterator[None]:
        """Blame a failure of the model on its plug-in, or else on the file that it came from."""
        verdict = "holds a model that fails, so it may be damaged"
        with model_files.blaming_file(self._path, verdict), blaming(type(self.predictor)):
            yield


def _read(path: PathLike, **moved: PathLike | None) -> Scorer:
    preprocessor, contents, stored = model_files.read_model(path, **moved)
    with model_files.blaming_file(path):
        scorer = Scorer(**contents, preprocessor=preprocessor, withhold=withheld(path))
    vars(scorer).update(_path=path, _stored=stored)
    return scorer


@cache
def _bundled(name: str) -> Scorer:
    if name == DEFAULT_SCORER:
        with np.load(NETWORKS) as stored:
            parts = bundled_general(), PREPROCESSOR, stored["seen"]
        return Scorer(name, _GENERAL_CORPUS, "CC BY-SA 4.0", (0.0, 5.0), 1.0, 0.0, *parts)
    scorer = _read(scorer_file(name))
    vars(scorer)["_path"] = None  # a failure of these is a bug, and keeps its traceback
    if not isinstance(scorer.predictor, Head):
        return scorer
    predictor = replace(bundled_general(), head=scorer.predictor)  # the wheel has the networks once
    return replace(scorer, predictor=predictor, seen=_bundled(DEFAULT_SCORER).seen)


def canonical(sentence: Sentence) -> str:
    """Return what all ways of typing a sentence have in common: its words and its symbols."""
    is_folded = sentence.batch.folding != "basic"  # whose symbols are words
    symbols = [] if is_folded else _SIGN_OR_SYMBOL.findall(sentence.text)
    meaningful = [s for s in symbols if s in "-%#" or unicodedata.category(s).startswith("S")]
    return bare_spelling(
        " ".join([*sentence.words, *meaningful]) if len(sentence) else sentence.text
    )


def batches(items: Iterable) -> Iterator[list]:
    """Cut a stream into lists of the size that is scored at once."""
    return batched(items, _PAIRS_PER_BATCH)
