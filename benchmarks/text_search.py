"""Measure what indexing and a query cost. `stsfinegrain benchmark` measures how right the hits are.

Usage: python benchmarks/text_search.py [--model M] [--release FOLDER]

It indexes 100,000 sentences, half of them spliced from news and half from novels, and grows that
index to a million rows with generated vectors. With --release, the checkout of another release in
that folder does the first too.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from measuring import checkouts, run
from sentences import novels, spliced, write_lines

from stsfinegrain import load_corpus
from stsfinegrain.io.rendering import PrintedTable
from stsfinegrain.search.index_files import read_index, write_index
from stsfinegrain.search.neighbours import Features
from stsfinegrain.search.rows import Rows

# In a process of its own, whose memory is that of the index alone.
QUERYING = """
import json, sys, time
start, seconds = time.perf_counter(), []
from stsfinegrain import Index
index = Index.load(sys.argv[1])
for query in sys.argv[2:]:
    index.query(query)
    seconds.append(time.perf_counter() - start)
    start = time.perf_counter()
peak = int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) // 2**10
print(json.dumps([seconds, peak]))
"""


def query_costs(index: Path, checkout: str) -> list:
    queries = [a for a, _ in load_corpus("sts.news.sr").texts[:51]]
    command = [sys.executable, "-c", QUERYING, index, *queries]
    (first, *others), peak = json.loads(subprocess.check_output(command, cwd=checkout))
    return [index.stat().st_size >> 20, first, np.median(others), max(others), peak]


def grow_tenfold(index: Path) -> None:
    origin, rows, real = read_index(index)
    rng, tiled = np.random.default_rng(0), Features.joined([real] * 10)
    codes = rng.integers(-127, 128, tiled.codes.shape, np.int8)
    codes[: len(real)] = real.codes
    features = Features(rng.integers(2**63, size=len(tiled), dtype=np.uint64), tiled.words, codes)
    texts, numbers = [f"{t} ({n})" for n in range(10) for t in rows.texts], [*range(len(tiled))]
    write_index(index, origin, Rows([], texts, numbers, numbers, [""] * len(texts)), features, 0)


def measure(model: str, release: str | None, folder: Path) -> PrintedTable:
    lines, rows = write_lines(folder / "lines.txt", spliced(50_000) + novels(50_000)), []
    for name, checkout in checkouts(release).items():
        index = folder / name
        cost = run("index", lines, "--output", index, "--model", model, checkout=checkout)
        rows.append([name, "100,000", cost.seconds, cost.megabytes, *query_costs(index, checkout)])
    grow_tenfold(index)
    rows.append([name, "1,000,000", None, None, *query_costs(index, checkout)])
    columns = ["", "rows", "indexing, s", "its MB", "file, MB", "opening, s"]
    return PrintedTable([*columns, "median query, s", "slowest, s", "their MB"], rows, digits=3)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", default="general")
    parser.add_argument("--release")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        print(measure(options.model, options.release, Path(temporary)).render("markdown"))
