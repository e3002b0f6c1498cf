"""The bundled `general` scorer keeps its promises."""

import json
import pickle
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stsfinegrain import Index, Scorer, StsWarning, explain, load_corpus, similarity
from stsfinegrain.models.general import model
from stsfinegrain.models.neural import hub
from stsfinegrain.models.neural.features import ContextualFeatures


@pytest.fixture(scope="module")
def texts():
    return load_corpus("sample").texts[:40]


def fresh():
    """A copy that remembers no encoding."""
    scorer = Scorer.bundled("general")
    return pickle.loads(pickle.dumps(replace(scorer, predictor=replace(scorer.predictor))))


def test_it_is_the_default_and_free_of_non_commercial_terms(cli):
    assert Scorer.default() is Scorer.bundled("general")
    run = cli("score", "Pada kiša", "Kiša lije", "--format", "json")
    assert (run.json["scores"], run.err) == ([similarity("Pada kiša", "Kiša lije")], "")


def test_a_score_depends_on_no_batch_order_or_thread(texts, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "3")
    together = fresh().score(texts).tolist()
    scorer = fresh()
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda pair: scorer.score([pair[::-1]])[0], texts))
    monkeypatch.setattr(model, "_WORDS_PER_BATCH", 50)
    assert together == alone == scorer.score(texts).tolist()


def test_large_pairs_are_compared_one_at_a_time_with_the_same_scores(texts, monkeypatch):
    wanted = Scorer.default().score(texts)
    monkeypatch.setattr(model, "_CELLS_PER_THREAD", 1)
    monkeypatch.setattr(model, "in_threads", None)
    assert Scorer.default().score(texts).tolist() == wanted.tolist()


def test_a_saved_copy_gives_the_same_scores(texts, tmp_path):
    Scorer.default().save(tmp_path / "copy.sts")
    copy = Scorer.load(tmp_path / "copy.sts")
    assert copy.signature == Scorer.default().signature
    assert copy.score(texts).tolist() == Scorer.default().score(texts).tolist()


def test_a_repeated_text_is_encoded_once():
    scorer = fresh()
    for _ in range(2):
        scorer.score([("Pada kiša", other) for other in ("Sneg", "Led", "PADA KISA danas")])
    assert scorer.predictor.encoder._encode_window.cache_info().misses == 4


@given(
    st.lists(st.sampled_from(["a", "kiša", "prestolonaslednikovica", "你好", "5"]), max_size=300)
)
def test_windows_hold_every_word_in_order(words):
    encoder = Scorer.default().predictor.encoder
    windows = encoder._windows(tuple(words))
    assert [word for window in windows for word in window] == words
    assert all(0 < sum(len(encoder.pieces(w)) for w in window) <= 138 for window in windows)


def test_the_end_of_a_long_text_is_read(texts):
    start = " ".join(a for a, _ in texts)
    endings = "Cena goriva je porasla.", "Gorivo je poskupelo.", "Deca uče da plivaju."
    first, same, other = Scorer.default().embed([f"{start} {ending}" for ending in endings])
    assert first @ same > first @ other


def test_vectors_have_unit_length_unless_there_is_no_word():
    vectors = Scorer.default().embed(["Pada kiša", "?!", None, "Пада киша!"])
    assert np.linalg.norm(vectors, axis=1) == pytest.approx([1, 0, 0, 1], abs=1e-6)
    assert vectors[0].tolist() == vectors[3].tolist()
    assert Scorer.default().embed([]).shape == (0, vectors.shape[1])


@pytest.mark.parametrize(
    ("a", "b"),
    [("你好世界", "再见朋友"), ("https://primer.rs/vest/1041", "https://primer.rs/vest/1042")],
)
def test_words_that_it_cannot_read_are_not_taken_for_alike(a, b):
    assert similarity(a, b) == 0
    assert similarity(a, a) == 5


def test_explain_names_what_the_scorer_found():
    (opposite,) = explain("Vrata su otvorena.", "Vrata su zatvorena.").conflicts
    assert opposite == ("opposites", "otvorena", "zatvorena", "scorer")
    swapped = explain("Marko duguje novac Jovanu.", "Jovan duguje novac Marku.").conflicts
    assert [conflict.kind for conflict in swapped] == ["roles"]
    assert explain("Vrata su otvorena.", "Otvorena su vrata.").conflicts == []


def test_scoring_imports_no_heavy_library():
    code = (
        "import sys, stsfinegrain; stsfinegrain.similarity('Pada kiša', 'Kiša lije');"
        "print(*sys.modules.keys() & {'torch', 'transformers', 'sklearn', 'numba', 'pandas'})"
    )
    assert subprocess.check_output([sys.executable, "-c", code]).split() == []


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Sto je broj 12.", "Sto je broj 12"),
        ("Fali mi vitamin B.", "Fali mi vitamin B"),
        ("Voz Niš-Pirot kasni", "Voz Niš – Pirot kasni"),
        ("<p>Te&scaron;ka **odluka**</p>", "Teška odluka"),
        ("Rok je 3.4.2026.", "Rok je 3. 4. 2026."),
        ("Kirija je 42.000 dinara", "Kirija je 42 000 dinara"),
        ("Нови Wиндоwс", "Novi Windows"),
        ("Shta kazhe uchitelj?", "Šta kaže učitelj?"),
    ],
)
def test_another_way_of_typing_moves_no_score(a, b):
    assert similarity(a, b) == 5
    assert similarity(a, "Ovo je druga vest") == similarity(b, "Ovo je druga vest")


@pytest.mark.parametrize(
    ("a", "b"),
    [("Napolju je –3", "Napolju je 3"), ("Hotel 👍", "Hotel 👎"), ("Grupa B-", "Grupa B+")],
)
def test_a_sign_or_an_emoji_counts(a, b):
    assert similarity(a, b) < 5


def test_capitals_move_no_score():
    text, other = "Opština gradi novi vrtić.", "Niče još jedno obdanište."
    assert similarity(text.upper(), other) == similarity(text, other)


def test_the_scale_means_what_the_docs_say():
    task = load_corpus("contrasts")
    scores = Scorer.default().score(task.texts)
    anchors = [a for a, _ in task.texts[::2]]
    unrelated = Scorer.default().score(zip(anchors, anchors[137:], strict=False))
    assert scores[task.scores == 1].mean() >= 3.8  # they are in wholly other words
    assert scores[task.scores == 0].mean() <= 2.5
    assert (scores[task.scores == 0] >= 4).mean() <= 0.05
    assert unrelated.mean() < 1
    assert similarity("a", "b") < 1.5


@pytest.mark.parametrize("size", [1, 5, 25, 70])
def test_unrelated_texts_stay_low_and_translations_high_at_every_length(size, data_dir):
    def passages(name):
        lines = (data_dir / "training" / "flores" / name).read_text("utf-8").splitlines()
        return [" ".join(lines[at : at + size]) for at in range(0, 900, max(30, 3 * size))]

    serbian, croatian = passages("srp_Cyrl.devtest"), passages("hrv_Latn.devtest")
    assert Scorer.default().score(zip(serbian, croatian, strict=True)).mean() > 4.3
    assert Scorer.default().score(pairwise(serbian)).mean() < 1


@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("Deca pevaju lepu pesmu.", "Djeca pjevaju lijepu pjesmu."),
        ("Gde je rešenje od ponedeljka?", "Gdje je rješenje od ponedjeljka?"),
        ("Hteo je ceo deo", "Htio je cio dio"),
    ],
)
def test_ekavian_and_ijekavian_are_one_text(a, b):
    assert similarity(a, b) == 5


def test_a_rare_word_is_not_taken_for_a_typo_of_a_common_one():
    assert similarity("Deda je celo veče zevao", "Deda je celo veče pevao") < 4.8


def test_one_typo_costs_little():
    text = "Molim vas da mi pošaljete račun za struju"
    typos = [text.replace("pošaljete", "pošaljtee"), text.replace("struju", "strju")]
    assert Scorer.default().score((text, typo) for typo in typos).min() >= 4.8
    assert similarity("lozinka", "lozinak") >= 4.8


@pytest.mark.parametrize(
    ("a", "b"),
    [("Spavačica je čista", "Spavaćica je čista"), ("Uplata je legla?", "Uplata je legla.")],
)
def test_a_mark_that_both_wrote_makes_another_text(a, b):
    assert similarity(a, b) < 4
    assert similarity(a.rstrip("?").replace("č", "c"), b) == 5


def test_a_matrix_has_every_pair_s_score():
    scorer, first, second = (
        Scorer.default(),
        ["Pada kiša", "", "Sneg"],
        ["Kiša lije", "Sneg", "Pada kiša"],
    )
    plain = [[similarity(a, b) if a else np.nan for b in second] for a in first]
    np.testing.assert_array_equal(scorer.matrix(first, second), plain)
    assert scorer.matrix([], second).shape == (0, 3)


def test_the_general_of_version_1_1_keeps_its_scores_and_its_index(formats):
    stored = json.loads((formats / "model-v2.general.json").read_text("utf-8"))
    old = Scorer.load(formats / "model-v2.general.sts")
    assert old.signature == stored["signature"]
    assert old.score(stored["pairs"]) == pytest.approx(stored["scores"], abs=0.1)
    with pytest.warns(StsWarning, match="another release's general"):
        renewed = Index.load(formats / "index-v1.general.stsindex")
    for index in (renewed, Index.load(formats / "index-v1.general.stsindex", scorer=old)):
        index.add(
            [{"naslov": "Novo pitanje", "pitanje": "Gde je šalter?", "id": "009"}], column="pitanje"
        )
        index.remove("007", key="id")
        assert [hit.fields["id"] for hit in index.query("cena dostave")] == ["008", "009"]


def test_an_index_of_version_2_remembers_its_column_and_key(formats):
    index = Index.load(formats / "index-v2.general.stsindex")
    index.add([{"naslov": "Prijava na nalog", "pitanje": "Gde je šalter?", "id": "007"}])
    hits = index.query("cena dostave")
    assert [(hit.fields["id"], hit.text) for hit in hits] == [
        ("008", "Koliko košta dostava?"),
        ("007", "Gde je šalter?"),
    ]


def test_accurate_is_general_with_a_head_over_three_pinned_networks():
    general, accurate = (Scorer.bundled(name).predictor for name in ("general", "accurate"))
    networks = accurate.head.feature_sets
    assert accurate.encoder is general.encoder
    assert [part.encoder.revision for part in networks] == [
        hub.REVISIONS[name] for name in (hub.MINILM, hub.LABSE, hub.ENTAILMENT)
    ]
    more = sum(len(part.names) for part in networks)
    assert len(accurate.head.weights) == len(general.head.weights) + more


def test_a_head_over_another_network_is_symmetric_and_can_be_saved(tiny_encoder, texts, tmp_path):
    scorer, features = Scorer.default(), ContextualFeatures(str(tiny_encoder)).pinned()
    head = scorer.predictor.head
    weights = np.pad(head.weights, (0, len(features.names)))
    hidden = np.pad(head.hidden_weights, [(0, 0), (0, len(features.names))], constant_values=0.001)
    head = replace(head, weights=weights, hidden_weights=hidden, feature_sets=(features,))
    larger = replace(scorer, predictor=replace(scorer.predictor, head=head))
    larger.save(tmp_path / "larger.sts")
    swapped = Scorer.load(tmp_path / "larger.sts").score(pair[::-1] for pair in texts[:5])
    assert swapped.tolist() == larger.score(texts[:5]).tolist() != scorer.score(texts[:5]).tolist()


@pytest.mark.parametrize(
    ("a", "b"),
    [("Sačekaj me.", "Sačkeaj me."), ("Dobio je temperaturu", "Dobio je trmperaturu")],
)
def test_a_typo_in_a_short_text_costs_little_too(a, b):
    assert 4.5 < similarity(a, b) < 5


def test_a_word_after_a_number_is_no_other_unit_in_ijekavian_or_with_a_typo():
    assert similarity("Zauzeo je 3. mesto", "Zauzeo je 3. mjesto") == 5
    assert similarity("Plaća 900 mesečno", "Plaća 900 mesrčno") > 4.5
