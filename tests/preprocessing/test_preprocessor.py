import math
import pickle

import numpy as np
import pytest
from sklearn.base import clone

from stsfinegrain import (
    Frequencies,
    InputError,
    Preprocessor,
    StsWarning,
    Vectors,
    make_model,
    per_pair,
)
from stsfinegrain.preprocessing.pairs import coverage, open_resources


def one(a, b="x", **options):
    return Preprocessor(**options).transform([(a, b)])[0]


@pytest.mark.parametrize(
    ("typed", "clean"),
    [
        ("ЉУБАВ И ЏЕП", "Ljubav i džep"),
        ("\u01c9ubav", "ljubav"),
        ("Beogr\u0430d", "Beograd"),
        ("\u00d0okovic\u0301", "Đoković"),
        ("pa\u200bda\u00a0kiša", "pada kiša"),
    ],
)
def test_other_ways_of_typing_overlap_fully(typed, clean):
    assert make_model("word-overlap").similarity(one(typed, clean, normalizer="none")) == 1


def test_diacritics_count_unless_they_are_folded():
    texts = "Djokovic je pobedio u cetvrtfinalu", "Đoković je pobedio u četvrtfinalu"
    assert make_model("word-overlap").similarity(one(*texts, normalizer="none")) == 0.6
    assert make_model("word-overlap").similarity(one(*texts, fold_diacritics=True)) == 1


def test_tags_go_with_the_words_once_punctuation_is_dropped():
    assert one("Vlada, međutim, radi.").a.tags == ("Nc", "Rg", "Vm")


def test_an_unlisted_word_borrows_a_vector_and_gets_the_floor_frequency():
    sentence = one("predsednikovoga qqxz").a
    assert sentence.vectors.any(axis=1).tolist() == [True, False]
    assert sentence.rarities[1] == pytest.approx(math.log(3e-7) / math.log(1 / 470e6))


@pytest.mark.parametrize(
    ("keyed_by", "count", "vector"), [("surface", 20, 1), ("normalized", 5, 2)]
)
def test_own_resources_are_keyed_as_the_user_says(keyed_by, count, vector):
    resources = {
        "frequencies": Frequencies({"Kiša": 10, "кише": 5, "kiš": 5}, total=1000),
        "vectors": Vectors(["КИША", "kiš"], [[1], [2]]),
    }
    sentence = one("Kiša qqq", **resources, keyed_by=keyed_by).a
    assert sentence.rarities == pytest.approx([math.log(count / 1000) / math.log(1 / 1000), 1])
    assert sentence.vectors.tolist() == [[vector], [0]]


def test_a_large_file_of_vectors_gives_what_a_small_one_does(tmp_path, monkeypatch):
    (tmp_path / "v.vec").write_text("sneg 3 4\nКиша 1 2\n", encoding="utf-8")
    monkeypatch.setattr("stsfinegrain.preprocessing.resources._BYTES_KEPT_WHOLE", 0)
    preprocessor = Preprocessor(vectors=tmp_path / "v.vec")
    for text, expected in [("kiša lije", [[1, 2], [0, 0]]), ("sneg", [[3, 4]]), ("kiša", [[1, 2]])]:
        assert preprocessor.sentences([text])[0].vectors.tolist() == expected


def test_low_coverage_is_a_warning():
    pairs = [one("pada kiša", "pada sneg", vectors=Vectors(["sneg"], [[1]]))]
    assert coverage(pairs) == {}
    with pytest.warns(StsWarning, match="vectors know only 25%.*`keyed_by=`"):
        open_resources(pairs)
        shares = coverage(pairs)
    assert shares == {"vectors": 0.25, "frequencies": 1}


def test_resources_open_when_needed_and_once_for_all_clones(tmp_path, monkeypatch):
    (tmp_path / "v.vec").write_text("a 1 2\n")
    loads, load = [], Vectors.load
    monkeypatch.setattr(Vectors, "load", lambda path: loads.append(path) or load(path))
    original = Preprocessor(vectors=tmp_path / "v.vec")
    found = [clone(original).transform([("a", "b")])[0] for _ in range(2)]
    assert loads == []
    assert [pair.a.vectors.tolist() for pair in found] == [[[1, 2]]] * 2
    assert len(loads) == 1


def test_an_edited_file_is_read_again(tmp_path):
    preprocessor = Preprocessor(vectors=tmp_path / "v.vec")
    for value in (1, 22):
        (tmp_path / "v.vec").write_text(f"a {value} 0\n")
        assert preprocessor.transform([("a", "b")])[0].a.vectors[0, 0] == value


def test_pickled_pairs_need_no_files_and_keep_their_errors_for_whoever_asks(tmp_path):
    (tmp_path / "v.vec").write_text("rain 1 2\n")
    sent = pickle.dumps(one("Rain falls", vectors=tmp_path / "v.vec", language="en"))
    (tmp_path / "v.vec").unlink()
    received = pickle.loads(sent).a
    assert (received.tokens, received.vectors[0, 1]) == (("rain", "fall"), 2)
    with pytest.raises(InputError, match="Serbian only"):
        _ = received.tags


def test_per_pair_work_is_done_once(pairs):
    calls = []
    counted = per_pair(lambda pair: calls.append(pair) or len(pair.a))
    assert [counted(p) for p in pairs[[0, 1, 0]]] == [len(pairs[i].a) for i in (0, 1, 0)]
    assert len(calls) == 2


def test_shared_arrays_cannot_be_written(pairs):
    with pytest.raises(ValueError, match="read-only"):
        pairs[0].a.classes[0] = 1
    pairs[0].a.rarities[:] = 7
    assert np.max(pairs[0].a.rarities) <= 1


@pytest.mark.parametrize(
    ("tags", "message"),
    [
        ("Nc\tNc\n", "line 1: the first sentence has 2 tokens but 1 tags"),
        ("Vm Nc\tNc\nNc\tNc\n", "line 2: the file has tags for 2 pairs, and the corpus has 1"),
        ("Vm Nc Nc\n", "line 1: put a tab"),
    ],
)
def test_tags_that_do_not_fit_name_their_line(tags, message, tmp_path):
    (tmp_path / "tags").write_text(tags)
    with pytest.raises(InputError, match=message):
        one("Pada kiša.", tags=tmp_path / "tags")


def test_tags_of_another_tag_set_are_a_warning(tmp_path):
    (tmp_path / "tags").write_text('"VERB NOUN"\t"Nc"\n')
    pair = one("Pada kiša.", tags=tmp_path / "tags")
    with pytest.warns(StsWarning, match="such as 'NOUN'"):
        assert pair.b.classes.tolist() == [0]


def conllu(path, *sentences):
    rows = (
        "".join(
            f"{n}\t{w}\t{lemma}\t_\t{tag}\t_\t_\t_\t_\t_\n"
            for n, (w, lemma, tag) in enumerate(map(str.split, s), 1)
        )
        for s in sentences
    )
    path.write_text("\n".join(rows), encoding="utf-8")
    return path


def test_conllu_is_lined_up_whatever_its_own_tokens(tmp_path):
    first = ["Људи човек Ncmpn", "SAD SAD Npmsn", "- - Z", "a a X"]
    path = conllu(tmp_path / "c", first, ["ma _ Qo", ". . Z"], ["Kiše kiša Ncfpn"])
    pair = one("Ljudi SAD-a. Ma!", "Kiše", conllu=path)
    assert (pair.a.tokens, pair.b.tokens) == (("čovek", "sad-a", "ma"), ("kiša",))
    assert pair.a.tags == ("Ncmpn", "Npmsn", "Qo")
    assert one("Ljudi SAD-a. Ma!", "Kiše", conllu=path, normalizer="none").b.tokens == ("kiše",)
    with pytest.raises(InputError, match="line 9: 'Kiše' where pair 1 has 'sneg'"):
        one("Ljudi SAD-a. Ma!", "Sneg", conllu=path)


def test_conllu_without_lemmas_gives_its_tags_and_leaves_the_stemmer_on(tmp_path):
    path = conllu(tmp_path / "c", ["Kiše _ Rg", ". . Z"], ["Padaju _ Vm"])
    with pytest.warns(StsWarning, match="has no lemmas .* is snowball"):
        pair = one("Kiše.", "Padaju", conllu=path)
    assert (pair.a.tokens, pair.b.tokens, pair.a.tags) == (("kiš",), ("pada",), ("Rg",))
    assert pair.a.batch.description["normalizer"] == "snowball"
    with pytest.raises(InputError, match="has no lemmas"):
        one("Kiše.", "Padaju", conllu=path, normalizer="conllu")

    path = conllu(tmp_path / "half", ["Kiše kiša Nc"], ["Padaju _ Vm"])
    with pytest.warns(StsWarning, match="1 of 2 words have no lemma"):
        assert one("Kiše", "Padaju", conllu=path).b.tokens == ("padaju",)


@pytest.mark.parametrize("texts", [["ab", "cd"], [("a", None)], [("a", "b", "c")]])
def test_what_is_not_pairs_of_texts_is_refused(texts):
    with pytest.raises(InputError, match="Pair 1 is"):
        Preprocessor().transform(texts)


def test_a_dict_row_gives_its_values_and_not_its_keys():
    (pair,) = Preprocessor().transform([{"sentence1": "Kiša", "sentence2": "Sneg"}])
    assert (pair.a.given, pair.b.given) == ("Kiša", "Sneg")


@pytest.mark.parametrize("method", [Preprocessor.sentences, Preprocessor.tokenize])
def test_one_string_is_not_read_as_a_text_for_each_letter(method):
    with pytest.raises(InputError, match="as a list"):
        method(Preprocessor(), "Pada kiša.")
