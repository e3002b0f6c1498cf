"""Duplicates among many texts, or between new texts and known ones, and which rows can go."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain, combinations
from typing import Any

from stsfinegrain._typing import Progress
from stsfinegrain.errors import InputError, warn
from stsfinegrain.normalizers.marks import have_same_marks
from stsfinegrain.scoring.conflicts import find_conflicts
from stsfinegrain.scoring.finding import GivenScorer, find_scorer
from stsfinegrain.search.findings import Duplicate, Duplicates, RowMatch, RowPairs
from stsfinegrain.search.index import Index, check_threshold
from stsfinegrain.search.links import Link, Links
from stsfinegrain.search.neighbours import Features, Neighbours, Work
from stsfinegrain.search.rows import as_table, numbered_rows, second_table
from stsfinegrain.search.sameness import LONGEST_REWORDED

_ENOUGH_TO_SPAN_A_GROUP = 10
_MANY_TEXTS = 2000  # up to here, the encoder's own memory is enough
_FELLOWS_CHECKED = 20


def dedupe(
    texts: Any,
    threshold: float | None = None,
    *,
    column: str | int | None = None,
    against: Any = None,
    ignore_conflicts: bool = False,
    scorer: GivenScorer = None,
    groups_only: bool = False,
    progress: Progress | None = None,
) -> Duplicates:
    """Find the texts that say the same. Only likely pairs are judged, so some can be missed.

    Args:
        texts: A list, a data frame, dict rows or a file's `Path`. A blank text matches nothing.
        threshold: Take any two texts that reach this score for duplicates.
        column: The table's column of texts, by name or by number from 1.
        against: Other such texts, or an `Index`, to compare the texts with, and not each other.
        ignore_conflicts: Remove a row that reaches `threshold` even if it conflicts with its match.
        scorer: A `Scorer`, its name or its file. By default `general`, or the index's own.
        groups_only: Judge a large group's pairs only as far as is needed to join it.
        progress: Called with the work done and its total.

    Returns:
        The pairs, their groups, and the rows that are kept and removed.

    >>> found = dedupe(["Pao dinar", "Sneg u Nišu", "Пао динар"])
    >>> found.groups, found.kept
    ([[0, 2]], [0, 1])
    """
    if ignore_conflicts and threshold is None:
        raise InputError(
            "`ignore_conflicts=` removes rows by their score. Give a `threshold=` too."
        )
    if isinstance(against, Index):
        if scorer is not None and find_scorer(scorer).signature != against.scorer.signature:
            raise InputError("The index was made with another scorer. Leave out `scorer=`.")
        scorer = against.scorer
    scorer, work = find_scorer(scorer), Work(progress)
    check_threshold(threshold, scorer)
    labels: list[Any] = []
    copies: dict[str, list[int]] = {}
    for position, row in enumerate(numbered_rows(as_table(texts, column, guess=False))):
        labels.append(row.label)
        if row.text:
            copies.setdefault(row.text, []).append(position)
    distinct, positions = list(copies), list(copies.values())
    if against is not None and not isinstance(against, Index):
        table, against = second_table(against, None, column, guess=False), Index(scorer=scorer)
        against.add(table, progress=progress)
    if len(distinct) > _MANY_TEXTS:
        scorer = replace(scorer, predictor=scorer.predictor.spooling())

    longest = LONGEST_REWORDED if threshold is None else float("inf")  # with a vector
    features = Features.joined(
        [Features.of(step, scorer, longest) for step in chain([[]], work.steps(distinct))]
    )
    links = Links(distinct, distinct if against is None else against.rows.texts, scorer, threshold)
    neighbours = Neighbours(features) if against is None else against.neighbours
    complete = links.search(features, neighbours, work, groups_only)
    if not (complete or groups_only):
        warn("Some texts have so many near-duplicates that only their nearest are paired.")

    removal = _Removal(links, ignore_conflicts, work)
    close = len(links.close()) - len(links.matches) + len(links.ruled_out - links.scores.keys())
    found = partial(Duplicates, threshold, links.least, complete, close, labels)
    if against is not None:
        known = {j: against.rows_with(j) for _, j in links.scores}
        pairs = RowPairs(dict(enumerate(positions)), known, links.matches, is_one_table=False)
        return found([], [], partial(removal.across, positions, known), pairs)
    top = float(scorer.scale[1])
    repeated = {(i, i): top for i, rows in enumerate(positions) if len(rows) > 1}
    groups = links.groups()
    alone = {i for i, _ in repeated}.difference(*groups)
    groups = sorted(groups + [[i] for i in alone])
    weakest = list(_weakest(groups, positions, links))
    both_ways = links.matches | {(j, i): score for (i, j), score in links.matches.items()}
    by_text = dict(enumerate(positions))
    return found(
        [sorted(at for i in group for at in positions[i]) for group in groups],
        weakest,
        partial(removal.within, positions),
        RowPairs(by_text, by_text, both_ways | repeated, is_one_table=True),
    )


def _weakest(
    groups: Sequence[list[int]], positions: list[list[int]], links: Links
) -> Iterator[Duplicate]:
    """Score all pairs of each group's texts, or of a few that are spread over a large one."""
    last = _ENOUGH_TO_SPAN_A_GROUP - 1
    spans = [sorted({g[n * (len(g) - 1) // last] for n in range(last + 1)}) for g in groups]
    links.judge(link for span in spans for link in combinations(span, 2))
    for span in spans:
        if len(span) > 1:
            i, j = min(combinations(span, 2), key=links.scores.__getitem__)
            yield Duplicate(positions[i][0], positions[j][0], links.scores[i, j])
        else:
            a, b = positions[span[0]][:2]
            yield Duplicate(a, b, float(links.scorer.scale[1]))


class _Removal:
    """Decides text by text. A text goes only if it matches, itself, one that stays."""

    def __init__(self, links: Links, ignore_conflicts: bool, work: Work) -> None:
        self._links, self._ignore_conflicts, self._work = links, ignore_conflicts, work
        self._removed: dict[int, Link] = {}
        self._spared: dict[int, tuple[Link, tuple[str, ...]]] = {}

    def within(self, positions: list[list[int]]) -> Iterator[RowMatch]:
        """Go through one table in order."""
        links = self._links
        near: dict[int, list[int]] = {}
        for i, j in links.close():
            near.setdefault(i, []).append(j)
            near.setdefault(j, []).append(i)
        for text in chain.from_iterable(self._work.steps(sorted(near))):
            if text not in self._removed:
                self._remove_around(text, near)
        for text, (first, *more) in enumerate(positions):
            if link := self._removed.get(text):
                match, score = positions[link[0]][0], links.scores[link]
                yield from (RowMatch(at, match, score) for at in (first, *more))
                continue
            if text in self._spared:
                link, kinds = self._spared[text]
                yield RowMatch(first, positions[link[0]][0], links.scores[link], kinds)
            yield from (RowMatch(at, first, float(links.scorer.scale[1])) for at in more)

    def across(self, positions: list[list[int]], known: dict[int, list[int]]) -> Iterator[RowMatch]:
        """Try each new text against the known ones, its best match first."""
        scores = self._links.scores
        close = sorted(self._links.close(), key=lambda link: (link[0], -scores[link], link[1]))
        for link in chain.from_iterable(self._work.steps(close)):
            if link[0] not in self._removed:
                self._try(link[0], link)
        verdicts = self._spared | {text: (link, ()) for text, link in self._removed.items()}
        for text, (link, kinds) in verdicts.items():
            yield from (
                RowMatch(at, known[link[1]][0], scores[link], kinds) for at in positions[text]
            )

    def _remove_around(self, kept: int, near: dict[int, list[int]]) -> None:
        """Try a kept text's later neighbours against it, and then those of each that it took."""
        seen, newest = {kept}, [kept]
        taken: list[int] = []
        while newest:
            found = {j for i in newest for j in near[i] if j > kept and j not in self._removed}
            fresh, newest = sorted(found - seen), []
            seen |= found
            self._links.judge((kept, j) for j in fresh)
            for j in fresh:
                if self._agrees(j, taken) and self._try(j, (kept, j)):
                    taken.append(j)
                    newest.append(j)

    def _agrees(self, text: int, fellows: list[int]) -> bool:
        """A row with no marks matches both "kuče" and "kuće", but cannot stand for the two."""
        texts = self._links.texts
        return self._links.threshold is not None or all(
            have_same_marks(texts[text], texts[other]) for other in fellows[:_FELLOWS_CHECKED]
        )

    def _try(self, text: int, link: Link) -> bool:
        """Remove a text if its link is a match, or note the conflicts for which it stays."""
        links, is_match = self._links, link in self._links.matches
        is_settled = is_match and (links.threshold is None or self._ignore_conflicts)
        if not is_settled:
            if links.scores[link] < links.least or (text in self._spared and not is_match):
                return False
            if conflicts := find_conflicts(links.pairs([link])[0], links.scorer):
                self._spared.setdefault(text, (link, tuple(found.kind for found in conflicts)))
                return False
        if is_match:
            self._removed[text] = link
        return is_match
