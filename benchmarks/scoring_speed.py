"""Time `score` against the MiniLM sentence encoder, and follow its memory as the file grows.

Usage: python benchmarks/scoring_speed.py, with the `neural` extra.
"""

import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from measuring import run

from stsfinegrain import load_corpus
from stsfinegrain.models.neural.pretrained import MINILM, load_sentence_transformer
from stsfinegrain.tables import Table


def encoder_rate(texts: list[tuple[str, str]]) -> float:
    """Return the pairs a second of the bare library on every core, without its start-up."""
    encoder = load_sentence_transformer(MINILM)
    encoder.encode(["Zagrevanje."])
    start = time.perf_counter()
    encoder.encode([text for pair in texts for text in pair])
    return len(texts) / (time.perf_counter() - start)


def main() -> None:
    texts, rows = load_corpus("sts.news.sr").texts, []
    one_pair = sorted(run("score", *texts[0]).seconds for _ in range(5))[2]
    baseline = encoder_rate(texts)
    with tempfile.TemporaryDirectory() as folder:
        for size in (10_000, 100_000):  # the corpus over and over; no score or text is remembered
            source = Path(folder, "pairs.tsv")
            source.write_text(
                "".join(f"{a}\t{b}\n" for a, b in islice(cycle(texts), size)), "utf-8"
            )
            cost = run("score", "--input", source, "--output", Path(folder, "scored.tsv"))
            rate = size / cost.seconds
            rows.append([f"{size:,}", round(rate), rate / baseline, cost.megabytes])
    notes = [
        f"MiniLM: {baseline:.1f} pairs a second.",
        f"One pair: {one_pair:.1f} s (median of 5).",
    ]
    columns = ["pairs", "pairs a second", "times MiniLM", "peak MB"]
    print(Table(columns, rows, notes=notes, digits=1).render("markdown"))


if __name__ == "__main__":
    main()
