"""What a run or a model leaves behind tells no more than its corpus does."""

import os
import shutil

import pytest

from stsfinegrain import (
    Scorer,
    SimilarityModel,
    evaluate_model,
    load_corpus,
    load_results,
    run_benchmark,
    run_experiment,
    save_results,
    train,
)
from stsfinegrain.io.atomic import write_text

pytestmark = pytest.mark.filterwarnings("ignore::stsfinegrain.StsWarning")


class Caching(SimilarityModel):
    """Keeps something of the texts on disk, as the frozen networks do."""

    def __init__(self, *, path=""):
        self.path = path

    def prepare(self, pairs):
        write_text(self.path, pairs[0].a.text)

    def similarity(self, pair):
        return len(pair.a)


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.mark.parametrize("mode", [0o600, 0o644])
def test_outputs_are_as_readable_as_the_corpus(mode, small_corpus, tmp_path):
    path, out = shutil.copy(small_corpus, tmp_path), tmp_path / "out"
    os.chmod(path, mode)  # noqa: PTH101
    results = run_experiment(Caching(path=str(out / "a")), path, checkpoints=out / "folds")
    results.write(out)
    save_results(load_results(out), out / "copy.json")
    run_benchmark(models="linstss", tasks="sample", corpus=path, checkpoints=out / "more")
    train(Caching(path=str(out / "b")), path, folds=0)
    train("joint", path, folds=0).save(out / "model")
    files = [file for file in out.rglob("*") if file.is_file()]
    assert len(files) >= 10
    assert {file.stat().st_mode & 0o777 for file in files} == {mode}


def test_pairs_in_memory_are_taken_for_private(pairs, scores, tmp_path):
    evaluate_model(Caching(path=str(tmp_path / "a")), pairs, scores, checkpoints=tmp_path)
    assert {file.stat().st_mode & 0o777 for file in tmp_path.iterdir()} == {0o600}


def test_a_model_holds_no_hashes_of_a_users_sentences(small_corpus, tmp_path):
    train("joint", small_corpus, folds=0).save(tmp_path / "model")
    scorer = Scorer.load(tmp_path / "model")
    assert scorer.seen is None
    (tmp_path / "other").mkdir()
    renamed = shutil.copy(small_corpus, tmp_path / "renamed.tsv")
    namesake = tmp_path / "other" / small_corpus.name
    namesake.write_text("".join(small_corpus.read_text("utf-8").splitlines(True)[:20]), "utf-8")
    results = run_benchmark(scorer, tasks=[renamed, namesake])
    assert [(result.seen, result.n_seen) for result in results] == [(True, 40), (None, None)]
    assert "†" in str(results)
    assert "cannot be checked" in str(results)


def test_it_does_for_a_published_corpus_or_when_asked(cli, small_corpus, tmp_path):
    published = train("joint", load_corpus("sample"), folds=0)
    assert run_benchmark(published, tasks=small_corpus)[0].n_seen == 40
    options = "--model", "joint", "--folds", 0, "--output", tmp_path / "model", "--store-hashes"
    assert cli("train", "--corpus", small_corpus, *options).status == 0
    assert run_benchmark(Scorer.load(tmp_path / "model"), tasks="sample")[0].n_seen == 40
