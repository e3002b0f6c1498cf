"""Rebuild the bundled `general` and `accurate` scorers.

Usage: python scripts/build_general.py FOLDER [general|accurate], with the `neural` extra, onnx and
STSFINEGRAIN_DATA.

The networks go on from those of version 1.1's `general`, which the tests keep as a sample. That
version's script distilled them from MiniLM and LaBSE.

Training resumes from FOLDER. It takes under an hour of one core, and `accurate` two more. The
steps are seeded, but another processor rounds differently.
"""

import sys
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np

from stsfinegrain import Scorer  # isort: skip (first, since it turns ONNX Runtime's telemetry off)

from scorers import batches, export, heads, material, networks, overlap, prune, tune

from stsfinegrain.data.bundled_resources import scorer_file
from stsfinegrain.models.ensemble.feature_sets import FeatureSet
from stsfinegrain.models.general.features import NAMES
from stsfinegrain.models.general.model import General, Head, bundled_general, save_bundled
from stsfinegrain.models.general.networks import PREPROCESSOR, Comparer, OnnxEncoder
from stsfinegrain.models.neural import hub
from stsfinegrain.models.neural.features import ContextualFeatures, EntailmentFeatures
from stsfinegrain.optimization.copies import text_hashes

START = Path(__file__).parents[1] / "tests" / "formats" / "model-v2.general.sts"


def train_networks(folder: Path, start: General) -> General:
    encoder, comparer = networks.from_release(start.encoder.graph, start.comparer.graph)
    sample = [pair.a for pair in material.found("train")[::10] if 10 < len(pair.a) < 200]
    prune.prune(encoder, [t for t in batches.prepare(sample, start.encoder).values() if t.words])
    tune.tune(encoder, comparer, start.encoder, folder / "tuned.pt")
    reader = OnnxEncoder(start.encoder.tokenizer, export.encoder_graph(encoder))
    return General(reader, Comparer(export.comparer_graph(comparer)), start.head)


def with_head(general: General, feature_sets: tuple[FeatureSet, ...], step: int = 1) -> General:
    """Fit a head, and print its figures on held-out ones."""
    width = len(NAMES) + sum(len(more.names) for more in feature_sets)
    unfitted = replace(general, head=Head(np.empty(width), *[0] * 6, feature_sets))
    rows, held_out = (heads.examples(part, step) for part in ("head", "dev"))
    features, held_out_features = (
        unfitted.features(PREPROCESSOR.transform([row[:2] for row in part]))
        for part in (rows, held_out)
    )
    head = replace(heads.fit_head(features, rows), feature_sets=feature_sets)
    print(heads.figures(head.predict(held_out_features), held_out))
    return replace(general, head=head)


def build_general(folder: Path, start: Scorer) -> None:
    parts = ("train", "head")
    groups = chain(*map(material.written, parts))
    pairs = [*chain(*map(material.found, parts)), *(pair for g in groups for pair in g.pairs)]
    pairs += chain(*map(material.translations, parts))
    texts = {text for pair in pairs for text in pair[:2]}
    overlap.refuse_tested(texts)
    general = with_head(train_networks(folder, start.predictor), ())
    save_bundled(general, np.union1d(start.seen, text_hashes(texts)))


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
        build_general(Path(sys.argv[1]), Scorer.load(START))
    if "accurate" in wanted:
        build_accurate()
