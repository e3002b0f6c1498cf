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
def rescan(pack, pairs, factors, scores):
    """For every setting and pair, build the cells, and search them all for each next match."""
    for k in range(scores.shape[1]):
        factor = factors.values[:, :, k].copy()
        for i, pair in enumerate(pairs):
            start, end, total = pack.starts[pair], pack.starts[pair + 1], 0.0
            for s in range(start[0], end[0]):
                total += pack.shared_values[s] * factor[pack.shared_short[s], pack.shared_long[s]]
            rows, columns = pack.rows[start[1] : end[1]], pack.columns[start[2] : end[2]]
            cells = np.empty((len(rows), len(columns)))
            for at in range(start[3], end[3]):
                row, column = (at - start[3]) // len(columns), pack.places[at]
                cells[row, column] = pack.values[at] * factor[rows[row], columns[column]]
            while cells.size:
                row, column = divmod(cells.argmax(), len(columns))
                if cells[row, column] <= 0:
                    break
                total += cells[row, column]
                cells[row, :] = cells[:, column] = 0
            scores[i, k] = min(1.0, total * pack.scales[pair])


def plain_best_of_each(matcher, trials, key):
    found = np.array(list(map(matcher.each, trials)))
    return (found >= found.max(axis=1, keepdims=True) - 1e-12).argmax(axis=1)


def plain_flips(matcher, settings, classes):
    size, found = len(settings[0].weights), []
    for setting, own in zip(settings, classes, strict=True):
        for c in own:
            first = c if len(own) > 1 else 0  # each pairing once
            flipped = [setting.flipped(c, d) for d in range(first, size)]
            found.append([*[-np.inf] * first, *matcher.each(flipped)])
    return np.array(found)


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
    print(PrintedTable(columns, rows, digits=2).render("markdown"))


def compare_with_plain():
    fast, choices = search(1)
    module = "stsfinegrain.models.paper.matcher"
    with (
        mock.patch(f"{module}.score_settings", lambda *a: rescan(*a[:3], a[-1])),
        mock.patch.multiple(
            f"{module}.Matcher", best_of_each=plain_best_of_each, flips=plain_flips
        ),
    ):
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
