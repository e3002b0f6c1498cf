"""Measure what `dedupe` finds among 1,000 real sentences, and what 100,000 lines cost.

Usage: python benchmarks/dedupe.py recall|scale
"""

import json
import os
import random
import sys
import tempfile
from itertools import combinations
from pathlib import Path

import numpy as np
from measuring import run

from stsfinegrain import Pair, dedupe, load_corpus
from stsfinegrain.data.conllu import read_conllu
from stsfinegrain.scoring.scorer import Scorer, in_steps
from stsfinegrain.tables import Table

LINES = 100_000


def real_sentences() -> list[str]:
    return [text for pair in load_corpus("sts.news.sr").texts[:500] for text in pair]


def recall() -> None:
    texts, scorer = real_sentences(), Scorer.default()
    sentences = scorer.preprocessor.sentences(texts)
    links = np.array(list(combinations(range(len(texts)), 2)))
    steps = in_steps(Pair(sentences[a], sentences[b]) for a, b in links.tolist())
    scores = np.concatenate([scorer.on_scale(step) for step in steps])
    rows = []
    for threshold in (2, 3, 4):
        wanted = set(map(tuple, links[scores >= threshold].tolist()))
        found = wanted & {pair[:2] for pair in dedupe(texts, threshold).pairs}
        rows.append([threshold, len(wanted), len(found), len(found) / len(wanted)])
    print(Table(["threshold", "exhaustive", "found", "share"], rows, digits=3).render("markdown"))


def scale() -> None:
    """Hide the real sentences among lines that are spliced from halves of SETimes.SR's."""
    real, rng = real_sentences(), random.Random(0)
    source = Path(os.environ["STSFINEGRAIN_DATA"], "setimes-sr", "train.conllu")
    parts = [[token.form for token in sentence] for sentence in read_conllu(source)]
    both = (rng.sample(parts, 2) for _ in range(LINES - len(real)))
    lines = real + [" ".join(a[: len(a) // 2] + b[len(b) // 2 :]) for a, b in both]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "lines.txt").write_text("\n".join(lines), "utf-8")
        cost = run("dedupe", Path(folder, "lines.txt"), "--format", "json")
    found = {(pair["a"] - 1, pair["b"] - 1) for pair in json.loads(cost.output)["pairs"]}
    wanted = {pair[:2] for pair in dedupe(real).pairs}
    print(f"{LINES:,} lines: " + "{:.0f} s, {:.0f} CPU s, {} MB".format(*cost))
    print(f"{len(found):,} pairs, with {len(wanted & found)} of the real sentences' {len(wanted)}")


if __name__ == "__main__":
    {"recall": recall, "scale": scale}[sys.argv[1]]()
