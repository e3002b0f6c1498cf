"""Time the bundled scorers beside sentence-transformers' MiniLM, and follow their memory.

Usage: python benchmarks/scoring_speed.py rates|files [SCORER...], with the `neural` extra.

`rates` scores STS.news.sr in this process, on `OMP_NUM_THREADS` threads or else on all cores.
`files` runs the `score` command on one pair, and on files in which no text repeats.
"""

import statistics
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np
from measuring import run
from sentences import spliced, write_lines

from stsfinegrain import Scorer, load_corpus
from stsfinegrain.io.rendering import PrintedTable
from stsfinegrain.models.neural.hub import MINILM
from stsfinegrain.models.neural.pretrained import load_sentence_transformer

ROUNDS = 4


def rates(names: list[str]) -> PrintedTable:
    """Take turns on each quarter of the corpus, so that the machine's moods hit all alike."""
    encoder = load_sentence_transformer(MINILM)
    methods: dict[str, Callable] = {
        "MiniLM": lambda pairs: encoder.encode([text for pair in pairs for text in pair]),
        **{name: Scorer.bundled(name).score for name in names},
    }
    texts, seconds = load_corpus("sts.news.sr").texts, np.zeros(len(methods))
    for method in methods.values():
        method([("Zagrevanje.", "Prvi par.")])
    for part in range(ROUNDS):
        for at, method in enumerate(methods.values()):
            start = time.perf_counter()
            method(texts[part::ROUNDS])
            seconds[at] += time.perf_counter() - start
    rows = [[n, len(texts) / s, seconds[0] / s] for n, s in zip(methods, seconds, strict=True)]
    return PrintedTable(["", "pairs a second", "times MiniLM"], rows, digits=2)


def files(names: list[str]) -> PrintedTable:
    rows, lines = [], spliced(40_000)
    pairs = list(map("\t".join, zip(lines[::2], lines[1::2], strict=True)))
    with tempfile.TemporaryDirectory() as folder:
        for name in names:
            costs = [run("score", *lines[:2], "--model", name) for _ in range(5)]
            seconds = statistics.median(cost.seconds for cost in costs)
            rows.append([name, "1", seconds, costs[0].megabytes])
            for size in (200,) if name == "accurate" else (2000, 20_000):
                source = write_lines(Path(folder, "pairs.tsv"), pairs[:size])
                cost = run("score", "--input", source, "--model", name)
                rows.append([name, f"{size:,}", cost.seconds, cost.megabytes])
    return PrintedTable(["scorer", "pairs", "seconds", "peak MB"], rows, digits=1)


if __name__ == "__main__":
    benchmark = {"rates": rates, "files": files}[sys.argv[1]]
    print(benchmark(sys.argv[2:] or ["general", "ensemble"]).render("markdown"))
