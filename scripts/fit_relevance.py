"""Fit the weights of search's relevance, on texts that no network has learned from.

Usage: python scripts/fit_relevance.py, with STSFINEGRAIN_DATA. Copy the weights into
stsfinegrain/search/relevance.py.

A query chooses among its candidates and "no answer", so a relevance is the chance that a row is
right if no other is a rival. The tables are the model-written ones in scorers/search-tables.txt
(`=` a row, `?` a query for it, `!` a query with no answer), and the held-out found and written
pairs. Those of the `head` part fit the weights, and those of `dev` give the figures.
"""

import random
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp
from scorers import choices as questions
from scorers import material
from scorers.own_pairs import CONFLICTS

from stsfinegrain import Index, Scorer
from stsfinegrain.search.relevance import WEIGHTS

TABLES = Path(__file__).with_name("scorers") / "search-tables.txt"
_CANDIDATES = 10
_QUERIES = 300  # from one kind of found text, or of written pairs
_LEAST_SCORE = 2.8  # of a found pair whose shorter text is a query for the longer
_PENALTY = 0.05  # on the weights of standardized features


class Table(NamedTuple):
    kind: str
    rows: list[str]
    answers: dict[str, set[str]]


def tables(part: str) -> Iterator[Table]:
    chance = random.Random(0)
    for block in TABLES.read_text("utf-8").split("\n# ")[part == "dev" :: 2]:
        table = Table("written tables", [], {})
        for mark, _, text in (line.partition(" ") for line in block.splitlines()[1:]):
            if mark == "=":
                table.rows.append(text)
            elif mark:
                table.answers[text] = set(table.rows[-1:] if mark == "?" else ())
        yield table
    found = [pair for pair in material.found(part) if pair.method != "passages"]
    for kind in ("news", "everyday", "encyclopedia", "help", "interface", "commands"):
        pairs = [(*sorted(p[:2], key=len), p.score) for p in found if p.kind == kind]
        yield _table(kind, pairs, _LEAST_SCORE if kind != "everyday" else 4, chance)
    for ask in (questions.everyday, questions.reworded):
        asked = [pair for choice in ask(part) for pair in choice.pairs()]
        yield _table(f"{ask.__name__} questions", asked, 4, chance)
    for choice in chance.sample(questions.intents(part), _QUERIES):
        yield Table("intents", [choice.answer, *choice.wrong], {choice.question: {choice.answer}})
    summaries = [g for g in material.written(part) if g.file == "summaries"]
    rows = [(p.b, p.a, p.score) for g in summaries for p in g.variants if p.kind == "part"]
    rows += [("", pair.a, 0) for pair in found if pair.kind == "news"]
    yield _table("summaries", rows, 2.5, chance)
    groups = [g for g in material.written(part) if any(p.kind in CONFLICTS for p in g.pairs)]
    yield _table(
        "written pairs", [p[:3] for g in groups for p in g.variants if p.kind != "same"], 4, chance
    )


def _table(kind: str, pairs: list[tuple], least: float, chance: random.Random) -> Table:
    """Search for some pairs' first texts among the second ones. One query in five has no answer."""
    answers: dict[str, set[str]] = {}
    for query, row, score in pairs:
        if score >= least:
            answers.setdefault(query, set()).add(row)
    queries = chance.sample(sorted(answers), min(_QUERIES, len(answers)))
    gone = set(queries).union(*(answers[query] for query in queries[::5]))
    rows = sorted({row for _, row, _ in pairs} - gone)
    return Table(kind, rows, {query: answers[query] - gone for query in queries})


def choices(part: str, scorer: Scorer) -> list[tuple[str, np.ndarray, np.ndarray, bool]]:
    """Return each query's kind, its candidates' features, which are right, and if any row is."""
    found = []
    for kind, rows, answers in tables(part):
        index = Index(rows, scorer=scorer)
        for right, candidates in zip(
            answers.values(), index.candidates(list(answers), _CANDIDATES), strict=True
        ):
            is_right = np.array([index.rows.texts[c[0]] in right for c in candidates], bool)
            features = np.reshape([c[-1] for c in candidates], (-1, len(WEIGHTS)))
            found.append((kind, features, is_right, bool(right)))
    return found


def fit(queries: list[tuple]) -> np.ndarray:
    features = np.zeros((len(queries), _CANDIDATES + 1, len(WEIGHTS)))  # the last is "no answer"
    is_present, is_right = np.zeros((2, *features.shape[:2]), bool)
    for n, (_, rows, right, _) in enumerate(queries):
        features[n, : len(rows)], is_right[n, : len(rows)] = rows, right
        is_present[n, : len(rows)] = is_present[n, -1] = True
        is_right[n, -1] = not right.any()
    spreads = features[:, :-1][is_present[:, :-1]].std(axis=0)
    counts = Counter(kind for kind, *_ in queries)
    shares = [1 / max(counts[kind], _QUERIES / 2) for kind, *_ in queries]  # no kind dominates

    def loss(weights: np.ndarray) -> float:
        logits = features @ weights
        misfit = logsumexp(logits, 1, is_present) - logsumexp(logits, 1, is_right)
        return np.average(misfit, weights=shares) + _PENALTY * np.square(weights * spreads).sum()

    # A better match must never lower a relevance, whatever else the tables reward.
    bounds = [(None, 0) if name in ("intercept", "conflict") else (0, None) for name in WEIGHTS]
    return minimize(loss, np.zeros(len(WEIGHTS)), bounds=bounds).x


def report(queries: list[tuple], weights: np.ndarray) -> None:
    for kind in dict.fromkeys(query[0] for query in queries):
        own = [q for q in queries if q[0] == kind and q[3]]
        first = np.mean(
            [right.any() and right[np.argmax(rows @ weights)] for _, rows, right, _ in own]
        )
        among = np.mean([right.any() for _, _, right, _ in own])
        print(f"{kind}: top-1 {first:.3f}, among the candidates {among:.3f}, of {len(own)}")


if __name__ == "__main__":
    fitted = []
    for scorer in (Scorer.default(), Scorer.bundled("ensemble")):
        fitted.append(fit(choices("head", scorer)))
        report(choices("dev", scorer), fitted[-1])
    for name, *both in zip(WEIGHTS, *fitted, strict=True):
        print(f'    "{name}": ({both[0]:.2f}, {both[1]:.2f}),')
