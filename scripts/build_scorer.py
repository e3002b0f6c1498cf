"""Rebuild the bundled scorers that are fitted to STS.news.sr: the paper's seven, and `ensemble`.

Usage: python scripts/build_scorer.py NAME...

`ensemble` also gets some pairs of our making.
The corpus has only long news sentences, and the two of a pair nearly always share a story. So that
the fit also knows the rest of its range, it sees the model-written, model-labelled short pairs
beside this script, texts paired at random (scored 0) and texts paired with themselves (scored 5).
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from stsfinegrain import Preprocessor, load_corpus, train
from stsfinegrain.data.bundled_resources import scorer_file

Texts = list[tuple[str, str]]


def at_random(first: Texts, second: Texts, count: int, random: np.random.Generator) -> Texts:
    rows = zip(
        random.integers(len(first), size=count),
        random.integers(len(second), size=count),
        strict=True,
    )
    drawn = [(first[i], second[j]) for i, j in rows]
    return [(one[0], other[1]) for one, other in drawn if one[0] != other[0]]


def build_ensemble() -> None:
    news = load_corpus("sts.news.sr")
    short = load_corpus(Path(__file__).with_name("short_pairs.tsv"))
    random = np.random.default_rng(0)
    unrelated = [
        *at_random(news.texts, news.texts, 150, random),
        *at_random(short.texts, short.texts, 100, random),
        *at_random(short.texts, news.texts, 50, random),
    ]
    same = [(a, a) for a, _ in news.texts[::40] + short.texts[::5]]
    corpus = replace(
        news,
        texts=news.texts + short.texts + unrelated + same,
        scores=np.concatenate([news.scores, short.scores, [0] * len(unrelated), [5] * len(same)]),
    )
    train("ensemble", corpus, Preprocessor(fold_diacritics=True), folds=0).save(
        path := scorer_file("ensemble")
    )
    print(f"{len(corpus):,} pairs, {path.stat().st_size / 1e6:.1f} MB")


if __name__ == "__main__":
    for name in sys.argv[1:]:
        if name == "ensemble":
            build_ensemble()
        else:
            train(name, "sts.news.sr", folds=0).save(scorer_file(name))
