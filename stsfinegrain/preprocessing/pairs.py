"""What a model sees: two prepared sentences, and no gold score."""

import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, wraps
from itertools import accumulate, chain, pairwise, starmap
from threading import RLock
from typing import Any, TypeVar, overload

import numpy as np

from stsfinegrain.errors import StsError, warn
from stsfinegrain.normalizers.taggers import TAG_SETS
from stsfinegrain.preprocessing.analysis import Analysis
from stsfinegrain.preprocessing.resources import Resources, WordTable

Value = TypeVar("Value")

_MAX_UNKNOWN_TAGS = 0.2
_LOW_COVERAGE = 0.7


class Batch:
    """Texts that were prepared together, and share one tagging run and one look-up of a word."""

    def __init__(self, analyses: Sequence[Analysis], resources: Resources) -> None:
        self.analyses = analyses
        self.tag_set = TAG_SETS[resources.language]
        self.folding = resources.analyzer.folding
        self._resources = resources
        self._failures: dict[str, StsError] = {}

    def sentences(self) -> list["Sentence"]:
        """Return a sentence for each text."""
        spans = starmap(slice, pairwise([0, *accumulate(len(a.tokens) for a in self.analyses)]))
        return [
            Sentence(text.given, text.text, text.words, text.tokens, self, index, span)
            for index, (text, span) in enumerate(zip(self.analyses, spans, strict=True))
        ]

    @cached_property
    def description(self) -> dict[str, Any]:
        """The preprocessing options, with a checksum for each of the user's resources."""
        return self._resources.description

    @cached_property
    def tags(self) -> list[tuple[str, ...]]:
        """Each text's tags."""
        return self._resources_for("tags").tag(self.analyses)

    @cached_property
    def classes(self) -> np.ndarray:
        """Each token's class."""
        tags = list(chain.from_iterable(self.tags))
        index = {tag: self.tag_set.classes.index(self.tag_set.class_of(tag)) for tag in set(tags)}
        classes = np.array([index[tag] for tag in tags], np.uint8)
        classes.flags.writeable = False
        catch_all = self.tag_set.class_of("")
        unknown = [t for t in index if self.tag_set.class_of(t) == catch_all and t[:1] not in "XZ"]
        if sum(map(Counter(tags).__getitem__, unknown)) > _MAX_UNKNOWN_TAGS * len(tags):
            warn(
                f"Many tags, such as '{min(unknown)}', are unknown and count as {catch_all}. "
                "Give MULTEXT-East tags for Serbian, and Penn Treebank tags for English."
            )
        return classes

    @cached_property
    def vectors(self) -> WordTable:
        """Each token's vector."""
        return self._resources_for("vectors").look_up("vectors", self.analyses)

    @cached_property
    def frequencies(self) -> WordTable:
        """Each token's rarity."""
        return self._resources_for("frequencies").look_up("frequencies", self.analyses)

    def _resources_for(self, name: str) -> Resources:
        if name in self._failures:
            raise self._failures[name]
        return self._resources

    def __getstate__(self) -> dict[str, Any]:
        """Look everything up now, since a worker may be unable to read the user's files."""
        for name in ("description", "tags", "vectors", "frequencies"):
            try:
                getattr(self, name)
            except StsError as error:  # which matters only to a model that asks for it
                self._failures[name] = error
        return {**vars(self), "_resources": None}


@dataclass(frozen=True, eq=False)
class Sentence:
    """One text, from `Preprocessor.sentences`. Each sequence has an entry for each token.

    Args:
        given: The text as it was given.
        text: The whole text in Latin letters, with its case and punctuation.
        words: The surface words, in lowercase.
        tokens: The words as the normalizer leaves them.
        batch: What works out the other attributes when they are first read.
        index: The text's place in the batch; `span` is that of its tokens.
    """

    given: str
    text: str
    words: tuple[str, ...]
    tokens: tuple[str, ...]
    batch: Batch
    index: int
    span: slice

    def __repr__(self) -> str:
        return f"<Sentence: {' '.join(self.tokens)}>"

    def __len__(self) -> int:
        return len(self.tokens)

    @property
    def tags(self) -> tuple[str, ...]:
        """The part-of-speech tags."""
        return self.batch.tags[self.index]

    @property
    def classes(self) -> np.ndarray:
        """The index of each tag's class in the language's tag set."""
        return self.batch.classes[self.span]

    @property
    def vectors(self) -> np.ndarray:
        """A row for each token: its word vector, or zeros if it has none."""
        return self.batch.vectors.values[self.batch.vectors.rows[self.span]]

    @property
    def rarities(self) -> np.ndarray:
        """The paper's t: near 0 for the commonest words, and 1 for one that was seen once."""
        return self.batch.frequencies.values[self.batch.frequencies.rows[self.span]]


@dataclass(frozen=True, eq=False)
class Pair:
    """Two prepared texts.

    Args:
        a: The first, from `Preprocessor.sentences`.
        b: The second.
    """

    a: Sentence
    b: Sentence
    _memo: dict[Any, Any] = field(default_factory=dict, repr=False)

    def __reduce__(self) -> tuple[Any, ...]:
        return Pair, (self.a, self.b, {k: v for k, v in self._memo.items() if _is_importable(k[0])})


class Pairs(Sequence[Pair]):
    """An immutable sequence of pairs, which slices, index arrays and masks also select from."""

    def __init__(self, pairs: Iterable[Pair]) -> None:
        self._pairs = tuple(pairs)

    def __repr__(self) -> str:
        return f"<Pairs: {len(self):,}>"

    def __len__(self) -> int:
        return len(self._pairs)

    def __iter__(self) -> Iterator[Pair]:
        return iter(self._pairs)

    @overload
    def __getitem__(self, index: int) -> Pair: ...
    @overload
    def __getitem__(self, index: slice | Sequence[int] | np.ndarray) -> "Pairs": ...
    def __getitem__(self, index: Any) -> "Pair | Pairs":
        if isinstance(index, int | np.integer):
            return self._pairs[index]
        return Pairs(self._pairs[i] for i in np.arange(len(self))[index].tolist())


def per_pair(function: Callable[..., Value]) -> Callable[..., Value]:
    """Remember a function's result on each pair, so that all folds and models share the work.

    Args:
        function: It takes a pair, and perhaps more positional arguments that can be hashed.

    Returns:
        A function with the same results.
    """

    @wraps(function)
    def remembering(pair: Pair, *arguments: Any) -> Value:
        key = (remembering, *arguments)
        if key not in pair._memo:
            pair._memo[key] = function(pair, *arguments)
        return pair._memo[key]

    return remembering


def per_pair_in_batches(function: Callable[..., Iterable[Value]]) -> Callable[..., list[Value]]:
    """Like `per_pair`, for a function that is quicker on many pairs, and gives a value for each."""
    lock = RLock()  # a thread waits for another's results, and does not repeat the work

    @wraps(function)
    def remembering(pairs: Sequence[Pair], *arguments: Any) -> list[Value]:
        key = (remembering, *arguments)
        if any(key not in pair._memo for pair in pairs):
            with lock:
                new = [pair for pair in pairs if key not in pair._memo]
                for pair, value in zip(new, function(new, *arguments) if new else (), strict=True):
                    pair._memo[key] = value
        return [pair._memo[key] for pair in pairs]

    return remembering


def _is_importable(function: Callable[..., Any]) -> bool:
    """Tell whether another process can find this function by its name."""
    module = None if function.__module__ == "__main__" else sys.modules.get(function.__module__)
    return getattr(module, function.__qualname__, None) is function


def open_resources(pairs: Sequence[Pair]) -> None:
    """Look the words up now, and warn at once, whether or not a model will ask."""
    for batch in dict.fromkeys(s.batch for pair in pairs for s in (pair.a, pair.b)):
        _ = batch.frequencies
        if batch.description["language"] == "sr" or batch.description["vectors"]:
            _ = batch.vectors
    coverage(pairs)


def coverage(pairs: Sequence[Pair]) -> dict[str, float]:
    """Return the share of the tokens that each opened resource knows, and warn if it is low."""
    shares = {}
    for name in ("vectors", "frequencies"):
        texts = [s for pair in pairs for s in (pair.a, pair.b) if name in vars(s.batch)]  # opened
        if not texts:
            continue
        known = np.concatenate([getattr(s.batch, name).is_listed[s.span] for s in texts])
        shares[name] = share = float(known.mean()) if len(known) else 1.0
        if share < _LOW_COVERAGE:
            advice = "Check `language=`, and that the texts are not stemmed already."
            if any(s.batch.description[name] for s in texts):
                advice = "Say with `keyed_by=` whether your file lists surface or normalized words."
            warn(f"Low coverage: the {name} know only {share:.0%} of the tokens. {advice}")
    return shares
