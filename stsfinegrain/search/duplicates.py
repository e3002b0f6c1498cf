"""Near-duplicates among many texts, or between new texts and known ones."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain, combinations
from typing import Any

from stsfinegrain.errors import InputError, StsWarning
from stsfinegrain.preprocessing.pairs import Pair
from stsfinegrain.scoring.scorer import Scorer, wording
from stsfinegrain.search.candidates import (
    Link,
    Progress,
    Scores,
    Work,
    check_threshold,
    connected,
    join_within,
)
from stsfinegrain.search.findings import Duplicate, Duplicates, RowPairs
from stsfinegrain.search.index import Index
from stsfinegrain.search.neighbours import Features
from stsfinegrain.search.removal import Removal, RowMatch
from stsfinegrain.search.rows import as_second_table, as_table, copies, numbered_rows

_DEFAULT_SHARE_OF_SCALE = 0.8
_ENOUGH_TO_SPAN_A_GROUP = 10
_MANY_TEXTS = 2000  # up to here, the encoder's own memory is enough


def dedupe(
    texts: Any,
    threshold: float | None = None,
    *,
    column: str | int | None = None,
    against: Any = None,
    ignore_conflicts: bool = False,
    scorer: Scorer | None = None,
    groups_only: bool = False,
    progress: Progress | None = None,
) -> Duplicates:
    """Find the texts that score `threshold` or more (by default 4 of 5). Blank ones match nothing.

    `texts` is a list, a data frame, dict rows or a file's `Path`. They are compared with each
    other, or only `against` other such texts or an `Index`. Only likely pairs are scored, so some
    can be missed. With `groups_only`, a large group's pairs are scored only as far as is needed to
    join it. With `ignore_conflicts`, a row is removed even if it differs in a number or a negation.

    >>> found = dedupe(["Pao dinar", "Sneg u Nišu", "Пао динар"])
    >>> found.groups, found.kept
    ([[0, 2]], [0, 1])
    """
    if isinstance(against, Index):
        if scorer is not None and scorer.signature != against.scorer.signature:
            raise InputError("The index was made with another scorer. Leave out `scorer`.")
        scorer = against.scorer
    scorer = scorer or Scorer.default()
    low, high = scorer.scale
    least = low + _DEFAULT_SHARE_OF_SCALE * (high - low) if threshold is None else threshold
    check_threshold(least, scorer)

    rows = [(row.label, row.text) for row in numbered_rows(as_table(texts, column))]
    labels, exact = [label for label, _ in rows], copies((text for _, text in rows), "")
    if against is None:
        found = _within(exact, labels, scorer, least, ignore_conflicts, groups_only, Work(progress))
    else:
        if not isinstance(against, Index):
            table, against = as_second_table(against, column), Index(scorer=scorer)
            against.add(table, progress=progress)
        found = _across(exact, labels, against, least, ignore_conflicts, Work(progress))
    if not (found.complete or groups_only):
        message = "Some texts have so many near-duplicates that only their nearest are paired."
        warnings.warn(message, StsWarning, stacklevel=2)
    return found


def _within(
    exact: dict[str, list[int]],
    labels: list[Any],
    scorer: Scorer,
    threshold: float,
    ignore_conflicts: bool,
    groups_only: bool,
    work: Work,
) -> Duplicates:
    """A text, or a wording, goes by the position of its first row."""
    if len(exact) > _MANY_TEXTS and hasattr(scorer.predictor, "spooling"):
        scorer = replace(scorer, predictor=scorer.predictor.spooling())
    same_text = {positions[0]: positions for positions in exact.values()}
    sentences = dict(zip(same_text, scorer.preprocessor.sentences(exact), strict=True))
    wordings = {first: wording(sentence) for first, sentence in sentences.items()}
    by_wording: dict[str, list[int]] = {}
    for first, key in wordings.items():
        by_wording.setdefault(key, []).append(first)
    typings = {firsts[0]: firsts for key, firsts in by_wording.items() if key}
    same_wording = {i: sorted(at for j in typings[i] for at in same_text[j]) for i in typings}

    def prepare(links: list[Link]) -> list[Pair]:
        return [Pair(sentences[a], sentences[b]) for a, b in links]

    def describe(step: list[int]) -> Features:
        return Features.of([sentences[i] for i in step], scorer, [wordings[i] for i in step])

    scores, top = Scores(scorer, threshold, prepare), float(scorer.scale[1])
    complete = join_within(list(typings), describe, scores, work, groups_only)
    repeated = {(i, i): top for i, positions in same_wording.items() if len(positions) > 1}
    parts = connected(scores.close() | repeated)
    weakest = _weakest(parts, same_wording, scores)
    links = scores.close()
    links |= {(b, a): score for (a, b), score in links.items()} | repeated

    def judge() -> Iterator[RowMatch]:
        removal = Removal(scores, ignore_conflicts)
        removal.within(typings, work)
        return removal.with_copies({j: same_text[j] for i in typings for j in typings[i]}, top)

    return Duplicates(
        threshold,
        complete,
        labels,
        [sorted(at for i in part for at in same_wording[i]) for part in parts],
        weakest,
        judge,
        RowPairs(same_wording, same_wording, links, is_one_table=True),
    )


def _weakest(
    parts: Sequence[list[int]], same_wording: dict[int, list[int]], scores: Scores
) -> list[Duplicate]:
    """Score all pairs of each group's wordings, or of a few that are spread over a large one."""
    last = _ENOUGH_TO_SPAN_A_GROUP - 1
    spans = [sorted({part[n * (len(part) - 1) // last] for n in range(last + 1)}) for part in parts]
    scores.of(link for span in spans for link in combinations(span, 2))
    weakest = []
    for span in spans:
        if len(span) > 1:
            a, b = min(combinations(span, 2), key=scores.known.__getitem__)
            weakest.append(Duplicate(a, b, scores.known[a, b]))
        else:
            a, b = same_wording[span[0]][:2]
            weakest.append(Duplicate(a, b, float(scores.scorer.scale[1])))
    return weakest


def _across(
    exact: dict[str, list[int]],
    labels: list[Any],
    index: Index,
    threshold: float,
    ignore_conflicts: bool,
    work: Work,
) -> Duplicates:
    """A link is from one of the new distinct texts to one of the index's."""
    texts, positions = list(exact), list(exact.values())
    scores, complete = index.close_links(texts, threshold, work)
    links = scores.close()
    known = {j: index.rows_with(j).tolist() for _, j in links}

    def judge() -> Iterator[RowMatch]:
        removal = Removal(scores, ignore_conflicts)
        best_first = sorted(links, key=lambda link: (link[0], -links[link], link[1]))
        for i, j in chain.from_iterable(work.steps(best_first)):
            if not removal.is_removed(positions[i][0]):
                removal.try_match(positions[i][0], known[j][0], (i, j))
        return removal.with_copies({rows[0]: rows for rows in positions}, None)

    pairs = RowPairs(dict(enumerate(positions)), known, links, is_one_table=False)
    return Duplicates(threshold, complete, labels, [], [], judge, pairs)
