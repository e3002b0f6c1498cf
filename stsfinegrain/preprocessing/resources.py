"""The heavy parts of one way of preprocessing. Each is opened when it is first needed."""

import hashlib
import warnings
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from stsfinegrain.data.lexical.frequencies import Frequencies
from stsfinegrain.data.lexical.vectors import Vectors
from stsfinegrain.errors import InputError, StsWarning
from stsfinegrain.normalizers.base import Normalizer, Tagger, make_normalizer, make_tagger
from stsfinegrain.plugins import blaming
from stsfinegrain.preprocessing import word_sources
from stsfinegrain.preprocessing.analysis import Analysis, Analyzer, for_words
from stsfinegrain.preprocessing.outside_tools import has_lemmas
from stsfinegrain.preprocessing.word_sources import WordSource

FILE_OPTIONS = ("vectors", "frequencies", "tags", "conllu")


class Resources:
    """Built from a `Preprocessor`'s options, and shared by its clones and its pairs."""

    def __init__(self, options: dict[str, Any]) -> None:
        self.options = options
        self.language: str = options["language"]
        self._is_verbatim = options["pretokenized"] or options["tokenizer"] == "whitespace"

    def __reduce__(self) -> tuple[Any, ...]:
        return Resources, (self.options,)

    @cached_property
    def normalizer_name(self) -> str:
        """The normalizer that was named, or else the default. `conllu` is that file's lemmas."""
        named, conllu = self.options["normalizer"], self.options["conllu"]
        usual = "none" if self._is_verbatim else "snowball"
        if conllu is None or named not in (None, "conllu"):
            return named or usual
        if has_lemmas(conllu):
            return "conllu"
        if named:
            raise InputError(f"{conllu} has no lemmas (column 3). Name another normalizer.")
        message = f"{conllu} has no lemmas (column 3), so the normalizer is {usual}."
        warnings.warn(message, StsWarning, stacklevel=2)
        return usual

    @cached_property
    def description(self) -> dict[str, Any]:
        """The options, with a checksum in place of each file or table."""
        checksums = {name: checksum(self.options[name]) for name in FILE_OPTIONS}
        return {**self.options, **checksums, "normalizer": self.normalizer_name}

    @cached_property
    def analyzer(self) -> Analyzer:
        """What turns texts into tokens."""
        names = ("tokenizer", "pretokenized", "negation", "language", "fold_diacritics", "folding")
        return Analyzer(self._normalizer, **{name: self.options[name] for name in names})

    @cached_property
    def vectors(self) -> WordSource:
        """The word vectors."""
        if self.options["vectors"] is not None:
            return word_sources.OwnVectors(self.options["vectors"], self._is_keyed_by_token)
        if self.language != "sr":
            raise InputError(
                "The bundled word vectors are Serbian. Give your own with --vectors FILE, "
                "or choose a model that needs none, such as word-overlap."
            )
        return word_sources.BundledVectors()

    @cached_property
    def rarities(self) -> WordSource:
        """The word frequencies."""
        if self.options["frequencies"] is None:
            return word_sources.WordfreqRarities(self.language, self._normalizer)
        # Tokens that are taken as they stand meet the user's counts as those stand.
        as_given = self._is_keyed_by_token or (self._is_verbatim and self._normalizer is None)
        return word_sources.OwnRarities(self.options["frequencies"], as_given, self._normalizer)

    def tag(self, texts: Sequence[Analysis]) -> list[tuple[str, ...]]:
        """Return the tags of each text's words."""
        given = [text.tags for text in texts if text.tags is not None]
        if len(given) == len(texts):
            return given
        with blaming(type(self._tagger)):
            return for_words(self._tagger.tag([text.pieces for text in texts]), texts, "tagger")

    @property
    def _is_keyed_by_token(self) -> bool:
        return self.options["keyed_by"] == "normalized"

    @cached_property
    def _normalizer(self) -> Normalizer | None:
        if self.normalizer_name == "none" or self.uses_conllu_lemmas:
            return None
        return make_normalizer(self.normalizer_name, self.language)

    @property
    def uses_conllu_lemmas(self) -> bool:
        """Whether the lemmas of a CoNLL-U file take the normalizer's place."""
        return self.normalizer_name == "conllu" and self.options["conllu"] is not None

    @cached_property
    def _tagger(self) -> Tagger:
        return make_tagger(self.options["tagger"], self.language)


def checksum(resource: Any) -> str | None:
    """Return the SHA-256 of a file, or of vectors or frequencies that are held in memory."""
    if resource is None:
        return None
    digest = hashlib.sha256()
    if isinstance(resource, Vectors):
        digest.update("\n".join(resource.words).encode() + resource.matrix.tobytes())
    elif isinstance(resource, Frequencies):
        digest.update(repr((resource.counts, resource.total, resource.rarities)).encode())
    else:
        with Path(resource).open("rb") as file:
            while block := file.read(1 << 20):
                digest.update(block)
    return digest.hexdigest()
