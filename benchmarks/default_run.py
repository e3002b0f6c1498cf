"""Time the default seven-model run: the first time, again, and on ten times the pairs.

Usage: python benchmarks/default_run.py [BASELINE], where that is a checkout of another commit.
"""

import random
import sys
import tempfile
from pathlib import Path

from measuring import checkouts, run

from stsfinegrain import load_corpus
from stsfinegrain.io.rendering import PrintedTable


def write_tenfold(path: Path) -> None:
    """Repeat the corpus with a word dropped from each text, so that no pair is another's copy."""
    corpus, rng = load_corpus("sts.news.sr"), random.Random(0)

    def varied(text: str) -> str:
        words = text.split()
        del words[rng.randrange(len(words))]
        return " ".join(words)

    rows = list(zip(corpus.scores, corpus.texts, strict=True)) * 10
    path.write_text("".join(f"{s}\t{varied(a)}\t{varied(b)}\n" for s, (a, b) in rows), "utf-8")


def main(baseline: str | None = None) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_tenfold(Path(folder, "tenfold.tsv"))
        runs = {
            "--help": ["--help"],
            "the first run, compiling": [],
            "the default run": [],
            "ten times the pairs": ["--corpus", Path(folder, "tenfold.tsv")],
        }
        rows = [
            [name, code, *run("evaluate", *arguments, checkout=path, NUMBA_CACHE_DIR=folder)[:3]]
            for name, arguments in runs.items()
            for code, path in checkouts(baseline).items()
        ]
    columns = ["run", "code", "seconds", "CPU seconds", "peak MB"]
    print(PrintedTable(columns, rows, digits=1).render("markdown"))


if __name__ == "__main__":
    main(*sys.argv[1:])
