"""Show that reading PPDB 2.0 takes memory for the links that are kept, and not for the file.

    python benchmarks/senses_ppdb.py

It runs `senses cluster` on gzipped files of made-up rules, one ten times as long as the other, in
which every line has new phrases. It fails if the peak memory grows by a tenth.
"""

import gzip
import json
import sys
import tempfile
from itertools import combinations
from pathlib import Path

from measuring import run

from stsfinegrain.io.rendering import PrintedTable

SIZES = (200_000, 2_000_000)
SENSES = [["insect", "beetle", "cockroach"], ["glitch", "error", "defect"]]
# The real lines have about this many features, and are over a kilobyte long.
OTHER_FEATURES = " ".join(f"-logp(e{number}|e2,LHS)=1.25" for number in range(50))


def rule(a: str, b: str) -> str:
    features = f"PPDB2.0Score=3.41 {OTHER_FEATURES} Independent=0.08 MVLSASim=NA"
    return f"[NN] ||| {a} ||| {b} ||| {features} ||| 0-0 ||| Equivalence\n"


def write_rules(path: Path, size: int) -> None:
    """Put the needed rules last, so that a right answer shows that the whole file was read."""
    needed = [rule(a, b) for sense in SENSES for a, b in combinations(sense, 2)]
    with gzip.open(path, "wt", compresslevel=1) as file:
        file.writelines(rule(f"word {n}", f"other {n}") for n in range(size - len(needed)))
        file.writelines(needed)


def measure(folder: Path, size: int) -> list[int]:
    """Return the lines, the peak megabytes and the CPU seconds of one run."""
    sets, ppdb = folder / "bug.ppsets", folder / "ppdb.gz"
    sets.write_text(f"bug.n :: {' '.join(word for sense in SENSES for word in sense)}\n")
    write_rules(ppdb, size)
    cost = run("senses", "cluster", sets, "--ppdb", ppdb, "--language", "en", "--format", "json")
    if json.loads(cost.output) != {"bug.n": SENSES}:
        sys.exit(f"The clusters are wrong: {cost.output!r}")
    return [size, cost.megabytes, round(cost.cpu_seconds)]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        small, large = (measure(Path(folder), size) for size in SIZES)
    print(PrintedTable(["lines", "peak MB", "CPU seconds"], [small, large]))
    sys.exit(large[1] > 1.1 * small[1])


if __name__ == "__main__":
    main()
