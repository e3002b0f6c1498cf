"""All the pairs that `general` learns from, with no sentence of a benchmark."""

import random
import string
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, combinations, groupby

import numpy as np

from scorers import choices, open_sources
from scorers.edits import Editor, Text
from scorers.found_pairs import Found, read_found
from scorers.overlap import is_tested, letters
from scorers.own_pairs import (
    FOLDER,
    Group,
    Labelled,
    natural_groups,
    read_groups,
    rewordings,
    word_pairs,
)
from scorers.references import line_at, part_of, source_lines
from scorers.substitutes import Substitutes
from stsfinegrain.normalizers.cleaning import clean
from stsfinegrain.normalizers.tokenizers import tokenize
from stsfinegrain.normalizers.wordlist import rank

SAME = 4.8  # the least score of two texts that say the same
USUAL = ("summaries", "reports", "inferences", "lookalikes", "intents")
_NEAR_SYNONYM = 4.1  # the lexicons' synonyms are loose
# Alone, these files would teach that shared words mean little, so an epoch has only some of them.
_AGAINST_OVERLAP = ("everyday", "law-medicine-and-trade", "news-and-headlines", "news-leads")
_AGAINST_OVERLAP += ("retellings", "statements-and-requests", "support-and-reviews")
_THEIR_SHARE = 0.6
_EDITED_SHARE = 0.6  # of the other pairs that say the same
_LONGEST_EDITED = 130
_LONGEST_OF_A_KIND = 150  # words; one kind's pairs that say the same fill no longer text
_EMOJI = ("👍😀😊🙂😍❤👏🎉✅😂", "👎😞😡🙁😢💔😠😭❌🤮")

# Pairs that share their texts, and so are encoded together. One whose score is NaN is only known to
# be less alike than the first.
Bundle = list[Labelled]


@cache
def found(part: str) -> list[Found]:
    return [pair for pair in read_found() if pair.part == part and not is_tested(*pair[:2])]


@cache
def written(part: str) -> list[Group]:
    every = read_groups() + natural_groups() + read_groups(FOLDER / "usual")
    groups = (group for group in every if group.part == part)
    kept = (g._replace(pairs=[p for p in g.pairs if not is_tested(p.a, p.b)]) for g in groups)
    return [group for group in kept if group.pairs]


@cache
def translations(part: str) -> list[Found]:
    """Return whole lines in Serbian and in Croatian, which are labelled by being translations."""
    lines = (
        (line_at(f"{source}.sr", n), line_at(f"{source}.hr", n))
        for source in ("ntrex", "flores", "copa")
        for n in range(2, len(source_lines(f"{source}.sr")) + 1)
        if part_of(f"{{{source}.sr:{n}}}") == part
    )
    kept = (texts for texts in lines if not is_tested(*texts))
    return [Found(*texts, SAME, None, "", "news", "translated", part) for texts in kept]


def texts(part: str) -> list[str]:
    """Return the distinct texts of a part's pairs, and its questions with their answers."""
    pairs = chain(found(part), translations(part), *(group.pairs for group in written(part)))
    return list(dict.fromkeys(t for p in chain(pairs, choices.everyday(part)) for t in p[:2]))


def is_for_training(text: str) -> bool:
    """Tell a text that is neither in a benchmark nor held out from the networks."""
    return not is_tested(text) and letters(text) not in _held_out()


@cache
def _held_out() -> frozenset[str]:
    # A held-out pair may have a line of `train` as its other text.
    parts = "head", "dev"
    paired = {letters(t) for part in parts for t in texts(part)} - set(map(letters, texts("train")))
    asked = {letters(t) for part in parts for choice in choices.everyday(part) for t in choice[:2]}
    asked |= {letters(pair.b) for part in parts for pair in rewordings(part)}
    return frozenset(paired | asked)


def labelled(pair: Found) -> Labelled:
    """Labellers named a conflict only in texts that are otherwise alike."""
    is_known = pair.score >= 4.3 or pair.score < 1
    return Labelled(*pair[:3], pair.conflict or ("para" if is_known else "real"))


def epoch(chance: random.Random) -> list[Bundle]:
    """Return every labelled pair of `train`, with new edits and lookalikes."""
    editor, groups = Editor(substitutes(), chance), written("train")

    def edits(same: Sequence[str], share: float = 1) -> list[Labelled]:
        is_edited = len(same[0]) < _LONGEST_EDITED and chance.random() < share
        return list(_edited(same, editor, chance)) if is_edited else []

    chosen = [g for g in groups if g.file not in _AGAINST_OVERLAP or chance.random() < _THEIR_SHARE]
    bundles = [[*g.pairs, *g.implied(), *edits(g.paraphrases)] for g in chosen]
    for pair in found("train"):
        bundles.append([labelled(pair), *edits(pair[:2], _EDITED_SHARE * (pair.score >= SAME))])
    for choice in choices.everyday("train") + choices.reworded("train"):
        lookalike = Labelled(choice.question, chance.choice(choice.wrong), np.nan, "real")
        same = Labelled(*choice[:2], SAME, "para")
        bundles.append([same, lookalike, *edits(choice[:2], _EDITED_SHARE)])
    for group in open_sources.tatoeba().values():
        if len(group) > 1:
            two = chance.sample(group, 2)
            bundles.append([Labelled(*two, SAME, "para"), *edits(two)])
    # Every short translation is taken, and fewer of those that cost more.
    lines = (pair for pair in translations("train") if len(pair.a) * chance.random() < 50)
    bundles += [[labelled(pair)] for pair in lines]
    bundles += [list(own) for _, own in groupby(word_pairs(), lambda pair: pair.a)]
    bundles += [
        [Labelled(*pair, _NEAR_SYNONYM, "real")] for pair in chance.sample(synonyms(), 3000)
    ]
    bundles += [[pair] for pair in random_words(found("train"), 500, chance)]
    bundles += [[pair] for pair in (*with_emoji(groups, 150, chance), *short_words(500, chance))]
    kept = ([p for p in bundle if all(map(is_for_training, p[:2]))] for bundle in bundles)
    return [bundle for bundle in kept if bundle and bundle[0].score >= 0]


def _edited(same: Sequence[str], editor: Editor, chance: random.Random) -> Iterator[Labelled]:
    """Edit one of several texts that mean the same, and pair the result with all of them."""
    text = chance.choice(same)
    if (words := _tokens(text)) and (result := editor.edit(words)):
        edited, score, kind = result
        for other in same:
            yield Labelled(other, " ".join(edited), score - 0.1 * (other != text), kind)


def with_emoji(groups: list[Group], count: int, chance: random.Random) -> Iterator[Labelled]:
    close = [p for group in groups for p in group.pairs if p.score >= 4.6 and len(p.a) < 70]
    for pair in chance.sample(close, count):
        mood, other_mood = chance.sample(_EMOJI, 2)
        marks, score = chance.choice([(mood, 4.7), (" ", 4.5), (other_mood, 2.6)])
        second = chance.choice(pair[:2])
        yield Labelled(
            f"{pair.a} {chance.choice(mood)}", f"{second} {chance.choice(marks)}", score, "x"
        )


def short_words(count: int, chance: random.Random) -> Iterator[Labelled]:
    """Yield unrelated letters, numbers and made-up words, which an encoder finds much alike."""

    def word() -> str:
        letters = chance.choice([string.ascii_lowercase] * 3 + [string.digits])
        return "".join(chance.choices(letters, k=chance.choice([1, 1, 2, 3, 4, 6, 9])))

    for _ in range(count):
        a, b = (" ".join(word() for _ in range(chance.choice([1, 1, 1, 2, 3]))) for _ in "ab")
        if not set(a.split()) & set(b.split()):
            yield Labelled(a, b, 0.8 if (a + b).isdigit() else 0.2, "real")


def unrelated(pairs: list[Found], count: int, chance: random.Random) -> Iterator[Labelled]:
    """Pair texts of two kinds at random."""
    for one, other in (chance.sample(pairs, 2) for _ in range(count)):
        if one.kind != other.kind:
            yield Labelled(one.a, other.b, 0.05, "none")


def random_words(pairs: list[Found], count: int, chance: random.Random) -> Iterator[Labelled]:
    words = sorted({word for pair in pairs for word in pair.a.split() if word.isalpha()})
    return (Labelled(*chance.sample(words, 2), 0.1, "none") for _ in range(count))


def long_pairs(
    pairs: list[Found], sizes: Iterable[int], chance: random.Random
) -> Iterator[Labelled]:
    """Join pairs into long texts of about so many words, in which a known share says the same.

    The rest of each is made of lines of another kind of text, or of other lines of the same kind.
    """
    sentences = [pair for pair in pairs if 30 < len(pair.a) < 300 and pair.method != "passages"]
    same = [pair for pair in sentences if pair.score >= SAME]
    for size in sizes:
        share = chance.choice([0, 0, 1, 1, chance.random()])
        kinds = [chance.choice(same).kind for _ in "ab"]
        own = [pair for pair in same if pair.kind == kinds[0]]
        if size > _LONGEST_OF_A_KIND or chance.random() < 0.5:
            own = translations(pairs[0].part)
        a, b = (
            chance.sample(s, len(s)) for s in ([p for p in sentences if p.kind == k] for k in kinds)
        )
        shared = _filled(chance.sample(own, len(own)), share * size)
        rests = (
            [p.a for p in _filled(a, (1 - share) * size)],
            [p.b for p in _filled(b[::-1], (1 - share) * size)],
        )
        if not set(a[: len(rests[0])]) & set(b[::-1][: len(rests[1])]):
            texts = [" ".join([p[n] for p in shared] + rest) for n, rest in enumerate(rests)]
            lowest = 0.5 if kinds[0] == kinds[1] else 0.05
            score = np.interp(share, [0, 0.15, 0.5, 0.9, 1], [lowest, 1.4, 2.9, 4.2, 4.9])
            yield Labelled(*texts, float(score), "real")


def _filled(pairs: list[Found], words: float) -> list[Found]:
    ends = np.cumsum([len(pair.a.split()) for pair in pairs])
    return pairs[: np.searchsorted(ends, words) + (words > 0)]


def _tokens(text: str) -> Text:
    return tuple(tokenize(clean(text).rstrip("?")))


@cache
def synonyms() -> list[tuple[str, str]]:
    """Return the lexicons' pairs of synonyms that are both in today's word list."""
    synsets = (pair for synset in open_sources.wordnet() for pair in combinations(synset[:4], 2))
    pairs = dict.fromkeys([*open_sources.wiktionary()[1], *synsets])
    return [pair for pair in pairs if max(map(rank, pair)) < np.inf]


@cache
def substitutes() -> Substitutes:
    return Substitutes([*word_pairs(), *_changed_words(written("train"))])


def _changed_words(groups: list[Group]) -> Iterator[Labelled]:
    """Yield the one word that differs in each near copy with a synonym or an opposite."""
    for a, b, score, kind in (pair for group in groups for pair in group.pairs):
        if kind in ("same", "opp"):
            first, second = (set(map(str.lower, _tokens(text))) for text in (a, b))
            if len(first - second) == len(second - first) == 1:
                yield Labelled(
                    *first - second, *second - first, score, kind.replace("same", "para")
                )
