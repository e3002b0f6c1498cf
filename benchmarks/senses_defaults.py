"""Choose the agglomerative method's default settings, and the vectors for Serbian.

    python benchmarks/senses_defaults.py ppdb-xl.txt

It needs the `neural` and `senses` extras, and fails if the package's defaults are others. Defaults
are chosen on all targets, so it gives no score for them: `senses evaluate` gives held-out ones.
"""

import argparse
import sys
import warnings
from collections.abc import Iterator

import numpy as np

from stsfinegrain.errors import StsWarning
from stsfinegrain.io.rendering import PrintedTable
from stsfinegrain.senses import Lexicon, SenseClusterer, evaluation, load_benchmark
from stsfinegrain.senses.clustering import DEFAULTS, METHODS
from stsfinegrain.senses.lexicon import BUNDLED

BENCHMARKS = {"sr": ["wordnet-hr"], "en": ["wordnet+", "crowdclusters"]}
SETTINGS = METHODS["agglomerative"]


def search(language: str, source: str, link_list: str) -> Iterator[tuple[list, list[float]]]:
    """Yield the best settings, and each half's best training F: without links, and with."""
    benchmarks = [load_benchmark(name) for name in BENCHMARKS[language]]
    lexicon = Lexicon.load(
        set().union(*(benchmark.words for benchmark in benchmarks)),
        language=language,
        encoder=None if source == BUNDLED else source,
        **({"wiktionary": True} if language == "sr" else {"links": link_list}),
    )
    weights = np.concatenate(list(map(evaluation.class_counts, benchmarks)))
    for link_weight in (0.0, None):
        grid = evaluation.search_grid(SenseClusterer(link_weight=link_weight), lexicon)
        scores = np.concatenate([evaluation.score_targets(b, grid, lexicon) for b in benchmarks])
        best = grid[evaluation.best_setting(scores, weights)]
        halves = [(scores[half], weights[half]) for half in (evaluation.ODD, evaluation.EVEN)]
        f = [np.average(s[:, evaluation.best_setting(s, w), 0], weights=w) for s, w in halves]
        yield [getattr(best, name) for name in SETTINGS], f


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("link_list")
    link_list = parser.parse_args().link_list
    warnings.simplefilter("ignore", StsWarning)

    defaults, training = [], []
    for (language, source), shipped in DEFAULTS.items():
        for has_links, (best, f) in enumerate(search(language, source, link_list)):
            row = [source, "yes" if has_links else "no"]
            defaults.append([*row, *best, "yes" if best == list(shipped[has_links]) else "no"])
            if language == "sr":
                training.append(row + f)
    print(PrintedTable(["vectors", "links", *SETTINGS, "is the default"], defaults, digits=2))
    title = "wordnet-hr: the best training F on each half, which chooses the other half's vectors"
    print("", PrintedTable(["vectors", "links", "odd", "even"], training, title), sep="\n")
    sys.exit(any(row[-1] == "no" for row in defaults))


if __name__ == "__main__":
    main()
