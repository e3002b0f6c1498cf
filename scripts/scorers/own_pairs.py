"""The model-written, model-labelled pairs in `pairs/`, whose README gives their format."""

import random
import re
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

from scorers import open_sources
from scorers.references import resolve

FOLDER = Path(__file__).with_name("pairs")
CONFLICTS = ("neg", "opp", "role", "num", "thing")
KINDS = (*CONFLICTS, "para", "same", "minor", "part", "rel", "topic", "none", "real")
_PARTS = ("train", "train", "dev", "train", "train", "train", "head", "train", "train")
_REFERENCE = re.compile(r"@(\w+):(\d+)")
_CROSS_LABEL = re.compile(r"(\d+)-(\d+):([\d.]+)")


class Labelled(NamedTuple):
    """Two texts and their score. `kind` is "x" for two variants of one anchor."""

    a: str
    b: str
    score: float
    kind: str


class Group(NamedTuple):
    """An anchor's pairs with its variants, and those among the variants that were labelled.

    Whole topics go to a `part`: `train` teaches the networks, `head` fits the heads, and `dev`
    is for design choices.
    """

    file: str
    topic: str
    part: str
    pairs: list[Labelled]

    @property
    def variants(self) -> list[Labelled]:
        return [pair for pair in self.pairs if pair.kind != "x"]

    @property
    def paraphrases(self) -> list[str]:
        """The anchor, and the variants that mean the same."""
        return [self.pairs[0].a, *(pair.b for pair in self.variants if pair.score >= 4.6)]

    def implied(self) -> Iterator[Labelled]:
        """Yield the anchor's pairs with a paraphrase in its place, where they have no label."""
        labelled = {frozenset(pair[:2]) for pair in self.pairs}
        for same in (pair for pair in self.variants if pair.score >= 4.6):
            for other in self.variants:
                if other is not same and frozenset((same.b, other.b)) not in labelled:
                    labelled.add(frozenset((same.b, other.b)))
                    yield Labelled(same.b, other.b, min(other.score, same.score), other.kind)


def rewordings(part: str) -> list[Labelled]:
    """Return open sentences, each with the same in other words."""
    rows = zip(_table("rewordings.tsv"), cycle(_PARTS))
    return [Labelled(resolve(a), b, 4.8, "para") for (a, b), its in rows if its == part]


def word_pairs() -> list[Labelled]:
    """Return common words with their synonyms, their opposites and other things of their kind."""
    labels = (4.7, "para"), (1.7, "opp"), (1.3, "thing")
    return [
        Labelled(word, other, *label)
        for word, *columns in _table("words.tsv")
        for column, label in zip(columns, labels, strict=True)
        for other in column.split()
    ]


def _table(name: str) -> list[list[str]]:
    return [line.split("\t") for line in (FOLDER / name).read_text("utf-8").splitlines()]


def requests(part: str) -> list[list[str]]:
    """Return a domain, an intent and a text for each request. Whole domains go to a part."""
    rows = _table("natural/requests.tsv")
    domains = list(dict.fromkeys(domain for domain, _, _ in rows))
    return [row for row in rows if ("head", "dev")[domains.index(row[0]) % 2] == part]


def natural_groups() -> list[Group]:
    """Return the pairs that no network learns from. Requests are paired by their intents."""
    groups = read_groups(FOLDER / "natural", ("head", "dev"))
    chance = random.Random(0)
    for part in ("head", "dev"):
        for domain, intent, text in (rows := requests(part)):
            others = [row for row in rows if row[2] != text]
            kinds = {
                ("rel", 2.6): [b for *its, b in others if its == [domain, intent]],
                ("topic", 1.3): [b for of, its, b in others if of == domain and its != intent],
                ("none", 0.3): [b for of, _, b in others if of != domain],
            }
            pairs = [
                Labelled(text, other, score, kind)
                for (kind, score), texts in kinds.items()
                for other in chance.sample(texts, 1 + (kind == "none"))
            ]
            groups.append(Group("requests", intent, part, pairs))
    return groups


def read_groups(folder: Path = FOLDER, shares: tuple[str, ...] = _PARTS) -> list[Group]:
    """Read each file, and deal its topics to the parts in turn."""
    groups: list[Group] = []
    for path in sorted(folder.glob("*.txt")):
        parts = cycle(shares)
        for number, line in enumerate(path.read_text("utf-8").splitlines(), 1):
            mark, _, rest = line.partition(" ")
            try:
                if mark == "#":
                    topic, part = rest, next(parts)
                elif mark == "=":
                    anchor = _text(rest, "")
                    groups.append(Group(path.stem, topic, part, []))
                else:
                    groups[-1].pairs.extend(_pairs(mark, rest, anchor, groups[-1]))
            except (ValueError, IndexError) as error:
                raise SystemExit(f"{path}, line {number}: {error}") from error
    return groups


def _pairs(mark: str, rest: str, anchor: str, group: Group) -> list[Labelled]:
    if mark == "x":
        texts = ["", *(pair.b for pair in group.variants)]
        found = _CROSS_LABEL.findall(rest)
        return [Labelled(texts[int(i)], texts[int(j)], float(s), "x") for i, j, s in found]
    kind, text = rest.split(" ", 1)
    if kind not in KINDS or not 0 <= float(mark) <= 5:
        raise ValueError(f"'{mark} {kind}' is no score and kind")
    return [Labelled(anchor, _text(text, anchor), float(mark), kind)]


def _text(written: str, anchor: str) -> str:
    if reference := _REFERENCE.fullmatch(written):
        return open_sources.sentence_at(reference[1], int(reference[2]))
    if not written.startswith("~ "):
        return written
    edits = dict(map(str.strip, edit.split("=>")) for edit in written[2:].split(";;"))
    if any(anchor.count(old) != 1 for old in edits):
        raise ValueError("each edited string must occur once in the anchor")
    return re.sub("|".join(map(re.escape, edits)), lambda old: edits[old[0]], anchor)
