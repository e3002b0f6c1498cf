import json
import pickle
import tracemalloc
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from stsfinegrain import InputError, Preprocessor, Scorer, StsWarning, load_corpus, train
from stsfinegrain.models.adapters import PairFeatures
from stsfinegrain.models.catalog import MODELS
from stsfinegrain.models.ensemble.feature_sets import FEATURE_SETS, FeatureRow, FeatureSet
from stsfinegrain.models.ensemble.lexical import LexicalFeatures
from stsfinegrain.models.ensemble.model import FeatureEnsemble
from stsfinegrain.models.ensemble.regressor import fit_regressor
from stsfinegrain.models.neural import inference, pretrained
from stsfinegrain.models.neural.features import ContextualFeatures, EntailmentFeatures
from stsfinegrain.models.neural.hub import pin
from stsfinegrain.scoring import model_files
from stsfinegrain.scoring.stored_values import decode, encode

TEXTS = [("Pada kiša.", "Danas ne pada sneg."), ("", "Da"), ("...", "!"), ("kiša " * 90, "sneg")]
NEURAL = ["contextual", "entailment"]


def prepared(texts):
    return Preprocessor().transform(texts)


@pytest.fixture
def feature_set(request):
    if request.param == "lexical":
        return LexicalFeatures()
    if request.param == "contextual":
        return ContextualFeatures(request.getfixturevalue("tiny_encoder"))
    return EntailmentFeatures(request.getfixturevalue("tiny_entailment"), states=True)


every_set = pytest.mark.parametrize("feature_set", ["lexical", *NEURAL], indirect=True)
neural_sets = pytest.mark.parametrize("feature_set", NEURAL, indirect=True)


@every_set
def test_columns_are_named_symmetric_and_free_of_the_batch(feature_set):
    found = feature_set.transform(prepared(TEXTS))
    assert found.shape == (len(TEXTS), len(set(feature_set.names)))
    assert np.isfinite(found).all()
    np.testing.assert_array_equal(feature_set.transform(prepared(p[::-1] for p in TEXTS)), found)
    alone = [feature_set.transform(prepared([pair]))[0] for pair in TEXTS]
    np.testing.assert_allclose(alone, found, atol=1e-4)


@every_set
def test_a_set_is_stored_and_pickled_whole(feature_set):
    pinned = feature_set.pinned()
    assert decode(encode(pinned, []), []) == pickle.loads(pickle.dumps(pinned)) == pinned


@every_set
def test_memory_does_not_grow_with_the_number_of_long_pairs(feature_set):
    def peak(count):
        pairs = prepared([(f"{n} " + "da " * 750, "ne " * 750) for n in range(count)])
        LexicalFeatures().extract(prepared(TEXTS))
        _ = pairs[0].a.vectors, pairs[0].a.rarities, pairs[0].a.classes
        tracemalloc.start()
        feature_set.extract(pairs)
        try:
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    feature_set.extract(prepared(TEXTS))  # opens the network
    assert peak(6) < 1.5 * peak(1)


@pytest.mark.parametrize(
    ("a", "b", "name"),
    [
        ("Pada kiša.", "Ne pada kiša.", "lone_negation_max"),
        ("Stiglo je 5 ljudi.", "Stiglo je 8 ljudi.", "other_numbers_min"),
        ("Danas je stigao Petar.", "Danas je stigao Nikola.", "other_names_min"),
        ("Pas juri mačku.", "Mačku juri pas.", "displacement_min"),
        ("Kupio je kola.", "Kupio je crvena kola.", "unmatched_adjectives_max"),
    ],
)
def test_a_lexical_column_is_what_its_name_says(a, b, name):
    table = PairFeatures().set_output(transform="pandas").fit_transform(prepared([(a, a), (a, b)]))
    assert table[name][0] == pytest.approx(0, abs=1e-6)
    assert table[name][1] > 0.05


def test_texts_that_an_encoder_cannot_tell_apart_have_cosines_of_one(tiny_encoder):
    features = ContextualFeatures(tiny_encoder)
    columns = [name.endswith("cosine_unmatched") for name in features.names]
    alike = [(f"{text} 👍", f"{text} 👎") for text in ("Da", "Odličan film", "Danas ne pada sneg")]
    np.testing.assert_array_equal(features.transform(prepared(alike))[:, columns], np.ones((3, 3)))
    different, wordless = features.transform(prepared([TEXTS[0], ("...", "!")]))[:, columns]
    assert (different < 1).all()
    assert (wordless == 0).all()


def test_entailment_columns_are_the_networks_own_probabilities(tiny_entailment):
    network, tokenizer = pretrained.load_network(tiny_entailment, head="own")
    a, b = TEXTS[0]
    inputs = tokenizer([a, b], [b, a], return_tensors="pt")
    chances = network(**inputs).logits.softmax(dim=1).detach().numpy()
    features = EntailmentFeatures(tiny_entailment)
    names = [name.rpartition(".")[2] for name in features.names]
    found = dict(zip(names, features.transform(prepared([(a, b)]))[0], strict=True))
    for place, label in network.config.id2label.items():
        for end, pick in (("min", min), ("max", max)):
            expected = pick(chances[:, place])
            assert found[f"{label.lower()}_probability_{end}"] == pytest.approx(expected, abs=1e-5)


def test_the_states_are_each_texts_mean_as_the_hypothesis(tiny_entailment):
    network, tokenizer = pretrained.load_network(tiny_entailment)
    means = [
        network(**tokenizer(a, b, return_tensors="pt"))[0][0, -1 - len(b) : -1].mean(0).detach()
        for a, b in (("da", "nije"), ("nije", "da"))
    ]
    (row,) = EntailmentFeatures(tiny_entailment, states=True).extract(prepared([("nije", "da")]))
    np.testing.assert_allclose(row.states, [*np.min(means, 0), *np.max(means, 0)], atol=1e-4)


@dataclass(frozen=True)
class Hidden(FeatureSet):
    """Only its states tell a pair's score."""

    names = ("constant",)

    def extract_batch(self, pairs):
        states = (np.full(40, 9.0 + pair.a.text.count("a")) for pair in pairs)
        return (FeatureRow(np.zeros(1), states=state) for state in states)


@pytest.mark.parametrize("forest_share", [0, 1])
def test_both_regressors_learn_from_states(forest_share):
    pairs, gold = prepared([("a" * (n % 6), "b") for n in range(60)]), np.arange(60.0) % 6
    settings = {"alpha": 0.01, "forest_share": forest_share, "seed": 0}
    regressor = fit_regressor([Hidden()], pairs[:48], gold[:48], **settings)
    assert regressor.predict(pairs[48:]) == pytest.approx(gold[48:], abs=0.2)


@given(st.integers(0, 60), st.integers(0, 60), st.integers(20, 50))
def test_windows_fit_the_limit_and_hold_every_piece(first, second, limit):
    sides = np.array([-1, *[0] * first, -1, *[1] * second, -1])
    ids = np.arange(len(sides))
    parts = inference.split(inference.Window({"ids": ids}, np.zeros((len(ids), 2)), sides), limit)
    assert {at for part in parts for at in part.inputs["ids"]} == set(ids)
    for part in parts:
        assert len(part.sides) <= limit
        assert (part.sides < 0).sum() == 3
        assert set(part.sides) == set(sides)


def test_a_long_text_is_read_as_its_windows_are(tiny_encoder):
    halves = ["da " * 60, "ne " * 60]
    whole, *parts = ContextualFeatures(tiny_encoder).encode(
        Preprocessor().sentences(["".join(halves), *halves])
    )
    np.testing.assert_allclose(whole[1], np.hstack([p[1] for p in parts]), atol=1e-5)
    np.testing.assert_allclose(whole[0], np.mean([p[0] for p in parts], 0), atol=1e-5)


@pytest.fixture
def read(monkeypatch):
    """The texts that reach a network."""
    seen, tokenize = [], inference.tokenize
    monkeypatch.setattr(
        inference, "tokenize", lambda *a, **k: seen.append(a[1:]) or tokenize(*a, **k)
    )
    return seen


def through_the_cache(feature_set, texts):
    feature_set.prepare(pairs := prepared(texts))
    return feature_set.transform(pairs)


@neural_sets
def test_only_what_the_cache_lacks_is_encoded(feature_set, read, private_cache):
    expected = feature_set.transform(prepared(TEXTS))
    assert not list(private_cache.rglob("*.npz"))  # scoring leaves nothing behind
    np.testing.assert_array_equal(through_the_cache(feature_set, TEXTS), expected)
    read.clear()
    np.testing.assert_array_equal(through_the_cache(feature_set, TEXTS), expected)
    assert not read

    empty, cut, flipped, absent, *_ = sorted(private_cache.rglob("*.npz"))
    empty.write_bytes(b"")
    cut.write_bytes(cut.read_bytes()[:-40])
    damaged = bytearray(flipped.read_bytes())
    damaged[damaged.index(b"\n", damaged.index(b"NUMPY") + 10) + 2] ^= 1
    flipped.write_bytes(damaged)
    absent.unlink()
    np.testing.assert_allclose(through_the_cache(feature_set, TEXTS), expected, atol=1e-4)
    assert len(read) == 4


def test_a_run_that_is_stopped_keeps_what_it_has_done(tiny_encoder, private_cache):
    def compute(missing):
        yield 1, [np.arange(3)]
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        inference.outputs_of(pin(tiny_encoder), ["a", "b"], compute, cached=True)
    ((found,),) = inference.outputs_of(pin(tiny_encoder), ["b"], compute, cached=True)
    assert found.tolist() == [0, 1, 2]


def test_the_cache_tells_networks_and_prefixes_apart(tiny_encoder, tiny_entailment):
    for settings in ([tiny_encoder], [tiny_encoder, "q: "], [tiny_entailment]):
        features = ContextualFeatures(*settings)
        expected = features.transform(prepared(TEXTS))
        np.testing.assert_array_equal(through_the_cache(features, TEXTS), expected)


def test_the_cache_keeps_to_its_size(tiny_encoder, private_cache, monkeypatch):
    monkeypatch.setattr(inference, "_MAX_BYTES", 20_000)
    through_the_cache(ContextualFeatures(tiny_encoder), load_corpus("sample").texts[:20])
    assert 10_000 < sum(file.stat().st_size for file in private_cache.rglob("*.npz")) <= 20_000


def test_a_cache_that_cannot_be_written_stops_nothing(tiny_encoder, tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    monkeypatch.setenv("STSFINEGRAIN_CACHE", str(tmp_path / "file"))
    with pytest.warns(StsWarning, match="cannot be kept"):
        assert len(through_the_cache(ContextualFeatures(tiny_encoder), TEXTS)) == len(TEXTS)


def test_a_worker_needs_no_network_for_prepared_pairs(quick_model, pairs, scores, monkeypatch):
    model = quick_model("frozen-ensemble")
    model.prepare(pairs)
    received = pickle.loads(pickle.dumps(pairs))
    expected = model.fit(pairs[:30], scores[:30]).predict(pairs[30:])
    monkeypatch.setattr("stsfinegrain.models.neural.hub._weights_checksum", None)
    monkeypatch.setattr(inference, "tokenize", None)
    found = model.fit(received[:30], scores[:30]).predict(received[30:])
    np.testing.assert_array_equal(found, expected)


@dataclass(frozen=True)
class Marks(FeatureSet):
    mark: str = "a"
    names = ("first", "second")

    def compute(self, pairs):
        return [(pair.a.text.count(self.mark), pair.b.text.count(self.mark)) for pair in pairs]


class Marked(FeatureEnsemble):
    def feature_sets(self):
        return [Marks("e")]


def test_a_users_set_is_symmetric_and_saved_once_registered(small_corpus, tmp_path, monkeypatch):
    monkeypatch.setitem(MODELS._registered, "marked", Marked)
    scorer, path = train("marked", small_corpus, folds=0), tmp_path / "model"
    with pytest.raises(InputError, match="register_feature_set"):
        scorer.save(path)
    with monkeypatch.context() as patch:
        patch.setitem(FEATURE_SETS._registered, "marks", Marks)
        scorer.save(path)
        found = Scorer.load(path).score([("e e e e", "b"), ("b", "e e e e"), ("c", "b")])
    assert found[:2] == pytest.approx([scorer.score([("e e e e", "b")])[0]] * 2)
    assert found[0] != pytest.approx(found[2])
    with pytest.raises(InputError, match="feature set 'marks'"):
        Scorer.load(path)


@pytest.mark.parametrize("rows", [[[1]], [[1, np.nan]]])
def test_a_set_that_gives_wrong_rows_is_named(rows, pairs, monkeypatch):
    monkeypatch.setattr(Marks, "compute", lambda self, pairs: rows)
    with pytest.raises(InputError, match="Marks must give"):
        Marks().transform(pairs[:1])


def test_a_pipeline_over_the_features_is_trained_and_saved(quick_model, small_corpus, tmp_path):
    pipeline = make_pipeline(PairFeatures(quick_model("frozen-ensemble")), Ridge())
    scorer, texts = train(pipeline, small_corpus, folds=0), load_corpus("sample").texts[50:55]
    scorer.save(tmp_path / "model")
    found = Scorer.load(tmp_path / "model").score(texts)
    assert found == pytest.approx(scorer.score(texts))
    assert np.ptp(found) > 0


@pytest.mark.parametrize("resource", ["VECTORS", "TAGGER"])
def test_a_model_refuses_other_bundled_resources(resource, formats, tmp_path, monkeypatch):
    (tmp_path / "other").write_text("other")
    monkeypatch.setattr(model_files, resource, tmp_path / "other")
    with pytest.raises(InputError, match=f"other bundled {resource.lower()}"):
        Scorer.load(formats / "model-v1.ensemble.sts")


@pytest.mark.usefixtures("tiny_encoder")  # which skips without the neural extra
def test_a_stored_frozen_ensemble_gives_its_scores(formats, monkeypatch):
    monkeypatch.chdir(formats / "model-v2.frozen-ensemble")  # it names its networks from there
    expected = json.loads(Path("scores.json").read_bytes())
    found = Scorer.load("model.sts").score(expected["texts"])
    assert found[:-1] == pytest.approx(expected["scores"][:-1], abs=1e-4)
    # The last pair repeats its words, and rounding decides which copy a word is matched to.
    assert found[-1] == pytest.approx(expected["scores"][-1], abs=0.01)
