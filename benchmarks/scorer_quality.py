"""Check the bundled scorer on kinds of text that it was not fitted to.

Usage: python benchmarks/scorer_quality.py

The headlines, the everyday sentences and the sample corpus are model-written and model-labelled,
so they show behaviour and are no result. CLSS was labelled by people, on a scale of 0 to 4.
"""

from pathlib import Path

import numpy as np

from stsfinegrain import load_corpus
from stsfinegrain.data.pairfiles import read_pairs
from stsfinegrain.models.correlation import pearson
from stsfinegrain.scoring.scorer import Scorer
from stsfinegrain.tables import Table


def row(name: str, texts: list[tuple[str, str]], gold: np.ndarray, top: float) -> list[object]:
    scores = Scorer.default().score(texts)
    unrelated, same = scores[gold == 0], scores[gold == top]
    return [name, len(gold), pearson(scores, gold), unrelated.mean(), unrelated.max(), same.mean()]


def main() -> None:
    pairs = list(read_pairs(Path(__file__).with_name("everyday_pairs.tsv"), scored=True).rows)
    rows = []
    for kind in ("headline", "everyday"):
        chosen = [pair for pair in pairs if pair.fields[0] == kind]
        rows.append(row(kind, [(p.a, p.b) for p in chosen], np.array([p.score for p in chosen]), 5))
    for corpus in map(load_corpus, ("sample", "clss.phrase-sentence")):
        rows.append(row(corpus.name, corpus.texts, corpus.scores, corpus.scale[1]))
    columns = ["texts", "pairs", "r", "gold 0: mean", "gold 0: highest", "top gold: mean"]
    print(Table(columns, rows, digits=2).render("markdown"))


if __name__ == "__main__":
    main()
