"""What `dedupe` prints. Pairs can run to millions, so JSON and CSV are streamed."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import chain
from typing import TYPE_CHECKING, Any

from stsfinegrain.cli.output import note, show, stdout
from stsfinegrain.io.rendering import PrintedTable, csv_line, spreadsheet_text, to_json

if TYPE_CHECKING:
    from stsfinegrain.data.texts import TextRow
    from stsfinegrain.search.findings import Duplicate, Duplicates, RowMatch

_MOST_PAIRS_STREAMED = 20_000_000
_MOST_PAIRS_IN_A_TABLE = 20_000
_MOST_REMARKS = 10


@dataclass(frozen=True)
class Report:
    """What was `found` among the `rows`. `unit` is what their numbers count: rows or lines."""

    found: "Duplicates"
    rows: Sequence["TextRow"]
    match_text: Callable[[int], str]
    unit: str
    is_against: bool

    def show_pairs(self, format: str) -> None:
        """Print each pair, or the groups if a table of the pairs would be too long to read."""
        found = self.found
        if format == "json":
            self._print_json(self._document())
            return
        columns = ["group"] * (not self.is_against) + ["a", "b", "score", "text a", "text b"]
        if format == "csv":
            self._print_csv(columns)
        elif found.n_pairs <= _MOST_PAIRS_IN_A_TABLE or self.is_against:
            rows = [
                [*group, a + 1, b + 1, score, self.rows[a].text, self.match_text(b)]
                for group, (a, b, score) in self._by_group()
            ]
            show(
                format, None, PrintedTable(columns, rows, self._title(), self._remarks(), digits=2)
            )
        else:
            note(
                f"Note: {found.n_pairs:,} pairs are too many for a table, so the groups are shown. "
                "For the pairs, give --format csv or json."
            )
            self.show_groups(format)

    def show_groups(self, format: str) -> None:
        """Print each group's texts."""
        groups = enumerate(self.found.groups, 1)
        rows = [[n, at + 1, self.rows[at].text] for n, group in groups for at in group]
        table = PrintedTable(["group", self.unit, "text"], rows, self._title(), self._remarks())
        show(format, self._document(), table)

    def show_removal(self, format: str) -> None:
        """Print how many rows went, and the first of those that a conflict saved."""
        found = self.found
        if format == "json":
            document = self._document() | {
                "removed": list(map(_record, found.removed)),
                "conflicting": list(map(_record, found.conflicting)),
            }
            if self.is_against:
                self._print_json(document)
            else:
                show(format, document)
            return
        count = sum(bool(row.cells) for row in self.rows)
        summary = f"Removed {len(found.removed):,} of {count:,} {self.unit}s, {self._rule()}."
        if found.conflicting:
            summary += f" Kept for a conflict: {len(found.conflicting):,}."
        shown = found.conflicting if format == "csv" else found.conflicting[:_MOST_REMARKS]
        rows = [
            [at + 1, match + 1, score, ", ".join(kinds), self.rows[at].text, self.match_text(match)]
            for at, match, score, kinds in shown
        ]
        columns = [self.unit, "match", "score", "conflict", "text", "match text"]
        more = len(found.conflicting) - len(shown)
        notes = [f"And {more:,} more, which --format csv or json lists."] if more else []
        notes += self._close()
        if rows or format == "csv":
            show(format, None, PrintedTable(columns, rows, summary, notes, digits=2))
        else:
            stdout().write("\n".join([summary, *notes]) + "\n")

    def _rule(self) -> str:
        least = self.found.threshold
        return "as saying the same" if least is None else f"at {least:g} or more"

    def _title(self) -> str:
        if self.is_against:
            return f"Pairs of duplicates, {self._rule()}: {self.found.n_pairs:,}"
        return f"Groups of duplicates, {self._rule()}: {len(self.found.groups):,}"

    def _remarks(self) -> list[str]:
        """Name the groups whose texts do not all match."""
        chains = [
            f"Group {n} is a chain: {self.unit}s {a + 1} and {b + 1} score only {score:.2f}."
            for n, (a, b, score) in enumerate(self.found.weakest, 1)
            if score < self.found.least
        ]
        more = len(chains) - _MOST_REMARKS
        return (
            chains[:_MOST_REMARKS] + [f"So are {more:,} more groups."] * (more > 0) + self._close()
        )

    def _close(self) -> list[str]:
        if not (count := self.found.n_close):
            return []
        return [
            f"Close pairs that may say something else, and are kept: {count:,}. "
            f"To list them, give --threshold {self.found.least:g}, with no --output or --removed."
        ]

    def _document(self) -> dict[str, Any]:
        found = self.found
        if self.is_against:
            return {"complete": found.complete, "close_pairs": found.n_close}
        return {
            "groups": [[at + 1 for at in group] for group in found.groups],
            "lowest_scores": [pair.score for pair in found.weakest],
            "complete": found.complete,
            "close_pairs": found.n_close,
        }

    def _print_json(self, document: dict[str, Any]) -> None:
        """Print the document with the pairs as its last field."""
        pairs = self.found.iter_pairs(_MOST_PAIRS_STREAMED)
        texts = (f'{{"a": {a + 1}, "b": {b + 1}, "score": {score}}}' for a, b, score in pairs)
        stdout().write(to_json(document)[:-1] + ', "pairs": [' + next(texts, ""))
        stdout().writelines(f", {text}" for text in texts)
        stdout().write("]}\n")

    def _print_csv(self, columns: list[str]) -> None:
        cell = cache(lambda text: csv_line([spreadsheet_text(text)]))
        lines = (
            "".join(f"{n}," for n in group)
            + f"{a + 1},{b + 1},{score:.2f},{cell(self.rows[a].text)},{cell(self.match_text(b))}\n"
            for group, (a, b, score) in self._by_group()
        )
        stdout().writelines(chain([csv_line(columns) + "\n"], lines))
        for remark in (self._title(), *self._remarks()):
            note(remark)

    def _by_group(self) -> Iterator[tuple[list[int], "Duplicate"]]:
        """Stream the pairs, each after the number of its group if there are groups."""
        groups = self.found.groups
        numbers = {at: [n] for n, group in enumerate(groups, 1) for at in group}
        pairs = self.found.iter_pairs(_MOST_PAIRS_STREAMED, None if self.is_against else numbers)
        return ((numbers.get(pair.a, []), pair) for pair in pairs)


def _record(verdict: "RowMatch") -> dict[str, Any]:
    record = {"row": verdict.position + 1, "match": verdict.match + 1, "score": verdict.score}
    return record | ({"conflicts": verdict.conflicts} if verdict.conflicts else {})
