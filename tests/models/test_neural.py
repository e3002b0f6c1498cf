import shutil
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stsfinegrain import (
    InputError,
    Preprocessor,
    ResourceError,
    Scorer,
    evaluate_model,
    load_corpus,
    make_model,
    train,
)
from stsfinegrain.models.neural import inference, pretrained
from stsfinegrain.models.neural.features import ContextualFeatures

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


def test_only_a_spooling_copy_keeps_the_vectors_of_a_matrix(quick_model, pairs):
    model, sides = quick_model("sentence-encoder"), ([p.a for p in pairs], [p.b for p in pairs])
    before, spooling = model.matrix(*sides), model.spooling()
    np.testing.assert_array_equal(spooling.matrix(*sides), before)
    assert vars(model) == model.get_params()  # or a model file would hold the texts

    found = model.set_params(prefix="query: ").matrix(*sides)
    np.testing.assert_allclose(found.diagonal(), model.predict(pairs), rtol=0, atol=1e-6)
    assert not np.allclose(found, before, rtol=0, atol=1e-6)
    np.testing.assert_array_equal(spooling.set_params(encoder="absent").matrix(*sides), before)


def test_a_word_gets_the_mean_of_its_own_pieces(tiny_encoder):
    network, tokenizer = pretrained.load_network(tiny_encoder)
    sentences = Preprocessor().sentences(["Da, sad!", "Mnogo duža rečenica od prve."])
    found = ContextualFeatures(tiny_encoder).encode(sentences)[0][1][-1]
    pieces = network(**tokenizer("Da, sad!", return_tensors="pt")).last_hidden_state[0].detach()
    np.testing.assert_allclose(found, [pieces[1:3].mean(0), pieces[4:7].mean(0)], atol=1e-5)


def test_each_text_is_encoded_once_for_all_folds(quick_model, pairs, scores, monkeypatch):
    seen, tokenize = [], inference.tokenize
    monkeypatch.setattr(
        inference, "tokenize", lambda *a, **k: seen.append(a[1]) or tokenize(*a, **k)
    )
    evaluate_model(quick_model("contextual-ensemble"), pairs, scores, folds=3, jobs=2)
    assert sorted(seen) == sorted({s.text for pair in pairs for s in (pair.a, pair.b)})


def test_a_blend_run_as_its_members_predicts_as_it_does_whole(quick_model, pairs, scores):
    model, split = quick_model("neural-ensemble"), [(np.arange(30), np.arange(30, 40))]
    (fold,) = evaluate_model(model, pairs, scores, cv=split).folds
    whole = model.fit(pairs[:30], scores[:30]).predict(pairs[30:])
    np.testing.assert_allclose(fold.predictions, whole, atol=1e-4)


@pytest.mark.parametrize("name", [*NEURAL[:3], "frozen-ensemble"])
def test_a_change_to_any_weight_is_noticed(name, quick_model, tiny_encoder, small_corpus, tmp_path):
    folder = shutil.copytree(tiny_encoder, tmp_path / "encoder")
    key = "encoders" if name == "frozen-ensemble" else "encoder"
    model, corpus = quick_model(name).set_params(**{key: str(folder)}), load_corpus(small_corpus)

    def signature():
        pairs = Preprocessor().transform(corpus.texts[:12])
        return evaluate_model(model, pairs, corpus.scores[:12], folds=2).signature

    train(model, corpus, folds=0).save(tmp_path / "model")
    before = signature()
    network, _ = pretrained.load_network(folder)
    network.save_pretrained(folder)
    assert signature() == before  # the files' dates play no part

    network.encoder.layer[1].output.dense.bias.data[3] += 1
    network.save_pretrained(folder)
    assert signature() != before
    pretrained.open_network.cache_clear()
    with pytest.raises(InputError, match="has changed"):
        Scorer.load(tmp_path / "model").score([("a", "b")])


@pytest.mark.parametrize("name", ["contextual-ensemble", "cross-encoder"])
def test_a_model_of_version_1_refuses_other_embeddings(
    name, tiny_encoder, formats, tmp_path, monkeypatch
):
    folder = shutil.copytree(formats / "pinned-v1" / "encoder", tmp_path / "encoder")
    network, _ = pretrained.load_network(folder)
    network.get_input_embeddings().weight.data += 1
    network.save_pretrained(folder)
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match="has changed"):
        Scorer.load(formats / "pinned-v1" / f"{name}.sts").score([("a", "b")])


@pytest.mark.parametrize("name", NEURAL[:3])
def test_a_prefix_is_read(name, quick_model, pairs, scores):
    plain, prefixed = (quick_model(name, prefix=p).fit(pairs, scores) for p in ("", "query: "))
    assert not np.allclose(plain.predict(pairs), prefixed.predict(pairs), rtol=0, atol=1e-6)


def test_words_after_a_prefix_get_their_own_pieces(tiny_encoder):
    plain, joined = Preprocessor().sentences(["Da, sad!", "upit: Da, sad!"])
    (found,) = ContextualFeatures(tiny_encoder, "upit: ").encode([plain])
    (expected,) = ContextualFeatures(tiny_encoder).encode([joined])
    np.testing.assert_allclose(found[1], expected[1][:, 1:], atol=1e-6)
    np.testing.assert_allclose(found[0], expected[0], atol=1e-6)


@pytest.mark.parametrize("name", [*NEURAL, "frozen-ensemble"])
def test_the_end_of_a_long_text_is_read(name, quick_model, pairs, scores):
    model = quick_model(name).fit(pairs[:8], scores[:8])
    texts = [("da " * 200 + ending * 20, "pada kiša") for ending in ("ab ", "xy ")]
    one, other = model.predict(Preprocessor().transform(texts))
    assert abs(one - other) > 1e-7


@pytest.mark.parametrize("name", ["sentence-encoder", "contextual-ensemble", "cross-encoder"])
def test_a_stored_model_reads_long_texts_whole_too(name, neural_extra, formats, monkeypatch):
    monkeypatch.chdir(formats / "pinned-v1")
    model = Scorer.load(f"{name}.sts").predictor
    # The lexical features cannot tell these endings apart.
    texts = [("da " * 200 + ending * 30, "pada kiša") for ending in ("", "!")]
    one, other = model.predict(Preprocessor().transform(texts))
    assert abs(one - other) > 1e-7


def test_a_long_text_gets_the_mean_of_its_windows_vectors(quick_model, tiny_encoder):
    halves = [" ".join([word] * 60) for word in ("da", "ne")]
    library = pretrained.load_sentence_transformer(tiny_encoder)
    texts = [f"q: {text}" for text in (*halves, "sneg")]
    first, second, other = library.encode(texts, normalize_embeddings=True)
    pairs = Preprocessor().transform([(" ".join(halves), "sneg")])
    expected = (first + second) @ other / np.linalg.norm(first + second)
    found = quick_model("sentence-encoder", prefix="q: ").predict(pairs)
    assert found == pytest.approx([expected], abs=1e-6)


def test_a_cross_encoder_learns_from_the_end_of_long_texts(quick_model):
    texts = [("da " * 60 + f"{word} " * 60, "x") for word in ("aa", "bb")] * 4
    pairs, scores = Preprocessor().transform(texts), [0, 5] * 4
    model = quick_model("cross-encoder", epochs=40, learning_rate=0.005, dropout=False)
    low, high = model.fit(pairs, scores).predict(pairs[:2])
    assert high - low > 1


@given(st.lists(st.text("ab ", max_size=90), min_size=1, max_size=2), st.integers(4, 30))
def test_split_texts_fit_and_lose_no_letter(texts, limit):
    parts = inference.split_texts(tuple(texts), lambda *some: sum(map(len, some)) <= limit)
    assert all(sum(map(len, part)) <= limit for part in parts)
    for text, own in zip(texts, zip(*parts, strict=True), strict=True):
        letters = iter("".join(own))
        assert all(letter in letters for letter in text.replace(" ", ""))


@pytest.mark.parametrize("name", NEURAL[:3])
def test_a_prefix_that_leaves_no_room_is_refused(name, quick_model, pairs, scores):
    with pytest.raises(InputError, match="fills the encoder's limit"):
        quick_model(name, prefix="a " * 200).fit(pairs, scores).predict(pairs)


@pytest.mark.parametrize("name", NEURAL)
def test_without_the_extra_the_error_says_what_to_install(name, pairs, scores, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(ResourceError, match=r"pip install '\.\[neural\]'"):
        evaluate_model(make_model(name, encoder="absent"), pairs, scores)


@pytest.mark.parametrize("name", NEURAL[:3])
def test_without_the_model_the_error_says_what_to_download(name, pairs, scores, tiny_encoder):
    with pytest.raises(ResourceError, match="hf download nobody/absent"):
        evaluate_model(make_model(name, encoder="nobody/absent"), pairs, scores)
