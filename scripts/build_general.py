"""Rebuild the bundled `general` and `accurate` scorers.

Usage: python scripts/build_general.py FOLDER [general|accurate], with the `neural` extra, onnx and
STSFINEGRAIN_DATA.

Each step resumes from FOLDER. On two cores with bfloat16, `general` takes an hour and a half and
3 GB of disk, and `accurate` half an hour. The steps are seeded, but another processor rounds
differently.
"""

import sys
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from stsfinegrain import Scorer  # isort: skip (first, since it turns ONNX Runtime's telemetry off)

from scorers import batches, distil, export, heads, material, overlap, prune, tune
from scorers.plain_texts import Plain, plain_texts
from scorers.student import new_student
from scorers.teachers import stored_targets

from stsfinegrain.data.bundled_resources import scorer_file
from stsfinegrain.models.ensemble.feature_sets import FeatureSet
from stsfinegrain.models.general.features import NAMES
from stsfinegrain.models.general.model import General, Head, bundled_general, save_bundled
from stsfinegrain.models.general.networks import PREPROCESSOR, Comparer, OnnxEncoder
from stsfinegrain.models.neural import hub
from stsfinegrain.models.neural.features import ContextualFeatures, EntailmentFeatures
from stsfinegrain.optimization.copies import text_hashes

# At one cost, 10 layers of 768 units came nearer the teachers than 8 of 1,152, or 12 of 512.
LAYERS, INNER_UNITS = (0, 1, 2, 3, 4, 6, 7, 8, 10, 11), 768


def train_networks(folder: Path, lines: list[Plain]) -> tuple[OnnxEncoder, Comparer]:
    reader, encoder = new_student([line.text for line in lines], LAYERS)
    texts = list(batches.prepare((line.text for line in lines), reader).values())
    lessons = distil.Lessons(texts, stored_targets(folder, lines))
    sample = [text for text in texts[:3000] if text.fits]
    prune.prune(encoder, sample, INNER_UNITS)
    passes = [[text] * line.passes(len(text.ids)) for line, text in zip(lines, texts, strict=True)]
    distil.distil(encoder, [t for t in chain(*passes) if t.fits], lessons, folder / "distilled.pt")
    comparer = tune.tune(encoder, reader, lessons, folder / "tuned.pt")
    graph = export.encoder_graph(encoder, sample[:300])
    return replace(reader, graph=graph), Comparer(export.comparer_graph(comparer))


def with_head(general: General, feature_sets: tuple[FeatureSet, ...], step: int = 1) -> General:
    """Fit a head, and print its figures on held-out ones."""
    width = len(NAMES) + sum(len(more.names) for more in feature_sets)
    unfitted = replace(general, head=Head(np.empty(width), *[0] * 6, feature_sets))
    rows, held_out = heads.examples("head", step), heads.examples("dev", step**2)
    features, held_out_features = (
        unfitted.features(PREPROCESSOR.transform([row[:2] for row in part]))
        for part in (rows, held_out)
    )
    head = replace(heads.fit_head(features, rows), feature_sets=feature_sets)
    print(heads.figures(head.predict(held_out_features), held_out))
    return replace(general, head=head)


def build_general(folder: Path) -> None:
    lines, of_head = plain_texts(), {text for row in heads.examples("head") for text in row[:2]}
    tuned = {text for bundle in chain(*tune.bundles()) for pair in bundle for text in pair[:2]}
    overlap.refuse_tested(chain((line.text for line in lines), tuned, of_head))
    general = with_head(General(*train_networks(folder, lines), None), ())
    found = (line.text for line in lines if line.source != "varied")
    save_bundled(
        general, text_hashes(chain(found, material.texts("train"), material.texts("head")))
    )


def build_accurate() -> None:
    feature_sets = (
        ContextualFeatures(hub.MINILM, cached=True).pinned(),
        ContextualFeatures(hub.LABSE, cached=True).pinned(),
        EntailmentFeatures(cached=True).pinned(),
    )
    head = with_head(bundled_general(), feature_sets, step=3).head
    scorer = replace(Scorer.default(), model="accurate", predictor=head, seen=None)
    scorer.save(scorer_file("accurate"))


if __name__ == "__main__":
    wanted = sys.argv[2:] or ["general", "accurate"]
    if "general" in wanted:
        build_general(Path(sys.argv[1]))
    if "accurate" in wanted:
        build_accurate()
