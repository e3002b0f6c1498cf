"""Time `frequencies count`, and show that its memory follows the vocabulary and not the text.

Usage: python benchmarks/counting_memory.py [--baseline CHECKOUT] [--text FILE]. It fails if ten
times the text, over the same vocabulary, takes a fifth more memory, or if the baseline's counts
differ. FILE is real text, to count as well as the made-up words.
"""

import argparse
import gzip
import json
import os
import random
import sys
import tempfile
from itertools import islice, product
from pathlib import Path

from measuring import checkouts, run

from stsfinegrain.io.rendering import PrintedTable

TOKENS_A_LINE = 20
SIZES = [(1_000_000, 50_000), (10_000_000, 50_000), (2_000_000, 500_000)]  # tokens, words
SYLLABLES = [consonant + vowel for consonant in "bcčdgjklmnprsštvzž" for vowel in "aeiou"]
MOST_GROWTH = 1.2


def write_text(path: Path, tokens: int, words: int) -> None:
    """Write made-up words, drawn evenly so that the smaller text has nearly all of them too."""
    vocabulary = ["".join(parts) + "ima" for parts in islice(product(SYLLABLES, repeat=3), words)]
    rng = random.Random(0)
    with gzip.open(path, "wt", compresslevel=1, encoding="utf-8") as file:
        for _ in range(tokens // TOKENS_A_LINE):
            file.write(" ".join(rng.choices(vocabulary, k=TOKENS_A_LINE)) + "\n")


def measure(text: Path | str, folder: Path, baseline: str | None) -> list[list]:
    """Return the tokens and words that each code counts, its peak megabytes and its CPU seconds."""
    rows, counts = [], set()
    for code, checkout in checkouts(baseline).items():
        options = ["--normalizer", "snowball", "--output", folder / code, "--format", "json"]
        cost = run("frequencies", "count", text, *options, checkout=checkout)
        size = json.loads(cost.output)
        rows.append([code, size["tokens"], size["words"], cost.megabytes, cost.cpu_seconds])
        counts.add((folder / code).read_bytes())
    if len(counts) > 1:
        sys.exit(f"The counts of {text} differ.")
    return rows


def main(baseline: str | None, text: str | None) -> None:
    found = []
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for tokens, words in SIZES:
            write_text(folder / "text.gz", tokens, words)
            found.append(measure(folder / "text.gz", folder, baseline))
        if text:
            found.append(measure(text, folder, baseline))
    columns = ["code", "tokens", "distinct stems", "peak MB", "CPU seconds"]
    print(PrintedTable(columns, [row for rows in found for row in rows], digits=1))
    growth = found[1][-1][3] / found[0][-1][3]
    print(f"\nTen times the text takes {growth:.2f} times the memory.")
    if growth > MOST_GROWTH:
        sys.exit(f"That is more than {MOST_GROWTH}.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--baseline", type=os.path.abspath, help="a checkout of another commit")
    parser.add_argument("--text", type=os.path.abspath, help="a file of real text")
    main(**vars(parser.parse_args()))
