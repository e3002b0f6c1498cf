"""Time the nested 10-fold run of pos-tf-stss on the Java tool's files, and a plain kernel's fold.

Usage: python benchmarks/search_speed.py [--baseline CHECKOUT] [--plain], with `reference/` beside
$STSFINEGRAIN_DATA. A baseline is run in turn with this code, and must make the same choices.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from unittest import mock

import numba
import numpy as np
from measuring import checkouts, run

from stsfinegrain import PaperSplit, Preprocessor, load_corpus, make_model
from stsfinegrain.io.rendering import PrintedTable

REFERENCE = Path(os.environ["STSFINEGRAIN_DATA"]).resolve().parent / "reference"
FILES = {name: REFERENCE / f"{name}.txt" for name in ("vectors", "frequencies", "tags")}
RUNS = 5


@numba.njit
def rescan(layout, labels, values, starts, weights, masks, mix, indices):
    """For every setting and pair, build the cells, and search them all for each next match."""
    scores = np.empty((len(indices), len(weights)))
    for k in range(len(weights)):
        factor = np.empty((weights.shape[1], weights.shape[1]))
        for c, d in np.ndindex(factor.shape):
            factor[c, d] = mix[weights[k, c], weights[k, d]] * (np.int64(masks[k, c]) >> d & 1)
        for i, pair in enumerate(indices):
            total = 0.0
            for s in range(layout.shared_starts[pair], layout.shared_starts[pair + 1]):
                total += (
                    layout.shared_values[s] * factor[labels.shared_short[s], labels.shared_long[s]]
                )
            rows = labels.rows[layout.row_starts[pair] : layout.row_starts[pair + 1]]
            columns = labels.columns[layout.column_starts[pair] : layout.column_starts[pair + 1]]
            cells = values[starts[pair] : starts[pair + 1]].copy().reshape(len(rows), len(columns))
            for row, column in np.ndindex(cells.shape):
                cells[row, column] *= factor[rows[row], columns[column]]
            while cells.size:
                row, column = divmod(cells.argmax(), len(columns))
                if cells[row, column] <= 0:
                    break
                total += cells[row, column]
                cells[row, :] = cells[:, column] = 0
            scores[i, k] = min(1.0, total * layout.scales[pair])
    return scores


class PlainMatcher:
    """Stands in for `Matcher`, with the term-frequency weight and a string weight of 0.5."""

    def __init__(self, pairs, kind, uses_frequencies, combine):
        from stsfinegrain.models.paper.cells import Cells, Pack, frequency_factor, mixed
        from stsfinegrain.models.paper.kernels import mix_table

        cells, grids = list(map(Cells.of, pairs)), []
        for pair in cells:
            *_, rows, columns = pair.pick("rarities")
            grids.append(mixed(*pair.similarities(), 5) * frequency_factor(rows[:, None], columns))
        pack, starts = Pack(cells, is_kept=False), np.cumsum([0, *(grid.size for grid in grids)])
        self.arrays = pack.layout(True), pack.labels(kind), np.concatenate(grids, axis=None), starts
        self.mix = mix_table(combine)

    def __call__(self, variants, indices):
        table = rescan(*self.arrays, *variants.tables, self.mix, indices)
        yield table, np.arange(len(indices)), np.arange(len(indices))


def search(folds, size=None):
    """Return the CPU seconds of fitting the first folds from fresh pairs, and what they chose."""
    corpus = load_corpus(REFERENCE / "pairs.txt", scores=REFERENCE / "scores.txt")
    pairs = Preprocessor(pretokenized=True, **FILES).transform(corpus.texts)[:size]
    gold, choices = corpus.scores[:size], []
    model = make_model("pos-tf-stss", string_weight=0.5, inner_protocol="paper")
    model.prepare(pairs)
    start = time.process_time()
    for train, _ in list(PaperSplit(10).split(pairs, gold))[:folds]:
        learned = model.fit(pairs[train], gold[train]).learned()
        moves = [(move["parameter"], move["change"]) for move in learned["moves"]]
        choices.append([learned["start"], learned["weights"], learned["forbidden"], moves])
    return time.process_time() - start, choices


def measure(checkout):
    """Return the whole command's seconds, CPU seconds and megabytes, and then `search`'s result."""
    arguments = ["--corpus", REFERENCE / "pairs.txt", "--scores", REFERENCE / "scores.txt"]
    arguments += [part for name, path in FILES.items() for part in (f"--{name}", path)]
    options = "--pretokenized --protocol paper --model pos-tf-stss --param string_weight=0.5"
    alone = subprocess.check_output(
        [sys.executable, __file__, "--search"], env=os.environ | {"PYTHONPATH": checkout}
    )
    return *run("evaluate", *arguments, *options.split(), checkout=checkout)[:3], *json.loads(alone)


def compare(baseline):
    folders = checkouts(baseline)
    rounds = [list(map(measure, folders.values())) for _ in range(RUNS)]
    if len({json.dumps(found[-1]) for both in rounds for found in both}) > 1:
        sys.exit("The runs made different choices.")
    costs = np.array([[found[:-1] for found in both] for both in rounds])
    rows = [[name, *row] for name, row in zip(folders, np.median(costs, axis=0), strict=True)]
    if baseline:
        rows.append(["ratio", *map(statistics.median, (costs[:, 1] / costs[:, 0]).T)])
    columns = ["code", "seconds", "CPU seconds", "peak MB", "CPU seconds in the search"]
    print(PrintedTable(columns, rows, title=f"The medians of {RUNS} runs", digits=2), flush=True)


def compare_with_plain():
    fast, choices = search(1)
    with mock.patch("stsfinegrain.models.paper.family.Matcher", PlainMatcher):
        search(1, 20)
        plain, plain_choices = search(1)
    if choices != plain_choices:
        sys.exit("The two kernels made different choices.")
    print(f"Fold 0 alone: {fast:.1f} CPU s, plain {plain:.0f}: {plain / fast:.0f} times.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--baseline", type=os.path.abspath, help="a checkout of another commit")
    parser.add_argument("--plain", action="store_true", help="only time a plain kernel's fold")
    parser.add_argument("--search", action="store_true", help=argparse.SUPPRESS)
    given = parser.parse_args()
    search(1, 20)  # compiles
    if given.search:
        print(json.dumps(search(10)))
    elif given.plain:
        compare_with_plain()
    else:
        compare(given.baseline)
