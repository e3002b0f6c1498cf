"""Show that the memory of `frequencies count` follows the vocabulary and not the text.

Usage: python benchmarks/counting_memory.py [TOKENS]. It fails if ten times the text, over the same
vocabulary, takes a fifth more memory.
"""

import gzip
import json
import random
import sys
import tempfile
from itertools import islice, product
from pathlib import Path

from measuring import run

from stsfinegrain.tables import Table

TOKENS_A_LINE = 20
SYLLABLES = [consonant + vowel for consonant in "bcčdgjklmnprsštvzž" for vowel in "aeiou"]
MOST_GROWTH = 1.2


def write_text(path: Path, tokens: int, words: int) -> None:
    """Write made-up words, drawn evenly so that the smaller text has nearly all of them too."""
    vocabulary = ["".join(parts) + "ima" for parts in islice(product(SYLLABLES, repeat=3), words)]
    rng = random.Random(0)
    with gzip.open(path, "wt", compresslevel=1, encoding="utf-8") as file:
        for _ in range(tokens // TOKENS_A_LINE):
            file.write(" ".join(rng.choices(vocabulary, k=TOKENS_A_LINE)) + "\n")


def measure(tokens: int, words: int) -> tuple[int, int, float, float]:
    """Return the tokens and words counted, and the process's peak megabytes and CPU seconds."""
    with tempfile.TemporaryDirectory() as folder:
        text, counts = Path(folder, "text.gz"), Path(folder, "counts.tsv")
        write_text(text, tokens, words)
        options = ["--normalizer", "snowball", "--output", counts, "--format", "json"]
        cost = run("frequencies", "count", text, *options)
    size = json.loads(cost.output)
    return size["tokens"], size["words"], cost.megabytes, cost.cpu_seconds


def main(tokens: int = 1_000_000) -> None:
    words = tokens // 20
    rows = [measure(tokens, words), measure(10 * tokens, words), measure(2 * tokens, 10 * words)]
    print(Table(["tokens", "distinct stems", "peak MB", "CPU seconds"], rows, digits=1))
    growth = rows[1][2] / rows[0][2]
    print(f"\nTen times the text takes {growth:.2f} times the memory.")
    if growth > MOST_GROWTH:
        sys.exit(f"That is more than {MOST_GROWTH}.")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
