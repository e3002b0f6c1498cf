import io
import json
import zipfile

import numpy as np
import pandas as pd
import pytest

from stsfinegrain import Index, InputError, Scorer, StsWarning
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
def test_the_hits_are_those_of_scoring_every_text(stand_in, filler, embeds):
    scorer = stand_in(embeds)
    index = Index(filler, scorer=scorer)
    queries = [" ".join(a.split()[:3] + b.split()[:2]) for a, b in zip(filler, filler[150:170])]  # noqa: B905
    found = list(index.query_all(queries, top=2))
    assert scorer.predictor.n_scored < len(queries) * len(filler) / 2
    for query, hits in zip(queries, found, strict=True):
        scores = scorer.score([(query, text) for text in filler])
        assert summary(hits) == [(at, scores[at]) for at in np.argsort(-scores, kind="stable")[:2]]


def test_the_neighbours_are_those_of_plain_cosines(stand_in, filler):
    scorer = stand_in()
    features = Features.of(filler, scorer)
    cosines = (features.words @ features.words.T).toarray()
    for row, found in zip(cosines, Neighbours(features).nearest(features, 4), strict=True):
        assert row[found] == pytest.approx(np.sort(row)[::-1][:4], abs=1e-6)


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
        ("index.json", with_json(lambda d: d.update(version=2)), "newer format version 2"),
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
        (lambda: Index(FAQ).query("a " * 3000), "The query: a text of 3,000 tokens"),
        (lambda: Index.load("missing"), "no such file"),
    ],
)
def test_a_wrong_argument_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
