import gzip
import json
import lzma
import random
import sys

import numpy as np
import pytest

from stsfinegrain.data.frequencies import Frequencies
from stsfinegrain.data.vectors import Vectors
from stsfinegrain.preprocessing.preprocessor import Preprocessor
from stsfinegrain.preprocessing.resource_building import count_frequencies, train_vectors

gensim = pytest.importorskip("gensim.models", reason="needs the vectors extra")
KeyedVectors, Word2Vec = gensim.KeyedVectors, gensim.Word2Vec
TOPICS = [["kiša", "sneg", "oblak", "vetar"], ["dinar", "evro", "banka", "kurs"]]
COMMANDS = [("frequencies", "count"), ("vectors", "train")]


@pytest.fixture
def text(tmp_path):
    rng = random.Random(0)
    lines = [" ".join(rng.choices(TOPICS[i % 2], k=10)).capitalize() + ".\n" for i in range(400)]
    (tmp_path / "text.txt").write_text("".join(lines), encoding="utf-8")
    return tmp_path / "text.txt"


def test_counts_are_of_normalized_tokens_over_all_files(cli, tmp_path):
    (tmp_path / "a.gz").write_bytes(gzip.compress("Vlada, vlade i kiša.\n\n".encode()))
    (tmp_path / "b.xz").write_bytes(lzma.compress("Владама".encode()))
    output = tmp_path / "counts.tsv"
    files = tmp_path / "a.gz", tmp_path / "b.xz"
    run = cli("frequencies", "count", *files, "--normalizer", "snowball", "--output", output)
    assert output.read_text(encoding="utf-8") == "vlad\t3\ni\t1\nkiš\t1\n"
    assert "--keyed-by normalized --normalizer snowball" in run.out


def test_overlong_tokens_are_left_out_and_said(cli, tmp_path):
    (tmp_path / "web").write_text("sneg\n" + "sneg " * 3000 + "x" * 1001)
    run = cli("frequencies", "count", tmp_path / "web", "--output", tmp_path / "counts")
    assert Frequencies.load(tmp_path / "counts").counts == {"sneg": 3001}
    assert "left out: 1, the first on line 2" in run.err


def test_the_defaults_give_gensims_skip_gram_with_the_papers_settings(cli, text, tmp_path):
    output = tmp_path / "vectors.txt"
    run = cli("vectors", "train", text, "--output", output, "--jobs", 1, "--format", "json")
    assert json.loads(run.out) == {"file": str(output), "words": 8, "tokens": 4000}
    sentences = [line.lower()[:-1].split() for line in text.read_text("utf-8").splitlines()]
    expected = Word2Vec(sentences, sg=1, vector_size=100, window=10, workers=1).wv
    vectors = Vectors.load(output)
    np.testing.assert_array_equal(vectors.matrix, expected[vectors.words])


@pytest.mark.parametrize("name", ["vectors.vec.gz", "vectors.bin", "vectors.bin.bz2"])
def test_the_outputs_name_chooses_a_format_that_gensim_reads(cli, text, tmp_path, name):
    cli("vectors", "train", text, "--output", tmp_path / name, "--dimensions", 4, "--epochs", 1)
    keyed = KeyedVectors.load_word2vec_format(str(tmp_path / name), binary="bin" in name)
    assert keyed.vectors.shape == (8, 4)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["text.txt", name]


def test_files_made_under_a_normalizer_are_found_by_its_stems(text, tmp_path):
    files = {"vectors": tmp_path / "vectors", "frequencies": tmp_path / "counts"}
    train_vectors([text], files["vectors"], Preprocessor("snowball"), epochs=1)
    count_frequencies([text], files["frequencies"], Preprocessor("snowball"))
    preprocessor = Preprocessor("snowball", keyed_by="normalized", **files)
    (pair,) = preprocessor.transform([("Kiše", "Traktor")])
    assert pair.a.vectors.any() and not pair.b.vectors.any()
    assert pair.a.rarities[0] < pair.b.rarities[0] == 1


def test_progress_covers_every_pass(text, tmp_path):
    reports = []
    options = {"epochs": 2, "progress": lambda *report: reports.append(report)}
    train_vectors([text], tmp_path / "vectors", Preprocessor("none"), **options)
    assert reports == [(done, 12000 if done > 4000 else None) for done in range(1000, 12001, 1000)]


def test_a_failure_in_gensims_reading_thread_ends_the_training(text, tmp_path):
    def fail_in_training(done, total):
        if total:
            raise RuntimeError("failed")

    with pytest.raises(RuntimeError, match="failed"):
        train_vectors([text], tmp_path / "vectors", Preprocessor("none"), progress=fail_in_training)
    assert list(tmp_path.iterdir()) == [text]


@pytest.mark.parametrize("command", COMMANDS)
@pytest.mark.parametrize(
    ("content", "messages"),
    [
        (b"...\n", ("fewer than two words", "no word occurs 5 times")),
        ("kiša\n".encode() * 9 + b"\xff", ("line 10: broken bytes",)),
    ],
    ids=["no words", "broken bytes"],
)
def test_a_failed_run_leaves_the_old_output(cli, text, tmp_path, command, content, messages):
    text.write_bytes(content)
    (tmp_path / "old").write_text("old")
    run = cli(*command, text, "--output", tmp_path / "old")
    assert run.status == 2
    assert any(message in run.err for message in messages)
    assert (tmp_path / "old").read_text() == "old"
    assert len(list(tmp_path.iterdir())) == 2


@pytest.mark.parametrize("command", COMMANDS)
def test_the_text_is_never_overwritten(cli, text, command):
    assert "itself" in cli(*command, text, "--output", text).err


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("t.csv", "id,vest\n7,sneg\n8,sneg\n"),
        ("t.txt", "7\tsneg\n8\tsneg\n"),
        ("t.txt", "T-7;2024-02-01;sneg\nT-8;2024-02-02;sneg\n"),
    ],
)
def test_only_the_text_of_a_table_is_counted(cli, tmp_path, name, content):
    (tmp_path / name).write_text(content)
    cli("frequencies", "count", tmp_path / name, "--output", tmp_path / "c")
    assert Frequencies.load(tmp_path / "c").counts == {"sneg": 2}


@pytest.mark.parametrize("command", COMMANDS)
def test_a_table_with_two_texts_needs_a_choice(cli, tmp_path, command):
    (tmp_path / "t.csv").write_text("naslov,vest\n" + "Pada sneg,Veje od jutra\n" * 5)
    arguments = *command, tmp_path / "t.csv", "--output", tmp_path / "c", "--format", "json"
    assert "Choose with --column" in cli(*arguments).err
    assert cli(*arguments, "--column", "vest").json["tokens"] == 15


def test_without_gensim_only_training_is_refused(cli, text, tmp_path, monkeypatch):
    for name in ("gensim", "gensim.models"):
        monkeypatch.setitem(sys.modules, name, None)
    assert "the 'vectors' extra" in cli("vectors", "train", text, "--output", tmp_path / "v").err
    assert cli("frequencies", "count", text, "--output", tmp_path / "c").status == 0
