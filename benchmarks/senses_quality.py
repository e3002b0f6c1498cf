"""Score and time HGFC and spectral clustering on the English benchmarks, over five seeds.

    python benchmarks/senses_quality.py

It needs the `neural` and `senses` extras. It fails if a mean strays from an independent
implementation's figure by more than that one's spread, or if a run takes a minute.
"""

import sys
import time

import numpy as np

from stsfinegrain.io.rendering import PrintedTable
from stsfinegrain.senses import Lexicon, SenseClusterer, evaluate_senses, load_benchmark

ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
SEEDS = range(5)
MOST_SECONDS = 60
# F and V with the same vectors and stems and no restarts, and how far single runs stray.
EXPECTED = {
    ("wordnet+", "hgfc"): (0.283, 0.361),
    ("wordnet+", "spectral"): (0.264, 0.461),
    ("crowdclusters", "hgfc"): (0.498, 0.426),
    ("crowdclusters", "spectral"): (0.468, 0.509),
}
SPREAD = {"hgfc": (0.03, 0.05), "spectral": (0.01, 0.02)}


def measure(name: str, method: str, lexicon: Lexicon) -> np.ndarray:
    """Return F, V and the CPU seconds for each seed."""
    benchmark = load_benchmark(name)
    runs = []
    for seed in SEEDS:
        start = time.process_time()
        clusterer = SenseClusterer(method, tries=1, random_state=seed)
        score = evaluate_senses(benchmark, [clusterer], lexicon).scores[-1]
        runs.append((score.paired_f, score.v_measure, time.process_time() - start))
    return np.array(runs)


def main() -> None:
    words = set().union(*(load_benchmark(name).words for name, _ in EXPECTED))
    lexicon = Lexicon.load(words, language="en", encoder=ENCODER)

    rows = []
    for (name, method), expected in EXPECTED.items():
        f, v, seconds = measure(name, method, lexicon).T
        is_near = np.all(np.abs(np.subtract((f.mean(), v.mean()), expected)) <= SPREAD[method])
        verdict = "yes" if is_near and seconds.max() < MOST_SECONDS else "no"
        ranges = [f"{values.min():.3f} to {values.max():.3f}" for values in (f, v)]
        rows.append([name, method, f.mean(), v.mean(), *ranges, round(seconds.max()), verdict])
    columns = ["benchmark", "method", "F", "V", "F range", "V range", "CPU seconds", "as expected"]
    print(PrintedTable(columns, rows, digits=3))
    sys.exit(any(row[-1] == "no" for row in rows))


if __name__ == "__main__":
    main()
