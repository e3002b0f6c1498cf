"""Choose the cut-off of `dedupe`'s default rule, on pairs that no network has learned from.

Usage: python scripts/choose_cutoffs.py, with STSFINEGRAIN_DATA.

Of the settings that remove few enough pairs that differ, the one that removes most of those that
say the same wins. Copy it into stsfinegrain/search/sameness.py.
"""

import numpy as np
from scorers import choices, material
from scorers.own_pairs import CONFLICTS

from stsfinegrain import Scorer
from stsfinegrain.io.rendering import PrintedTable
from stsfinegrain.search.sameness import weigh

SAME, DIFFERENT = 4.8, 4.0  # the least label of the one, and the highest of the other
MOST_WRONG = 0.1  # of the found pairs that are removed, and of Tatoeba's
MOST_CONFLICTS = 0.004  # of the written conflicts


def evidence(pairs: list) -> np.ndarray:
    scorer = Scorer.default()
    prepared = scorer.preprocessor.transform([pair[:2] for pair in pairs])
    scores = scorer.score_prepared(prepared)
    return np.array([weigh(*both, scorer) for both in zip(prepared, scores, strict=True)])


def main() -> None:
    parts = "head", "dev"
    found = [p[:3] for part in parts for p in material.found(part) if p.method != "passages"]
    asked = [pair for part in parts for choice in choices.everyday(part) for pair in choice.pairs()]
    groups = [group for part in parts for group in material.written(part)]
    conflicts = [pair for group in groups for pair in group.pairs if pair.kind in CONFLICTS]
    labels = np.array([label for *_, label in found + asked])
    is_found = np.arange(len(labels)) < len(found)
    of_labelled, of_conflicts, rows = evidence(found + asked), evidence(conflicts), []
    for least in np.arange(0.86, 0.975, 0.01):
        removed, slipped = of_labelled >= least, of_conflicts >= least
        wrong = max(np.mean(labels[removed & at] <= DIFFERENT) for at in (is_found, ~is_found))
        if wrong <= MOST_WRONG and slipped.mean() <= MOST_CONFLICTS:
            rows.append([least, removed[labels >= SAME].mean(), wrong, slipped.mean()])
    columns = ["LEAST_SCORE", "recall", "wrong removals", "conflicts removed"]
    print(PrintedTable(columns, sorted(rows, key=lambda row: -row[2])[:5], digits=3))


if __name__ == "__main__":
    main()
