import io
import json
import os
import subprocess
import sys
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stsfinegrain import Index, InputError, Scorer, StsWarning, dedupe
from stsfinegrain.search.neighbours import Features, Neighbours

FAQ = ["Kako da promenim lozinku?", "Kada radi šalter?", "Koliko košta dostava?"]


def summary(hits):
    return [(hit.position, hit.score) for hit in hits]


def rewrite(path, name, change):
    with zipfile.ZipFile(path) as file:
        members = {member: file.read(member) for member in file.namelist()}
    with zipfile.ZipFile(path, "w") as file:
        for member, content in members.items():
            file.writestr(member, change(content) if member == name else content)


def with_json(change):
    def edit(content):
        document = json.loads(content)
        change(document)
        return json.dumps(document)

    return edit


@pytest.mark.parametrize("embeds", [False, True])
def test_the_hits_are_those_of_ranking_every_text(stand_in, filler, embeds):
    scorer = stand_in(embeds)
    index = Index(filler, scorer=scorer)
    queries = [" ".join(a.split()[:3] + b.split()[:2]) for a, b in zip(filler, filler[150:158])]  # noqa: B905
    found = list(index.query_all(queries, top=2))
    assert scorer.predictor.n_scored < len(queries) * len(filler) / 2
    for query, hits in zip(queries, found, strict=True):
        assert hits == index.query(query, top=len(filler))[:2]
        assert [hit.score for hit in hits] == [*scorer.score([(query, hit.text) for hit in hits])]


def test_the_neighbours_are_those_of_plain_cosines(stand_in, filler):
    scorer = stand_in()
    features = Features.of(filler, scorer)
    cosines = (features.words @ features.words.T).toarray()
    for row, found in zip(
        cosines, Neighbours(features).nearest(features, 4, (0, 1, 0)), strict=True
    ):
        assert row[list(found)] == pytest.approx(np.sort(row)[::-1][:4], abs=1e-6)


def test_vectors_find_a_text_that_shares_no_word(stand_in, filler):
    texts = [*filler, "doktor bolestan", *["?" * n for n in range(1, 150)]]
    assert Index(texts, scorer=stand_in()).query("lekar oboleo") == []
    assert summary(Index(texts, scorer=stand_in(True)).query("lekar oboleo", top=1)) == [(300, 5)]


def test_a_copy_is_found_among_many_texts_with_the_same_rare_words(stand_in):
    small = ["i", "u", "je", "da", "se", "na", "za"]
    texts = [f"{a} {b} {c} {a} kajsija" for a in small for b in small for c in small]
    texts.insert(170, "od kajsija")
    index = Index(texts, scorer=stand_in())
    assert summary(index.query("Од кајсија!", top=1)) == [(170, 5)]


def test_a_threshold_can_leave_no_match():
    index = Index(FAQ)
    assert index.query("Sutra pada sneg.", threshold=2.5) == []
    assert [hit.text for hit in index.query("promena lozinke", threshold=2.5)] == FAQ[:1]
    assert index.query(" ") == Index().query("lozinka") == []


def test_rows_keep_their_labels_and_other_columns(stand_in, tmp_path):
    columns = {
        "id": ["007", "008", "009"],
        "text": ["Pao dinar", None, "Pao dinar"],
        "n": [1, 2, 3],
    }
    frame = pd.DataFrame(columns, index=["a", "b", pd.Timestamp("2024-01-02")])
    with pytest.warns(StsWarning, match="1 of 3 rows have no text"):
        index = Index(frame, scorer=stand_in())
    first, last = index.query("pao dinar")
    assert (first.position, first.label, first.fields) == (0, "a", {"id": "007", "n": 1})
    assert (last.position, last.label) == (2, frame.index[2])
    index.save(tmp_path / "i")
    hits = Index.load(tmp_path / "i", scorer=stand_in()).query("pao dinar")
    assert hits[0] == first
    assert hits[1].label == "2024-01-02 00:00:00"


@pytest.mark.parametrize("embeds", [False, True])
def test_saving_and_adding_give_what_indexing_at_once_gives(stand_in, filler, embeds, tmp_path):
    texts, scorer = [*filler, "", filler[0], "\ud800 x"], stand_in(embeds)
    Index(texts[:120], scorer=scorer).save(tmp_path / "i")
    grown = Index.load(tmp_path / "i", scorer=scorer)
    assert grown.query(texts[200], threshold=4) == []
    grown.add(texts[120:])
    grown.save(tmp_path / "i")
    queries = [text[:25] for text in texts[::30]]
    expected = list(map(summary, Index(texts, scorer=scorer).query_all(queries)))
    for index in (grown, Index.load(tmp_path / "i", scorer=scorer)):
        assert len(index) == len(texts)
        assert list(map(summary, index.query_all(queries))) == expected


def test_an_interrupted_run_changes_nothing_and_resumes(stand_in, tmp_path):
    def interrupt(done, total):
        if done > 2000:
            raise KeyboardInterrupt

    texts, scorer = [f"stavka {n}" for n in range(2500)], stand_in(True)
    index = Index(scorer=scorer)
    with pytest.raises(KeyboardInterrupt):
        index.add(texts, progress=interrupt, checkpoints=tmp_path)
    assert len(index) == 0
    encoded = scorer.predictor.n_embedded
    min(tmp_path.iterdir()).write_bytes(b"")
    index.add(texts, checkpoints=tmp_path)
    assert scorer.predictor.n_embedded - encoded == 2500 - encoded / 2
    assert summary(index.query("stavka 77", top=1)) == [(77, 5)]


def test_an_index_knows_its_scorer(stand_in, tmp_path):
    Index(FAQ, scorer=stand_in()).save(tmp_path / "i")
    with pytest.raises(InputError, match="made with a stand-in that is not bundled"):
        Index.load(tmp_path / "i")
    with pytest.raises(InputError, match=r"made with stand-in \(Overlap\)"):
        Index.load(tmp_path / "i", scorer=stand_in(True))
    other = stand_in(True)
    assert len(Index.load(tmp_path / "i", scorer=other, reindex=True)) == 3
    assert other.predictor.n_embedded == 3


def test_another_releases_bundled_scorer_means_indexing_anew(tmp_path):
    Index(FAQ, scorer=Scorer.bundled("ensemble")).save(tmp_path / "i")
    expected = Index.load(tmp_path / "i").query("lozinka")
    rewrite(tmp_path / "i", "index.json", with_json(lambda d: d["scorer"].update(signature="old")))
    with pytest.warns(StsWarning, match="another release's ensemble"):
        assert Index.load(tmp_path / "i").query("lozinka") == expected


def npy(array):
    stream = io.BytesIO()
    np.save(stream, array)
    return stream.getvalue()


@pytest.mark.parametrize(
    ("member", "change", "message"),
    [
        ("index.json", with_json(lambda d: d.update(version=3)), "newer format version 3"),
        ("index.json", with_json(lambda d: d.pop("scorer")), "damaged"),
        ("rows.json", with_json(lambda d: d.update(entries=[0, 1, 3])), "damaged"),
        ("rows.json", with_json(lambda d: d["texts"].append("x")), "damaged"),
        ("columns.npy", lambda old: npy(np.load(io.BytesIO(old)) + 2**23), "damaged"),
        ("codes.npy", lambda _: npy(np.zeros((3, 5), np.int8)), "damaged"),
        ("keys.npy", lambda _: npy(np.array([{}, {}, {}])), "damaged"),
    ],
)
def test_a_damaged_index_is_refused(stand_in, tmp_path, member, change, message):
    Index(FAQ, scorer=stand_in()).save(tmp_path / "i")
    rewrite(tmp_path / "i", member, change)
    with pytest.raises(InputError, match=message):
        Index.load(tmp_path / "i", scorer=stand_in())


def test_an_index_of_version_1_opens_and_its_words_still_match(stand_in, formats):
    scorer = stand_in(True)
    index = Index.load(formats / "index-v1.stsindex", scorer=scorer)
    assert scorer.predictor.n_embedded == 0
    (hit,) = index.query("lekar oboleo", threshold=4)
    assert (hit.position, hit.label, hit.text, hit.fields) == (2, "c", "Doktor bolestan", {"n": 3})
    with np.load(formats / "index-v1.stsindex") as stored:
        texts = ["Pao dinar", "Doktor bolestan"]
        today = Features.of(texts, scorer).to_arrays()
        for name, array in today.items():
            np.testing.assert_allclose(stored[name], array, atol=0.01, rtol=0)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Index("faq.csv"), "one text"),
        (lambda: Index(FAQ).query(FAQ), "query_all"),
        (lambda: Index(FAQ).query_all(FAQ, top=0), "whole number from 1"),
        (lambda: Index(FAQ).query("a", threshold=80), "up to 5"),
        (lambda: Index(FAQ).query("a", min_relevance=3), "from 0 to 1"),
        (lambda: Index.load("missing"), "no such file"),
    ],
)
def test_a_wrong_argument_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()


HELP = [
    "Pošiljku možete preuzeti u paketomatu pomoću šifre koju dobijete porukom, u roku od tri dana.",
    "Za deviznu uplatu banci pošiljaoca treba SWIFT oznaka, a novac obično leže sutradan ujutru.",
    "Članovi kluba skupljaju bodove pri svakoj kupovini, i menjaju ih za kupone na kasi.",
    *["Kontakt", "O nama", "Plaćanje", "Česta pitanja", "Prodavnice", "Kako da otkažem pretplatu?"],
]


@pytest.mark.parametrize("name", ["general", "ensemble"])
@pytest.mark.parametrize(
    ("query", "position"),
    [
        *[("paketomat", 0), ("СВИФТ oznaka", 1), ("swift", 1), ("kupon", 2), ("купонима", 2)],
        *[("paketmoat", 0), ("kako da otkazem pretpaltu", 8), ("pretplta", 8), ("bodovi", 2)],
    ],
)
def test_a_keyword_finds_its_article_in_any_form(query, position, name):
    (hit,) = Index(HELP, scorer=Scorer.bundled(name)).query(query, top=1)
    assert hit.position == position
    assert [hit.score] == pytest.approx(Scorer.bundled(name).score([(query, HELP[position])]))


def test_relevance_is_the_same_in_any_table_and_can_leave_no_answer(filler):
    query = "gde da podignem pošiljku"
    (small,), (large,) = (Index(rows).query(query, top=1) for rows in (HELP, HELP + filler))
    assert (small.position, small.relevance) == (0, large.relevance)
    assert (
        Index(HELP).query("Kakvo će vreme biti na Zlatiboru?", min_relevance=small.relevance / 2)
        == []
    )


def test_a_hit_that_contradicts_the_query_says_so_and_follows_one_that_does_not():
    index = Index(
        ["Kartica mi radi u inostranstvu.", "Ne mogu da koristim karticu u inostranstvu."]
    )
    first, second = index.query("Kartica mi ne radi u inostranstvu.")
    assert (first.position, first.conflicts) == (1, ())
    assert "negation" in [conflict.kind for conflict in second.conflicts]
    assert 1 >= first.relevance >= second.relevance >= 0


def test_rows_are_updated_and_removed_by_key_and_only_new_texts_are_encoded(stand_in, tmp_path):
    def table(**texts):
        return [{"id": key, "opis": text, "naslov": "Sneg veje"} for key, text in texts.items()]

    scorer = stand_in(True)
    Index(table(a="pao dinar", b="stigle rode"), column="opis", key="id", scorer=scorer).save(
        tmp_path / "i"
    )
    index = Index.load(tmp_path / "i", scorer=scorer)
    index.add(table(c="gori deponija", a="skočio evro", b="stigle rode"))
    assert (len(index), scorer.predictor.n_embedded) == (3, 4)
    assert index.query("pao dinar", threshold=1) == []
    assert summary(index.query("skočio evro", top=1)) == [(0, 5)]

    with pytest.raises(InputError, match="No row has the key 'x'"):
        index.remove(["b", "x"])
    with pytest.raises(InputError, match="row 2: the key 'd' is another row's too"):
        index.add(table(d="jedan") + table(d="dva"))
    index.remove("b")
    index.save(tmp_path / "i")
    assert b"rode" not in zipfile.ZipFile(tmp_path / "i").read("rows.json")
    (hit,) = Index.load(tmp_path / "i", scorer=scorer).query("gori deponija", threshold=1)
    assert (hit.position, hit.fields["id"]) == (1, "c")


@given(
    st.lists(st.tuples(st.sampled_from("abcd"), st.sampled_from([None, "kiša", "sneg", "magla"])))
)
def test_an_index_that_follows_its_table_is_that_table_s_index(stand_in, changes):
    index, table = Index(key="id", scorer=stand_in(True)), {}
    for key, text in changes:
        if text:
            table[key] = text
            index.add({key: text})
        elif table.pop(key, None):
            index.remove(key)
    fresh = Index(table, scorer=stand_in(True))
    assert [index.query(word) for word in ("kiša", "sneg")] == [
        fresh.query(word) for word in ("kiša", "sneg")
    ]


def test_an_overlong_row_or_query_matches_only_its_exact_copies():
    long, other = "dostava " * 2500, "dostava " * 2501
    with pytest.warns(StsWarning, match="match only their exact copies"):
        index = Index([other, *FAQ, long])
        found = list(index.query_all([long, "cena dostave"], threshold=2))
        assert dedupe([long, other, long]).kept == [0, 1]
    assert [[hit.position for hit in hits] for hits in found] == [[4], [3]]


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_process_that_is_forked_after_a_query_can_query():
    program = """if True:
        import multiprocessing, stsfinegrain
        index = stsfinegrain.Index([f"stavka broj {n}" for n in range(300)])
        def ask(query):
            return index.query(query)[0].position
        ask("stavka broj 1")
        with multiprocessing.get_context("fork").Pool(2) as pool:
            print(pool.map_async(ask, ["stavka broj 7", "stavka broj 9"]).get(100))
    """
    environment = os.environ | {"OMP_NUM_THREADS": "2"}
    assert (
        subprocess.check_output([sys.executable, "-c", program], env=environment).strip()
        == b"[7, 9]"
    )


def test_an_index_is_no_more_readable_than_its_table(stand_in, tmp_path):
    (table := tmp_path / "private.txt").write_text("Pao dinar\n")
    table.chmod(0o600)
    Index(table, scorer=stand_in()).save(tmp_path / "i")
    Index.load(tmp_path / "i", scorer=stand_in()).save(tmp_path / "copy")
    assert [(tmp_path / name).stat().st_mode & 0o777 for name in ("i", "copy")] == [0o600] * 2
