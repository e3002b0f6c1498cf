"""The one place where texts become pairs."""

import copy
from collections.abc import Iterable, Iterator
from dataclasses import KW_ONLY, dataclass, fields
from itertools import chain
from pathlib import Path
from typing import Any

from stsfinegrain._typing import PathLike
from stsfinegrain.data.frequencies import Frequencies
from stsfinegrain.data.pairs import text_pairs
from stsfinegrain.data.vectors import Vectors
from stsfinegrain.errors import InputError
from stsfinegrain.normalizers.base import TAGGERS
from stsfinegrain.preprocessing.analysis import stream_tokens
from stsfinegrain.preprocessing.outside_tools import with_conllu, with_tag_file
from stsfinegrain.preprocessing.pairs import Batch, Pair, Pairs, Sentence
from stsfinegrain.preprocessing.resources import FILE_OPTIONS, Resources

_CHOICES = {
    "tokenizer": ("reldi", "whitespace"),
    "language": ("sr", "en"),
    "folding": ("basic", "full", "ekavian"),
    "keyed_by": ("surface", "normalized"),
}


@dataclass(eq=False)
class Preprocessor:
    """Turns pairs of texts into `Pairs`. It is a scikit-learn transformer that learns nothing.

    Args:
        normalizer: By default `snowball`; `none` for tokens that are taken as they stand; and a
            `conllu` file's lemmas, if it has any.
        tokenizer: `reldi`, or `whitespace`, whose tokens are taken as they stand.
        pretokenized: The texts are tokens between spaces, to be taken as they stand.
        negation: Mark the token that follows a negation word.
        fold_diacritics: Read a text alike with and without its diacritics.
        folding: `basic` unifies scripts and look-alike letters. `full` also reads markup, links,
            dates, amounts, dashes, capitals and emoji as people type them. `ekavian` is `full`
            that, where diacritics are folded, also reads ijekavian words as ekavian.
        language: `sr` or `en`.
        tagger: The name of a registered tagger.
        vectors: Word vectors or their file, in place of the bundled ones.
        frequencies: Word counts or their file, in place of wordfreq's.
        keyed_by: Whether those two list `surface` words or `normalized` ones.
        tags: A file with the tags of the very texts that you transform, a line for each pair.
        conllu: A CoNLL-U file with those texts' lemmas and tags.

    >>> (pair,) = Preprocessor().transform([("Пада киша.", "Kiše padaju!")])
    >>> pair.a.words, pair.b.tokens
    (('pada', 'kiša'), ('kiš', 'pada'))
    """

    normalizer: str | None = None
    _: KW_ONLY
    tokenizer: str = "reldi"
    pretokenized: bool = False
    negation: bool = False
    fold_diacritics: bool = False
    folding: str = "basic"
    language: str = "sr"
    tagger: str = "crf"
    vectors: Vectors | PathLike | None = None
    frequencies: Frequencies | PathLike | None = None
    keyed_by: str = "surface"
    tags: PathLike | None = None
    conllu: PathLike | None = None

    def __post_init__(self) -> None:
        self._opened: tuple[object, Resources] | None = None

    def transform(self, texts: Iterable[Iterable[str]]) -> Pairs:
        """Prepare pairs. Tags, vectors and frequencies wait until a model reads them.

        Args:
            texts: Pairs of texts, dict rows, or a data frame with two columns.

        Returns:
            A `Pair` for each.
        """
        if hasattr(texts, "to_numpy"):  # in a `Pipeline`, the columns' names play no part
            texts = texts.to_numpy()
        sentences = self.sentences(chain.from_iterable(text_pairs(texts, may_lack=False)))
        return Pairs(map(Pair, sentences[::2], sentences[1::2]))

    def sentences(self, texts: Iterable[str]) -> list[Sentence]:
        """Prepare single texts.

        Args:
            texts: The texts.

        Returns:
            A `Sentence` for each. Any two make a `Pair`.
        """
        resources = self._resources()
        analyzer = resources.analyzer
        analyses = analyzer.normalize(list(map(analyzer.split, _several(texts))))
        if self.conllu is not None:
            analyses = with_conllu(analyses, self.conllu, analyzer, resources.uses_conllu_lemmas)
        if self.tags is not None:
            analyses = with_tag_file(analyses, self.tags)
        return Batch(analyses, resources).sentences()

    def tokenize(self, texts: Iterable[str]) -> Iterator[tuple[str, ...]]:
        """Tokenize and normalize a stream.

        Args:
            texts: Any number of texts.

        Returns:
            An iterator over each text's tokens.
        """
        return stream_tokens(self._resources().analyzer, _several(texts))

    def _resources(self) -> Resources:
        """Return the opened resources, anew if an option or one of its files has changed."""
        options = self.get_params()
        state = options, [_file_state(name, options[name]) for name in FILE_OPTIONS]
        if self._opened is None or self._opened[0] != state:
            for name, choices in _CHOICES.items():
                if options[name] not in choices:
                    raise InputError(
                        f"Unknown {name} '{options[name]}'. Choose from: {', '.join(choices)}."
                    )
            TAGGERS.get(self.tagger)
            self._opened = state, Resources(options)
        return self._opened[1]

    # scikit-learn's protocol, spelled out because importing its base class takes seconds.

    def fit(self, texts: Any = None, scores: Any = None) -> "Preprocessor":
        """Do nothing, as a step of a `Pipeline`."""
        return self

    def fit_transform(self, texts: Iterable[Iterable[str]], scores: Any = None) -> Pairs:
        """The same as `transform`."""
        return self.transform(texts)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """Return the options by name."""
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def set_params(self, **options: Any) -> "Preprocessor":
        """Change some options."""
        if unknown := options.keys() - self.get_params().keys():
            raise InputError(
                f"Preprocessor has no option '{min(unknown)}'. "
                f"Choose from: {', '.join(self.get_params())}."
            )
        vars(self).update(options)
        return self

    def __sklearn_clone__(self) -> "Preprocessor":
        self._resources()
        return copy.copy(self)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import Tags, TargetTags, TransformerTags

        return Tags(None, TargetTags(required=False), TransformerTags(), requires_fit=False)


def _several(texts: Iterable[str]) -> Iterable[str]:
    if isinstance(texts, str):  # each of its characters would be taken for a text
        raise InputError("Give the texts as a list, not as one string.")
    return texts


def _file_state(option: str, value: Any) -> object:
    if value is None or isinstance(value, Vectors | Frequencies):
        return None
    if not Path(value).is_file():
        raise InputError(f"{value}: no such file of {option}. Check the path.")
    status = Path(value).stat()
    return status.st_ino, status.st_size, status.st_ctime_ns
