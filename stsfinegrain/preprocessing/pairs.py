"""What a model sees: two prepared sentences, and no gold score."""

import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import wraps
from threading import RLock
from typing import Any, TypeVar, overload

import numpy as np

from stsfinegrain.preprocessing.batch import Batch

Value = TypeVar("Value")


@dataclass(frozen=True, eq=False)
class Sentence:
    """One text. Each sequence has an entry for each token, and is worked out when first read."""

    batch: Batch
    index: int

    def __repr__(self) -> str:
        return f"<Sentence: {' '.join(self.tokens)}>"

    def __len__(self) -> int:
        return len(self.tokens)

    @property
    def given(self) -> str:
        """The text as it was given."""
        return self.batch.analyses[self.index].given

    @property
    def text(self) -> str:
        """The whole text in Latin letters, with its case and punctuation."""
        return self.batch.analyses[self.index].text

    @property
    def words(self) -> tuple[str, ...]:
        """The surface words, in lowercase."""
        return self.batch.analyses[self.index].words

    @property
    def tokens(self) -> tuple[str, ...]:
        """The words as the normalizer leaves them."""
        return self.batch.analyses[self.index].tokens

    @property
    def tags(self) -> tuple[str, ...]:
        """The part-of-speech tags."""
        return self.batch.tags[self.index]

    @property
    def classes(self) -> np.ndarray:
        """The index of each tag's class in the language's tag set."""
        return self.batch.classes[self.batch.span(self.index)]

    @property
    def vectors(self) -> np.ndarray:
        """A row for each token: its word vector, or zeros if it has none."""
        return self.batch.vectors.of(self.batch.span(self.index))

    @property
    def rarities(self) -> np.ndarray:
        """The paper's t: near 0 for the commonest words, and 1 for one that was seen once."""
        return self.batch.rarities.of(self.batch.span(self.index))


@dataclass(frozen=True, eq=False)
class Pair:
    """The sentences `a` and `b`."""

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

    The function takes a pair, and perhaps more positional arguments that can be hashed.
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
