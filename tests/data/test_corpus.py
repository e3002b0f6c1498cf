import numpy as np
import pytest

from stsfinegrain.data.corpus import load_corpus
from stsfinegrain.errors import InputError, ResourceError, StsWarning
from stsfinegrain.io.cells import check_text

TEXTS = "Pada kiša→Lije\n\nSneg veje→Raste dinar\n"


def test_the_real_corpus_is_read_as_it_stands(data_dir):
    lines = (data_dir / "STS.news.sr.txt").read_text(encoding="utf-8-sig").splitlines()
    rows = [line.split("\t") for line in lines]
    corpus = load_corpus("sts.news.sr")
    assert len(corpus) == 1192
    assert corpus.texts == [(row[6].strip(), row[7].strip()) for row in rows]
    np.testing.assert_array_equal(corpus.scores, [float(row[0]) for row in rows])
    np.testing.assert_allclose(corpus.ratings.mean(axis=1), corpus.scores)
    assert (corpus.known_as, corpus.scale) == ("sts.news.sr", (0, 5))


def test_clss_has_its_own_scale(data_dir):
    corpus = load_corpus("CLSS.phrase-sentence")
    assert (len(corpus), corpus.scale, corpus.known_as) == (1000, (0, 4), "clss.phrase-sentence")


def test_a_known_corpus_is_recognized_however_it_was_saved(data_dir, write):
    text = (data_dir / "STS.news.sr.txt").read_text(encoding="utf-8-sig")
    corpus = load_corpus(write(text.replace("\n", "\r\n"), encoding="utf-16"))
    assert (corpus.known_as, corpus.licence) == ("sts.news.sr", "CC BY-NC-SA 4.0")


def test_the_java_tools_files_are_read_unchanged(reference_dir):
    corpus = load_corpus(reference_dir / "pairs.txt", scores=reference_dir / "scores.txt")
    np.testing.assert_array_equal(corpus.scores, load_corpus("sts.news.sr").scores)
    assert corpus.known_as is None


def test_the_sample_needs_no_download(monkeypatch):
    monkeypatch.delenv("STSFINEGRAIN_DATA", raising=False)
    corpus = load_corpus("sample")
    assert len(corpus) >= 200
    assert corpus.known_as == "sample"
    assert not corpus.scores.flags.writeable
    with pytest.raises(ResourceError, match="STSFINEGRAIN_OFFLINE"):
        load_corpus("sts.news.sr")


def test_an_unknown_name_lists_the_choices():
    with pytest.raises(InputError, match=r"choose from: sts\.news\.sr"):
        load_corpus("sts.news")


def test_an_edit_under_the_same_name_changes_the_fingerprint(write):
    contents = ["1.0→a b→c\n", "1,00→a  b→c\r\n", "1.1→a b→c\n", "1.0→a→b c\n"]
    first, resaved, *edited = (load_corpus(write(content)).fingerprint for content in contents)
    assert first == resaved
    assert first not in edited


@pytest.mark.parametrize("scores", ["4.5\n0\n", "score\r\n4,5\r\n\r\n0\r\n", '"4,5"\n0'])
def test_scores_may_come_from_their_own_file(write, scores):
    corpus = load_corpus(write(TEXTS), scores=write(scores, "gold"))
    assert (corpus.scores.tolist(), corpus.lines) == ([4.5, 0], [1, 3])


@pytest.mark.parametrize(
    ("scores", "message"),
    [
        ("", "input.txt, line 1: a pair without a score"),
        ("1\n", "input.txt, line 3: a pair without a score"),
        ("1\n2\n3\n", "gold, line 3: a score without a pair"),
        ("1\nnan\n", "gold, line 2: the score 'nan'"),
    ],
)
def test_scores_that_do_not_fit_name_the_line(write, scores, message):
    with pytest.raises(InputError, match=message):
        load_corpus(write(TEXTS), scores=write(scores, "gold"))


def test_replacing_a_files_own_scores_is_said(write):
    with pytest.warns(StsWarning, match="in place of"):
        corpus = load_corpus(write("1.5→Kiša→Lije\n"), scores=write("3\n", "gold"))
    assert corpus.scores.tolist() == [3]


@pytest.mark.parametrize(("top", "scale"), [(0.9, 1), (3.5, 5), (7, 10), (80, 100)])
def test_the_scale_is_the_smallest_usual_one(write, top, scale):
    assert load_corpus(write(f"0.1→Kiša→Led\n{top}→Kiša→Lije\n")).scale == (0, scale)


@pytest.mark.parametrize(
    ("at_the_limit", "one_more", "message"),
    [
        ("kiša " * 2000, "a", "2,001 tokens"),
        ("a,b " * 1000, "a", "2,001 tokens"),
        ("a" * 1000, "a", "1,001 characters"),
        (("a" * 999 + " ") * 100, "a", "100,001 characters"),
    ],
    ids=["tokens", "tokens between commas", "token", "characters"],
)
def test_limits_are_exact(at_the_limit, one_more, message):
    check_text(at_the_limit, "here")
    with pytest.raises(InputError, match=f"here: .*{message}"):
        check_text(at_the_limit + one_more, "here")
