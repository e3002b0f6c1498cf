"""Which words lie behind a score."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from stsfinegrain.preprocessing.pairs import Sentence
from stsfinegrain.scoring.scorer import Scorer
from stsfinegrain.tables import Table


class MatchedWords(NamedTuple):
    """A word of each text, and the strength of their match in the model's own terms."""

    a: str
    b: str
    strength: float


@dataclass(frozen=True)
class Explanation:
    """A score, the matched words in the first text's order, and the words left over."""

    score: float
    matches: list[MatchedWords]
    unmatched_a: list[str]
    unmatched_b: list[str]

    def __str__(self) -> str:
        return str(self.table())

    def table(self) -> Table:
        """Return a row for each match, and then for each word that is left over."""
        rows = [
            *self.matches,
            *((word, "-", None) for word in self.unmatched_a),
            *(("-", word, None) for word in self.unmatched_b),
        ]
        columns = ["first text", "second text", "strength"]
        return Table(columns, rows, f"Score: {self.score:.2f}", digits=2)


def explain(a: str, b: str, *, scorer: Scorer | None = None) -> Explanation:
    """Score two texts, and show which of their words the model matches."""
    scorer = scorer or Scorer.default()
    (pair,) = scorer.preprocessor.transform([(a, b)])
    matches = sorted(scorer.predictor.match_words(pair))
    first, second = _as_typed(pair.a, scorer), _as_typed(pair.b, scorer)
    used_a, used_b = {i for i, _, _ in matches}, {j for _, j, _ in matches}
    return Explanation(
        float(scorer.on_scale([pair])[0]),
        [MatchedWords(first[i], second[j], float(strength)) for i, j, strength in matches],
        [word for i, word in enumerate(first) if i not in used_a],
        [word for j, word in enumerate(second) if j not in used_b],
    )


def _as_typed(sentence: Sentence, scorer: Scorer) -> tuple[str, ...]:
    """Return the words with the user's own diacritics, and not those that folding gave them."""
    keeping = replace(scorer.preprocessor, normalizer="none", fold_diacritics=False)
    words = keeping.sentences([sentence.given])[0].words
    return words if len(words) == len(sentence) else sentence.words
