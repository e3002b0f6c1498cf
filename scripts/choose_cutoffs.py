"""Choose the cut-offs of `dedupe`'s default rule, on pairs that no network has learned from.

Usage: python scripts/choose_cutoffs.py, with STSFINEGRAIN_DATA.

Of the settings that remove few enough pairs that differ, the one that removes most of those that
say the same wins. Copy it into stsfinegrain/search/sameness.py.
"""

from itertools import product

import numpy as np
from scorers import material
from scorers.own_pairs import CONFLICTS

from stsfinegrain import Scorer
from stsfinegrain.io.rendering import PrintedTable
from stsfinegrain.search.sameness import could_say_the_same, weigh

SAME, DIFFERENT = 4.8, 4.0  # the least label of the one, and the highest of the other
MOST_WRONG = 0.08  # of the found pairs that are removed
MOST_CONFLICTS = 0.004  # of the written conflicts


def evidence(pairs: list) -> np.ndarray:
    scorer = Scorer.default()
    prepared = scorer.preprocessor.transform([pair[:2] for pair in pairs])
    found = (
        could_say_the_same(pair) and weigh(pair, scorer.score_prepared([pair])[0], scorer)
        for pair in prepared
    )
    return np.array([evidence or (0, 0) for evidence in found])


def main() -> None:
    found = [p for p in material.found("head") + material.found("dev") if p.method != "passages"]
    groups = material.written("head") + material.written("dev")
    conflicts = [pair for group in groups for pair in group.pairs if pair.kind in CONFLICTS]
    labels = np.array([pair.score for pair in found])
    of_found, of_conflicts, rows = evidence(found), evidence(conflicts), []
    for least in product(np.arange(0.86, 0.995, 0.01), np.arange(0, 0.99, 0.05)):
        removed, slipped = ((rows_ >= least).all(axis=1) for rows_ in (of_found, of_conflicts))
        wrong = (removed & (labels <= DIFFERENT)).sum() / max(removed.sum(), 1)
        if wrong <= MOST_WRONG and slipped.mean() <= MOST_CONFLICTS:
            rows.append([*least, removed[labels >= SAME].mean(), wrong, slipped.mean()])
    columns = ["LEAST_SCORE", "LEAST_MATCH", "recall", "wrong removals", "conflicts removed"]
    print(PrintedTable(columns, sorted(rows, key=lambda row: -row[2])[:5], digits=3))


if __name__ == "__main__":
    main()
