"""What a normalizer and a tagger are, and their registries."""

from collections.abc import Callable, Sequence
from typing import Any, cast

from stsfinegrain.errors import InputError
from stsfinegrain.plugins import Registry, blaming


class _Tool:
    serbian_only = False

    def __init__(self, language: str = "sr") -> None:
        self.language = language


class Normalizer(_Tool):
    """Turns tokens into stems or lemmas. A subclass writes `normalize`.

    Args:
        language: `sr` or `en`. A class that sets `serbian_only` is never built for English.
    """

    needs_context = True  # if False, each distinct word of a long stream is normalized once

    def normalize(self, sentences: list[list[str]]) -> list[list[str]]:
        """Normalize whole sentences.

        Args:
            sentences: Each sentence's tokens, with their case and punctuation.

        Returns:
            One form for each token. An empty form, or `_`, stands for the token itself.
        """
        raise NotImplementedError

    def words(self, words: Sequence[str]) -> list[str]:
        """Normalize words that have no context, such as those of a frequency list."""
        forms = self.normalize([[word] for word in words])
        return [form_or_word(form, word) for (form,), word in zip(forms, words, strict=True)]


class WordNormalizer(Normalizer):
    """A normalizer that needs no context, so that each distinct word is worked out once."""

    needs_context = False

    def word(self, word: str) -> str:
        """Return the form of one lowercase Latin word."""
        raise NotImplementedError

    def normalize(self, sentences: list[list[str]]) -> list[list[str]]:
        distinct = list({token for sentence in sentences for token in sentence})
        forms = dict(zip(distinct, self.words(distinct), strict=True))
        return [[forms[token] for token in sentence] for sentence in sentences]

    def words(self, words: Sequence[str]) -> list[str]:
        return [form_or_word(self.word(word), word) for word in map(str.lower, words)]


class Tagger(_Tool):
    """Gives each token its part of speech. A subclass writes `tag`.

    Args:
        language: As for `Normalizer`.
    """

    def tag(self, sentences: list[list[str]]) -> list[list[str]]:
        """Tag whole sentences.

        Args:
            sentences: Each sentence's tokens, with their case and punctuation.

        Returns:
            A MULTEXT-East tag for each token, or for English a Penn Treebank tag.
        """
        raise NotImplementedError


def form_or_word(form: str | None, word: str) -> str:
    """Return the form in lowercase, or the word where a tool found none."""
    return word if not form or form == "_" else form.lower()


_HERE = "stsfinegrain.normalizers"
NORMALIZERS: Registry[Any] = Registry(
    "normalizer",
    {
        "none": f"{_HERE}.stemmers:Unchanged",
        "snowball": f"{_HERE}.stemmers:Snowball",
        "lemmagen": f"{_HERE}.lemmatizers:LemmaGen",
        "ljubesic-pandzic": f"{_HERE}.stemmers:LjubesicPandzic",
        "keselj-sipka-greedy": f"{_HERE}.stemmers:KeseljSipkaGreedy",
        "keselj-sipka-optimal": f"{_HERE}.stemmers:KeseljSipkaOptimal",
        "milosevic": f"{_HERE}.stemmers:Milosevic",
        "classla": f"{_HERE}.lemmatizers:ClasslaLemmatizer",
        "btagger-suffix": f"{_HERE}.lemmatizers:SuffixLemmatizer",
        "btagger-suffix-prefix": f"{_HERE}.lemmatizers:SuffixPrefixLemmatizer",
        "cst": f"{_HERE}.lemmatizers:Cst",
    },
)
TAGGERS: Registry[Any] = Registry(
    "tagger",
    {"crf": f"{_HERE}.taggers:CrfTagger", "classla": f"{_HERE}.taggers:ClasslaTagger"},
)
_FOR_ENGLISH = {
    "normalizer": "Use snowball or lemmagen",
    "tagger": "Give Penn Treebank tags with `tags=` or `conllu=`, or register a tagger of your own",
}
register_normalizer = NORMALIZERS.register
register_tagger = TAGGERS.register


class _Function(WordNormalizer, Tagger):
    """A function that is registered as a normalizer or as a tagger."""

    def __init__(self, function: Callable[[Any], Any], language: str) -> None:
        self.function, self.language = function, language

    def words(self, words: Sequence[str]) -> list[str]:
        with blaming(self.function):
            return [form_or_word(self.function(word), word) for word in map(str.lower, words)]

    def tag(self, sentences: list[list[str]]) -> list[list[str]]:
        with blaming(self.function):
            return [self.function(sentence) for sentence in sentences]


def make_normalizer(name: str, language: str = "sr") -> Normalizer:
    """Build a normalizer.

    Args:
        name: That of a registered `Normalizer` class, or function of one lowercase word.
        language: `sr` or `en`.

    Returns:
        The normalizer.
    """
    return _build(NORMALIZERS, name, language, Normalizer)


def make_tagger(name: str, language: str = "sr") -> Tagger:
    """Build a tagger.

    Args:
        name: That of a registered `Tagger` class, or function of one sentence's tokens.
        language: `sr` or `en`.

    Returns:
        The tagger.
    """
    return _build(TAGGERS, name, language, Tagger)


def _build(registry: Registry[Any], name: str, language: str, base: Any) -> Any:
    part = registry.get(name)
    if not isinstance(part, type):
        return _Function(part, language)
    if not issubclass(part, base):
        raise InputError(
            f"The {registry.kind} '{name}' must be a function or a subclass of {base.__name__}."
        )
    if language != "sr" and cast(_Tool, part).serbian_only:
        advice = _FOR_ENGLISH[registry.kind]
        raise InputError(f"The {registry.kind} '{name}' knows Serbian only. {advice}.")
    with blaming(part):
        return part(language)
