"""Which words lie behind a score, and what conflicts."""

from dataclasses import dataclass, field
from typing import NamedTuple

from stsfinegrain.io.rendering import PrintedTable
from stsfinegrain.scoring.conflicts import Conflict, as_typed, find_conflicts
from stsfinegrain.scoring.finding import GivenScorer, find_scorer


class MatchedWords(NamedTuple):
    """A word of each text, and the strength of their match in the model's own terms."""

    a: str
    b: str
    strength: float


@dataclass(frozen=True)
class Explanation:
    """A score, the matched words in the first text's order, the words left over, and conflicts."""

    score: float
    matches: list[MatchedWords]
    unmatched_a: list[str]
    unmatched_b: list[str]
    conflicts: list[Conflict] = field(default_factory=list)

    def __str__(self) -> str:
        return str(self.table())

    def table(self) -> PrintedTable:
        """Return a row for each match, and then for each word that is left over."""
        rows = [
            *self.matches,
            *((word, "-", None) for word in self.unmatched_a),
            *(("-", word, None) for word in self.unmatched_b),
        ]
        columns = ["first text", "second text", "strength"]
        title = "\n".join([f"Score: {self.score:.2f}", *map(str, self.conflicts)])
        return PrintedTable(columns, rows, title, digits=2)


def explain(a: str, b: str, *, scorer: GivenScorer = None) -> Explanation:
    """Score two texts, and show which of their words the model matches, and what conflicts.

    Args:
        a: One text.
        b: The other.
        scorer: A `Scorer` that matches words, its name or its file. By default `general`.

    Returns:
        The explanation, which prints as a table.
    """
    scorer = find_scorer(scorer)
    (pair,) = scorer.preprocessor.transform([(a, b)])
    matches = scorer.match_words(pair)
    first, second = as_typed(pair.a, scorer.preprocessor), as_typed(pair.b, scorer.preprocessor)
    used_a, used_b = {i for i, _, _ in matches}, {j for _, j, _ in matches}
    return Explanation(
        float(scorer.score_prepared([pair])[0]),
        [MatchedWords(first[i], second[j], float(strength)) for i, j, strength in matches],
        [word for i, word in enumerate(first) if i not in used_a],
        [word for j, word in enumerate(second) if j not in used_b],
        find_conflicts(pair, scorer),
    )
