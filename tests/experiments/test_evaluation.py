import json
import threading

import numpy as np
import pytest
from scipy.stats import pearsonr, spearmanr

from stsfinegrain import (
    InputError,
    Preprocessor,
    Results,
    SimilarityModel,
    StsWarning,
    Vectors,
    compare,
    evaluate_model,
    load_corpus,
    load_results,
    make_model,
    run_benchmark,
    run_experiment,
    save_results,
)
from stsfinegrain.io.rendering import to_json


class Broken(SimilarityModel):
    def __init__(self, *, nan_for=None):
        self.nan_for = nan_for

    def similarity(self, pair):
        if self.nan_for is None:
            return 0.3
        return np.nan if pair.a.text == self.nan_for else len(pair.a)


class Faulty(SimilarityModel):
    def __init__(self):
        self.lock = threading.Lock()  # which no worker can be sent

    def similarity(self, pair):
        return 1 / (len(pair.a) - len(pair.a))


def test_a_users_model_that_fails_is_pointed_at(pairs, scores):
    with (
        pytest.warns(StsWarning, match="runs here"),
        pytest.raises(InputError, match=r"test_evaluation.py, line \d+: ZeroDivisionError"),
    ):
        evaluate_model(Faulty(), pairs, scores, jobs=2)


def test_the_figures_are_scipys(pairs, scores):
    result = evaluate_model(make_model("joint"), pairs, scores, folds=3)
    folds = [(fold.predictions, scores[fold.test_indices]) for fold in result.folds]
    assert result.pearson == pytest.approx(np.mean([pearsonr(*fold)[0] for fold in folds]))
    assert result.spearman == pytest.approx(np.mean([spearmanr(*fold)[0] for fold in folds]))
    assert result.pearson_pooled == pytest.approx(make_model("joint").score(pairs, scores))


@pytest.mark.parametrize("name", ["pos-tf-stss", "ensemble"])
def test_any_number_of_jobs_gives_the_same_result(name, pairs, scores):
    again = Preprocessor().transform([(pair.a.given, pair.b.given) for pair in pairs])
    serial = evaluate_model(make_model(name), pairs, scores, folds=4)
    parallel = evaluate_model(make_model(name), again, scores, folds=4, jobs=3)
    np.testing.assert_array_equal(serial.pooled(), parallel.pooled())


def test_a_constant_is_undefined_and_never_zero(pairs, scores, tmp_path):
    result = evaluate_model(Broken(), pairs, scores)
    assert result.undefined == "the model predicted 0.3 for every pair in fold 0"
    assert "Broken is undefined: the model predicted 0.3" in str(Results([result]))
    save_results([result], tmp_path / "r.json")
    (record,) = json.loads((tmp_path / "r.json").read_text())["results"]
    assert [record[name] for name in ("pearson", "spearman", "pearson_pooled")] == [None] * 3


def test_one_nan_makes_the_result_undefined_and_is_named(pairs, scores, tmp_path):
    result = evaluate_model(Broken(nan_for=pairs[7].a.text), pairs, scores, folds=2)
    save_results([result], tmp_path / "r.json")
    (loaded,) = load_results(tmp_path / "r.json")
    assert np.isnan(loaded.pearson)
    assert "no number for pair 7 in fold" in loaded.undefined


@pytest.mark.parametrize(
    ("name", "gold", "options", "message"),
    [
        ("joint", [0, 1, 2, 3, 4, 5, 0], {}, "7 pairs are too few for 10 folds.*`folds=2`"),
        ("joint", [3] * 40, {}, "All gold scores are equal"),
        ("joint", [1, 2, np.nan], {}, "pair 3 is nan"),
        ("linstss", range(40), {"protocol": "full"}, "holds none out"),
        ("linstss", range(40), {"cv": [([0, 1, 2], [2, 3, 4])]}, "not trained on"),
    ],
)
def test_what_cannot_be_evaluated_says_why(name, gold, options, message, pairs):
    with pytest.raises(InputError, match=message):
        evaluate_model(make_model(name), pairs[: len(gold)], list(gold), **options)


def test_only_an_unchanged_run_reuses_folds(pairs, scores, tmp_path, monkeypatch, recwarn):
    texts = [(pair.a.given, pair.b.given) for pair in pairs]

    def run(texts=texts, scores=scores, value=1, weight=None, **options):
        prepared = Preprocessor(vectors=Vectors(["je", "u"], [[1, 0], [value, 1]])).transform(texts)
        model = make_model("linstss", string_weight=weight)
        return evaluate_model(model, prepared, scores, folds=2, checkpoints=tmp_path, **options)

    first = run()
    changed = [
        run(scores=np.where(np.arange(40) == 3, 4.9, scores)),
        run(texts=[("Drugi tekst.", texts[0][1]), *texts[1:]]),
        run(value=2),
        run(weight=0.5),
        run(seed=1),
    ]
    with monkeypatch.context() as patch:
        patch.setattr("stsfinegrain.experiments.signature.__version__", "99")
        changed.append(run())
    assert len({result.signature for result in [first, *changed]}) == 7
    assert not [warning for warning in recwarn if "Reusing" in str(warning.message)]

    with pytest.warns(StsWarning, match="Reusing 2 of 2 folds"):
        np.testing.assert_array_equal(run().pooled(), first.pooled())
    for path in tmp_path.iterdir():
        path.write_text('{"version": 1, "sig')
    np.testing.assert_array_equal(run().pooled(), first.pooled())


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"format": "stsfinegrain-results", "version": 99}', "Upgrade"),
        ('{"format": "stsfinegrain-results", "version": 1, "results": [{}]}', "damaged"),
        ('{"format": "stsfine', "damaged"),
        ('{"scores": []}', "not a results file"),
    ],
)
def test_a_bad_results_file_says_why(content, message, tmp_path):
    (tmp_path / "r.json").write_text(content)
    with pytest.raises(InputError, match=message):
        load_results(tmp_path / "r.json")


class Encoding(SimilarityModel):
    """Its slow work is in `prepare`, as a frozen network's is."""

    prepared = ()

    def prepare(self, pairs):
        Encoding.prepared = (*Encoding.prepared, *pairs)

    def fit(self, pairs, scores):
        return self

    def similarity(self, pair):
        return len(pair.a)


def test_progress_moves_while_a_model_is_prepared(monkeypatch):
    monkeypatch.setattr(Encoding, "prepared", ())
    calls = []
    run_experiment(
        Encoding(), "sample", progress=lambda *c: calls.append((*c, len(Encoding.prepared)))
    )
    done, totals, prepared = zip(*calls, strict=True)
    assert (list(done), len(set(totals))) == (list(range(totals[0] + 1)), 1)
    assert (prepared[0], prepared[-1]) == (0, 215)
    assert max(np.diff(prepared)) < 215 / 10


def test_a_model_is_fitted_once_for_all_the_corpora_that_it_is_tested_on(small_corpus, monkeypatch):
    fits = []
    monkeypatch.setattr(Encoding, "fit", lambda self, pairs, scores: fits.append(len(pairs)))
    assert len(run_experiment(Encoding(), small_corpus, tests=["sample", "contrasts"])) == 2
    assert fits == [40]


def test_corpora_with_one_file_name_get_their_own_labels(cli, small_corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    paths, lines = ["a/c.tsv", "b/c.tsv"], small_corpus.read_text("utf-8").splitlines(True)
    for path, part in zip(paths, (lines[:20], lines[20:]), strict=True):
        (tmp_path / path).parent.mkdir()
        (tmp_path / path).write_text("".join(part), "utf-8")
    models, options = ["joint", "word-overlap"], {"folds": 2}
    assert [r.corpus for r in run_experiment("joint", paths, **options)] == paths
    assert [r.trained_on for r in run_experiment("linstss", paths, tests="sample")] == paths
    assert len({r.corpus for r in run_benchmark((), "joint", tasks=map(load_corpus, paths))}) == 2
    tasks = [part for path in paths for part in ("--task", path)]
    assert all(path in cli("benchmark", "--model", "joint", *tasks).out for path in paths)
    apart = [result for path in paths for result in run_experiment(models, path, **options)]
    assert len({difference.corpus for difference in compare(apart).differences}) == 2


@pytest.mark.parametrize("version", [1, 2])
def test_an_old_results_file_loses_nothing_when_saved_again(version, formats, tmp_path):
    save_results(load_results(path := formats / f"results-v{version}.json"), tmp_path / "new.json")
    old, new = json.loads(path.read_bytes()), load_results(tmp_path / "new.json").document()
    for before, after in zip(old["results"], json.loads(to_json(new))["results"], strict=True):
        for name in ("signature", "hyperparameters", "coverage", "gold", "groups", "categories"):
            assert after.get(name) == before.get(name)
        assert [f["predictions"] for f in after["folds"]] == [
            f["predictions"] for f in before["folds"]
        ]
        assert after["interval"] == pytest.approx(before["interval"])


def test_results_of_version_3_give_their_figures(formats):
    records = json.loads((path := formats / "results-v3.json").read_bytes())["results"]
    results = load_results(path)
    assert {result.metric for result in results} == {"spearman", "accuracy", "top1", "search"}
    for result, record in zip(results, records, strict=True):
        for name in ("value", "interval", "f1", "rmse", "bias", "mrr", "no_answer_auc", "n_seen"):
            assert getattr(result, name) == pytest.approx(record.get(name))
        assert result.signature == record["signature"]
    assert len(compare(results, resamples=200).differences) == 4


def test_an_old_run_of_a_bundled_scorer_gains_its_rmse(formats, tmp_path):
    document = json.loads((formats / "results-v2.json").read_bytes())
    sample, old = load_corpus("sample"), document["results"][0]
    fold = {"test_indices": list(range(215)), "predictions": list(sample.scores + 1), "params": {}}
    old = {name: old[name] for name in ("normalizer", "corpus", "protocol")} | {"folds": [fold]}
    old |= {"corpus_fingerprint": sample.fingerprint, "signature": "model=m|scorer=0"}
    document["results"] = [old | {"model": name} for name in ("general", "mine.sts")]
    (tmp_path / "r.json").write_text(json.dumps(document))
    assert [r.rmse for r in load_results(tmp_path / "r.json")] == [pytest.approx(1), None]
