import unicodedata

import numpy as np
import pytest

from stsfinegrain.annotation.merging import join_files, join_passes, write_corpus
from stsfinegrain.data.corpora.corpus import load_corpus
from stsfinegrain.errors import InputError, StsWarning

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
    joined = join_files([annotator(f"{n}.txt", own) for n, own in enumerate(marks)])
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


def test_the_output_may_replace_a_corpus_but_no_annotators_file(tmp_path, annotator, marks_in):
    joined = join_files([annotator("a.txt", "0123"), annotator("b.txt", "1234")])
    assert [write_corpus(joined, tmp_path / "corpus.txt") for _ in range(2)] == [4, 4]

    with pytest.raises(InputError, match="would be lost"):
        write_corpus(joined, annotator("c.txt", "55?."))
    assert marks_in(tmp_path / "c.txt") == "55?."


def test_disagreements_go_by_spread_then_by_variance(annotator):
    files = [
        annotator(f"{n}.txt", marks) for n, marks in enumerate(["1030", "213?", "3235", "323?"])
    ]
    found = join_files(files).disagreements()

    assert [(pair.line, pair.spread) for pair in found] == [(4, 5), (1, 2), (2, 2)]
    assert found[0].ratings == [0, None, 5, None]

    files = [annotator(f"{n}.txt", marks) for n, marks in enumerate(["0033", "1033", "2233"])]
    assert [pair.line for pair in join_files(files).disagreements()] == [2, 1]


def test_a_repeated_subset_is_found_by_its_texts_whichever_file_is_named_first(annotator):
    whole, subset = annotator("a.txt", "0123"), annotator("again.txt", "41", [PAIRS[3], PAIRS[0]])

    assert join_passes(whole, subset).tolist() == [[3, 4], [0, 1]]
    assert join_passes(subset, whole).tolist() == [[3, 4], [0, 1]]
    with pytest.raises(InputError, match=r"other\.txt, line 1"):
        join_passes(whole, annotator("other.txt", "4", ["Grad\tLed"]))
