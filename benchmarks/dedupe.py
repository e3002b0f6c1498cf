"""Measure what `dedupe` finds, whether its removals are right, and what it costs.

Usage: python benchmarks/dedupe.py recall|quality|scale|copies [--model M] [--release FOLDER]

`quality` needs the `neural` extra. With --release, `scale` and `copies` also time the checkout of
another release in that folder, with its default scorer.
"""

import argparse
import json
import os
import tempfile
from collections.abc import Iterator
from itertools import combinations
from pathlib import Path

import numpy as np
from measuring import Cost, run
from sentences import setimes, spliced, write_lines

from stsfinegrain import Pair, Scorer, dedupe, load_corpus
from stsfinegrain.data.tasks import CORPORA, tatoeba_sentences
from stsfinegrain.io.rendering import PrintedTable
from stsfinegrain.models.neural.hub import MINILM
from stsfinegrain.models.neural.pretrained import load_sentence_transformer
from stsfinegrain.normalizers.folding import fold
from stsfinegrain.scoring.finding import find_scorer
from stsfinegrain.scoring.scorer import batches

LINES = 100_000
COST = ["seconds", "CPU seconds", "peak MB"]


def real_sentences() -> list[str]:
    return [text for pair in load_corpus("sts.news.sr").texts[:500] for text in pair]


def recall(model: str, _: Path | None) -> PrintedTable:
    """Compare with scoring all pairs of 1,000 real sentences."""
    texts, scorer = real_sentences(), find_scorer(model)
    sentences = scorer.preprocessor.sentences(texts)
    links = np.array(list(combinations(range(len(texts)), 2)))
    steps = batches(Pair(sentences[a], sentences[b]) for a, b in links.tolist())
    scores = np.concatenate([scorer.score_prepared(step) for step in steps])
    rows = []
    for threshold in (2, 3, 4):
        wanted = set(map(tuple, links[scores >= threshold].tolist()))
        found = wanted & {pair[:2] for pair in dedupe(texts, threshold, scorer=scorer).pairs}
        rows.append([threshold, len(wanted), len(found), len(found) / len(wanted)])
    return PrintedTable(["threshold", "exhaustive", "found", "share"], rows, digits=3)


def quality(model: str, _: Path | None) -> PrintedTable:
    """Deduplicate a task's texts as one table. A removal is right if its match means the same."""
    scorer, encoder = find_scorer(model), load_sentence_transformer(MINILM)
    rows: dict[str, list] = {}
    tasks = {"tatoeba.sr": tatoeba_meanings(), "contrasts": contrast_meanings()}
    for meanings in tasks.values():
        texts, gold = list(meanings), list(meanings.values())
        vectors = encoder.encode(list(map(fold, texts)), normalize_embeddings=True)
        for method, removed in removals(texts, scorer, vectors):
            right = sum(gold[row] == gold[match] for row, match in removed)
            precision = right / len(removed) if removed else None
            figures = [len(removed), precision, right / (len(gold) - len(set(gold)))]
            rows.setdefault(method, [method]).extend(figures)
    columns = [f"{task}: {name}" for task in tasks for name in ("removed", "precision", "recall")]
    notes = [f"{t}: {len(m):,} rows, {len(set(m.values())):,} meanings." for t, m in tasks.items()]
    return PrintedTable(["method", *columns], list(rows.values()), notes=notes, digits=2)


def tatoeba_meanings() -> dict[str, int]:
    """Number the task's questions and answers by the English sentences that they translate."""
    used = {text for pair in load_corpus("tatoeba.sr").texts for text in pair}
    sentences = tatoeba_sentences(*CORPORA["tatoeba.sr"].read_lines())
    return {sentence.text: sentence.group for sentence in sentences if sentence.text in used}


def contrast_meanings() -> dict[str, str]:
    task, meanings = load_corpus("contrasts"), {}
    for (text, other), is_paraphrase in zip(task.texts, task.scores, strict=True):
        meanings |= {text: text, other: text if is_paraphrase else other}
    return meanings


def removals(texts: list[str], scorer: Scorer, vectors: np.ndarray) -> Iterator[tuple[str, list]]:
    for threshold in (None, 4.8, 4):
        found = dedupe(texts, threshold, scorer=scorer)
        name = f"{scorer.model} at {threshold}" if threshold else f"{scorer.model}, by default"
        yield name, [row[:2] for row in found.removed]
    cosines = vectors @ vectors.T
    for threshold in (0.95, 0.9, 0.8):  # semhash's default is 0.9
        kept, removed = [0], []
        for row in range(1, len(texts)):
            match = kept[cosines[row, kept].argmax()]
            if cosines[row, match] >= threshold:
                removed.append((row, match))
            else:
                kept.append(row)
        yield f"MiniLM's cosine at {threshold}", removed


def scale(model: str, release: Path | None) -> PrintedTable:
    """Hide the real sentences among 100,000 lines."""
    real, rows = real_sentences(), []
    path = write_lines(Path("lines.txt"), real + spliced(LINES - len(real)))
    few = write_lines(Path("real.txt"), real)
    for name, cost, alone in zip(
        (model, "baseline"),
        costs(model, release, path, "--format", "json"),
        costs(model, release, few, "--format", "json"),
        strict=False,
    ):
        found, wanted = pairs_in(cost), pairs_in(alone)
        rows.append([name, *cost[:3], len(found), f"{len(wanted & found)} of {len(wanted)}"])
    return PrintedTable(["", *COST, "pairs", "pairs of the real sentences"], rows, digits=0)


def copies(model: str, release: Path | None) -> PrintedTable:
    """Time the files that make very many pairs, or very large ones."""
    order = "Vaša narudžbina {} je danas poslata na kućnu adresu i stiže u toku sledeće nedelje"
    words = [word for sentence in setimes() for word in sentence if word.isalpha()]
    names = sorted({word for word in words if word.islower()})[:3000]
    files = {
        "1,400 copies": [order.format("")] * 1400,
        "3,000 that differ in a number": [order.format(f"broj {n}") for n in range(3000)],
        "3,000 that differ in a word": [order.format(f"({name})") for name in names],
        "40 articles of 490 words": [" ".join(words[490 * n :][:490]) for n in range(40)],
    }
    rows = []
    for name, lines in files.items():
        path = write_lines(Path("lines.txt"), lines)
        is_refused = name.startswith("3,000")  # by the first release, after minutes
        both = costs(model, None if is_refused else release, path, "--format", "json")
        for version, cost in zip((model, "baseline"), both, strict=False):
            rows.append([name, version, *cost[:3], len(pairs_in(cost))])
    return PrintedTable(["lines", "", *COST, "pairs"], rows, digits=1)


def costs(model: str, release: Path | None, *arguments: object) -> Iterator[Cost]:
    yield run("dedupe", *arguments, "--model", model)
    if release:
        yield run("dedupe", *arguments, PYTHONPATH=str(release))


def pairs_in(cost: Cost) -> set[tuple[int, int]]:
    return {(pair["a"], pair["b"]) for pair in json.loads(cost.output)["pairs"]}


if __name__ == "__main__":
    benchmarks = {"recall": recall, "quality": quality, "scale": scale, "copies": copies}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("benchmark", choices=benchmarks)
    parser.add_argument("--model", default=Scorer.default().model)
    parser.add_argument("--release", type=lambda path: Path(path).resolve())
    options = parser.parse_args()
    os.environ["STSFINEGRAIN_DATA"] = str(Path(os.environ["STSFINEGRAIN_DATA"]).resolve())
    with tempfile.TemporaryDirectory() as folder:
        start = Path.cwd()
        os.chdir(folder)  # or else `python -m` would take the package from the current folder
        print(benchmarks[options.benchmark](options.model, options.release).render("markdown"))
        os.chdir(start)
