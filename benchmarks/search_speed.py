"""Time the nested 10-fold run of pos-tf-stss on the Java tool's files, and a plain kernel's fold.

Usage: python benchmarks/search_speed.py [--no-plain], with `reference/` beside $STSFINEGRAIN_DATA.
"""

import os
import sys
import time
from pathlib import Path
from unittest import mock

import numba
import numpy as np
from measuring import run

from stsfinegrain import PaperSplit, Preprocessor, load_corpus, make_model
from stsfinegrain.models.matching import matcher
from stsfinegrain.models.matching.packing import mixed
from stsfinegrain.tables import Table

REFERENCE = Path(os.environ["STSFINEGRAIN_DATA"]).resolve().parent / "reference"
FILES = {name: REFERENCE / f"{name}.txt" for name in ("vectors", "frequencies", "tags")}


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
    def __init__(self, pairs, packed, labels, combine, cap):
        self.arrays, self.mix = (packed.layout, labels), matcher.mix_table(combine)
        self.values = mixed(packed._string, packed._semantic, 5) * packed._factors
        sizes = np.diff(packed.layout.row_starts) * np.diff(packed.layout.column_starts)
        self.starts = np.concatenate([[0], sizes.cumsum()])

    def __call__(self, variants, indices):
        found = rescan(*self.arrays, self.values, self.starts, *variants.tables, self.mix, indices)
        return found, np.arange(len(indices))


def first_fold(size=None):
    """Return the CPU seconds of fitting fold 0 from fresh pairs, and what it learned."""
    corpus = load_corpus(REFERENCE / "pairs.txt", scores=REFERENCE / "scores.txt")
    pairs = Preprocessor(pretokenized=True, **FILES).transform(corpus.texts)
    train = next(PaperSplit(10).split(pairs, corpus.scores))[0][:size]
    model = make_model("pos-tf-stss", string_weight=0.5, inner_protocol="paper")
    model.prepare(pairs)
    start = time.process_time()
    learned = model.fit(pairs[train], corpus.scores[train]).learned()
    return time.process_time() - start, (learned["weights"], learned["forbidden"])


def main() -> None:
    first_fold(9)  # compiles
    arguments = ["--corpus", REFERENCE / "pairs.txt", "--scores", REFERENCE / "scores.txt"]
    arguments += [part for name, path in FILES.items() for part in (f"--{name}", path)]
    options = "--pretokenized --protocol paper --model pos-tf-stss --param string_weight=0.5"
    costs = [run("evaluate", *arguments, *options.split())[:3] for _ in range(5)]
    print(Table(["seconds", "CPU seconds", "peak MB"], sorted(costs), digits=1), flush=True)
    if "--no-plain" in sys.argv:
        return

    fast, learned = first_fold()
    with mock.patch("stsfinegrain.models.matching.family.Matcher", PlainMatcher):
        first_fold(9)
        plain, plain_learned = first_fold()
    if learned != plain_learned:
        sys.exit("The two kernels made different choices.")
    print(f"Fold 0 alone: {fast:.1f} CPU s, plain {plain:.0f}: {plain / fast:.0f} times.")


if __name__ == "__main__":
    main()
