"""Choose the agglomerative method's default settings, and the vectors for Serbian.

    python benchmarks/senses_defaults.py ppdb-xl.txt

It needs the `neural` and `senses` extras, and fails if the package's defaults are others. Defaults
are chosen on all targets, so it gives no score for them: `senses evaluate` gives held-out ones.
"""

import argparse
import sys
import warnings

import numpy as np

from stsfinegrain.errors import StsWarning
from stsfinegrain.io.rendering import PrintedTable
from stsfinegrain.senses import Lexicon, load_benchmark
from stsfinegrain.senses.agglomerative import DEFAULTS, Settings, search_grid
from stsfinegrain.senses.lexicon import BUNDLED
from stsfinegrain.senses.tuning import EVEN, ODD, GridScores, score_grid

BENCHMARKS = {"sr": ["wordnet-hr"], "en": ["wordnet+", "crowdclusters"]}


def search(language: str, source: str, link_list: str) -> list[tuple[list[Settings], GridScores]]:
    """Return the grid and its scores on the language's benchmarks: without links, and with."""
    benchmarks = [load_benchmark(name) for name in BENCHMARKS[language]]
    lexicon = Lexicon.load(
        set().union(*(benchmark.words for benchmark in benchmarks)),
        language=language,
        encoder=None if source == BUNDLED else source,
        **({"wiktionary": True} if language == "sr" else {"links": link_list}),
    )
    found = []
    for grid in (search_grid({"link_weight": 0.0}, lexicon), search_grid({}, lexicon)):
        parts = [score_grid(benchmark, lexicon, grid) for benchmark in benchmarks]
        found.append((grid, GridScores(*map(np.concatenate, zip(*parts, strict=True)))))
    return found


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("link_list")
    link_list = parser.parse_args().link_list
    warnings.simplefilter("ignore", StsWarning)

    defaults, training = [], []
    for (language, source), shipped in DEFAULTS.items():
        for has_links, (grid, scores) in enumerate(search(language, source, link_list)):
            best, row = grid[scores.best()], [source, "yes" if has_links else "no"]
            defaults.append([*row, *best, "yes" if best == shipped[has_links] else "no"])
            if language == "sr":
                training.append(row + [scores.means(h)[scores.best(h), 0] for h in (ODD, EVEN)])
    print(
        PrintedTable(["vectors", "links", *Settings._fields, "is the default"], defaults, digits=2)
    )
    title = "wordnet-hr: the best training F on each half, which chooses the other half's vectors"
    print("", PrintedTable(["vectors", "links", "odd", "even"], training, title), sep="\n")
    sys.exit(any(row[-1] == "no" for row in defaults))


if __name__ == "__main__":
    main()
