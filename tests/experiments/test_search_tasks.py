"""The benchmark's search tasks, on stand-ins and tiny tables."""

import runpy
from collections import Counter
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from sklearn.metrics import roc_auc_score

from stsfinegrain import (
    Index,
    InputError,
    ModelTags,
    Preprocessor,
    SimilarityModel,
    compare,
    load_corpus,
    load_results,
    run_benchmark,
    train,
)
from stsfinegrain.data.tasks import CORPORA
from stsfinegrain.experiments.benchmark import TASKS, SearchTask, load_tasks
from stsfinegrain.models.catalog import MODELS

pytestmark = pytest.mark.filterwarnings("ignore::stsfinegrain.StsWarning")
PEERS = Path(__file__).parents[2] / "benchmarks" / "peers.py"


class Letters:
    """An encoder that counts letters, and the texts that it is given."""

    def __init__(self):
        self.encoded = Counter()

    def encode(self, texts):
        self.encoded.update(texts)
        return [np.bincount([ord(letter) % 31 for letter in text], minlength=31) for text in texts]


class Indifferent(SimilarityModel):
    model_tags = ModelTags(searches=True)

    def matrix(self, queries, rows):
        return np.zeros((len(queries), len(rows)))


@pytest.fixture(scope="module")
def task(small_corpus):
    return SearchTask.of(load_corpus(small_corpus), 2, "tiny", True)


def expected(task, ranked):
    """Return the figures of a function from a query and rows to the best rows with their scores."""
    places = [[row for row, _ in ranked(query, task.rows)][:10] for query, _ in task.texts]
    ranks = [
        1 / (rows.index(answer) + 1) if answer in rows else 0
        for rows, (_, answer) in zip(places, task.texts, strict=True)
    ]
    halved = [row for row in task.rows if row not in [answer for _, answer in task.texts[1::2]]]
    firsts = [ranked(query, halved)[0][1] for query, _ in task.texts]
    auc = roc_auc_score([answer in halved for _, answer in task.texts], firsts)
    return pytest.approx((np.mean(np.equal(ranks, 1)), np.mean(ranks), auc))


def test_every_named_corpus_is_a_task():
    assert CORPORA.keys() - TASKS.keys() == {"sample"}


@pytest.mark.parametrize(
    ("name", "sizes"),
    [
        ("clss", (528, 1000)),
        ("tatoeba", (460, 1635)),
        ("xsid", (443, 15)),
        ("contrasts", (400, 800)),
    ],
)
def test_the_tasks_have_their_documented_sizes(name, sizes, data_dir):
    ((task,), _) = load_tasks(f"search.{name}", None)
    assert (len(task), len(task.rows)) == sizes
    assert {answer for _, answer in task.texts} <= set(task.rows)
    if task.tests_no_answer:  # so that half of the queries, and no more, lose their row
        assert len({answer for _, answer in task.texts}) == len(task)
    assert task.tests_no_answer == (name in ("clss", "tatoeba"))


def test_a_scorer_searches_as_a_user_would(task, small_corpus):
    scorer, indexes = train("word-overlap", small_corpus, folds=0), {}

    def ranked(query, rows):
        index = indexes.get(len(rows)) or indexes.setdefault(len(rows), Index(rows, scorer=scorer))
        return [(hit.text, hit.relevance) for hit in index.query(query, top=10)]

    (found,) = run_benchmark(scorer, tasks=task)
    assert (found.value, found.mrr, found.no_answer_auc) == expected(task, ranked)
    assert (found.chance, found.seen, found.rmse) == (1 / len(task.rows), None, None)


def test_an_encoder_ranks_all_rows_and_meets_each_text_once(task, small_corpus):
    def ranked(query, rows):
        asked, *table = (v / np.linalg.norm(v) for v in np.array(Letters().encode([query, *rows])))
        return sorted(zip(rows, table @ asked, strict=True), key=lambda found: -found[1])

    found, _ = run_benchmark((), encoder := Letters(), tasks=[task, small_corpus], jobs=2)
    assert (found.value, found.mrr, found.no_answer_auc) == expected(task, ranked)
    assert 0 < found.value < found.mrr < 1
    assert set(encoder.encoded.values()) == {1}


def test_the_sentence_encoder_searches_by_its_own_cosine(task, quick_model):
    model = quick_model("sentence-encoder")
    pairs = Preprocessor().transform([(q, row) for q, _ in task.texts for row in task.rows])
    cosines = dict(zip(((p.a.given, p.b.given) for p in pairs), model.predict(pairs), strict=True))

    def ranked(query, rows):
        return sorted(((row, cosines[query, row]) for row in rows), key=lambda found: -found[1])

    (found,) = run_benchmark((), model, tasks=task)
    assert (found.value, found.mrr, found.no_answer_auc) == expected(task, ranked)


def test_the_order_of_the_rows_gives_no_answer_away():
    (found,) = run_benchmark((), Indifferent(), tasks="search.contrasts")
    assert found.value <= 1 / 400
    assert found.no_answer_auc is None


def test_what_a_system_cannot_do_is_named_as_not_run(task, small_corpus):
    results = run_benchmark(
        (), [Indifferent(), "joint", "linstss"], tasks=[task, small_corpus], corpus="sample"
    )
    missing = [(found["label"], found["corpus"]) for found in results.document()["not_run"]]
    assert missing == [("joint", "tiny"), ("linstss", "tiny"), ("Indifferent", "small.tsv")]
    assert str(results).count("not run") == 3
    with pytest.raises(InputError, match="No system can"):
        run_benchmark((), "joint", tasks=task)
    with pytest.raises(InputError, match=r"Choose from: .*search\.clss"):
        run_benchmark((), "joint", tasks="search.cls")


def test_a_baseline_need_not_do_every_task(task, small_corpus):
    results = run_benchmark((), [Letters(), "joint"], tasks=[task, small_corpus], baseline="joint")
    for tests in (
        compare(results).document(),
        compare(results, baseline="joint").document(),
        results.document(),
    ):
        assert [test["corpus"] for test in tests["comparisons"]] == ["small.tsv"]


def test_stored_searches_are_compared_query_by_query(task, tmp_path):
    results = run_benchmark((), [Letters(), Indifferent()], tasks=replace(task))
    results.write(tmp_path)
    stored = load_results(tmp_path)
    columns = ["value", "interval_low", "interval_high", "mrr", "no_answer_auc"]
    assert stored.to_frame()[columns].equals(results.to_frame()[columns])
    (test,) = compare(stored, resamples=500).differences
    gaps = np.subtract(*(result.folds[0].predictions == 1 for result in stored), dtype=float)
    drawn = np.random.default_rng(0).integers(len(task), size=(500, len(task)))
    assert test.interval == pytest.approx(np.quantile(gaps[drawn].mean(axis=1), [0.025, 0.975]))
    assert "reciprocal rank" in (tmp_path / "report.html").read_text("utf-8")


@pytest.mark.parametrize("name", ["bm25", "char-tfidf"])
def test_the_peers_find_a_row_by_its_words(name, monkeypatch):
    if name == "bm25":
        pytest.importorskip("bm25s")
    monkeypatch.setattr(MODELS, "_registered", {})
    runpy.run_path(PEERS)
    rows = [("пасошима", "Kako do pasoša?", 1), ("vaučere", "Vaučer je istekao.", 1)]
    rows += [("?!", "Zato što je tako.", 1), ("kiša", "Sneg u Nišu.", 0)]
    (found,) = run_benchmark((), name, tasks=SearchTask.of(load_corpus(rows), 1, "tiny", True))
    assert found.folds[0].predictions.tolist() == [1, 1, 1 / 4]
