"""The normalizers that work straight after installing."""

import os
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from stsfinegrain.errors import import_extra
from stsfinegrain.normalizers.base import WordNormalizer


class Unchanged(WordNormalizer):
    """Leaves each word as it is."""

    def word(self, word: str) -> str:
        return word


class Snowball(WordNormalizer):
    """The Snowball stemmer, which for Serbian descends from Ljubešić and Pandžić's."""

    def word(self, word: str) -> str:
        return _stemmer(self.language)(word)


class LemmaGen(WordNormalizer):
    """The LemmaGen lemmatizer, which sees one word at a time."""

    def word(self, word: str) -> str:
        # Its C++ core cuts words as bytes, and keeps their length in one byte.
        if len(word.encode()) > 200:
            return word
        try:
            return _lemmatizer(self.language).lemmatize(word)
        except UnicodeDecodeError:
            return word


# The native objects cannot be pickled, so they live here and not on the normalizers.
@cache
def _stemmer(language: str) -> Any:
    import Stemmer

    # Room for wordfreq's list, which the frequencies and the vectors both go through.
    return lru_cache(1 << 16)(Stemmer.Stemmer(language, 0).stemWord)


@cache
def _lemmatizer(language: str) -> Any:
    lemmagen3 = import_extra("lemmagen3", "lemmagen")  # left out where it has no wheel, as on ARM
    folder = Path(str(lemmagen3.__file__)).with_name("models")
    if str(folder).isascii():
        return lemmagen3.Lemmatizer(language)
    # Its C++ core opens the path's UTF-8 bytes, which Windows reads in its own code page.
    lemmatizer, previous = lemmagen3.Lemmatizer(), Path.cwd()
    os.chdir(folder)
    try:
        lemmatizer.load_model(f"{language}.bin")
    finally:
        os.chdir(previous)
    return lemmatizer
