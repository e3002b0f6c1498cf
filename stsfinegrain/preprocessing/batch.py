"""Texts that were prepared together, and so share one tagging run and one look-up of each word."""

import warnings
from collections import Counter
from collections.abc import Callable, Sequence
from functools import cached_property
from itertools import accumulate, chain
from typing import Any, NamedTuple

import numpy as np

from stsfinegrain.errors import StsError, StsWarning
from stsfinegrain.normalizers.tagsets import TAG_SETS
from stsfinegrain.preprocessing.analysis import Analysis
from stsfinegrain.preprocessing.resources import Resources

_STRANGE_SHARE = 0.2


class WordTable(NamedTuple):
    """A value for each distinct word, whether the resource lists it, and each token's word."""

    values: np.ndarray
    listed: np.ndarray
    rows: np.ndarray

    def of(self, span: slice) -> np.ndarray:
        """Return the values of a run of tokens."""
        return self.values[self.rows[span]]

    @property
    def coverage(self) -> float:
        """The share of the tokens that the resource lists."""
        return float(self.listed[self.rows].mean()) if len(self.rows) else 1.0


class Batch:
    """Analysed texts, with the tags, vectors and rarities that models may come to ask for."""

    def __init__(self, analyses: Sequence[Analysis], resources: Resources) -> None:
        self.analyses = analyses
        self.tag_set = TAG_SETS[resources.language]
        self.folding = resources.analyzer.folding
        self._resources = resources
        self._starts = [0, *accumulate(len(analysis.tokens) for analysis in analyses)]
        self._failures: dict[str, StsError] = {}

    def span(self, index: int) -> slice:
        """Return where a text's tokens stand among those of all the texts."""
        return slice(self._starts[index], self._starts[index + 1])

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
        strange = [t for t in index if self.tag_set.class_of(t) == catch_all and t[:1] not in "XZ"]
        if sum(map(Counter(tags).__getitem__, strange)) > _STRANGE_SHARE * len(tags):
            message = (
                f"Many tags, such as '{min(strange)}', are unknown and count as {catch_all}. "
                "Give MULTEXT-East tags for Serbian, and Penn Treebank tags for English."
            )
            warnings.warn(message, StsWarning, stacklevel=2)
        return classes

    @cached_property
    def vectors(self) -> WordTable:
        """Each token's vector."""
        source = self._resources_for("vectors").vectors
        return self._table(source.look_up, source.is_normalized)

    @cached_property
    def rarities(self) -> WordTable:
        """Each token's rarity."""
        source = self._resources_for("rarities").rarities
        return self._table(source.look_up, source.is_normalized)

    def _table(self, look_up: Callable[[list[str]], Any], by_token: bool) -> WordTable:
        keys = [key for text in self.analyses for key in (text.tokens if by_token else text.words)]
        rows = {key: row for row, key in enumerate(dict.fromkeys(keys))}
        values, listed = look_up(list(rows))
        return WordTable(values, listed, np.array([rows[key] for key in keys], np.int32))

    def _resources_for(self, name: str) -> Resources:
        if name in self._failures:
            raise self._failures[name]
        return self._resources

    def __getstate__(self) -> dict[str, Any]:
        """Look everything up now, since a worker may be unable to read the user's files."""
        for name in ("description", "tags", "vectors", "rarities"):
            try:
                getattr(self, name)
            except StsError as error:  # which matters only to a model that asks for it
                self._failures[name] = error
        return {**vars(self), "_resources": None}
