"""The parts of `scripts/build_general.py` that a wrong scorer would not betray."""

import importlib
from collections import Counter
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st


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


@given(sizes=st.lists(st.integers(1, 70), min_size=1, max_size=9))
def test_packed_texts_get_the_states_of_padded_ones(script, tiny_encoder, sizes):
    import torch
    from transformers import AutoModel

    body = AutoModel.from_pretrained(tiny_encoder, attn_implementation="eager")
    mask = torch.arange(max(sizes)) < torch.tensor(sizes)[:, None]
    ids = torch.tensor(np.random.default_rng(0).integers(5, 25, mask.shape))
    with torch.no_grad():
        found = script("networks").states_of(body, script("batches").Pieces(ids, mask, ids))
        plain = body(input_ids=ids, attention_mask=mask).last_hidden_state
    np.testing.assert_allclose(found[mask], plain[mask], atol=1e-5)


def test_a_head_gives_no_weight_against_a_feature_s_meaning(script, neural_extra):
    rng = np.random.default_rng(0)
    features = rng.standard_normal((400, 3))
    names = ["cosine", "shared words", "n.contradiction_logit_min"]
    weights = script("heads").monotonic_fit(features, features @ [2, -1, -1], names, 0.001)
    assert weights == pytest.approx([2, 0, -1], abs=0.15)
