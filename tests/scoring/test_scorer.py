import csv
import io
import json
import shutil
import zipfile
from collections import Counter, defaultdict
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.ensemble import RandomForestRegressor
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVR

from stsfinegrain import (
    InputError,
    Preprocessor,
    Scorer,
    Vectors,
    explain,
    load_corpus,
    similarity,
    train,
)
from stsfinegrain.scoring.scorer import canonical
from stsfinegrain.scoring.stored_values import decode, encode


@pytest.mark.parametrize(
    "typed",
    [
        "Ђоковић је победио у четвртфиналу",
        "Djokovic je pobedio u cetvrtfinalu!",
        "DOKOVIC JE POBEDIO U CETVRTFINALU",
    ],
)
def test_the_same_sentence_scores_5_however_it_is_typed(typed):
    assert similarity("Đoković je pobedio u četvrtfinalu.", typed) == 5


def test_diacritics_and_script_do_not_move_a_score():
    other = "Srpski teniser je prošao u polufinale."
    typings = [
        "Đoković je dobio četvrtfinale.",
        "Djokovic je dobio cetvrtfinale.",
        "Ђоковић је добио четвртфинале.",
    ]
    assert len({similarity(text, other) for text in typings}) == 1


@pytest.mark.parametrize("texts", [("Košta 100 €", "Košta 100 $"), ("Biće -5", "Biće 5")])
def test_another_symbol_is_another_sentence(texts):
    a, b = Preprocessor().sentences(texts)
    assert canonical(a) != canonical(b)


def test_train_takes_a_scale_and_spares_its_corpus(cli, small_corpus, tmp_path):
    corpus = shutil.copy(small_corpus, tmp_path)
    arguments = "train", "--model", "joint", "--corpus", corpus, "--output"
    assert "itself an input" in cli(*arguments, corpus).err
    cli(*arguments, tmp_path / "model", "--scale", 0, 7)
    assert Scorer.load(tmp_path / "model").score([("a", "a")]) == 7


def test_counters_stay_counters():
    counts, lists = decode(encode([Counter("aab"), defaultdict(list)], []), [])
    assert (counts["a"], counts["z"], lists["z"]) == (2, 0, [])


def test_unrelated_texts_score_under_1():
    short = [("Pao dinar", "Sneg u Nišu"), ("Volim picu.", "Sutra imam ispit."), ("...", "Kiša")]
    sample = load_corpus("sample")
    texts = short + [
        pair for pair, gold in zip(sample.texts, sample.scores, strict=True) if gold == 0
    ]
    assert Scorer.default().score(texts).max() < 1


@pytest.mark.parametrize(("name", "line"), [("general", 3), ("ensemble", 2.5)])
def test_a_paraphrase_scores_above_a_related_text(name, line):
    others = [
        "Cena goriva je ponovo porasla.",
        "Gorivo se prevozi cisternama.",
        "Deca uče da plivaju.",
    ]
    close, related, unrelated = Scorer.bundled(name).score(
        ("Gorivo je ponovo poskupelo.", b) for b in others
    )
    assert close > line > related > unrelated


@given(st.text(max_size=30), st.text("abcč šљ1-.", max_size=30))
def test_any_two_texts_get_one_score_in_either_order(a, b):
    assert 0 <= similarity(a, b) == similarity(b, a) <= 5


def test_explain_accounts_for_every_word(cli):
    texts = "Vlada je usvojila budžet.", "Буџет владе касни"
    found = explain(*texts)
    first, second, _ = zip(*found.matches, strict=True)
    assert sorted([*first, *found.unmatched_a]) == ["budžet", "je", "usvojila", "vlada"]
    assert sorted([*second, *found.unmatched_b]) == ["budžet", "kasni", "vlade"]
    strong = [match[:2] for match in found.matches if match.strength > 0.6]
    assert strong == [("vlada", "vlade"), ("budžet", "budžet")]
    assert cli("explain", *texts, "--format", "json").json["score"] == similarity(*texts)
    assert explain("Sto ljudi kuca", "Sneg").unmatched_a == ["sto", "ljudi", "kuca"]
    assert "nothing to explain" in cli("explain", *texts, "--model", "joint").err


def test_a_raw_score_is_laid_on_the_corpus_scale(tmp_path):
    rows = ["0\ta b\tc d", "50\ta b\ta d", "100\ta b\tb a"]
    (tmp_path / "c.tsv").write_text("\n".join(rows))
    scorer = train("word-overlap", tmp_path / "c.tsv")
    assert scorer.score([("x y z w", "x q r s"), ("x", "X")]) == pytest.approx([25, 100])


def test_a_file_keeps_its_other_columns(cli, tmp_path):
    source = tmp_path / "in.csv"
    source.write_text(
        'id,text1,note,text2\n7,Kiša,"a,\tb",Киша\n8,Sneg,=1+1,Pao dinar\n', encoding="utf-8"
    )
    assert cli("score", "--input", source, "--output", tmp_path / "out.csv").status == 0
    header, same, other = csv.reader(
        io.StringIO((tmp_path / "out.csv").read_text(encoding="utf-8"))
    )
    assert header == ["id", "text1", "note", "text2", "similarity"]
    assert (same, other[2]) == (["7", "Kiša", "a,\tb", "Киша", "5.00"], "'=1+1")
    assert cli("score", "--input", source, "--format", "json").json["scores"][0] == 5
    assert "line 2: a cell has a tab" in cli("score", "--input", source, "--format", "table").err


def test_a_bad_line_leaves_no_output_file(cli, tmp_path):
    (tmp_path / "in.tsv").write_text(
        "kiša\tsneg\n" * 1500 + "kiša\tsneg\tled\tgrad\n", encoding="utf-8"
    )
    run = cli("score", "--input", tmp_path / "in.tsv", "--output", tmp_path / "out.tsv")
    assert "line 1501" in run.err
    assert [path.name for path in tmp_path.iterdir()] == ["in.tsv"]


@pytest.mark.parametrize(
    "arguments", [["a"], ["a", " "], ["a", "b", "--model", "absent"], ["a " * 2001, "b"]]
)
def test_a_mistake_gives_status_2(arguments, cli):
    run = cli("score", *arguments)
    assert (run.status, run.out) == (2, "")


def test_changed_vectors_are_refused_and_moved_ones_found(cli, small_corpus, tmp_path):
    vectors, model = tmp_path / "v.vec", tmp_path / "model"
    vectors.write_text("je 1 2\nu 2 1\n")
    cli(
        "train",
        "--model",
        "joint",
        "--corpus",
        small_corpus,
        "--vectors",
        vectors,
        "--output",
        model,
    )
    arguments = "score", "Kiša je tu", "Sneg u Nišu", "--model", model
    before, copy = cli(*arguments).out, shutil.copy(vectors, tmp_path / "copy.vec")
    vectors.write_text("je 1 3\nu 2 1\n")
    assert "v.vec has changed" in cli(*arguments).err
    assert cli(*arguments, "--vectors", copy).out == before != ""


def test_vectors_held_in_memory_go_into_the_file(small_corpus, tmp_path):
    preprocessor = Preprocessor("lemmagen", vectors=Vectors(["je", "u"], [[1, 2], [2, 1]]))
    with pytest.warns(match="Low coverage"):
        scorer = train("joint", small_corpus, preprocessor)
    scorer.save(tmp_path / "model")
    texts = [("Kiša je tu", "Kiše u Nišu")]
    assert Scorer.load(tmp_path / "model").score(texts) == scorer.score(texts)


def test_damage_anywhere_is_an_error_or_harmless(small_corpus, tmp_path):
    scorer, path, texts = (
        train("post-stss", small_corpus),
        tmp_path / "model",
        [("Kiša pada", "Pada sneg")],
    )
    scorer.save(path)
    whole, expected, refused = path.read_bytes(), scorer.score(texts), 0
    for at in range(0, len(whole), 17):
        for content in (whole[:at], whole[:at] + bytes([whole[at] ^ 255]) + whole[at + 1 :]):
            path.write_bytes(content)
            try:
                assert Scorer.load(path).score(texts) == expected
            except InputError as error:
                refused += "damaged" in str(error)
    assert refused > 1.5 * len(whole) / 17


def test_the_fingerprint_is_stored_and_a_private_model_stays_private(small_corpus, tmp_path):
    plain = train("word-overlap", small_corpus, folds=0)
    replace(plain, corpus_fingerprint="abc", withhold=0o077).save(tmp_path / "model")
    loaded = Scorer.load(tmp_path / "model")
    loaded.save(tmp_path / "copy")
    assert (loaded.corpus_fingerprint, loaded.signature) == ("abc", plain.signature)
    assert {path.stat().st_mode & 0o777 for path in tmp_path.iterdir()} == {0o600}


@pytest.mark.parametrize(
    ("name", "signature"),
    [("general", "12dffbef7c87"), ("accurate", "b5da18f93a3f"), ("ensemble", "b431a28d58bb")],
)
def test_a_bundled_scorer_has_the_signature_that_stored_indexes_name(name, signature):
    assert Scorer.bundled(name).signature == signature


def test_a_newer_file_asks_for_an_upgrade(tmp_path):
    with zipfile.ZipFile(tmp_path / "model", "w") as file:
        file.writestr("model.json", json.dumps({"format": "stsfinegrain-model", "version": 9}))
    with pytest.raises(InputError, match=r"version 9.*Upgrade"):
        Scorer.load(tmp_path / "model")


@pytest.mark.parametrize("last", [SVR(), RandomForestRegressor(3)])
def test_scikit_learn_estimators_survive_as_json_and_arrays(last):
    texts, arrays = ["aa bb", "bb cc", "cc dd", "aa dd"], []
    fitted = make_pipeline(TfidfVectorizer(), last).fit(texts, [0, 1, 2, 3])
    rebuilt = decode(json.loads(json.dumps(encode(fitted, arrays))), arrays)
    np.testing.assert_array_equal(rebuilt.predict(texts), fitted.predict(texts))


def test_no_other_class_is_saved_or_built():
    with pytest.raises(InputError, match="cannot be saved"):
        encode(io.StringIO(), [])
    with pytest.raises(ValueError, match="content is not valid"):
        decode({"sklearn": ["pathlib", "Path", None, None]}, [])


def test_rows_are_scored_by_their_values_and_a_missing_text_gets_nan():
    rows = [
        {"id": 1, "text1": "Kiša pada", "text2": "Киша пада"},
        {"id": 2, "text1": "Kiša pada", "text2": None},
    ]
    for data in (rows, pd.DataFrame(rows, index=[7, 3])):
        with pytest.warns(match="1 of 2 pairs lack a text"):
            np.testing.assert_array_equal(Scorer.default().score(data), [5, np.nan])


def test_only_a_scorer_with_an_encoder_embeds():
    scorer = Scorer.bundled("ensemble")
    assert not scorer.can_embed
    with pytest.raises(InputError, match="no encoder"):
        scorer.embed(["Kiša"])
