import gzip
import pickle
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from stsfinegrain.data.vectors import Vectors
from stsfinegrain.errors import InputError, StsWarning

gensim = pytest.importorskip("gensim.models", reason="needs the vectors extra")
FastText, KeyedVectors = gensim.FastText, gensim.KeyedVectors
WORDS = ["</s>", "kiša", "2020", "Љубав", "a\xa0b", "\ufeff"]
MATRIX = np.random.default_rng(0).normal(size=(len(WORDS), 5)).astype(np.float32)
TEXT = "".join(f"{w} {' '.join(map(str, row))}\n" for w, row in zip(WORDS, MATRIX, strict=True))
SAVERS = {
    "text": lambda kv, path: kv.save_word2vec_format(path),
    "text.gz": lambda kv, path: kv.save_word2vec_format(path),
    "headless": lambda kv, path: kv.save_word2vec_format(path, write_header=False),
    "bin": lambda kv, path: kv.save_word2vec_format(path, binary=True),
    "bin.gz": lambda kv, path: kv.save_word2vec_format(path, binary=True),
    "small.kv": lambda kv, path: kv.save(path),
    "small.kv.gz": lambda kv, path: kv.save(path),
    "large.kv": lambda kv, path: kv.save(path, sep_limit=1),
}


def saved_by_gensim(folder, name, words=WORDS, matrix=MATRIX):
    keyed = KeyedVectors(matrix.shape[1])
    keyed.add_vectors(words, matrix)
    SAVERS[name](keyed, str(folder / name))
    return folder / name


def assert_holds(vectors, words=WORDS, matrix=MATRIX):
    assert vectors.words == words
    np.testing.assert_array_equal(vectors.matrix, matrix)


@pytest.mark.parametrize("name", SAVERS)
def test_whatever_gensim_saves_is_read_whole_or_in_part(tmp_path, name):
    path = saved_by_gensim(tmp_path, name)
    assert_holds(Vectors.load(path))
    assert_holds(Vectors.load(path, keep={"kiša"}.__contains__), ["kiša"], MATRIX[1:2])
    assert Vectors.load(path, keep=lambda word: False).matrix.shape == (0, 5)


@pytest.mark.parametrize("name", ["text", "bin"])
@given(data=st.data(), words=st.lists(st.text("ač9.-", min_size=1), min_size=1, unique=True))
def test_text_and_binary_are_told_apart(tmp_path_factory, name, data, words):
    shape = len(words), data.draw(st.integers(1, 8))
    matrix = data.draw(arrays(np.float32, shape, elements=st.floats(-8, 8, width=32)))
    path = saved_by_gensim(tmp_path_factory.getbasetemp(), name, words, matrix)
    assert_holds(Vectors.load(path), words, matrix)


@pytest.mark.parametrize(
    "content",
    [
        "6 5\n" + TEXT.replace("\n", " \n"),
        "\ufeff6 5\r\n" + TEXT.replace("\n", "\r\n") + "\r\n",
        TEXT.replace("0.", "0,").encode("utf-16"),
        b"6 5\n"
        + b"".join(
            f"{w} ".encode() + v.tobytes() + b"\n" for w, v in zip(WORDS, MATRIX, strict=True)
        ),
    ],
    ids=["fasttext", "windows", "decimal commas", "word2vec.c"],
)
def test_other_programs_files_are_read(write, content):
    assert_holds(Vectors.load(write(content)))


def test_a_word_may_be_a_phrase(write):
    assert Vectors.load(write("2 2\nNovi Sad 1 2\nkiša→3→4\n")).words == ["Novi Sad", "kiša"]


def test_the_reference_file_is_read_as_gensim_reads_it(reference_dir):
    keyed = KeyedVectors.load_word2vec_format(reference_dir / "vectors.txt")
    assert_holds(Vectors.load(reference_dir / "vectors.txt"), keyed.index_to_key, keyed.vectors)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "is empty"),
        ("Ovo je običan tekst\n", "line 1: this is not a word vector"),
        ("2 3\na 1 2\nb 1 2 3\n", "line 2: 2 numbers after the word"),
        ("a 1 2 3\nb 1 2\n", "line 2: 2 numbers after the word"),
        ("a 1 2 3\nb 1 2 3 4\n", "line 2: 4 numbers after the word"),
        ("3 2\na 1 2\nb 1 2\n", "line 3: the file ends after 2 words"),
        (b"5 2\na 1 2\n" + b"ki\x9aa 1 2\n" * 4, "line 3: broken bytes, as in most"),
        (b"2 2\na " + MATRIX[0, :2].tobytes() + b"b \0", r"word 2 \(line 3\): the file ends"),
        (b"1 2\n\0 " + MATRIX[0, :2].tobytes(), r"\(line 2\): broken bytes"),
        (b"1 2\n" + (b"a " + MATRIX[0, :2].tobytes()) * 2, "the file holds more"),
        (gzip.compress(TEXT.encode())[:-9], "cut short"),
        (b"\xba\x16\x4f\x2f\x0c\0\0\0", "a whole fastText model"),
        (pickle.dumps({"kiša": [1, 2]}), "not the KeyedVectors"),
    ],
    ids=range(13),
)
def test_a_damaged_file_is_refused_even_where_no_row_is_needed(write, content, message):
    with pytest.raises(InputError, match=message):
        Vectors.load(write(content), keep=lambda word: False)


@pytest.mark.parametrize("value", ["nan", "1e99", "x"])
def test_a_vector_must_hold_finite_numbers(write, value):
    with pytest.raises(InputError, match="line 2"):
        Vectors.load(write(f"a 1 2\nb 1 {value}\n"))


def test_a_repeated_word_keeps_its_first_vector_as_in_gensim(write):
    with pytest.warns(StsWarning, match="line 2: 'a' is listed again"):
        assert_holds(Vectors.load(write("a 1 2\na 3 4\n")), ["a"], [[1, 2]])


@pytest.mark.parametrize("vector", [b"1 2\n", np.float32([1, 2]).tobytes()], ids=["text", "binary"])
def test_a_word_cut_inside_a_letter_is_skipped_and_said(write, vector):
    path = write(b"3 2\n" + b"".join(word + vector for word in (b"a ", b"ki\xc5 ", b"b ")))
    with pytest.warns(StsWarning, match="line 3.*skipped: 1"):
        assert_holds(Vectors.load(path), ["a", "b"], [[1, 2], [1, 2]])


@pytest.mark.parametrize(("bucket", "sep_limit"), [(50, 1), (50, 10**6), (0, 10**6)])
def test_fasttext_vectors_are_those_that_gensim_loads(tmp_path, bucket, sep_limit):
    model = FastText([WORDS] * 3, vector_size=4, min_count=1, bucket=bucket, workers=1)
    model.wv.save(path := str(tmp_path / "fasttext.kv"), sep_limit=sep_limit)
    ours, theirs = Vectors.load(path), KeyedVectors.load(path)
    assert ours.words == theirs.index_to_key
    np.testing.assert_allclose(ours.matrix, theirs.vectors, atol=1e-7)


def test_the_gap_that_gensim_leaves_for_a_repeated_word_is_passed_over(write, tmp_path):
    keyed = KeyedVectors.load_word2vec_format(write("3 2\na 1 2\na 3 4\nb 5 6\n"))
    assert None in keyed.index_to_key
    keyed.save(str(tmp_path / "gap.kv"))
    assert_holds(Vectors.load(tmp_path / "gap.kv"), ["a", "b"], [[1, 2], [5, 6]])


def test_a_pickle_runs_nothing(write, tmp_path):
    class Marker:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    with pytest.raises(InputError, match="not the KeyedVectors"):
        Vectors.load(write(pickle.dumps(Marker())))
    assert not (tmp_path / "ran").exists()


def test_a_missing_matrix_file_is_named(tmp_path):
    path = saved_by_gensim(tmp_path, "large.kv")
    (tmp_path / "large.kv.vectors.npy").unlink()
    with pytest.raises(InputError, match=r"large\.kv\.vectors\.npy, which is missing"):
        Vectors.load(path)


@pytest.mark.parametrize("vector", [b"0.25 " * 200 + b"\n", bytes(800)], ids=["text", "binary"])
def test_memory_follows_the_kept_rows_and_not_the_file(write, peak_bytes, vector):
    path = write(b"5000 200\n" + b"".join(b"w%d %b" % (i, vector) for i in range(5000)))
    peak = peak_bytes(lambda: Vectors.load(path, keep={"w7"}.__contains__))
    assert peak < path.stat().st_size / 8


def test_the_matrix_is_read_only_also_in_a_workers_copy():
    vectors = Vectors(WORDS, MATRIX)
    assert not vectors.matrix.flags.writeable
    assert not pickle.loads(pickle.dumps(vectors)).matrix.flags.writeable


@pytest.mark.parametrize(("words", "message"), [("abc", "one row for each"), ("aa", "word once")])
def test_words_must_fit_the_rows(words, message):
    with pytest.raises(InputError, match=message):
        Vectors(words, [[1], [2]])
