"""An index of a table's texts, which gives the best matches for a query."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from typing import Any

import numpy as np

from stsfinegrain._typing import PathLike, Progress
from stsfinegrain.data.bundled_resources import SCORERS
from stsfinegrain.data.texts import TextTable
from stsfinegrain.errors import InputError, warn
from stsfinegrain.io.atomic import withheld
from stsfinegrain.models.checks import check_range
from stsfinegrain.scoring.conflicts import Conflict, find_conflicts
from stsfinegrain.scoring.finding import GivenScorer, find_scorer
from stsfinegrain.scoring.scorer import Scorer
from stsfinegrain.search import relevance
from stsfinegrain.search.index_files import Origin, is_index, read_index, resumed, write_index
from stsfinegrain.search.neighbours import Features, Neighbours, Work, comparable, prepare_pairs
from stsfinegrain.search.rows import Rows, as_table, numbered_rows

CANDIDATE_WEIGHTS = 0.6, 0.1, 0.3  # of `Features.cosines`
_CANDIDATES = 100
_CANDIDATES_WITH_VECTORS = 10  # they are better ones, and each must be encoded anew
_QUERIES_PER_STEP = 64


@dataclass(frozen=True)
class Hit:
    """A row that matches a query.

    Args:
        position: The row's position, from 0.
        label: Its index label, key or position in what was added.
        text: Its text.
        score: The scorer's similarity of the query and the text.
        fields: Its other columns by name.
        relevance: How well it answers the query, from 0 to 1.
        conflicts: How it contradicts the query, as `explain` tells.
    """

    position: int
    label: Any
    text: str
    score: float
    fields: dict[str, Any] = field(hash=False)
    relevance: float
    conflicts: tuple[Conflict, ...]


class Index:
    """A table's texts, ready to be searched.

    Args:
        texts: A list, a Series, a data frame, dict rows or a file's `Path`.
        column: The table's column of texts, by name or by number from 1.
        key: The column whose values tell the rows apart, for `add` and `remove`.
        scorer: A `Scorer`, its name or its file. By default `general`.

    >>> index = Index(["Sneg u Nišu", "Kako da promenim lozinku?"])
    >>> index.query("promena lozinke", top=1)[0].text
    'Kako da promenim lozinku?'
    """

    def __init__(
        self,
        texts: Any = (),
        *,
        column: str | int | None = None,
        key: str | None = None,
        scorer: GivenScorer = None,
    ) -> None:
        self.scorer = find_scorer(scorer)
        self.rows, self.neighbours = Rows(), Neighbours(Features.of([], self.scorer))
        self._withhold = 0
        self.add(texts, column=column, key=key)

    def __len__(self) -> int:
        return len(self.rows.entries)

    def __repr__(self) -> str:
        return f"<Index: {len(self):,} rows, {self.scorer.model}>"

    def add(
        self,
        texts: Any,
        *,
        column: str | int | None = None,
        key: str | None = None,
        progress: Progress | None = None,
        checkpoints: PathLike | None = None,
    ) -> None:
        """Add rows after the last, and update those with a known key. A failure changes nothing.

        Args:
            texts: As for `Index`. Only texts that are new to the index are encoded.
            column: By default, the column that the index has read before.
            key: By default, the key that the index has been given before, if any.
            progress: Called with the number of texts encoded, and their total.
            checkpoints: A folder for finished work, from which a second try resumes.
        """
        table = self.open_table(texts, column)
        self._withhold |= table.table.withhold
        self.set_rows(self.rows.extended(table, key), progress, checkpoints)

    def remove(self, keys: Iterable[Any] | str | int, *, key: str | None = None) -> None:
        """Remove rows. Those after them move up. If a key is unknown, nothing is removed.

        Args:
            keys: One or more values of the index's key, or else of the rows' labels.
            key: The column that holds them, if the index has not been given one.
        """
        self.set_rows(self.rows.without([keys] if isinstance(keys, str | int) else keys, key))

    def query(
        self,
        text: str,
        *,
        top: int = 5,
        threshold: float | None = None,
        min_relevance: float | None = None,
    ) -> list[Hit]:
        """Find the rows that best answer a query. A blank one matches nothing.

        Args:
            text: A question, a sentence or some keywords.
            top: The most hits.
            threshold: The least `score` of a hit.
            min_relevance: The least `relevance` of a hit, so that there can be no answer.

        Returns:
            The hits, the most relevant first.
        """
        if not isinstance(text, str):
            raise InputError(f"The query is {text!r:.40}. Give one text, or use query_all.")
        return next(
            self.query_all([text], top=top, threshold=threshold, min_relevance=min_relevance)
        )

    def query_all(
        self,
        texts: Any,
        *,
        column: str | int | None = None,
        top: int = 5,
        threshold: float | None = None,
        min_relevance: float | None = None,
    ) -> Iterator[list[Hit]]:
        """Answer many queries, which is quicker than a loop over `query`.

        Args:
            texts: The queries, in any form that `Index` takes.
            column: Their column.
            top: As for `query`, and so are `threshold` and `min_relevance`.

        Returns:
            A stream of each query's hits.
        """
        check_range("top", top, 1, kind=int)
        check_range("min_relevance", min_relevance or 0, 0, 1)
        check_threshold(threshold, self.scorer)
        least = -np.inf if threshold is None else threshold
        queries = (row.text for row in numbered_rows(as_table(texts, column)))
        return (
            [h for h in hits if h.score >= least and h.relevance >= (min_relevance or 0)][:top]
            for step in iter(lambda: list(islice(queries, _QUERIES_PER_STEP)), [])
            for hits in self._ranked(step, top)
        )

    def save(self, path: PathLike) -> None:
        """Write the index file to `path`, whole or not at all. It names the scorer."""
        origin = Origin(self.scorer.model, self.scorer.signature, _is_bundled(self.scorer))
        write_index(path, origin, self.rows, self.neighbours.features, self._withhold)

    @classmethod
    def load(
        cls,
        path: PathLike,
        *,
        scorer: GivenScorer = None,
        reindex: bool = False,
        progress: Progress | None = None,
    ) -> "Index":
        """Open an index file.

        Args:
            path: The file that `save` or the `index` command wrote.
            scorer: The scorer that made it, unless that is a bundled one.
            reindex: Take any scorer, and index the texts anew if it is another.
            progress: Called as for `add`, if they are indexed anew.

        Returns:
            The index.
        """
        origin, rows, features = read_index(path)
        if scorer is None and not (origin.bundled and origin.model in SCORERS):
            raise InputError(
                f"{path} was made with a {origin.model} that is not bundled. "
                "Name the same one with `scorer=`."
            )
        index = cls(scorer=scorer or Scorer.bundled(origin.model))
        index._withhold = withheld(path)
        if index.scorer.signature == origin.signature:
            if features.codes.shape[1] != index.neighbours.features.codes.shape[1]:
                raise InputError(f"{path} is damaged: its vectors are not its scorer's.")
            index.rows, index.neighbours = rows, Neighbours(features)
            return index
        if not reindex:
            _check_is_upgrade(origin, index.scorer, path)
        index.set_rows(rows, progress)
        return index

    # What `dedupe` and the commands build on. An entry is the number of a distinct text.

    def open_table(self, texts: Any, column: str | int | None, **reading: Any) -> TextTable:
        """Open a table to be added, by the index's own column unless another is chosen."""
        table = as_table(texts, column, prefer=self.rows.is_text_column, **reading)
        header = table.header if column is None and table is not texts else None
        is_other = header and len(header) > 1 and not self.rows.is_text_column(header[table.column])
        if is_other and self.rows.column:
            raise InputError(
                f"{table.table.where()}: the index holds the column '{self.rows.column}', and this "
                "table has none of that name. Choose one with `column=`."
            )
        return table

    def rows_to_save(
        self, texts: Any, over: PathLike | None, key: str | None, **reading: Any
    ) -> Rows:
        """Return a table's rows, or else its own, in order to be saved `over` an index, if any.

        That index lends its column, its key and its vectors, and must lose few of its rows.
        """
        old, rows = Rows(), self.rows
        if over and is_index(over):
            origin, old, features = read_index(over)
            if texts is not None and origin.signature == self.scorer.signature:
                self.rows, self.neighbours = old, Neighbours(features)
        if texts is not None:
            table = as_table(texts, prefer=old.is_text_column, **reading)
            self._withhold |= table.table.withhold
            has_key = old.key in (table.header or ())
            rows = Rows().extended(table, key or (old.key if has_key else None))
        if (lost := len(set(old.texts).difference(rows.texts))) * 2 > len(old.texts):
            raise InputError(
                f"{over} has {len(old.texts):,} texts, and {lost:,} of them are not in this table, "
                "so they would be lost. Give `add=True` to keep them, or `replace=True`."
            )
        return rows

    def set_rows(
        self, rows: Rows, progress: Progress | None = None, checkpoints: PathLike | None = None
    ) -> None:
        """Hold these rows from now on, and encode the texts that are new."""
        known = {text: entry for entry, text in enumerate(self.rows.texts)}
        parts = [self.neighbours.features]
        for step in Work(progress).steps([text for text in rows.texts if text not in known]):
            parts.append(resumed(checkpoints, step, self.scorer, self._withhold))
            known.update(zip(step, range(len(known), len(known) + len(step)), strict=True))
        features, order = Features.joined(parts), [known[text] for text in rows.texts]
        if not np.array_equal(order, np.arange(len(features))):
            features = features[order]
        self.rows, self.neighbours = rows, Neighbours(features)
        vars(self).pop("_sorted_entries", None)

    def rows_with(self, entry: int) -> list[int]:
        """Return the positions of the rows that have an entry's text."""
        order, entries = self._sorted_entries
        return order[entries.searchsorted(entry) : entries.searchsorted(entry, "right")].tolist()

    def candidates(self, queries: list[str], count: int) -> Iterator[list[tuple[Any, ...]]]:
        """Yield each query's likeliest entries, with their scores, conflicts and features."""
        scorer, own = self.scorer, self.neighbours.features
        sentences = scorer.preprocessor.sentences(map(comparable, queries))
        meant = [
            relevance.corrected(sentence, scorer, self.neighbours.has) for sentence in sentences
        ]
        asked = Features.of(meant, scorer)
        nearest = self.neighbours.nearest(asked, count, CANDIDATE_WEIGHTS)
        for at, (query, found) in enumerate(zip(queries, nearest, strict=True)):
            entries = list(range(len(own)) if len(own) <= count else found) * bool(query)
            texts = [self.rows.texts[entry] for entry in entries]
            forms = dict.fromkeys([comparable(query), meant[at]])
            pairs = prepare_pairs([(form, text) for form in forms for text in texts], scorer)
            scores = scorer.score_prepared(pairs).tolist() if pairs else []
            cosines = asked.cosines(np.full(len(entries), at), own, np.array(entries, int))[0]
            rows = []
            for n, entry in enumerate(entries):
                pair, score = pairs[n - len(entries)], scores[n - len(entries)]  # as it was meant
                conflicts = tuple(find_conflicts(pair, scorer))
                features = relevance.features(pair, cosines[n], score, bool(conflicts), scorer)
                rows.append((entry, scores[n], conflicts, features))
            yield rows

    def _ranked(self, queries: list[str], top: int) -> Iterator[list[Hit]]:
        enough = _CANDIDATES_WITH_VECTORS if self.scorer.can_embed else _CANDIDATES
        (low, high), rows = self.scorer.scale, self.rows
        for found in self.candidates(queries, max(enough, 2 * top)):
            values = relevance.relevances([features for *_, features in found], self.scorer)
            hits = [
                Hit(at, rows.labels[at], rows.texts[entry], score, {}, value, conflicts)
                for (entry, score, conflicts, _), fitted in zip(found, values.tolist(), strict=True)
                for value in [1.0 if score == high else fitted]
                for at in self.rows_with(entry)[:top]
            ]
            # A hit that contradicts the query never goes before a close one that does not.
            close = low + relevance.CLOSE * (high - low)
            cap = max(
                (h.relevance for h in hits if h.score >= close and not h.conflicts), default=1
            )
            hits = [replace(h, relevance=min(h.relevance, cap)) if h.conflicts else h for h in hits]
            hits.sort(key=lambda hit: (-hit.relevance, bool(hit.conflicts), hit.position))
            yield [replace(hit, fields=rows.fields_of(hit.position)) for hit in hits]

    @cached_property
    def _sorted_entries(self) -> tuple[np.ndarray, np.ndarray]:
        entries = np.array(self.rows.entries, int)
        order = np.argsort(entries, kind="stable")
        return order, entries[order]


def check_threshold(threshold: float | None, scorer: Scorer) -> None:
    """Refuse a threshold that every pair would reach, or none."""
    low, high = scorer.scale
    if threshold is not None and not low < threshold <= high:
        raise InputError(f"The threshold is {threshold:g}. Give one above {low:g}, up to {high:g}.")


def _is_bundled(scorer: Scorer) -> bool:
    return scorer.model in SCORERS and scorer.signature == Scorer.bundled(scorer.model).signature


def _check_is_upgrade(origin: Origin, scorer: Scorer, path: PathLike) -> None:
    """Refuse another scorer than the index's, unless it is this release's version of that one."""
    if not (origin.bundled and origin.model == scorer.model and _is_bundled(scorer)):
        raise InputError(
            f"{path} was made with {origin.model} ({origin.signature}), and not with this "
            f"{scorer.model} ({scorer.signature}). Use that scorer, or give this one, and the "
            "index, to `stsfinegrain index` as input and output."
        )
    warn(
        f"{path} was made with another release's {origin.model}, so its texts are indexed anew. "
        "To do that only once, save it again: give it to `stsfinegrain index` as input and output."
    )
