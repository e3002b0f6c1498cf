"""All the texts and pairs that `general` learns from, with no sentence of a benchmark."""

import random
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations, islice

import numpy as np

from scorers import open_sources
from scorers.edits import Editor, Text
from scorers.found_pairs import Found, read_found
from scorers.overlap import benchmark_texts, is_tested, letters
from scorers.own_pairs import Group, Labelled, natural_groups, read_groups
from scorers.substitutes import Substitutes
from stsfinegrain.normalizers.cleaning import clean
from stsfinegrain.normalizers.tokenizers import tokenize
from stsfinegrain.normalizers.wordlist import rank

_MOST_TOKENS = 90
_PLAIN = {"news": 8000, "novels": 22_000, "definitions": 12_000, "words": 42_000}  # at most
_VARIED, _SHARE_VARIED = 16_000, 0.4  # modern text is scarce, so its words are varied
_EPOCHS = 5
_SYNONYM_PAIRS = 12_000
TRANSLATION, _SYNONYM = 4.8, 4.3  # the scores of pairs that the sources imply
_EMOJI = ("👍😀😊🙂😍❤👏🎉✅😂", "👎😞😡🙁😢💔😠😭❌🤮")

Row = tuple[Text, Text, float, str]


@dataclass
class Material:
    """`plain` texts by source, and `bundles` of labelled pairs that share their texts.

    The bundles are those of all the epochs, since each epoch has new edits.
    """

    plain: dict[str, list[Text]]
    bundles: list[list[Row]]


@cache
def tokens(text: str) -> Text:
    return tuple(tokenize(clean(text)))


@cache
def found(part: str) -> list[Found]:
    return [pair for pair in read_found() if pair.part == part and not is_tested(*pair[:2])]


@cache
def written(part: str) -> list[Group]:
    return untested([group for group in read_groups() + natural_groups() if group.part == part])


def untested(groups: list[Group]) -> list[Group]:
    """Drop the pairs with a text that a benchmark also has."""
    kept = [g._replace(pairs=[p for p in g.pairs if not is_tested(p.a, p.b)]) for g in groups]
    before, after = (sum(len(group.pairs) for group in part) for part in (groups, kept))
    print(f"{before:,} own pairs, of which {before - after} overlap a benchmark and are dropped")
    return [group for group in kept if group.pairs]


def gather(groups: list[Group], chance: random.Random) -> Material:
    """Collect the training part of the groups and the open sources, without the held-out texts."""
    own = [group for group in groups if group.part == "train"]
    held_out = {letters(t) for g in groups if g.part != "train" for p in g.pairs for t in p[:2]}
    banned = held_out | benchmark_texts()

    @cache
    def letters_of(token: str) -> str:
        return letters(token)

    def usable(*texts: Text) -> bool:
        keys = ["".join(map(letters_of, text)) for text in texts]
        return max(map(len, texts)) <= _MOST_TOKENS and all(keys) and banned.isdisjoint(keys)

    definitions, synonyms = open_sources.wiktionary()
    synonyms = synonyms + [
        p for synset in open_sources.wordnet() for p in combinations(synset[:4], 2)
    ]
    substitutes = Substitutes([*synonyms, *_changed_words(own, "same")], _changed_words(own, "opp"))
    parallel = [g for g in open_sources.translations() if usable(*map(tokens, g))]
    tatoeba = open_sources.tatoeba()
    common = [pair for pair in synonyms if max(map(rank, pair)) < np.inf]
    news = [*(text for group in parallel for text in group[:2]), *open_sources.setimes()]
    defined = [text for word, text in definitions if rank(word) < np.inf]
    sources = {
        "own": [text for group in own for pair in group.pairs for text in pair[:2]],
        "news": chance.sample(news, len(news)),
        "tatoeba": [text for group in tatoeba for text in group],
        "novels": _most_modern(open_sources.novels()),
        "definitions": chance.sample(defined, len(defined)),
        "words": [*(word for pair in common for word in pair), *substitutes.words],
    }
    plain = {
        name: list(islice(filter(usable, dict.fromkeys(map(tokens, texts))), _PLAIN.get(name)))
        for name, texts in sources.items()
    }
    editor = Editor(substitutes, chance)
    varied = chance.sample(plain["own"] + plain["tatoeba"], _VARIED)
    plain["varied"] = list(filter(usable, (editor.varied(text, _SHARE_VARIED) for text in varied)))

    def bundle(pairs: Iterable[Labelled], same: Sequence[str] = (), edits: int = 0) -> list[Row]:
        rows = [(tokens(a), tokens(b), score, kind) for a, b, score, kind in pairs]
        rows += _edited(list(map(tokens, same)), edits, editor, chance)
        return [row for row in rows if usable(*row[:2])]

    def translated(group: list[str]) -> Iterator[Labelled]:
        return (Labelled(a, b, TRANSLATION, "para") for a, b in combinations(group, 2))

    bundles = [
        *(bundle([*g.pairs, *g.implied()], g.paraphrases, 2) for g in own * _EPOCHS),
        *(bundle(translated(g[:3]), g[:3], 2) for g in tatoeba + [g for g in tatoeba if g[1:]] * 2),
        *(
            bundle(translated(two := [g[0], chance.choice(g[1:])]), two, 1)
            for g in parallel
            if g[1:]
        ),
        *(bundle([Labelled(*p, _SYNONYM, "para")]) for p in chance.sample(common, _SYNONYM_PAIRS)),
        *(bundle([pair]) for pair in made_by_rule(own, chance) if pair.kind != "none"),
    ]
    return Material(plain, list(filter(None, bundles)))


def _edited(same: list[Text], count: int, editor: Editor, chance: random.Random) -> Iterator[Row]:
    """Edit some of several texts that mean the same, and pair each result with all of them."""
    for text in chance.choices(same, k=count):
        if text and (found := editor.edit(text[:-1] if text[-1] in ".!?" else text)):
            edited, score, kind = found
            yield from ((other, edited, score - 0.1 * (other != text), kind) for other in same)


def made_by_rule(groups: list[Group], chance: random.Random) -> Iterator[Labelled]:
    """Yield pairs of unrelated texts, of texts with emoji, and of several sentences."""
    pairs = [(group.topic, pair) for group in groups for pair in group.pairs]
    close = [pair for _, pair in pairs if pair.score >= 4.6 and len(pair.a) < 70]
    for _ in range(len(pairs) // 14):
        (topic, one), (other_topic, other) = chance.sample(pairs, 2)
        if topic != other_topic:
            yield Labelled(one.b, other.b, 0.1, "none")
    for pair in chance.sample(close, len(pairs) // 50):
        mood, other_mood = chance.sample(_EMOJI, 2)
        marks, score = chance.choice([(mood, 4.7), (" ", 4.5), (other_mood, 2.6)])
        second = chance.choice(pair[:2])
        yield Labelled(
            f"{pair.a} {chance.choice(mood)}", f"{second} {chance.choice(marks)}", score, "x"
        )
    for _ in range(len(pairs) // 25):
        at = chance.randrange(len(pairs) - 40)
        parts = [chance.choice([pairs[at + 10 * n][1], chance.choice(close)]) for n in range(3)]
        sizes = [len(part.a) + len(part.b) for part in parts]
        score = float(np.average([part.score for part in parts], weights=sizes))
        yield Labelled(*(" ".join(side) for side in list(zip(*parts, strict=True))[:2]), score, "x")


def _changed_words(groups: list[Group], kind: str) -> Iterator[tuple[str, str]]:
    """Yield the one word that differs in each near copy of that kind."""
    for a, b, _, found in (pair for group in groups for pair in group.pairs):
        first, second = (set(map(str.lower, tokens(text))) for text in (a, b))
        if found == kind and len(first - second) == len(second - first) == 1:
            yield (first - second).pop(), (second - first).pop()


def _most_modern(sentences: list[str]) -> list[str]:
    def unlisted_share(sentence: str) -> float:
        words = sentence.lower().split()
        return (1 + sum(is_unlisted(word) for word in words)) / (1 + len(words))

    is_unlisted = cache(lambda word: rank(word.strip(".,;:!?„“—")) == np.inf)
    return sorted((s for s in sentences if 15 < len(s) < 100), key=unlisted_share)[:40_000]
