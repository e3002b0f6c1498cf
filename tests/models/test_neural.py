import shutil
import sys

import numpy as np
import pytest

from stsfinegrain import (
    InputError,
    Preprocessor,
    ResourceError,
    Scorer,
    evaluate_model,
    make_model,
    train,
)
from stsfinegrain.models.neural import contextual, pretrained, word_states

NEURAL = ["sentence-encoder", "contextual-ensemble", "cross-encoder", "neural-ensemble"]


@pytest.mark.parametrize("head", ["linear", "alignment"])
def test_fine_tuning_learns_and_is_symmetric(head, quick_model):
    texts = [(a, b) for a in ("aa", "bb", "ab c") for b in ("aa", "bb", "ab c")]
    pairs, scores = Preprocessor().transform(texts), [(a + b).count("a") for a, b in texts]
    model = quick_model("cross-encoder", head=head, epochs=60, learning_rate=0.005, dropout=False)
    assert model.fit(pairs, scores).score(pairs, scores) > 0.9
    grid = model.predict(pairs).reshape(3, 3)
    np.testing.assert_allclose(grid, grid.T, atol=1e-4)


def test_frozen_layers_are_neither_trained_nor_stored(quick_model, pairs, scores):
    names = " ".join(quick_model("cross-encoder", frozen_share=0.5).fit(pairs, scores).weights_)
    assert "layer.1." in names
    assert "layer.0." not in names
    assert "embeddings" not in names


def test_the_sentence_encoder_gives_the_librarys_cosine(quick_model, tiny_encoder, pairs):
    library = pretrained.load_sentence_transformer(tiny_encoder)
    a, b = (
        library.encode([s.text for s in side])
        for side in zip(*((p.a, p.b) for p in pairs), strict=True)
    )
    expected = library.similarity_pairwise(a, b).numpy()
    np.testing.assert_allclose(quick_model("sentence-encoder").predict(pairs), expected, atol=1e-5)


def test_a_word_gets_the_mean_of_its_own_pieces(tiny_encoder):
    network, tokenizer = pretrained.load_network(tiny_encoder)
    sentences = Preprocessor().sentences(["Da, sad!", "Mnogo duža rečenica od prve."])
    found = word_states.encode(network, tokenizer, sentences)["Da, sad!"].words[-1]
    pieces = network(**tokenizer("Da, sad!", return_tensors="pt")).last_hidden_state[0].detach()
    np.testing.assert_allclose(found, [pieces[1:3].mean(0), pieces[4:7].mean(0)], atol=1e-5)


def test_each_text_is_encoded_once_for_all_folds(quick_model, pairs, scores, monkeypatch):
    seen = []

    def counting(network, tokenizer, sentences):
        seen.extend(sentences)
        return word_states.encode(network, tokenizer, sentences)

    monkeypatch.setattr(contextual, "encode", counting)
    evaluate_model(quick_model("contextual-ensemble"), pairs, scores, folds=3, jobs=2)
    assert len(seen) == 2 * len(pairs)


def test_a_blend_run_as_its_members_predicts_as_it_does_whole(quick_model, pairs, scores):
    model, split = quick_model("neural-ensemble"), [(np.arange(30), np.arange(30, 40))]
    (fold,) = evaluate_model(model, pairs, scores, cv=split).folds
    whole = model.fit(pairs[:30], scores[:30]).predict(pairs[30:])
    np.testing.assert_allclose(fold.predictions, whole, atol=1e-4)


@pytest.mark.parametrize("name", ["contextual-ensemble", "cross-encoder"])
def test_a_changed_encoder_is_refused(name, tiny_encoder, small_corpus, tmp_path):
    folder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    train(make_model(name, encoder=str(folder)), small_corpus).save(tmp_path / "model")
    network, _ = pretrained.load_network(folder)
    network.get_input_embeddings().weight.data += 1
    network.save_pretrained(folder)
    contextual._open.cache_clear()
    with pytest.raises(InputError, match="has changed"):
        Scorer.load(tmp_path / "model").score([("a", "b")])


@pytest.mark.parametrize("name", NEURAL)
def test_without_the_extra_the_error_says_what_to_install(name, pairs, scores, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ResourceError, match=r"pip install '\.\[neural\]'"):
        evaluate_model(make_model(name, encoder="absent"), pairs, scores)


@pytest.mark.parametrize("name", NEURAL[:3])
def test_without_the_model_the_error_says_what_to_download(name, pairs, scores, tiny_encoder):
    with pytest.raises(ResourceError, match="hf download nobody/absent"):
        evaluate_model(make_model(name, encoder="nobody/absent"), pairs, scores)
