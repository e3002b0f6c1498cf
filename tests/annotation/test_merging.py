import sys
import unicodedata

import numpy as np
import pytest

from stsfinegrain.annotation.ratings import join_files, join_passes, write_corpus
from stsfinegrain.data.corpus import load_corpus
from stsfinegrain.errors import InputError, StsWarning

pytestmark = pytest.mark.filterwarnings("ignore:.*different scales")  # the files are tiny

PAIRS = ["Pada kiša\tLije", "Veje sneg\tVedro je", "Duva vetar\tKošava", "Magla\tIzmaglica"]


@pytest.fixture
def annotator(tmp_path):
    """Write a file from one mark for each pair, with a dot for an unscored one."""

    def write(name, marks, pairs=PAIRS):
        lines = (
            f"{mark}\t{pair}\n".removeprefix(".\t") for mark, pair in zip(marks, pairs, strict=True)
        )
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("".join(lines), encoding="utf-8")
        return tmp_path / name

    return write


def test_the_stored_sample_opens_and_is_what_merging_writes(formats, tmp_path, annotator):
    stored = load_corpus(formats / "merged-corpus.txt")
    assert stored.scores.tolist() == [4.6667, 1, 0.5, 3]
    np.testing.assert_array_equal(stored.ratings[3], [np.nan, 3, np.nan])

    pairs = ["\t".join(texts) for texts in stored.texts]
    others = annotator("bora.txt", "4103", pairs), annotator("cveta.txt", "511?", pairs)
    with pytest.warns(StsWarning, match="stsanno.txt is unfinished.*missing: 1"):
        write_corpus(join_files([formats / "stsanno.txt", *others]), tmp_path / "corpus.txt")
    assert (tmp_path / "corpus.txt").read_bytes() == (formats / "merged-corpus.txt").read_bytes()


@pytest.mark.parametrize("count", range(2, 9))
def test_a_merged_file_loads_for_any_number_of_annotators(tmp_path, annotator, count):
    marks = ["????", "?053", "4132", "5?43", "3021", "41?5", "5040", "2233"][:count]
    marks[1] = "4053"
    joined = join_files([annotator(f"{n}.txt", own) for n, own in enumerate(marks)], range(6))
    write_corpus(joined, tmp_path / "corpus.txt")

    corpus = load_corpus(tmp_path / "corpus.txt")
    np.testing.assert_array_equal(corpus.ratings, joined.ratings)
    np.testing.assert_allclose(corpus.scores, np.nanmean(joined.ratings, axis=1), atol=1e-4)


def test_pairs_are_matched_by_their_texts_in_any_order_and_spelling(annotator):
    respelled = [unicodedata.normalize("NFD", pair).replace(" ", "  ") for pair in PAIRS]
    joined = join_files([annotator("a.txt", "0123"), annotator("b.txt", "4321", respelled[::-1])])
    assert joined.ratings.tolist() == [[0, 1], [1, 2], [2, 3], [3, 4]]


def test_a_pair_that_stands_twice_keeps_both_its_ratings(annotator):
    twice = [PAIRS[0], PAIRS[1], PAIRS[0]]
    joined = join_files([annotator("a.txt", "401", twice), annotator("b.txt", "502", twice)])
    assert joined.ratings.tolist() == [[4, 5], [0, 0], [1, 2]]


@pytest.mark.parametrize(
    ("pairs", "message"),
    [
        (
            [*PAIRS[:3], "Magla\tSmog"],
            r"b\.txt, line 4: the pair 'Magla', 'Smog' is not in .*a\.txt",
        ),
        (PAIRS[:3], r"a\.txt, line 4: .* is not in .*b\.txt"),
        ([*PAIRS, PAIRS[0]], r"b\.txt, line 5: .* is not in .*a\.txt as often"),
    ],
    ids=["edited", "shorter", "longer"],
)
def test_files_with_other_texts_are_refused(annotator, pairs, message):
    with pytest.raises(InputError, match=message):
        join_files([annotator("a.txt", "0123"), annotator("b.txt", "1" * len(pairs), pairs)])


def test_a_file_cannot_be_its_own_second_annotator(annotator):
    path = annotator("a.txt", "0123")
    with pytest.raises(InputError, match="named twice"):
        join_files([path, path.parent / ".." / path.parent.name / "a.txt"])


def test_files_of_one_name_are_told_apart_by_their_folders(annotator):
    paths = [annotator("ana/pairs.txt", "0123"), annotator("bora/pairs.txt", "0123")]
    assert join_files(paths).annotators == list(map(str, paths))


def test_a_pair_that_everyone_skipped_is_left_out_and_named(tmp_path, annotator):
    joined = join_files([annotator("a.txt", "5?2?"), annotator("b.txt", "4??0")])
    with pytest.warns(StsWarning, match=r"left out: 1 \(.*a\.txt, line 2\)"):
        assert write_corpus(joined, tmp_path / "corpus.txt") == 3
    assert load_corpus(tmp_path / "corpus.txt").scores.tolist() == [4.5, 2, 0]


def test_no_corpus_is_written_without_any_score(tmp_path, annotator):
    joined = join_files([annotator("a.txt", "????"), annotator("b.txt", "????")])
    with pytest.raises(InputError, match="No pair has a score"):
        write_corpus(joined, tmp_path / "corpus.txt")
    assert not (tmp_path / "corpus.txt").exists()


def test_the_output_replaces_an_earlier_corpus(tmp_path, annotator):
    for marks in ("1234", "1?31"):
        joined = join_files([annotator("a.txt", "0123"), annotator("b.txt", marks)])
        write_corpus(joined, tmp_path / "corpus.txt")
    assert load_corpus(tmp_path / "corpus.txt").scores.tolist() == [0.5, 1, 2.5, 2]


@pytest.mark.parametrize(
    "content",
    [
        b"5\tLed\tGrad\n?\tSneg\tMraz\nRosa\tInje\n",
        b"5\tLed\tGrad\n4 Sneg Mraz\n",
        b"sentence1\tsentence2\nLed\tGrad\n",
        b"Citajte polako.\n0: Razlicito\n5: Isto\n",
        b"2.5\tLed\tGrad\n",
        b"2.5\t2\t3\tLed\tGrad\n4.0\t0\t4\tSneg\tMraz\n",
        b"2.5\t?\t?\tLed\tGrad\n",
        b"PK\x03\x04\0\0",
    ],
    ids=["scores", "bad line", "header", "guidelines", "gold", "adjudicated", "no rating", "zip"],
)
def test_the_output_replaces_no_other_file(tmp_path, annotator, content):
    joined = join_files([annotator("a.txt", "0123"), annotator("b.txt", "0123")])
    (output := tmp_path / "work.txt").write_bytes(content)
    with pytest.raises(InputError, match=r"work\.txt"):
        write_corpus(joined, output)
    assert output.read_bytes() == content


@pytest.mark.skipif(sys.platform == "win32", reason="needs file modes")
def test_the_corpus_is_as_private_as_its_most_private_input(tmp_path, annotator):
    files = annotator("a.txt", "0123"), annotator("b.txt", "0123")
    files[1].chmod(0o600)
    write_corpus(join_files(files), tmp_path / "corpus.txt")
    assert (tmp_path / "corpus.txt").stat().st_mode & 0o077 == 0


@pytest.fixture
def on_scales(annotator):
    """Write 30 pairs, scored evenly from 0 to 5 in one file and on another scale in a second."""

    def write(low, high):
        pairs, scores = [f"Kiša {n}\tSneg {n}" for n in range(30)], [n % 6 for n in range(30)]
        others = [round(low + score * (high - low) / 5) for score in scores]
        return annotator("a.txt", scores, pairs), annotator("b.txt", others, pairs)

    return write


@pytest.mark.parametrize(("low", "high"), [(0, 4), (1, 5), (0, 1), (1, 7)])
def test_files_on_different_scales_are_refused(cli, on_scales, tmp_path, low, high):
    files, output = on_scales(low, high), tmp_path / "corpus.txt"
    for command in (["merge", "--output", output], ["agreement"], ["agreement", "--repeat"]):
        run = cli("corpus", *command, *files)
        assert run.status == 2
        assert f"from {low} to {high}" in run.err
        assert "--scale 0-5" in run.err
    assert not output.exists()


@pytest.mark.parametrize(
    ("n_pairs", "low", "high", "allowed"),
    [
        (10, 0, 5, range(3)),
        (200, 0, 5, [0]),
        (10, 0, 9, range(27, 31)),
        (200, 0, 4, [30]),
        (200, 1, 5, [30]),
    ],
)
def test_how_often_peoples_ratings_are_refused(news, annotator, n_pairs, low, high, allowed):
    pairs, random, refused = [f"a{n}\tb{n}" for n in range(n_pairs)], np.random.default_rng(0), 0
    for _ in range(30):
        columns = random.permutation(random.choice(news.ratings, n_pairs, replace=False).T)
        columns[0] = np.round(low + columns[0] * (high - low) / 5)
        try:
            join_files([annotator(f"{n}.txt", c.astype(int), pairs) for n, c in enumerate(columns)])
        except InputError:
            refused += 1
    assert refused in allowed


def test_a_stated_scale_settles_it_and_is_checked(cli, on_scales, tmp_path):
    merge = ["corpus", "merge", *on_scales(0, 4), "--output", tmp_path / "corpus.txt", "--scale"]
    run = cli(*merge, "0-5")
    assert (run.status, "different scales" in run.err) == (0, False)
    assert "a.txt, line 6: the score 5 is not on the scale 0-4" in cli(*merge, "0-4").err


def test_too_few_scores_to_tell_the_scale_give_a_note(cli, annotator, tmp_path):
    merge = ["corpus", "merge", "--output", tmp_path / "corpus.txt", annotator("a.txt", "0325")]
    run = cli(*merge, annotator("b.txt", "0324"))
    assert (run.status, "from 0 to 4" in run.err) == (0, True)
    assert "scales" not in cli(*merge, annotator("b.txt", ".32.")).err, (
        "unscored pairs tell nothing"
    )


def test_disagreements_go_by_spread_then_by_variance(annotator):
    files = [
        annotator(f"{n}.txt", marks) for n, marks in enumerate(["1030", "213?", "3235", "323?"])
    ]
    found = join_files(files, range(6)).disagreements()

    assert [(pair["line"], pair["spread"]) for pair in found] == [(4, 5), (1, 2), (2, 2)]
    assert found[0]["ratings"] == [0, None, 5, None]

    files = [annotator(f"{n}.txt", marks) for n, marks in enumerate(["0033", "1033", "2233"])]
    assert [pair["line"] for pair in join_files(files).disagreements()] == [2, 1]


def test_a_repeated_subset_is_found_by_its_texts_whichever_file_is_named_first(annotator):
    whole, subset = annotator("a.txt", "0123"), annotator("again.txt", "41", [PAIRS[3], PAIRS[0]])

    assert join_passes([whole, subset]).tolist() == [[3, 4], [0, 1]]
    assert join_passes([subset, whole]).tolist() == [[3, 4], [0, 1]]
    with pytest.raises(InputError, match=r"other\.txt, line 1"):
        join_passes([whole, annotator("other.txt", "4", ["Grad\tLed"])])
