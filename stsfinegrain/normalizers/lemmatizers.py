"""LemmaGen, CLASSLA, CST (Jongejan and Dalianis, ACL 2009), and lemmatization as tagging.

The last follows BTagger (Gesmundo and Samardžić, ACL 2012). A word's label is the edit that turns
it into its lemma. A linear classifier picks one of the edits that fit the word, from its spelling,
its neighbours and the bundled tagger's classes.
"""

import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from stsfinegrain.data.bundled_resources import TAGGER
from stsfinegrain.errors import import_extra
from stsfinegrain.io.downloads import Download
from stsfinegrain.normalizers.base import Normalizer, WordNormalizer
from stsfinegrain.normalizers.taggers import CrfTagger, run_classla
from stsfinegrain.normalizers.taggers import features as tagger_features
from stsfinegrain.normalizers.wordlist import function_words

CST_RULES = Download(
    name="cst/flexrules",
    address="kuhumcst/texton-linguistic-resources/0655442b41f7dca31203999722cf1f737d9f503c"
    "/sr/lemmatiser/notags/1/flexrules",
    sha256="87a945fc1448698c01229032e75324b167f862822f705efacddc7a7aef7ad7f1",
    licence="CC BY-NC 4.0",
    citation="the CST lemmatizer of Jongejan and Dalianis (ACL 2009), with rules from the "
    "MULTEXT-East lexicon.",
)
SUFFIX_MODEL = TAGGER.with_name("btagger-suffix.npz")
SUFFIX_PREFIX_MODEL = TAGGER.with_name("btagger-suffix-prefix.npz")


class LemmaGen(WordNormalizer):
    """The LemmaGen lemmatizer, which sees one word at a time."""

    def word(self, word: str) -> str:
        # Its C++ core cuts words as bytes, and keeps their length in one byte.
        if len(word.encode()) > 200:
            return word
        try:
            return _lemmagen(self.language).lemmatize(word)
        except UnicodeDecodeError:
            return word


@cache  # here and not on the normalizer, since the native object cannot be pickled
def _lemmagen(language: str) -> Any:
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


class ClasslaLemmatizer(Normalizer):
    """Lemmas in context, from CLASSLA's standard Serbian models."""

    serbian_only = True

    def normalize(self, sentences: list[list[str]]) -> list[list[str]]:
        return run_classla(sentences, "tokenize,pos,lemma", "lemma")


class Cst(WordNormalizer):
    """The CST lemmatizer, which sees one word at a time. Non-commercial; needs the `cst` extra.

    Its rules mangle closed-class words (`li` becomes `ti`), so those are left as they are.
    """

    serbian_only = True

    def __init__(self, language: str = "sr") -> None:
        super().__init__(language)
        self._rules = import_extra("cstlempy", "cst").Lemmatizer(CST_RULES.fetch())

    def __reduce__(self) -> tuple[Any, ...]:
        return Cst, ()  # the native object cannot be pickled

    def word(self, word: str) -> str:
        return word if word in function_words() else next(iter(self._rules.lemmatize(word)), word)


class Edit(NamedTuple):
    """What to remove from each end of a word, and what to add there. The default does nothing."""

    old_prefix: str = ""
    new_prefix: str = ""
    old_suffix: str = ""
    new_suffix: str = ""

    def fits(self, word: str) -> bool:
        """Tell whether the word has both of the old ends, with no letter shared between them."""
        has_end = word.endswith(self.old_suffix, len(self.old_prefix))
        return has_end and word.startswith(self.old_prefix)

    def apply(self, word: str) -> str:
        """Return the lemma of a word that this edit fits."""
        stem = word.removeprefix(self.old_prefix).removesuffix(self.old_suffix)
        return self.new_prefix + stem + self.new_suffix


def features(tokens: Sequence[str], tags: Sequence[str]) -> list[list[str]]:
    """Add the classes of each token and its neighbours to the tagger's own features."""
    found, padded = tagger_features(tokens), ["", *tags, ""]
    for own, token, before, tag, after in zip(
        found, tokens, padded, tags, padded[2:], strict=False
    ):
        word = token.lower()
        own += [f"t{tag}", f"t{before} {tag}", f"T{tag} {after}"]
        own += [f"e{tag} {word[-n:]}" for n in range(1, 5)]
    return found


class EditClassifier:
    """The weight of each feature for each edit, as scripts/build_lemmatizers.py stores them."""

    def __init__(self, path: Path) -> None:
        with np.load(path) as stored:
            self._edits = [Edit(*edit) for edit in stored["edits"].tolist()]
            names = stored["features"].tobytes().decode().split("\n")
            cells = np.column_stack([stored["labels"], stored["weights"]])
            *rows, self._no_cells = np.split(cells, stored["counts"].cumsum())
        self._cells = dict(zip(names, rows, strict=True))

    def lemma(self, token: str, names: Sequence[str]) -> str:
        """Apply the fitting edit that these features weigh most. Of edits that tie, the first."""
        word, cells = token.lower(), [self._cells.get(name, self._no_cells) for name in names]
        labels, weights = np.concatenate(cells).T
        scores = np.bincount(labels, weights, len(self._edits))
        while not (edit := self._edits[best := scores.argmax()]).fits(word):
            scores[best] = -np.inf  # this ends, since the edit that does nothing fits any word
        return edit.apply(word)


class SuffixLemmatizer(Normalizer):
    """BTagger's method, trained on SETimes.SR: it picks an edit of each word's suffix."""

    serbian_only = True
    _model = SUFFIX_MODEL

    def normalize(self, sentences: list[list[str]]) -> list[list[str]]:
        lemma, tagged = _classifier(self._model).lemma, CrfTagger().tag(sentences)
        return [
            list(map(lemma, tokens, features(tokens, tags)))
            for tokens, tags in zip(sentences, tagged, strict=True)
        ]


class SuffixPrefixLemmatizer(SuffixLemmatizer):
    """BTagger's method, trained on SETimes.SR: it edits each word's suffix and prefix."""

    _model = SUFFIX_PREFIX_MODEL


_classifier = cache(EditClassifier)
