"""The parts of `scripts/build_general.py` that a wrong scorer would not betray."""

import importlib
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from stsfinegrain import Scorer
from stsfinegrain.models.general.features import NAMES
from stsfinegrain.models.general.networks import PREPROCESSOR


@pytest.fixture(scope="module")
def script():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(Path(__file__).parents[2] / "scripts")
        yield lambda name: importlib.import_module(f"scorers.{name}")


def test_a_benchmark_sentence_stops_the_build_however_it_is_typed(script, news):
    script("overlap").refuse_tested(["Ova rečenica nije ni u jednom zadatku."])
    with pytest.raises(SystemExit, match="1 training texts are in a benchmark"):
        script("overlap").refuse_tested([news.texts[7][1].upper().replace("Š", "S") + "!"])


def test_the_training_pairs_can_be_read_and_some_are_held_out(script, data_dir):
    sizes = Counter()
    for group in script("own_pairs").read_groups():
        sizes[group.part] += len(group.pairs)
    assert sizes.total() == 29_097
    assert min(sizes["dev"], sizes["head"]) > 2500


def test_the_found_pairs_are_the_labelled_texts_and_no_held_out_line_is_trained_on(
    script, data_dir
):
    found = script("found_pairs").read_found()
    assert len(found) > 20_000
    assert len({pair.kind for pair in found}) >= 8
    part_of = script("references").part_of
    lines = {part_of(f"{{ntrex.sr:{n}}}"): n for n in range(1, 1997)}
    assert part_of(f"{{ntrex.hr:{lines['dev']}:0:9}}", f"{{ntrex.sr:{lines['train']}}}") == "dev"


def test_a_batch_in_training_gives_what_the_shipped_graphs_give(script, neural_extra, formats):
    start, batches = Scorer.load(formats / "model-v2.general.sts").predictor, script("batches")
    encoder, comparer = script("networks").from_release(start.encoder.graph, start.comparer.graph)
    texts = ["Vlada je usvojila budžet za narednu godinu.", "Budžet nije usvojen."]
    texts += ["Sneg je zavejao put.", "Na putu ima leda."]
    prepared = list(batches.prepare(texts, start.encoder).values())
    links = np.array([[0, 1], [2, 3], [3, 0]])
    found, _ = batches.compare(comparer, prepared, *batches.encode(encoder, prepared), links)
    shipped = start.features(PREPROCESSOR.transform(np.array(texts)[links].tolist()))
    assert found[:, 0].tolist() == pytest.approx(shipped[:, NAMES.index("network")], abs=0.2)
