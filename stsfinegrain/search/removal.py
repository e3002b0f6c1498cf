"""Which duplicates can safely go: those that match a row that stays, and conflict with nothing."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from stsfinegrain.scoring.conflicts import find_conflicts
from stsfinegrain.search.candidates import Link, Scores, Work


class RowMatch(NamedTuple):
    """The row at `position` reaches the threshold against the one at `match`.

    `conflicts` has the kinds of conflict between the two, for which the row is kept.
    """

    position: int
    match: int
    score: float
    conflicts: tuple[str, ...] = ()


class Removal:
    """Decides row by row. `verdicts` has each row that is removed, or is kept for a conflict."""

    def __init__(self, scores: Scores, ignore_conflicts: bool) -> None:
        self._scores, self._ignore_conflicts = scores, ignore_conflicts
        self.verdicts: dict[int, RowMatch] = {}

    def is_removed(self, position: int) -> bool:
        """Tell whether a row has been found to be a safe duplicate."""
        return position in self.verdicts and not self.verdicts[position].conflicts

    def try_match(self, position: int, match: int, link: Link) -> bool:
        """Remove a row if it is a safe duplicate of `match`. `link` stands for the two."""
        scores = self._scores
        (score,) = scores.of([link])
        if score < scores.threshold:
            return False
        (pair,) = scores.prepare([link])
        found = [] if self._ignore_conflicts else find_conflicts(pair, scores.scorer)
        if not found or position not in self.verdicts:
            kinds = tuple(conflict.kind for conflict in found)
            self.verdicts[position] = RowMatch(position, match, score, kinds)
        return not found

    def within(self, typings: Mapping[int, Sequence[int]], work: Work) -> None:
        """Go through a table in order. `typings` has the first row of each way to type a wording.

        Its keys are the first of those, and the links that were scored are between the keys.
        """
        close: dict[int, list[int]] = {}
        for a, b in self._scores.close():
            close.setdefault(a, []).append(b)
            close.setdefault(b, []).append(a)
        for first in chain.from_iterable(work.steps(sorted(close))):
            if not self.is_removed(first):
                self._remove_around(first, close)

        # Case and punctuation can move a score a little, so each typing has to pass by itself.
        keepers = {i: self.verdicts[i].match if self.is_removed(i) else i for i in typings}
        self._scores.of((keepers[i], j) for i in typings for j in typings[i][1:])
        for first, (_, *others) in typings.items():
            kept = [keepers[first]]
            for other in others:
                if not any(self.try_match(other, match, (match, other)) for match in kept):
                    kept.append(other)

    def _remove_around(self, kept: int, close: Mapping[int, list[int]]) -> None:
        """Try a kept row's later neighbours against it, and then those of the rows that it took."""
        seen, taken = {kept}, [kept]
        while taken:
            near = {j for i in taken for j in close[i] if j > kept and not self.is_removed(j)}
            fresh = sorted(near - seen)
            seen |= near
            self._scores.of((kept, j) for j in fresh)
            taken = [j for j in fresh if self.try_match(j, kept, (kept, j))]

    def with_copies(
        self, copies: Mapping[int, Sequence[int]], top: float | None
    ) -> Iterator[RowMatch]:
        """Yield the verdicts for all rows, given the exact `copies` of each row that was judged.

        With a `top` score, the copies of a row that stays are removed against it.
        """
        for first, positions in copies.items():
            verdict = self.verdicts.get(first)
            if self.is_removed(first) or top is None:
                yield from (verdict._replace(position=at) for at in positions if verdict)
            else:
                yield from filter(None, [verdict])
                yield from (RowMatch(at, first, top) for at in positions[1:])
