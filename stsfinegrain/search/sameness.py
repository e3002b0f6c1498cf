"""Whether two texts say the same, so that one of them can go. In doubt, they do not.

A high score is not enough: it allows a minor difference, and a long shared text hides a large one.
`scripts/choose_cutoffs.py` chose the cut-off, on pairs that the scorer has not learned from.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import accumulate, combinations, product
from typing import NamedTuple

from rapidfuzz.distance import Indel, Prefix

from stsfinegrain.models.general.features import run_checks
from stsfinegrain.models.general.networks import PREPROCESSOR
from stsfinegrain.normalizers.marks import have_same_marks
from stsfinegrain.normalizers.quantities import value_of
from stsfinegrain.normalizers.tokenizers import NEGATIONS
from stsfinegrain.normalizers.wordlist import THESAURUS, is_known, is_typo, rank
from stsfinegrain.preprocessing.pairs import Pair, Sentence
from stsfinegrain.scoring.scorer import Scorer

LEAST_SCORE = 0.9  # as a share of the scale
LONGEST_REWORDED = 10  # words; longer texts that say the same share most of theirs
_LEAST_WEIGHED = 0.85
_CONTENT_RARITY = 0.35
_COMMON = 5000  # the rank up to which the scorer knows words well
_ENDING, _SHORTEST_ROOT = 3, 3  # letters
_LEMMA_ENDING = re.compile(r"(?<=\w{3})([aeiu]?ti|ći|[aeio])\b")
_CONTEXT = 5  # shared words on each side of a difference
# A rewording may add or drop these.
_CLITICS = frozenset("sam si je smo ste su jesam jesi jeste jesmo jesu se da li".split())  # noqa: SIM905
_SUBJECTS = frozenset(["ja", "ti", "on", "ona", "ono", "mi", "vi", "oni", "one"])
_AGREEING = frozenset(["sam", "smo", "je", "su"])  # they tell a subject's person and number
_OPTIONAL = _CLITICS | _SUBJECTS
_TENSES = {
    "past": re.compile("([aeiu]o|l[aeio])$"),
    "future": re.compile("(?<!ho)ć(u|eš|e|emo|ete)$"),
    "conditional": re.compile("^bi(h|smo|ste)?$"),
}
# Those of "I", "we", "you" and the comparative.
_TELLING_ENDINGS = [re.compile(f"{end}$") for end in ("m", "mo", "([eia][sš]|te)", "ij..?")]
_SAME_PREPOSITION = {"sa": "s", "ka": "k", "nakon": "posle", "prije": "pre", "poslije": "posle"}


def says_the_same(pair: Pair, score: float, scorer: Scorer) -> bool:
    """Judge a pair that the scorer has prepared and scored."""
    return weigh(pair, score, scorer) >= LEAST_SCORE


def weigh(pair: Pair, score: float, scorer: Scorer) -> float:
    """Return 0 if a rule finds a difference, or else the lowest score of any part that differs.

    That is a share of the scale.
    """
    a, b, (low, high) = pair.a.given, pair.b.given, scorer.scale
    if score < (low + high) / 2 or not could_say_the_same(pair):
        return 0
    if scorer.preprocessor.get_params() != PREPROCESSOR.get_params():
        pair = PREPROCESSOR.transform([(a, b)])[0]
    if pair.a.words == pair.b.words:
        return 1
    partners = _same_words(pair)
    is_reordered = len(partners) == len(pair.a) == len(pair.b)
    is_high = score >= low + _LEAST_WEIGHED * (high - low)
    if run_checks(pair) or not (is_reordered or (scorer.can_embed and is_high)):
        return 0
    if is_reordered:
        return float(not _has_other_roles(pair, partners))
    partners = _extended(pair, partners, _can_stand_in)
    if (
        _says_more(pair, partners)
        or _tenses(pair.a) != _tenses(pair.b)
        or _has_other_subjects(pair)
        or _has_other_name(pair, partners)
        or _has_other_roles(pair, partners)
        or scorer.predictor.conflicts(pair)
    ):
        return 0
    return (min([score, *scorer.score(list(_differing_parts(pair)))]) - low) / (high - low)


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
    partners: dict[int, int] = {}
    places: dict[str, list[int]] = {}
    for j, word in enumerate(pair.b.words):
        places.setdefault(word, []).append(j)
    for i, word in enumerate(pair.a.words):
        if places.get(word):
            partners[i] = places[word].pop(0)
    return _extended(pair, partners, _is_swap)


def _extended(
    pair: Pair, partners: dict[int, int], fits: Callable[[str, str], bool]
) -> dict[int, int]:
    """Give each word that has no partner the first free one that fits it."""
    a, b, found = pair.a.words, pair.b.words, dict(partners)
    free = sorted(set(range(len(b))) - set(partners.values()))
    for i in (i for i in range(len(a)) if i not in partners):
        if fitting := [j for j in free if fits(a[i], b[j])]:
            found[i] = free.pop(free.index(fitting[0]))
    return found


def _is_swap(a: str, b: str) -> bool:
    return sorted(a) == sorted(b) and any(
        is_typo(typed, word) and rank(word) < float("inf") and not is_known(typed)
        for typed, word in ((a, b), (b, a))
    )


def _can_stand_in(a: str, b: str) -> bool:
    """Tell two forms of a word in one person and degree, two common words, or two listed synonyms.

    Of rarer words, the scorer takes near synonyms for the same: "poslat" and "isporučen".
    """
    if _OPTIONAL.intersection((a, b)):
        return False
    if Prefix.similarity(a, b) >= max(len(a) - _ENDING, len(b) - _ENDING, _SHORTEST_ROOT):
        return all(bool(end.search(a)) == bool(end.search(b)) for end in _TELLING_ENDINGS)
    roots = ({w[:n] for n in range(max(len(w) - _ENDING, 1), len(w) + 1)} for w in (a, b))
    return max(rank(a), rank(b)) < _COMMON or any(
        frozenset(both) in _synonyms() for both in product(*roots)
    )


@cache
def _synonyms() -> set[frozenset[str]]:
    lines = map(str.split, _LEMMA_ENDING.sub("", THESAURUS.read_text("utf-8")).splitlines())
    return {frozenset((root, other)) for root, *others in lines for other in others}


def _says_more(pair: Pair, partners: dict[int, int]) -> bool:
    """Find a word with no partner. Short texts may differ in function words."""
    return any(
        not _is_short(pair) or side.rarities[at] > _CONTENT_RARITY or side.tags[at][:2] == "Np"
        for side, taken in ((pair.a, partners), (pair.b, set(partners.values())))
        for at, word in enumerate(side.words)
        if at not in taken and word not in _OPTIONAL
    )


def _tenses(sentence: Sentence) -> set[str]:
    verbs = [word for word, tag in zip(sentence.words, sentence.tags, strict=True) if tag[0] == "V"]
    return {tense for tense, form in _TENSES.items() if any(map(form.search, verbs))}


def _has_other_subjects(pair: Pair) -> bool:
    a, b = set(pair.a.words), set(pair.b.words)
    return any((a - b) & marks and (b - a) & marks for marks in (_SUBJECTS, _AGREEING))


def _has_other_name(pair: Pair, partners: dict[int, int]) -> bool:
    """Tell "Ivan" from "Ivana". The tagger takes many a first word for a name, so it needs two."""
    return any(
        sum(1 + (at > 0) for side, at in ((pair.a, i), (pair.b, j)) if side.tags[at][:2] == "Np")
        > 1
        for i, j in partners.items()
        if pair.a.words[i] != pair.b.words[j]
    )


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
