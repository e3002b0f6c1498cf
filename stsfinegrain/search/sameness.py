"""Whether two texts say the same, so that one of them can go. In doubt, they do not.

A high score is not enough: it allows a minor difference, and a long shared text hides a large one.
`scripts/choose_cutoffs.py` chose the cut-offs, on pairs that the scorer has not learned from.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, combinations, product
from typing import NamedTuple

from rapidfuzz.distance import Indel, Postfix

from stsfinegrain.models.general.features import run_checks
from stsfinegrain.models.general.networks import PREPROCESSOR
from stsfinegrain.normalizers.marks import have_same_marks
from stsfinegrain.normalizers.quantities import value_of
from stsfinegrain.normalizers.tokenizers import NEGATIONS
from stsfinegrain.normalizers.wordlist import is_typo, rank
from stsfinegrain.preprocessing.pairs import Pair, Sentence
from stsfinegrain.scoring.scorer import Scorer

LEAST_SCORE, LEAST_MATCH = 0.91, 0.1  # as shares of the scale
LONGEST_REWORDED = 10  # words; longer texts that say the same share most of theirs
_LEAST_WEIGHED = 0.85
_CONTENT_RARITY = 0.35
_LONGEST_PREFIX, _SHORTEST_ROOT = 4, 5  # letters
_CONTEXT = 5  # shared words on each side of a difference
# A rewording may add or drop these.
_CLITICS = frozenset("sam si je smo ste su jesam jesi jeste jesmo jesu se da li".split())  # noqa: SIM905
_SUBJECTS = frozenset(["ja", "ti", "on", "ona", "ono", "mi", "vi", "oni", "one"])
_OPTIONAL = _CLITICS | _SUBJECTS
_TENSES = {
    "past": re.compile("([aeiu]o|l[aeio])$"),
    "future": re.compile("ć(u|eš|e|emo|ete)$"),
    "conditional": re.compile("^bi(h|smo|ste)?$"),
}
_SAME_PREPOSITION = {"sa": "s", "ka": "k", "nakon": "posle", "prije": "pre", "poslije": "posle"}


class Evidence(NamedTuple):
    """The lowest score of any part in which two texts differ, and of any word and its stand-in."""

    score: float
    match: float


def says_the_same(pair: Pair, score: float, scorer: Scorer) -> bool:
    """Judge a pair that the scorer has prepared and scored."""
    found = weigh(pair, score, scorer)
    return found is not None and found.score >= LEAST_SCORE and found.match >= LEAST_MATCH


def weigh(pair: Pair, score: float, scorer: Scorer) -> Evidence | None:
    """Return None where a rule finds a difference, or else what the scorer makes of the rest."""
    a, b, (low, high) = pair.a.given, pair.b.given, scorer.scale
    if score < (low + high) / 2 or not could_say_the_same(pair):
        return None
    if scorer.preprocessor.get_params() != PREPROCESSOR.get_params():
        pair = PREPROCESSOR.transform([(a, b)])[0]
    if pair.a.words == pair.b.words:
        return Evidence(1, 1)
    partners = _same_words(pair)
    is_reordered = len(partners) == len(pair.a) == len(pair.b)
    is_high = score >= low + _LEAST_WEIGHED * (high - low)
    if run_checks(pair) or not (is_reordered or (scorer.can_embed and is_high)):
        return None
    if is_reordered:
        return None if _has_other_roles(pair, partners) else Evidence(1, 1)
    if _has_other_prefix(pair, partners):
        return None
    stand_ins = _stand_ins(pair, partners, scorer)
    partners |= stand_ins
    words = [(pair.a.words[i], pair.b.words[j]) for i, j in stand_ins.items()]
    if (
        _says_more(pair, partners)
        or _tenses(pair.a) != _tenses(pair.b)
        or _has_other_subjects(pair)
        or _has_other_roles(pair, partners)
        or scorer.predictor.conflicts(pair)
    ):
        return None
    # In its context any word is much like the one whose place it took, so it is scored alone.
    parts, alone = scorer.score(list(_differing_parts(pair))), scorer.score(words)
    return Evidence(*((min(s) - low) / (high - low) for s in ([score, *parts], [high, *alone])))


def could_say_the_same(pair: Pair) -> bool:
    """Apply the rules that need no scorer: a long text's words need partners, and marks agree."""
    a, b = (sum(word not in _OPTIONAL for word in side.words) for side in (pair.a, pair.b))
    is_comparable = pair.a.batch.folding != "basic"  # which takes markup for words
    return (a == b or _is_short(pair) or not is_comparable) and have_same_marks(
        pair.a.given, pair.b.given
    )


def _is_short(pair: Pair) -> bool:
    return max(len(pair.a), len(pair.b)) <= LONGEST_REWORDED


def _same_words(pair: Pair) -> dict[int, int]:
    """Pair the positions of equal words, or with two letters swapped, each with the first free."""
    a, b = pair.a.words, pair.b.words
    partners: dict[int, int] = {}
    places: dict[str, list[int]] = {}
    for j, word in enumerate(b):
        places.setdefault(word, []).append(j)
    for i, word in enumerate(a):
        if places.get(word):
            partners[i] = places[word].pop(0)
    free = sorted(set(range(len(b))) - set(partners.values()))
    for i in (i for i in range(len(a)) if i not in partners):
        if typos := [j for j in free if _is_swap(a[i], b[j])]:
            partners[i] = free.pop(free.index(typos[0]))
    return partners


def _is_swap(a: str, b: str) -> bool:
    return sorted(a) == sorted(b) and min(rank(a), rank(b)) < float("inf") and _is_slip(a, b)


def _is_slip(a: str, b: str) -> bool:
    return is_typo(a, b) or is_typo(b, a)


def _left_over(pair: Pair, partners: dict[int, int]) -> list[list[tuple[Sentence, int]]]:
    return [
        [(s, at) for at, word in enumerate(s.words) if at not in taken and word not in _OPTIONAL]
        for s, taken in ((pair.a, partners), (pair.b, set(partners.values())))
    ]


def _has_other_prefix(pair: Pair, partners: dict[int, int]) -> bool:
    """Find one word under two prefixes: alike to the encoder, and often opposites."""
    a, b = ([s.words[at] for s, at in side] for side in _left_over(pair, partners))
    return any(
        root >= _SHORTEST_ROOT and all(0 < len(word) - root <= _LONGEST_PREFIX for word in words)
        for words in product(a, b)
        for root in [Postfix.similarity(*words)]
    )


def _stand_ins(pair: Pair, partners: dict[int, int], scorer: Scorer) -> dict[int, int]:
    """Pair the remaining words as the scorer matches them. A name has no stand-in.

    Nor has what the scorer takes for a typo, which may be a rare word ("brojler", "bojler").
    """
    a, b, taken = pair.a, pair.b, set(partners.values())
    return {
        i: j
        for i, j, _ in scorer.match_words(pair)
        if not (i in partners or j in taken or a.words[i] in _CLITICS or b.words[j] in _CLITICS)
        and not _is_slip(a.words[i], b.words[j])
        and not ("Np" in (a.tags[i][:2], b.tags[j][:2]) and a.tokens[i] != b.tokens[j])
        and f"ne{min(a.tokens[i], b.tokens[j], key=len)}" not in (a.tokens[i], b.tokens[j])
    }


def _says_more(pair: Pair, partners: dict[int, int]) -> bool:
    """Judge the words with no partner. Short texts may put a thing in other words, but no name."""
    a, b = _left_over(pair, partners)
    if not _is_short(pair):
        return bool(a or b)
    is_added = not (a and b) and any(s.rarities[at] > _CONTENT_RARITY for s, at in a + b)
    return is_added or any(s.tags[at][:2] == "Np" for s, at in a + b)


def _tenses(sentence: Sentence) -> set[str]:
    verbs = [word for word, tag in zip(sentence.words, sentence.tags, strict=True) if tag[0] == "V"]
    return {tense for tense, form in _TENSES.items() if any(map(form.search, verbs))}


def _has_other_subjects(pair: Pair) -> bool:
    a, b = (_SUBJECTS.intersection(side.words) for side in (pair.a, pair.b))
    return bool(a - b and b - a)


def _has_other_roles(pair: Pair, partners: dict[int, int]) -> bool:
    """Tell whether the same words do other jobs: another direction, owner, count or doer."""
    first, second = _roles(pair.a), _roles(pair.b)
    roles = {
        i: (first[i], second[j]) for i, j in partners.items() if first[i].kind or second[j].kind
    }
    kin = {i: (x, y) for i, (x, y) in roles.items() if x.word[:3] == y.word[:3]}
    if any((x.governor, x.is_denied) != (y.governor, y.is_denied) for x, y in kin.values()):
        return True
    inflected = [x for x, y in kin.values() if "N" in (x.kind, y.kind) and x.word != y.word]
    return len(inflected) > 1 or any(
        partners[i] > partners[k] and _could_trade_places(roles[i], roles[k])
        for i, k in combinations(sorted(roles), 2)
    )


class _Role(NamedTuple):
    word: str
    kind: str  # noun, number (M), adjective, verb or adverb (R), and "" for a function word
    governor: str  # the preposition, number or negation before it
    clause: str  # the conjunction that opens its clause
    is_denied: bool  # a verb with a negation anywhere in its clause


def _roles(sentence: Sentence) -> list[_Role]:
    roles, governor, clause = [], "", ""
    clauses = list(accumulate(int(tag.startswith("C")) for tag in sentence.tags))
    denied = {n for n, word in zip(clauses, sentence.words, strict=True) if word in NEGATIONS["sr"]}
    for word, tag, n in zip(sentence.words, sentence.tags, clauses, strict=True):
        value = value_of(word)
        kind = "M" if value is not None else "N" if tag[0] in "NXYM" else tag[0]
        kind = kind if kind in "NMAR" or tag.startswith("Vm") else ""
        is_counted = kind in ("N", "A") or not governor[:1].isdigit()  # only those can be
        roles.append(_Role(word, kind, governor * is_counted, clause, kind == "V" and n in denied))
        if tag.startswith("S"):
            governor = _SAME_PREPOSITION.get(word, word)
        elif word in NEGATIONS["sr"] and tag.startswith("Q"):
            governor = word
        elif isinstance(value, float):
            governor = f"{value:g}"
        elif tag.startswith("C"):
            governor, clause = "", word if len(roles) > 1 or word != "da" else ""  # "da li"
        elif not tag.startswith(("A", "Ps", "Pd")):
            governor = ""
    return roles


def _could_trade_places(first: Sequence[_Role], second: Sequence[_Role]) -> bool:
    """Tell whether only their order gives two words their jobs. Each has a role in either text."""
    if first[0].clause != first[1].clause and second[0].clause != second[1].clause:
        return True
    return any(
        x.kind
        and (x.kind, x.governor, x.clause) == (y.kind, y.governor, y.clause)
        and (x.kind != "N" or _is_oblique(x.word) == _is_oblique(y.word))
        for x, y in zip(first, second, strict=True)
    )


def _is_oblique(word: str) -> bool:
    return word.endswith(("u", "om", "ima", "ama")) and rank(word) < float("inf")


def _differing_parts(pair: Pair) -> Iterator[tuple[str, str]]:
    """Yield each stretch in which the texts differ, without the long runs that they share."""
    a, b = pair.a.words, pair.b.words
    starts, ends = [(0, 0)], []
    for i, j, size in Indel.editops(a, b).as_matching_blocks():
        end_i, end_j = i + size, j + size
        before, after = (i, j) != (0, 0), (end_i, end_j) != (len(a), len(b))
        if size > _CONTEXT * (before + after):
            ends.append((i + _CONTEXT * before, j + _CONTEXT * before))
            starts.append((end_i - _CONTEXT * after, end_j - _CONTEXT * after))
    for (i, j), (end_i, end_j) in zip(starts, [*ends, (len(a), len(b))], strict=True):
        if ends and a[i:end_i] != b[j:end_j]:
            yield " ".join(a[i:end_i]), " ".join(b[j:end_j])
