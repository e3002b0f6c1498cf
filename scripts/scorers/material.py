"""All the pairs that `general` learns from, with no sentence of a benchmark."""

import random
import string
from collections.abc import Iterable, Iterator, Sequence
from functools import cache
from itertools import combinations

import numpy as np

from scorers import open_sources
from scorers.edits import Editor, Text
from scorers.found_pairs import Found, read_found
from scorers.overlap import is_tested
from scorers.own_pairs import FOLDER, Group, Labelled, natural_groups, read_groups
from scorers.references import line_at, part_of, source_lines
from scorers.substitutes import Substitutes
from stsfinegrain.normalizers.cleaning import clean
from stsfinegrain.normalizers.tokenizers import tokenize

SAME = 4.8  # the least score of two texts that say the same
USUAL = ("summaries", "reports", "inferences", "lookalikes", "intents")
_NEWEST = ("roles-by-case", "amounts-in-words", "rare-words", *USUAL)  # unseen at the start
_OLDER_SHARE = 0.3  # of the other written groups, in an epoch
_EDITED_SHARE = 0.3  # of the found pairs that say the same
_LONGEST_EDITED = 130
_LONGEST_OF_A_KIND = 150  # words; one kind's pairs that say the same fill no longer text
_EMOJI = ("👍😀😊🙂😍❤👏🎉✅😂", "👎😞😡🙁😢💔😠😭❌🤮")

Bundle = list[Labelled]  # pairs that share their texts, and so are encoded together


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


def labelled(pair: Found) -> Labelled:
    """Labellers named a conflict only in texts that are otherwise alike."""
    is_known = pair.score >= 4.3 or pair.score < 1
    return Labelled(*pair[:3], pair.conflict or ("para" if is_known else "real"))


def epoch(chance: random.Random) -> list[Bundle]:
    """Return every found pair, some written ones and translations, and new edits."""
    editor, groups = Editor(_substitutes(), chance), written("train")
    chosen = [g for g in groups if g.file in _NEWEST or chance.random() < _OLDER_SHARE]
    bundles = [[*g.pairs, *g.implied(), *_edited(g.paraphrases, editor, chance)] for g in chosen]
    for pair in found("train"):
        is_edited = pair.score >= SAME and len(pair.a) < _LONGEST_EDITED
        edits = (
            _edited(pair[:2], editor, chance) if chance.random() < _EDITED_SHARE * is_edited else ()
        )
        bundles.append([labelled(pair), *edits])
    # Every short translation is taken, and fewer of those that cost more.
    lines = (pair for pair in translations("train") if len(pair.a) * chance.random() < 50)
    bundles += [[labelled(pair)] for pair in lines]
    bundles += [[pair] for pair in random_words(found("train"), 500, chance)]
    bundles += [[pair] for pair in (*with_emoji(groups, 150, chance), *short_words(500, chance))]
    return [bundle for bundle in bundles if not is_tested(*(t for p in bundle for t in p[:2]))]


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
def _substitutes() -> Substitutes:
    groups = written("train")
    synsets = (pair for synset in open_sources.wordnet() for pair in combinations(synset[:4], 2))
    synonyms = [*open_sources.wiktionary()[1], *synsets, *_changed_words(groups, "same")]
    return Substitutes(synonyms, _changed_words(groups, "opp"))


def _changed_words(groups: list[Group], kind: str) -> Iterator[tuple[str, str]]:
    """Yield the one word that differs in each near copy of that kind."""
    for a, b, _, its_kind in (pair for group in groups for pair in group.pairs):
        if its_kind == kind:
            first, second = (set(map(str.lower, _tokens(text))) for text in (a, b))
            if len(first - second) == len(second - first) == 1:
                yield (first - second).pop(), (second - first).pop()
