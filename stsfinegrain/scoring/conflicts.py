"""What two texts disagree on."""

from dataclasses import replace
from typing import NamedTuple

from stsfinegrain.models.base import Clash
from stsfinegrain.models.general.features import run_checks
from stsfinegrain.models.general.networks import PREPROCESSOR
from stsfinegrain.normalizers.cleaning import links_by_word
from stsfinegrain.normalizers.marks import differences
from stsfinegrain.preprocessing.pairs import Pair, Sentence
from stsfinegrain.preprocessing.preprocessor import Preprocessor
from stsfinegrain.scoring.scorer import Scorer


class Conflict(NamedTuple):
    """A `negation`, `opposites`, swapped `roles`, another `number`, `code` or `unit`, a word in
    another `spelling` that makes it another word, or a `question` against a statement.

    `a` and `b` are the words behind it in each text, if any. It is `found_by` a rule `check`, or
    by the `scorer` itself.
    """

    kind: str
    a: str
    b: str
    found_by: str

    def __str__(self) -> str:
        finder = "a rule check" if self.found_by == "check" else "the scorer"
        return f"Conflict ({self.kind}, found by {finder}): {self.a or '-'} / {self.b or '-'}"


def find_conflicts(pair: Pair, scorer: Scorer) -> list[Conflict]:
    """Return the conflicts in a pair that the scorer has prepared, at most one of each kind."""
    found: dict[str, tuple[Clash, str]] = {}
    if scorer.tags.finds_conflicts:
        found = {clash.kind: (clash, "scorer") for clash in scorer.predictor.conflicts(pair)}
    elif scorer.preprocessor.language == "sr":
        pair = PREPROCESSOR.transform([(pair.a.given, pair.b.given)])[0]
    else:
        return []
    found |= {clash.kind: (clash, "check") for clash in run_checks(pair)}
    marked = differences(pair.a.given, pair.b.given)
    conflicts = {kind: Conflict(kind, a, b, "check") for kind, a, b in marked}
    if found:
        first, second = as_typed(pair.a, PREPROCESSOR), as_typed(pair.b, PREPROCESSOR)
        for (kind, a, b), finder in found.values():
            words = " ".join(first[i] for i in a), " ".join(second[j] for j in b)
            conflicts[kind] = Conflict(kind, *words, finder)
    return list(conflicts.values())


def as_typed(sentence: Sentence, preprocessor: Preprocessor) -> list[str]:
    """Return the words with the user's own diacritics and links, not what folding made of them."""
    keeping = replace(preprocessor, normalizer="none", fold_diacritics=False)
    words, links = keeping.sentences([sentence.given])[0].words, links_by_word(sentence.given)
    return [links.get(w, w) for w in (words if len(words) == len(sentence) else sentence.words)]
