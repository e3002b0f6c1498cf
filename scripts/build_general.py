"""Rebuild the bundled `general` and `accurate` scorers.

Usage: python scripts/build_general.py FOLDER, with the `neural` extra, onnx and STSFINEGRAIN_DATA.

Each step leaves a file in FOLDER, and is skipped if that is there. It all takes about three hours
on two cores with bfloat16, and 6 GB of disk. The steps are seeded, but another processor rounds
differently.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
from scorers import heads, material, own_pairs
from scorers.distil import distil
from scorers.export import export
from scorers.prepare import prepare
from scorers.teachers import run_teachers
from scorers.tune import tune

from stsfinegrain import Scorer
from stsfinegrain.data.bundled_resources import scorer_file
from stsfinegrain.models.ensemble.feature_sets import FeatureSet
from stsfinegrain.models.general.features import NAMES
from stsfinegrain.models.general.model import General, Head
from stsfinegrain.models.general.networks import PREPROCESSOR
from stsfinegrain.models.neural import hub
from stsfinegrain.models.neural.features import ContextualFeatures, EntailmentFeatures
from stsfinegrain.optimization.copies import text_hashes


def train_networks(folder: Path) -> None:
    steps = {
        "prepared.npz": prepare,
        "teachers.pt": run_teachers,
        "distilled.pt": distil,
        "tuned.pt": tune,
    }
    for result, step in steps.items():
        if not (folder / result).exists():
            step(folder)


def save(name: str, predictor: General | Head, seen: np.ndarray | None = None) -> None:
    corpus, licence = "open texts and model-written pairs", "CC BY-SA 4.0"
    scorer = Scorer(name, corpus, licence, (0.0, 5.0), 1.0, 0.0, predictor, PREPROCESSOR, seen)
    scorer.save(scorer_file(name))


def features_of(general: General, rows: list[heads.Example]) -> np.ndarray:
    return general.features(PREPROCESSOR.transform([row[:2] for row in rows]))


def with_head(
    general: General, feature_sets: tuple[FeatureSet, ...], rows: list[heads.Example]
) -> General:
    general = replace(general, head=replace(general.head, feature_sets=feature_sets))
    names = [*NAMES, *(name for more in feature_sets for name in more.names)]
    head = heads.fit_head(features_of(general, rows), rows, names)
    return replace(general, head=replace(head, feature_sets=feature_sets))


def report(general: General, rows: list[heads.Example]) -> None:
    print(heads.figures(general.head.predict(features_of(general, rows)), rows))


def main(folder: Path) -> None:
    folder.mkdir(exist_ok=True)
    train_networks(folder)
    groups = material.untested(own_pairs.read_groups() + own_pairs.natural_groups())
    unfitted = General(*export(folder), Head(*np.empty((7, 0))))
    rows, held_out = (heads.examples(groups, part) for part in ("head", "dev"))
    seen = np.union1d(np.load(folder / "seen.npy"), text_hashes(t for r in rows for t in r[:2]))
    general = with_head(unfitted, (), rows)
    save("general", general, seen)
    report(general, held_out)

    networks = (
        ContextualFeatures(hub.MINILM, cached=True).pinned(),
        ContextualFeatures(hub.LABSE, cached=True).pinned(),
        EntailmentFeatures(cached=True).pinned(),
    )
    accurate = with_head(unfitted, networks, rows)
    save("accurate", accurate.head)
    report(accurate, held_out)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
