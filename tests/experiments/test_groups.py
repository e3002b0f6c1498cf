"""A fold must not train on the pairs, or the texts, that it tests."""

import random

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import KFold

from stsfinegrain import (
    SimilarityModel,
    SortedStratifiedKFold,
    StsWarning,
    evaluate_model,
    load_corpus,
    load_results,
    run_benchmark,
    run_experiment,
    train,
)
from stsfinegrain.optimization.copies import text_key

pytestmark = pytest.mark.filterwarnings("ignore::stsfinegrain.StsWarning")


class Remembering(SimilarityModel):
    """Predicts the mean score that it has seen for either text, and notes its folds."""

    def fit(self, pairs, scores):
        self.seen_ = {}
        for pair, score in zip(pairs, scores, strict=True):
            for text in (pair.a.given, pair.b.given):
                self.seen_.setdefault(text_key(text), []).append(score)
        texts = [[pair.a.given, pair.b.given] for pair in pairs]
        inner = SortedStratifiedKFold(3).split(scores, scores)
        self.inner_ = [[texts[i] for i in test] for _, test in inner]
        return self

    def similarity(self, pair):
        known = [s for text in (pair.a, pair.b) for s in self.seen_.get(text_key(text.given), [])]
        return np.mean(known) if known else random.Random(pair.a.given + pair.b.given).random()

    def learned(self):
        return {"texts": list(self.seen_), "inner": self.inner_}


def keys(pairs):
    return {text_key(text) for pair in pairs for text in pair}


def write(path, rows, header="text1,text2,score"):
    path.write_text("\n".join([header, *(",".join(map(str, row)) for row in rows)]), "utf-8")
    return path


def faq(n_answers, n_questions):
    """Each answer has its own questions, and a random score that only memory can predict."""
    scores = np.random.default_rng(0).uniform(0, 5, n_answers).round(1)
    return [
        (f"Pitanje broj {q} o temi {a}?", f"Ovo je odgovor {a}.", scores[a])
        for a in range(n_answers)
        for q in range(n_questions)
    ]


@pytest.fixture
def doubled(small_corpus):
    """Forty pairs with random gold scores, and each again: swapped, and in capitals."""
    texts, gold = load_corpus(small_corpus).texts, np.random.default_rng(0).uniform(0, 5, 40)
    return texts + [(b.upper(), a) for a, b in texts], np.tile(gold, 2)


def test_random_gold_cannot_be_learned_from_copies(doubled):
    with pytest.warns(StsWarning, match="40 of 80 pairs repeat another"):
        result = evaluate_model("ensemble", *doubled, folds=4)
    assert result.pearson < 0.3
    assert sorted(result.pooled()[0]) == list(range(80))


@pytest.mark.parametrize("options", [{}, {"protocol": "paper"}, {"cv": KFold(3)}])
def test_no_fold_trains_on_a_copy_of_a_tested_pair(options, doubled):
    for fold in evaluate_model(Remembering(), *doubled, folds=4, **options).folds:
        assert keys(doubled[0][i] for i in fold.test_indices).isdisjoint(fold.params["texts"])


@given(st.lists(st.tuples(st.integers(0, 150), st.integers(0, 150)), min_size=30, max_size=50))
def test_the_splitter_keeps_linked_pairs_together_in_a_search_too(links):
    texts = [(f"tekst {a}", f"Tekst {b}!") for a, b in links]
    texts += [(f"prvi {n}", f"drugi {n}") for n in range(len(texts))]
    for train_part, test in SortedStratifiedKFold(4).split(texts, np.arange(len(texts)) % 5):
        assert keys(texts[i] for i in train_part).isdisjoint(keys(texts[i] for i in test))


def test_random_scores_of_shared_answers_cannot_be_learned(tmp_path):
    path = write(tmp_path / "faq.csv", faq(60, 4))
    (result,) = run_experiment(Remembering(), path)
    (pooled,) = run_benchmark(models=Remembering(), tasks=path, corpus=path)
    assert (abs(result.value) < 0.2, abs(pooled.value) < 0.2, result.seen) == (True, True, False)
    with pytest.warns(StsWarning, match=r"in 5 folds, Pearson r = -?0\.[01]"):
        train(Remembering(), path)
    assert run_experiment(Remembering(), path, protocol="paper")[0].value > 0.9


def test_inner_folds_keep_the_groups_too(tmp_path):
    for fold in run_experiment(Remembering(), write(tmp_path / "faq.csv", faq(30, 3)))[0].folds:
        inner = list(map(keys, fold.params["inner"]))
        assert sum(map(len, inner)) == len(set.union(*inner))


def test_few_groups_get_fewer_folds(tmp_path):
    with pytest.warns(
        StsWarning, match=r"16 groups of pairs are too few for 10 folds.*there are 3"
    ):
        (result,) = run_experiment(Remembering(), write(tmp_path / "faq.csv", faq(16, 8)))
    assert (len(result.folds), result.seen) == (3, False)
    assert result.interval[0] < result.value < result.interval[1] < 0.6


def test_the_interval_is_no_narrower_for_repeating_an_answer(tmp_path):
    def width(n_questions):
        path = write(tmp_path / "faq.csv", faq(40, n_questions))
        (result,) = run_experiment(lambda a, b: random.Random(b).random(), path, protocol="full")
        return np.ptp(result.interval)

    assert width(9) == pytest.approx(width(1))


def test_where_all_pairs_are_linked_the_figure_says_what_it_holds_for(cli, tmp_path):
    rows = [(f"Odgovor {a}.", f"Pitanje {q}?", (a + q % 2)) for q in range(40) for a in range(4)]
    path = write(tmp_path / "grid.csv", rows)
    results = run_experiment([Remembering(), "word-overlap"], path)
    for fold in results[0].folds:
        assert keys([rows[i][1]] for i in fold.test_indices).isdisjoint(fold.params["texts"])
    assert [(r.seen, r.n_seen) for r in results] == [(True, 160), (False, None)]
    results.write(tmp_path)
    claim = "new second texts against known first texts"
    assert claim in str(load_results(tmp_path))
    assert claim in cli("train", "--corpus", path, "--output", tmp_path / "m.sts").out


def test_questions_that_share_a_candidate_are_resampled_together_but_judged_apart(tmp_path):
    rows = [
        (f"Pitanje {q}", f"Odgovor {q // 2} {c}", int(c == q % 2))
        for q in range(20)
        for c in (0, 1)
    ]
    run_experiment(lambda a, b: b.endswith("0"), write(tmp_path / "c.csv", rows)).write(tmp_path)
    (result,) = load_results(tmp_path)
    assert (result.metric, result.value, result.interval) == ("top1", 0.5, (0.5, 0.5))


@pytest.fixture
def by_document(small_corpus, tmp_path):
    corpus = load_corpus(small_corpus)
    rows = zip(corpus.texts, corpus.scores, strict=True)
    lines = [f"doc{n % 10}\t{a}\t{b}\t{score}" for n, ((a, b), score) in enumerate(rows)]
    (path := tmp_path / "c.tsv").write_text(
        "\n".join(["document\ttext1\ttext2\tscore", *lines]), "utf-8"
    )
    return path


@pytest.mark.parametrize("column", ["document", 1])
def test_a_column_gives_the_groups(column, by_document, cli):
    options = "--corpus", by_document, "--group", column, "--folds", 3, "--format", "json"
    (found,) = cli("evaluate", "--model", "joint", *options).json["results"]
    (result,) = run_experiment("joint", load_corpus(by_document, group=column), folds=3)
    assert found["groups"] == result.groups.tolist() == [n % 10 for n in range(40)]
    assert sum(len(set(fold.test_indices % 10)) for fold in result.folds) == 10
    assert "form 10 groups" in cli("train", *options, "--output", by_document.with_name("m")).err
    task = "--task", by_document, "--group", column, "--model", "joint", "--format", "json"
    assert cli("benchmark", *task).json["results"][0]["groups"] == found["groups"]


def test_a_bad_group_says_why(by_document, cli):
    def error(*corpora):
        return cli("evaluate", "--model", "joint", "--group", "author", *corpora).err

    assert "no column is named 'author'" in error("--corpus", by_document)
    assert "--group is for a corpus file" in error("--corpus", "sample", "--corpus", "contrasts")


@pytest.mark.parametrize("protocol", ["cv", "paper"])
def test_the_folds_of_a_published_corpus_never_change(protocol, news, data_dir, formats):
    (stored,) = load_results(formats.parents[1] / f"benchmarks/results/joint.{protocol}.json")
    expected = [fold.test_indices.tolist() for fold in stored.folds]
    by_path = run_experiment(Remembering(), data_dir / "STS.news.sr.txt", protocol=protocol)[0]
    in_memory = evaluate_model(Remembering(), news.texts, news.scores, protocol=protocol)
    for result in (by_path, in_memory):
        assert [fold.test_indices.tolist() for fold in result.folds] == expected
        for fold in result.folds:
            rest = np.delete(np.arange(len(news)), fold.test_indices)
            inner = SortedStratifiedKFold(3).split(rest, news.scores[rest])
            assert fold.params["inner"] == [[[*news.texts[i]] for i in rest[b]] for _, b in inner]
    if protocol == "cv":
        splits = SortedStratifiedKFold().split(news.texts, news.scores)
        assert [test.tolist() for _, test in splits] == expected
