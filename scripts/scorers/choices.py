"""Questions, each with a right answer among others that look alike."""

from functools import cache
from itertools import groupby
from typing import NamedTuple

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.neighbors import NearestNeighbors

from scorers import open_sources, own_pairs
from scorers.overlap import is_tested, letters
from stsfinegrain.data.tasks import build_tatoeba

_PARTS = ("dev", "head", "train", "train")
_WRONG_ANSWERS = 4


class Choice(NamedTuple):
    question: str
    answer: str
    wrong: list[str]

    def pairs(self) -> list[tuple[str, str, int]]:
        """Return the question with each candidate, and 5 for the answer or else 0."""
        return [(self.question, t, 5 * (t == self.answer)) for t in (self.answer, *self.wrong)]


@cache
def everyday(part: str) -> list[Choice]:
    """Return questions like those of `tatoeba.sr`, of the sentences that its file lacks.

    Tatoeba's volunteers gave the answers, by translating one English sentence in two ways.
    """
    groups = open_sources.tatoeba().items()
    lines = [(en, text, "srp_") for en, group in groups for text in group if not is_tested(text)]
    rows = build_tatoeba(*map(list, zip(*lines, strict=True)))
    choices = []
    for question, own in groupby(rows, lambda row: row.a):
        answer, *wrong = sorted(own, key=lambda row: -row.score)
        choices.append(Choice(question, answer.b, [row.b for row in wrong]))
    return [c for n, c in enumerate(choices) if _PARTS[n % len(_PARTS)] == part]


@cache
def reworded(part: str) -> list[Choice]:
    """Return sentences with their model-written rewordings, and the nearest others in spelling."""
    pairs = [pair for pair in own_pairs.rewordings(part) if not is_tested(*pair[:2])]
    pool = [t for pair in own_pairs.rewordings("train") for t in pair[:2] if not is_tested(t)]
    vectorizer = TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4))
    near = NearestNeighbors(n_neighbors=_WRONG_ANSWERS + 2, metric="cosine")
    near.fit(vectorizer.fit_transform(pool))
    _, rows = near.kneighbors(vectorizer.transform(pair.a for pair in pairs))
    choices = []
    for (a, b, *_), row in zip(pairs, rows, strict=True):
        wrong = [pool[at] for at in row if letters(pool[at]) not in (letters(a), letters(b))]
        choices.append(Choice(a, b, wrong[:_WRONG_ANSWERS]))
    return choices


@cache
def intents(part: str) -> list[Choice]:
    """Return each request with another of its intent, and one of each of some other intents."""
    by_intent: dict[tuple[str, str], list[str]] = {}
    for domain, intent, text in own_pairs.requests(part):
        by_intent.setdefault((domain, intent), []).append(text)
    groups, shuffler, choices = list(by_intent.values()), np.random.default_rng(0), []
    for n, group in enumerate(groups):
        others = [groups[(n + step) % len(groups)] for step in (-4, -3, -2, -1, 1, 2, 3, 4)]
        for text, answer in zip(group, group[1:] + group[:1], strict=True):
            choices.append(Choice(text, answer, [str(shuffler.choice(g)) for g in others]))
    return choices
