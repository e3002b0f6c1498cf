"""Fine-tune on the first `paper` fold of STS.news.sr again, and compare with the stored results.

Usage: python benchmarks/rerun_fold.py FOLDER [--default]

It reruns `cross-encoder`'s light recipe and `neural-ensemble`, which share one fine-tuning. With
--default it runs `cross-encoder`'s own default, which has no stored result. FOLDER keeps the
finished folds. `evaluate_model` gets that fold's split, and so runs the task that `evaluate` would.
"""

import argparse
import time

import numpy as np
from record_results import RESULTS, measured_model

from stsfinegrain import (
    PaperSplit,
    Preprocessor,
    evaluate_model,
    load_corpus,
    load_results,
    make_model,
)
from stsfinegrain.io.rendering import PrintedTable
from stsfinegrain.models.correlation import pearson


def agreement(name, fold, gold):
    """Return the stored fold's r, and how its predictions differ from this fold's."""
    stored = load_results(RESULTS / f"{name}.paper.json")[0].folds[0]
    np.testing.assert_array_equal(stored.test_indices, fold.test_indices)
    gaps = np.abs(stored.predictions - fold.predictions)
    between = pearson(stored.predictions, fold.predictions)
    return pearson(stored.predictions, gold[stored.test_indices]), between, gaps.mean(), gaps.max()


def main(folder, default):
    corpus = load_corpus("sts.news.sr")
    pairs, gold = Preprocessor().transform(corpus.texts), corpus.scores
    split = next(iter(PaperSplit(10).split(gold, gold)))
    rows = []
    for name in ["cross-encoder"] if default else ["cross-encoder", "neural-ensemble"]:
        model, start = make_model(name) if default else measured_model(name), time.process_time()
        result = evaluate_model(model, pairs, gold, cv=[split], checkpoints=folder)
        stored = [None] * 4 if default else agreement(name, result.folds[0], gold)
        rows.append([name, result.pearson, *stored, round(time.process_time() - start)])
    columns = ["model", "r", "stored r", "r between them", "mean gap", "largest gap", "CPU seconds"]
    print(PrintedTable(columns, rows).render("markdown"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder")
    parser.add_argument("--default", action="store_true")
    main(**vars(parser.parse_args()))
