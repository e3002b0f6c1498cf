"""Measure how often `search` finds the best text, and what indexing and a query cost.

Usage: python benchmarks/text_search.py recall|indexing|scale|million [--model M]

`indexing` needs the `neural` extra.
"""

import argparse
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
from measuring import run
from sentences import novels, right_pairs, setimes, spliced, write_lines

from stsfinegrain import Index, Pair, Scorer, load_corpus
from stsfinegrain.experiments.lookup import find_scorer
from stsfinegrain.io.rendering import PrintedTable
from stsfinegrain.models.neural.hub import MINILM
from stsfinegrain.models.neural.pretrained import load_sentence_transformer
from stsfinegrain.search.index_files import read_index, write_index
from stsfinegrain.search.neighbours import Features
from stsfinegrain.search.rows import Rows

COST = ["seconds", "CPU seconds"]


def recall(model: str, _: Path) -> PrintedTable:
    """Compare the top hit with scoring all pairs, for 200 queries among 2,000 real sentences."""
    scorer, news = find_scorer(model), load_corpus("sts.news.sr").texts
    everyday = right_pairs("tatoeba.sr")
    asked = {
        "news, with a counterpart": [a for a, _ in news[:80]],
        "everyday, with a paraphrase": [a for a, _ in everyday[:80]],
        "news, with none": [" ".join(tokens) for tokens in setimes()[::50][:40]],
    }
    pairs = [*news[:1100], *everyday, *load_corpus("tatoeba.sr").texts]
    unwanted = {query for queries in asked.values() for query in queries}
    texts = list(dict.fromkeys(b for _, b in pairs if b not in unwanted))[:2000]
    index, sentences = Index(texts, scorer=scorer), scorer.preprocessor.sentences(texts)
    rows = []
    for kind, queries in asked.items():
        same = 0
        prepared = scorer.preprocessor.sentences(queries)
        for query, hits in zip(prepared, index.query_all(queries, top=1), strict=True):
            scores = scorer.score_prepared([Pair(query, sentence) for sentence in sentences])
            same += bool(hits) and scores[hits[0].position] == scores.max()
        rows.append([kind, len(queries), same])
    rows.append(["all", *np.sum([row[1:] for row in rows], axis=0)])
    notes = [f"Among {len(texts):,} sentences."]
    return PrintedTable(["queries", "count", "the same top hit"], rows, notes=notes)


def indexing(model: str, folder: Path) -> PrintedTable:
    """Index 5,000 news sentences and encode them with MiniLM, both without their start-up."""
    news = [text for pair in load_corpus("sts.news.sr").texts for text in pair]
    texts = list(dict.fromkeys(news + [" ".join(tokens) for tokens in setimes()]))[:5000]
    scorer, encoder = find_scorer(model), load_sentence_transformer(MINILM)
    methods = {
        f"index, with {model}": lambda texts: Index(texts, scorer=scorer).save(folder / "index"),
        "MiniLM's encode": encoder.encode,
    }
    rows = []
    for name, method in methods.items():
        method(["Zagrevanje."])
        rows.append([name, *timed(method, texts)])
    notes = [
        f"Speed-up: {rows[1][1] / rows[0][1]:.1f} ({rows[1][2] / rows[0][2]:.1f} by CPU time)."
    ]
    return PrintedTable(["", *COST], rows, notes=notes, digits=1)


def scale(model: str, folder: Path) -> PrintedTable:
    """Index 100,000 sentences, half of them spliced from news and half from novels."""
    lines = write_lines(folder / "lines.txt", spliced(50_000) + novels(50_000))
    cost = run("index", lines, "--output", folder / "index", "--model", model)
    rows = [["`index`", *cost[:3]], *query_costs(folder / "index", model)]
    return PrintedTable(["", *COST, "peak MB"], rows, notes=[size_of(folder / "index")], digits=2)


def million(model: str, folder: Path) -> PrintedTable:
    """Grow an index of 10,000 sentences to a million rows, with generated vectors."""
    Index(novels(10_000), scorer=find_scorer(model)).save(folder / "index")
    origin, rows, real = read_index(folder / "index")
    rng, count = np.random.default_rng(0), 100 * len(real)
    tiled = Features.joined([real] * 100)
    codes = rng.integers(-127, 128, tiled.codes.shape, np.int8)
    features = Features(rng.integers(2**63, size=count, dtype=np.uint64), tiled.words, codes)
    texts = [f"{text} ({n})" for n in range(100) for text in rows.texts]
    numbers = list(range(count))
    write_index(folder / "index", origin, Rows([], texts, numbers, numbers, [""] * count), features)
    costs = query_costs(folder / "index", model)
    return PrintedTable(["", *COST, "peak MB"], costs, notes=[size_of(folder / "index")], digits=2)


def query_costs(path: Path, model: str) -> list[list]:
    """Query in a process of its own, whose memory is that of the index alone."""
    queries = [a for a, _ in load_corpus("sts.news.sr").texts[:51]]
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(open_and_query, path, model, queries).result()


def open_and_query(path: Path, model: str, queries: list[str]) -> list[list]:
    opened = []

    def start(query: str) -> None:
        opened.append(Index.load(path, scorer=find_scorer(model)))
        opened[0].query(query)

    first = timed(start, queries[0])
    each = np.array([timed(opened[0].query, query) for query in queries[1:]])
    return [
        ["opening, with the first query", *first, None],
        ["a query, the median of 50", *np.median(each, axis=0), peak_megabytes()],
        ["a query, the slowest", *each.max(axis=0), None],
    ]


def peak_megabytes() -> int:
    if sys.platform == "linux":  # where getrusage's peak starts from the parent's
        status = Path("/proc/self/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) // 2**10
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss // 2**20


def timed(function: Callable, argument: object) -> tuple[float, float]:
    wall, cpu = time.perf_counter(), time.process_time()
    function(argument)
    return time.perf_counter() - wall, time.process_time() - cpu


def size_of(path: Path) -> str:
    return f"The file has {path.stat().st_size / 2**20:.0f} MB."


if __name__ == "__main__":
    benchmarks = {"recall": recall, "indexing": indexing, "scale": scale, "million": million}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("--model", default=Scorer.default().model)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        print(benchmarks[options.benchmark](options.model, Path(folder)).render("markdown"))
