"""The peak memory of `score` and `evaluate` on the longest texts allowed.

Usage: python benchmarks/long_pairs.py {score,evaluate} MODEL... [--pairs N] [--baseline CHECKOUT].
Each text is 1,990 words in a row of STS.news.sr. With --distinct, no word comes twice in a pair,
which makes the most cells. It fails if this code takes a gigabyte.
"""

import argparse
import os
import random
import sys
import tempfile
from pathlib import Path

from measuring import checkouts, run

from stsfinegrain import Preprocessor, load_corpus
from stsfinegrain.data.bundled_resources import SCORERS
from stsfinegrain.io.rendering import PrintedTable

TOKENS = 1990
MOST_MEGABYTES = 1000


def write_pairs(path, count, distinct):
    texts = [text for pair in load_corpus("sts.news.sr").texts for text in pair]
    found = [
        (word, token)
        for sentence in Preprocessor().sentences(texts)
        for word, token in zip(sentence.words, sentence.tokens, strict=True)
        if word.isalpha()
    ]
    words, rng = [word for word, _ in found], random.Random(0)
    one_of_each_stem = list({token: word for word, token in found}.values())
    with path.open("w", encoding="utf-8") as file:
        for _ in range(count):
            if distinct:
                both = rng.sample(one_of_each_stem, 2 * TOKENS)
            else:
                starts = rng.sample(range(len(words) - TOKENS), 2)
                both = [word for start in starts for word in words[start : start + TOKENS]]
            a, b = " ".join(both[:TOKENS]), " ".join(both[TOKENS:])
            file.write(f"{rng.uniform(0, 5):.2f}\t{a}\t{b}\n")


def measure(command, model, pairs, checkout):
    if command == "evaluate":
        return run("evaluate", "--corpus", pairs, "--model", model, checkout=checkout)
    scorer = model if model in SCORERS else pairs.with_name("scorer.sts")
    if model not in SCORERS:
        run("train", "--corpus", "sample", "--model", model, "--output", scorer, checkout=checkout)
    return run("score", "--input", pairs, "--model", scorer, checkout=checkout)


def main(command, models, pairs, distinct, baseline):
    with tempfile.TemporaryDirectory() as folder:
        write_pairs(path := Path(folder, "pairs.tsv"), pairs, distinct)
        rows = [
            [model, code, *measure(command, model, path, checkout)[1:3]]
            for model in models
            for code, checkout in checkouts(baseline).items()
        ]
    print(PrintedTable(["model", "code", "CPU seconds", "peak MB"], rows, digits=0))
    if any(code == "this" and megabytes >= MOST_MEGABYTES for _, code, _, megabytes in rows):
        sys.exit(f"That is {MOST_MEGABYTES} MB or more.")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("command", choices=["score", "evaluate"])
    parser.add_argument("models", nargs="+")
    parser.add_argument("--pairs", type=int, default=100)
    parser.add_argument("--distinct", action="store_true")
    parser.add_argument("--baseline", type=os.path.abspath, help="a checkout of another commit")
    main(**vars(parser.parse_args()))
