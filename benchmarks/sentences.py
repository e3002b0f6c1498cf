"""Real sentences for the benchmarks of search and dedupe, from the folder `STSFINEGRAIN_DATA`."""

import gzip
import os
import random
import re
from pathlib import Path

from stsfinegrain import load_corpus
from stsfinegrain.data.conllu import read_conllu


def data(*parts: str) -> Path:
    return Path(os.environ["STSFINEGRAIN_DATA"], *parts)


def right_pairs(corpus: str) -> list[tuple[str, str]]:
    """Return each question of a choice task with its answer."""
    task = load_corpus(corpus)
    return [pair for pair, score in zip(task.texts, task.scores, strict=True) if score]


def setimes() -> list[list[str]]:
    """Return the tokens of SETimes.SR's sentences."""
    sentences = read_conllu(data("setimes-sr", "train.conllu"))
    return [[token.form for token in sentence] for sentence in sentences]


def spliced(count: int) -> list[str]:
    """Return lines made of two half-sentences of news, so that each has many near misses."""
    parts, rng = setimes(), random.Random(0)
    both = (rng.sample(parts, 2) for _ in range(count))
    return [" ".join(a[: len(a) // 2] + b[len(b) // 2 :]) for a, b in both]


def novels(count: int) -> list[str]:
    """Return distinct sentences of 8 to 40 words from ELTeC's novels."""
    with gzip.open(data("training", "eltec-srp.txt.gz"), "rt", encoding="utf-8") as file:
        parts = (part for line in file for part in re.split(r"(?<=[.!?])\s+", line.strip()))
        sentences = list(dict.fromkeys(part for part in parts if 8 <= len(part.split()) <= 40))
    return random.Random(0).sample(sentences, count)


def write_lines(path: Path, lines: list[str]) -> Path:
    path.write_text("".join(f"{line}\n" for line in lines), "utf-8")
    return path
