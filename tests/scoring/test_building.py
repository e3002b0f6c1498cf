"""The parts of `scripts/build_general.py` that a wrong scorer would not betray."""

import importlib
from collections import Counter
from dataclasses import replace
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
    assert sizes.total() == 29_992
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


def test_no_network_learns_from_a_held_out_answer(script, data_dir):
    held_out = script("choices").everyday("dev")
    assert len(held_out) > 200
    assert not any(script("material").is_for_training(choice.answer) for choice in held_out)


@pytest.mark.filterwarnings("ignore")  # torch's exporter warns of itself
def test_a_batch_in_training_gives_what_the_exported_graphs_give(script, neural_extra):
    import torch

    torch.manual_seed(0)
    general, batches, export = Scorer.default().predictor, script("batches"), script("export")
    encoder, comparer = script("networks").Encoder(24_000, 160, 2), script("networks").Comparer()
    texts = ["Vlada je usvojila budžet za narednu godinu.", "Budžet nije usvojen."]
    texts += ["Sneg je zavejao put.", "Na putu ima leda."]
    prepared = list(batches.prepare(texts, general.encoder).values())
    links = np.array([[0, 1], [2, 3], [3, 0]])
    wholes, words = batches.encode(encoder, prepared)
    vectors = encoder.to_sentence(wholes), encoder.to_words(words)
    found, _ = batches.compare(comparer, prepared, *vectors, links)
    exported = replace(
        general,
        encoder=replace(general.encoder, graph=export.encoder_graph(encoder, prepared)),
        comparer=replace(general.comparer, graph=export.comparer_graph(comparer)),
    )
    features = exported.features(PREPROCESSOR.transform(np.array(texts)[links].tolist()))
    assert found[:, 0].tolist() == pytest.approx(features[:, NAMES.index("network")], abs=0.03)
