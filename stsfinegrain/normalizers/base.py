"""What a normalizer and a tagger are, and their registries."""

from collections.abc import Callable, Sequence
from typing import Any

from stsfinegrain.errors import InputError
from stsfinegrain.plugins import blaming
from stsfinegrain.registry import Registry

Sentences = Sequence[Sequence[str]]


class Normalizer:
    """Turns tokens into stems or lemmas, seeing whole sentences with case and punctuation."""

    def __init__(self, language: str = "sr") -> None:
        self.language = language

    def normalize(self, sentences: list[list[str]]) -> list[list[str]]:
        """Return one form for each token. An empty form, or `_`, stands for the token itself."""
        raise NotImplementedError

    def words(self, words: Sequence[str]) -> list[str]:
        """Normalize words that have no context, such as those of a frequency list."""
        forms = self.normalize([[word] for word in words])
        return [form_or_word(form, word) for (form,), word in zip(forms, words, strict=True)]


class WordNormalizer(Normalizer):
    """A normalizer that needs no context, so that each distinct word is worked out once."""

    def word(self, word: str) -> str:
        """Return the form of one lowercase Latin word."""
        raise NotImplementedError

    def normalize(self, sentences: list[list[str]]) -> list[list[str]]:
        distinct = list({token for sentence in sentences for token in sentence})
        forms = dict(zip(distinct, self.words(distinct), strict=True))
        return [[forms[token] for token in sentence] for sentence in sentences]

    def words(self, words: Sequence[str]) -> list[str]:
        return [form_or_word(self.word(word), word) for word in map(str.lower, words)]


class Tagger:
    """Gives each token a MULTEXT-East tag, or for English a Penn Treebank tag."""

    def __init__(self, language: str = "sr") -> None:
        self.language = language

    def tag(self, sentences: list[list[str]]) -> list[list[str]]:
        """Return one tag for each token, punctuation included."""
        raise NotImplementedError


def form_or_word(form: str | None, word: str) -> str:
    """Return the form in lowercase, or the word where a tool found none."""
    return word if not form or form == "_" else form.lower()


_HERE = "stsfinegrain.normalizers"
NORMALIZERS: Registry[Any] = Registry(
    "normalizer",
    {
        "none": f"{_HERE}.word_normalizers:Unchanged",
        "snowball": f"{_HERE}.word_normalizers:Snowball",
        "lemmagen": f"{_HERE}.word_normalizers:LemmaGen",
        "ljubesic-pandzic": f"{_HERE}.table_stemmers:LjubesicPandzic",
        "keselj-sipka-greedy": f"{_HERE}.table_stemmers:KeseljSipkaGreedy",
        "keselj-sipka-optimal": f"{_HERE}.table_stemmers:KeseljSipkaOptimal",
        "milosevic": f"{_HERE}.table_stemmers:Milosevic",
        "classla": f"{_HERE}.classla_adapter:ClasslaLemmatizer",
        "btagger-suffix": f"{_HERE}.edit_lemmatizers:SuffixLemmatizer",
        "btagger-suffix-prefix": f"{_HERE}.edit_lemmatizers:SuffixPrefixLemmatizer",
        "cst": f"{_HERE}.cst_lemmatizer:Cst",
    },
)
TAGGERS: Registry[Any] = Registry(
    "tagger",
    {"crf": f"{_HERE}.crf_tagger:CrfTagger", "classla": f"{_HERE}.classla_adapter:ClasslaTagger"},
)
register_normalizer = NORMALIZERS.register
register_tagger = TAGGERS.register


class _WordFunction(WordNormalizer):
    def __init__(self, function: Callable[[str], str], language: str) -> None:
        super().__init__(language)
        self.function = function

    def word(self, word: str) -> str:
        try:
            return self.function(word)
        except Exception:
            with blaming(self.function):  # entered only now, as this runs for every word
                raise


class _TagFunction(Tagger):
    def __init__(self, function: Callable[[list[str]], list[str]], language: str) -> None:
        super().__init__(language)
        self.function = function

    def tag(self, sentences: list[list[str]]) -> list[list[str]]:
        with blaming(self.function):
            return [self.function(sentence) for sentence in sentences]


def make_normalizer(name: str, language: str = "sr") -> Normalizer:
    """Build a registered normalizer: a `Normalizer` class, or a function of one word."""
    return _build(NORMALIZERS, name, language, Normalizer, _WordFunction)


def make_tagger(name: str, language: str = "sr") -> Tagger:
    """Build a registered tagger: a `Tagger` class, or a function of one sentence's tokens."""
    return _build(TAGGERS, name, language, Tagger, _TagFunction)


def _build(registry: Registry[Any], name: str, language: str, base: Any, wrapper: type) -> Any:
    part = registry.get(name)
    if not isinstance(part, type):
        return wrapper(part, language)
    if not issubclass(part, base):
        raise InputError(
            f"The {registry.kind} '{name}' must be a function or a subclass of {base.__name__}."
        )
    with blaming(part):
        return part(language)
