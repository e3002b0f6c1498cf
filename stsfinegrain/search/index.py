"""An index of a table's texts, which gives the best matches for a query."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from stsfinegrain._typing import PathLike, Progress
from stsfinegrain.data.bundled_resources import SCORERS
from stsfinegrain.errors import InputError, StsWarning
from stsfinegrain.io.limits import check_text
from stsfinegrain.io.textfiles import batched
from stsfinegrain.io.texttables import single_texts
from stsfinegrain.scoring.scorer import Scorer
from stsfinegrain.search.index_files import Origin, read_index, resumed, write_index
from stsfinegrain.search.neighbours import Features, Neighbours, Work, prepare_pairs
from stsfinegrain.search.rows import BLANK, Rows, as_table

_CANDIDATES = 100
_CANDIDATES_WITH_VECTORS = 50  # they are better ones, and each must be encoded anew
_QUERIES_PER_STEP = 64


@dataclass(frozen=True)
class Hit:
    """A row that matches: its `position` from 0, its index `label`, and its other `fields`."""

    position: int
    label: Any
    text: str
    score: float
    fields: dict[str, Any] = field(hash=False)


class Index:
    """The texts of a list, a data frame, dict rows or a file's `Path`, ready to be searched.

    >>> index = Index(["Sneg u Nišu", "Kako da promenim lozinku?"])
    >>> index.query("promena lozinke", top=1)[0].text
    'Kako da promenim lozinku?'
    """

    def __init__(
        self, texts: Any = (), *, column: str | int | None = None, scorer: Scorer | None = None
    ) -> None:
        self.scorer = scorer or Scorer.default()
        self._rows = Rows()
        self._parts = [self._describe([])]
        self.add(texts, column=column)

    def __len__(self) -> int:
        return len(self._rows.entries)

    def __repr__(self) -> str:
        return f"<Index: {len(self):,} rows, {self.scorer.model}>"

    def add(
        self,
        texts: Any,
        *,
        column: str | int | None = None,
        progress: Progress | None = None,
        checkpoints: PathLike | None = None,
    ) -> None:
        """Add rows after the last. If that fails, the index stays as it was.

        Finished work is kept in the folder `checkpoints`, from which a second try resumes.
        """
        self._grow_to(self._rows.extended(as_table(texts, column)), progress, checkpoints)

    def query(self, text: str, *, top: int = 5, threshold: float | None = None) -> list[Hit]:
        """Return the `top` rows that score highest against a text, and at least `threshold`.

        Only the likeliest 50 to 100 texts are scored. A blank query matches nothing.
        """
        if not isinstance(text, str):
            raise InputError(f"The query is {text!r:.40}. Give one text, or use query_all.")
        check_text(text, "The query")
        return next(self.query_all([text], top=top, threshold=threshold))

    def query_all(
        self,
        texts: Any,
        *,
        column: str | int | None = None,
        top: int = 5,
        threshold: float | None = None,
    ) -> Iterator[list[Hit]]:
        """Stream the hits of many queries, which is quicker than a loop over `query`."""
        if not isinstance(top, int | np.integer) or top < 1:
            raise InputError(f"top is {top!r}. Give a whole number from 1.")
        check_threshold(threshold, self.scorer)
        least = self.scorer.scale[0] if threshold is None else threshold
        steps = batched(single_texts(texts, column), _QUERIES_PER_STEP)
        return (hits for step in steps for hits in self._best(step, top, least))

    def save(self, path: PathLike) -> None:
        """Write the index file, which holds the rows and names the scorer."""
        origin = Origin(self.scorer.model, self.scorer.signature, _is_bundled(self.scorer))
        write_index(path, origin, self._rows, self.neighbours.features)

    @classmethod
    def load(
        cls,
        path: PathLike,
        *,
        scorer: Scorer | None = None,
        reindex: bool = False,
        progress: Progress | None = None,
    ) -> "Index":
        """Open an index file. Give the `scorer` that made it, unless that is a bundled one.

        With `reindex` any scorer will do, and the texts are indexed anew if it is another.
        """
        origin, rows, features = read_index(path)
        if scorer is None and not (origin.bundled and origin.model in SCORERS):
            raise InputError(
                f"{path} was made with a {origin.model} that is not bundled. "
                "Name the same one with --model (`scorer=` in Python)."
            )
        index = cls(scorer=scorer or Scorer.bundled(origin.model))
        if index.scorer.signature == origin.signature:
            if features.codes.shape[1] != index._parts[0].codes.shape[1]:
                raise InputError(f"{path} is damaged: its vectors are not its scorer's.")
            index._rows, index._parts = rows, [features]
            return index
        if not reindex:
            _check_is_upgrade(origin, index.scorer, path)
        index._grow_to(rows, progress, None)
        return index

    # What `dedupe` and the commands build on. An entry is the number of a distinct text.

    @property
    def texts(self) -> list[str]:
        """The distinct texts."""
        return self._rows.texts

    def rows_with(self, entry: int) -> np.ndarray:
        """Return the positions of the rows that have an entry's text."""
        order, entries = self._sorted_entries
        return order[entries.searchsorted(entry) : entries.searchsorted(entry, "right")]

    def text_at(self, position: int) -> str:
        """Return the text of a row."""
        entry = self._rows.entries[position]
        return "" if entry == BLANK else self._rows.texts[entry]

    def field_names(self) -> list[str]:
        """Return the names of the rows' other columns."""
        return self._rows.field_names

    def _grow_to(self, rows: Rows, progress: Progress | None, checkpoints: PathLike | None) -> None:
        parts = []
        for step in Work(progress).steps(rows.texts[len(self._rows.texts) :]):
            describe = partial(self._describe, step)
            if checkpoints is not None:
                describe = partial(resumed, checkpoints, [self.scorer.signature, *step], describe)
            parts.append(describe())
        self._rows, self._parts = rows, self._parts + parts
        for stale in ("neighbours", "_sorted_entries"):
            vars(self).pop(stale, None)

    def _describe(self, texts: list[str]) -> Features:
        return Features.of(texts, self.scorer)

    def _best(self, queries: list[str], top: int, least: float) -> list[list[Hit]]:
        asked = [query for query in dict.fromkeys(queries) if query]
        enough = _CANDIDATES_WITH_VECTORS if self.scorer.can_embed else _CANDIDATES
        found = self._candidates(asked, max(enough, 2 * top))
        texts = [(asked[i], self.texts[j]) for i, entries in enumerate(found) for j in entries]
        scores = iter(
            self.scorer.score_prepared(prepare_pairs(texts, self.scorer)).tolist() if texts else []
        )
        hits = {}
        for i, entries in enumerate(found):
            scored = zip(entries, scores, strict=False)
            ranked = sorted(
                (-score, position)
                for entry, score in scored
                if score >= least
                for position in self.rows_with(entry)[:top].tolist()
            )
            hits[asked[i]] = [self._hit(position, -score) for score, position in ranked[:top]]
        return [list(hits.get(query, ())) for query in queries]

    def _candidates(self, queries: list[str], count: int) -> Sequence[Sequence[int]]:
        if len(self._rows.texts) <= max(count, _CANDIDATES) or not queries:
            return [range(len(self._rows.texts))] * len(queries)
        return self.neighbours.nearest(self._describe(queries), count)

    def _hit(self, position: int, score: float) -> Hit:
        rows, text = self._rows, self.text_at(position)
        return Hit(position, rows.labels[position], text, score, rows.fields_of(position))

    @cached_property
    def _sorted_entries(self) -> tuple[np.ndarray, np.ndarray]:
        entries = np.array(self._rows.entries, int)
        order = np.argsort(entries, kind="stable")
        return order, entries[order]

    @cached_property
    def neighbours(self) -> Neighbours:
        """The search among the distinct texts."""
        if len(self._parts) > 1:
            self._parts = [Features.joined(self._parts)]
        return Neighbours(self._parts[0])


def check_threshold(threshold: float | None, scorer: Scorer) -> None:
    """Refuse a threshold that every pair would reach, or none."""
    low, high = scorer.scale
    if threshold is not None and not low < threshold <= high:
        raise InputError(f"The threshold is {threshold:g}. Give one above {low:g}, up to {high:g}.")


def _is_bundled(scorer: Scorer) -> bool:
    return scorer.model in SCORERS and scorer.signature == Scorer.bundled(scorer.model).signature


def _check_is_upgrade(origin: Origin, scorer: Scorer, path: PathLike) -> None:
    """Refuse another scorer than the index's, unless it is this release's version of that one."""
    command = f"stsfinegrain index {path} --output {path}"
    if not (origin.bundled and origin.model == scorer.model and _is_bundled(scorer)):
        raise InputError(
            f"{path} was made with {origin.model} ({origin.signature}), and not with this "
            f"{scorer.model} ({scorer.signature}). Use that scorer, or index the texts anew: "
            f"{command} --model NAME|FILE"
        )
    message = (
        f"{path} was made with another release's {origin.model}, so its texts are indexed anew. "
        f"To do that once and for all: {command}"
    )
    warnings.warn(message, StsWarning, stacklevel=3)
