import json
from collections import Counter
from dataclasses import dataclass, field, fields, replace

import numpy as np
import pytest

from stsfinegrain import (
    InputError,
    Scorer,
    SimilarityModel,
    StsWarning,
    compare,
    load_corpus,
    load_results,
    make_model,
    run_benchmark,
    run_experiment,
    train,
)
from stsfinegrain.data.bundled_resources import DEFAULT_SCORER
from stsfinegrain.experiments.benchmark import TASKS
from stsfinegrain.preprocessing.preprocessor import Preprocessor

pytestmark = pytest.mark.filterwarnings("ignore::stsfinegrain.StsWarning")


@dataclass(frozen=True, eq=False)
class Counting(Scorer):
    """A scorer that counts what it is asked, and can be stopped after some calls."""

    calls: list = field(default_factory=list)
    scored: Counter = field(default_factory=Counter)
    signature = "unchanging"

    def score(self, texts):
        if self.calls and not self.calls.pop():
            raise KeyboardInterrupt
        self.scored.update(texts)
        return np.array([len(set(a) & set(b)) for a, b in texts], float)


def counting(calls=None):
    """It stands in for the bundled `ensemble`, which knows only the name of its corpus."""
    bundled = Scorer.bundled("ensemble")
    own = {part.name: getattr(bundled, part.name) for part in fields(bundled) if part.init}
    return Counting(**own, calls=[False, *[True] * calls] if calls else [])


@pytest.fixture
def labelled(small_corpus, tmp_path):
    """The small corpus's pairs, labelled 0 or 1."""
    corpus, path = load_corpus(small_corpus), tmp_path / "labelled.tsv"
    rows = zip(corpus.scores > 2.5, corpus.texts, strict=True)
    path.write_text("".join(f"{int(label)}\t{a}\t{b}\n" for label, (a, b) in rows), "utf-8")
    return path


def test_the_documented_figures_hold(data_dir):
    tasks = ["sts.news.sr", "paraphrase.sr", "tatoeba.sr", "xsid.sr", "qrev.sr"]
    results = run_benchmark(models="word-overlap", tasks=tasks)
    assert [result.value for result in results] == pytest.approx(
        [0.728, 0.738, 0.400, 0.410, 0.492], abs=0.002
    )
    assert results[1].folds[0].test_indices.tolist() == list(range(835, 1194))
    assert "Published for paraphrase.sr: accuracy 0.766" in str(results)


def test_with_no_options_it_tests_the_default_scorer_on_what_can_be_had(cli, monkeypatch):
    monkeypatch.delenv("STSFINEGRAIN_DATA", raising=False)
    monkeypatch.delitem(TASKS, "search.contrasts")  # which takes long
    run = cli("benchmark", "--format", "json")
    assert "Left out sts.news.sr" in run.err
    scorer, overlap = run.json["results"]
    assert (scorer["model"], overlap["model"]) == (DEFAULT_SCORER, "word-overlap")
    assert (overlap["corpus"], overlap["metric"], overlap["trained_on"]) == (
        *("contrasts", "top1", None),
    )
    assert scorer["interval"][0] <= scorer["value"] <= scorer["interval"][1]
    assert len(scorer["by_category"]) == 5
    assert np.mean(list(scorer["by_category"].values())) == pytest.approx(scorer["value"])


def test_a_pair_that_two_tasks_hold_is_scored_once(small_corpus, labelled):
    scorer = counting()
    results = run_benchmark(scorer, tasks=[small_corpus, labelled, "sample"])
    assert scorer.scored == Counter(load_corpus("sample").texts)
    for result, task in zip(results, [small_corpus, labelled, "sample"], strict=True):
        indices, predictions = result.pooled()
        assert predictions == pytest.approx(
            counting().score([load_corpus(task).texts[i] for i in indices])
        )


def test_an_interrupted_run_scores_only_the_rest(tmp_path):
    first, second, options = counting(calls=2), counting(), {"tasks": "contrasts"}
    with pytest.raises(KeyboardInterrupt):
        run_benchmark(first, checkpoints=tmp_path, **options)
    with pytest.warns(StsWarning, match="Reusing 100 of 800 answers"):
        (resumed,) = run_benchmark(second, checkpoints=tmp_path, **options)
    assert first.scored | second.scored == Counter(load_corpus("contrasts").texts)
    assert (first.scored & second.scored).total() <= 5  # to check them, as its code is not ours
    np.testing.assert_array_equal(
        resumed.pooled(), run_benchmark(counting(), **options)[0].pooled()
    )


def test_a_scorer_on_the_sts_scale_gets_its_error_and_bias(cli, small_corpus, labelled, tmp_path):
    (scorer := train("joint", "sample", folds=0)).save(tmp_path / "mine.sts")
    corpus = load_corpus(small_corpus)
    errors = scorer.score(corpus.texts) - corpus.scores
    expected = pytest.approx((np.sqrt(np.mean(errors**2)), errors.mean()))
    systems = "--scorer", tmp_path / "mine.sts", "--model", "joint", "--output", tmp_path
    for command in (("benchmark", "--task"), ("evaluate", "--folds", 2, "--corpus")):
        assert "RMSE" in cli(*command, small_corpus, *systems).out
        found = {
            r["model"]: r for r in json.loads((tmp_path / "results.json").read_text())["results"]
        }
        assert "rmse" not in found.pop("joint")
        assert [(r["rmse"], r["bias"]) for r in found.values()] == [expected]
        assert "RMSE" in (tmp_path / "report.html").read_text("utf-8")
        assert (
            load_results(tmp_path).to_frame()[["rmse", "bias"]].dropna().to_numpy()[0] == expected
        )
    others = run_benchmark(scorer, tasks=[labelled, replace(corpus, scale=(0, 4))])
    others += run_benchmark(replace(scorer, scale=(0, 10)), tasks=corpus)
    others += run_benchmark(scorer, tasks=replace(corpus, known_as="qrev.sr"))
    assert [(result.rmse, result.bias) for result in others] == [(None, None)] * 4


def test_a_retrained_scorer_reuses_nothing(small_corpus, tmp_path):
    scorer = train("word-overlap", small_corpus, folds=0)
    before, after = (
        run_benchmark(one, tasks=small_corpus, checkpoints=tmp_path)[0]
        for one in (scorer, replace(scorer, slope=-scorer.slope, intercept=5))
    )
    assert before.value > 0 > after.value


def test_a_model_that_learns_says_what_it_was_fitted_to(small_corpus, pairs, scores):
    results = run_benchmark(
        models="linstss", tasks=[small_corpus, "contrasts"], corpus=small_corpus
    )
    own, other = results
    assert (own.protocol, own.seen, other.trained_on) == ("pooled", False, "small.tsv")
    assert "linstss was fitted to all of small.tsv; on small.tsv, cross-validated." in str(results)
    contrasts = Preprocessor().transform(load_corpus("contrasts").texts)
    expected = make_model("linstss").fit(pairs, scores).predict(contrasts)
    np.testing.assert_array_equal(other.folds[0].predictions, expected)


def test_folds_on_different_scales_do_not_lower_the_pooled_r():
    class Shifting(SimilarityModel):
        def fit(self, pairs, scores):
            self.shift_ = sum(scores)
            return self

        def predict(self, pairs):
            return make_model("word-overlap").predict(pairs) + self.shift_

    shifting, plain = run_benchmark(
        (), [Shifting(), "word-overlap"], tasks="sample", corpus="sample"
    )
    assert shifting.value == pytest.approx(plain.value, abs=0.02)


def test_a_small_file_gets_fewer_folds(labelled):
    labelled.write_text("".join(labelled.read_text("utf-8").splitlines(True)[:9]), "utf-8")
    (result,) = run_benchmark(models="joint", tasks=labelled)
    assert (result.metric, len(result.folds)) == ("accuracy", 3)


def test_a_threshold_comes_from_the_training_corpus(labelled):
    corpus = load_corpus(labelled)
    flipped = replace(corpus, scores=1 - corpus.scores, fingerprint="flipped")
    same, other = run_experiment("word-overlap", corpus, tests=[corpus, flipped])
    assert same.folds[0].threshold == other.folds[0].threshold
    assert same.value == pytest.approx(1 - other.value)


def test_seen_sentences_are_marked_in_every_output(small_corpus, tmp_path, cli):
    train("word-overlap", small_corpus, folds=0).save(path := tmp_path / "mine.sts")
    systems = "--scorer", path, "--model", "joint", "--jobs", 1
    for command in (("benchmark", "--task"), ("evaluate", "--folds", 2, "--corpus")):
        arguments = *command, small_corpus, *systems, "--output", tmp_path, "--format"
        for format, mark in {"table": "†", "markdown": "†", "latex": r"\dagger"}.items():
            assert cli(*arguments, format).out.count(mark) >= 1 + (mark == "†")
        assert ",small.tsv,True," in cli(*arguments, "csv").out
        found = {r["model"]: r for r in cli(*arguments, "json").json["results"]}
        assert (found[str(path)]["seen"], found["joint"]["seen"]) == (True, False)
        assert found[str(path)]["n_seen"] == 40
        assert "mine.sts†" in (tmp_path / "report.html").read_text("utf-8")
        assert ",True," in (tmp_path / "predictions.csv").read_text("utf-8")
        assert "mine.sts†" in cli("compare", tmp_path).out
    assert sorted(load_results(tmp_path).to_frame()["seen"]) == [False, True]


def test_a_seen_sentence_is_known_in_any_script_and_under_any_name(small_corpus):
    scorer = train("word-overlap", small_corpus, folds=0, store_hashes=True)
    corpus = load_corpus(small_corpus)
    texts = [(a.upper().replace("A", "А"), "Nešto drugo.") for a, _ in corpus.texts]
    renamed = replace(corpus, name="other", texts=texts, fingerprint="other")
    seen, unseen = run_benchmark(scorer, tasks=[renamed, "contrasts"])
    assert (seen.n_seen, unseen.n_seen, unseen.seen) == (40, 0, False)


def test_a_seen_result_is_never_the_best(small_corpus):
    results = run_benchmark(train("ensemble", small_corpus, folds=0), "joint", tasks=small_corpus)
    assert results[0].value > results[1].value
    assert f"**{results[1].value:.3f}" in results.render("markdown")


def test_the_bundled_ensemble_has_seen_the_paraphrases(data_dir, monkeypatch):
    tasks = [load_corpus("paraphrase.sr"), load_corpus("contrasts")]
    assert [r.n_seen for r in run_benchmark(counting(), tasks=tasks)] == [355, 0]
    monkeypatch.delenv("STSFINEGRAIN_DATA")  # now only the corpora's names can tell
    assert [r.seen for r in run_benchmark(counting(), tasks=tasks)] == [True, None]


def test_results_and_comparisons_become_data_frames(small_corpus, labelled):
    results = run_benchmark(models=["joint", "word-overlap"], tasks=[small_corpus, labelled])
    frame, tests = results.to_frame(), compare(results, resamples=200).to_frame()
    assert frame["value"].tolist() == [result.value for result in results]
    assert frame["metric"].tolist() == ["pearson", "pearson", "accuracy", "accuracy"]
    assert frame["f1"].isna().tolist() == [True, True, False, False]
    assert tests["difference"].tolist() == pytest.approx(-frame["value"].diff()[[1, 3]])


@pytest.mark.parametrize(
    ("arguments", "message"),
    [({}, "nothing to test"), ({"scorers": make_model("joint")}, "is not a scorer")],
)
def test_what_cannot_be_tested_says_why(arguments, message):
    with pytest.raises(InputError, match=message):
        run_benchmark(**arguments, tasks="sample")


def test_a_cluster_gives_the_serial_numbers(small_corpus, labelled):
    from distributed import LocalCluster

    systems = train("word-overlap", small_corpus, folds=0), ["linstss", lambda a, b: len(a)]
    options = {"tasks": [small_corpus, labelled], "corpus": small_corpus}
    local = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_port": 0}
    with LocalCluster(n_workers=1, threads_per_worker=1, **local) as cluster:
        found = run_benchmark(*systems, **options, scheduler=cluster.scheduler_address)
    assert [r.value for r in found] == [r.value for r in run_benchmark(*systems, **options)]
