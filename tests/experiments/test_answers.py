"""A model that learns nothing, such as one behind a paid API, is asked once for each pair."""

import json
import os
import subprocess
import sys
import threading
from collections import Counter
from pathlib import Path

import numpy as np
import pytest

from stsfinegrain import (
    InputError,
    ModelTags,
    SimilarityModel,
    StsWarning,
    evaluate_model,
    load_corpus,
    run_experiment,
)

pytestmark = pytest.mark.filterwarnings("ignore::stsfinegrain.StsWarning")
CHECKS = 5
PLUGIN = """
import os, signal
from stsfinegrain import SimilarityModel, register_model

@register_model("paid")
class Paid(SimilarityModel):
    def similarity(self, pair):
        if pair.a.given == os.environ.get("FAIL"):
            raise TimeoutError("rate limit")
        if pair.a.given == os.environ.get("KILL"):
            os.kill(os.getpid(), signal.SIGKILL)
        with open("calls", "a") as log:
            log.write(".")
        return len(pair.a.given)
"""


class Service:
    """What no signature can see."""

    def __init__(self):
        self.asked, self.weight, self.budget, self.when_spent = Counter(), 1, np.inf, TimeoutError

    def __call__(self, pair):
        if self.asked.total() >= self.budget:
            if self.when_spent is TimeoutError:
                raise TimeoutError("rate limit")
            self.budget = np.inf
            return self.when_spent
        self.asked[pair.a.given, pair.b.given] += 1
        return self.weight * len(pair.a.given) + len(pair.b.given)


class Paid(SimilarityModel):
    def __init__(self, *, prompt="short"):
        self.prompt = prompt

    def similarity(self, pair):
        return Paid.service(pair)


class InBatches(Paid):
    def predict(self, pairs):
        Paid.service.sizes = [*getattr(Paid.service, "sizes", []), len(pairs)]
        return [Paid.service(pair) for pair in pairs]


class InPrepare(Paid):
    def prepare(self, pairs):
        self.known = {pair: Paid.service(pair) for pair in pairs}

    def similarity(self, pair):
        return self.known[pair] if pair in getattr(self, "known", ()) else Paid.service(pair)


class Declaring(Paid):
    def external_resources(self):
        return {"weight": str(Paid.service.weight)}


class Varying(Paid):
    model_tags = ModelTags(deterministic=False)


@pytest.fixture(autouse=True)
def service(monkeypatch):
    monkeypatch.setattr(Paid, "service", Service(), raising=False)
    return Paid.service


def test_one_run_asks_once_for_all_seeds_corpora_and_repeats(service, small_corpus):
    corpus = load_corpus(small_corpus)
    twice = [(*pair, score) for pair, score in zip(corpus.texts, corpus.scores, strict=True)] * 2
    run_experiment(Paid(), [small_corpus, "sample", twice], seeds=[1, 2, 3])
    assert service.asked == Counter(load_corpus("sample").texts)


def test_a_function_with_a_client_that_cannot_be_pickled_is_asked_once(small_corpus, tmp_path):
    class Client:
        lock, calls = threading.Lock(), tmp_path / "calls"

    def ask(a, b):
        with Client.lock, Client.calls.open("a") as log:
            return log.write(".") * len(a)

    for protocol in ("cv", "paper"):
        run_experiment(ask, small_corpus, seeds=[1, 2], protocol=protocol, checkpoints=tmp_path)
    assert 40 < Client.calls.stat().st_size <= 40 + CHECKS


def test_a_later_run_asks_only_for_what_is_missing(service, small_corpus, tmp_path):
    run_experiment(Paid(), small_corpus, checkpoints=tmp_path)
    with pytest.warns(StsWarning, match="Reusing 40 of 215 answers"):
        (kept,) = run_experiment(Paid(), "sample", protocol="paper", checkpoints=tmp_path)
    assert 215 < service.asked.total() <= 215 + CHECKS
    assert kept.value == run_experiment(Paid(), "sample", protocol="paper")[0].value


@pytest.mark.parametrize(
    "change",
    [{"params": {"prompt": "long"}}, {"preprocessors": "none"}, {"discard_answers": True}],
)
def test_other_parameters_or_preprocessing_ask_again(change, service, small_corpus, tmp_path):
    run_experiment(Paid(), small_corpus, checkpoints=tmp_path)
    run_experiment(Paid(), small_corpus, checkpoints=tmp_path, **change)
    assert set(service.asked.values()) == {2}


@pytest.mark.parametrize("model", [Paid(), InBatches(), InPrepare(), Declaring()])
def test_no_answer_outlives_the_data_behind_it(model, service, small_corpus, tmp_path):
    run_experiment(model, "sample", checkpoints=tmp_path)
    service.weight = -1
    for corpus in (small_corpus, "sample"):  # the first run discards those of the second too
        (found,) = run_experiment(model, corpus, protocol="full", checkpoints=tmp_path)
        expected = [len(b) - len(a) for a, b in load_corpus(corpus).texts]
        assert found.folds[0].predictions.tolist() == expected


@pytest.mark.parametrize("model", [Declaring(), Varying()])
def test_a_model_that_declares_itself_is_not_asked_again(model, service, pairs, scores, tmp_path):
    for seed in (0, 1):
        evaluate_model(model, pairs, scores, seed=seed, checkpoints=tmp_path)
    assert service.asked.total() == 40


@pytest.mark.parametrize(("model", "left"), [(Paid(), 13), (InBatches(), 24), (InPrepare(), 24)])
def test_after_a_failure_the_same_run_goes_on(model, left, service, small_corpus, private_cache):
    service.budget = 27
    with pytest.warns(StsWarning, match=f"left for .*: {left}"), pytest.raises(InputError):
        run_experiment(model, small_corpus)
    service.budget = np.inf
    assert not run_experiment(model, small_corpus)[0].undefined
    assert 27 + left < service.asked.total() <= 27 + left + CHECKS
    assert [path for path in private_cache.rglob("*") if path.is_file()] == []


def test_a_nan_is_asked_for_again_and_nothing_else(service, small_corpus):
    service.budget, service.when_spent = 7, np.nan
    with pytest.warns(StsWarning, match="left for Paid: 1"):
        assert run_experiment(Paid(), small_corpus)[0].undefined
    service.budget = 39  # now in a check, which must not cost the kept answers
    with pytest.raises(InputError, match="cannot be checked"):
        run_experiment(Paid(), small_corpus)
    assert not run_experiment(Paid(), small_corpus)[0].undefined
    assert service.asked.total() <= 40 + 2 * CHECKS


def test_a_model_can_take_a_batch(service):
    run_experiment(InBatches(), "sample")
    assert (max(service.sizes), sum(service.sizes)) == (16, 215)


def test_the_folds_of_a_plugin_do_not_outlast_its_run(service, pairs, scores, tmp_path):
    class Learning(Paid):
        def fit(self, pairs, scores):
            return self

    before = evaluate_model(Learning(), pairs, scores, checkpoints=tmp_path)
    service.weight = -1
    assert evaluate_model(Learning(), pairs, scores, checkpoints=tmp_path).value != before.value


@pytest.mark.parametrize(("cut", "jobs"), [("FAIL", 2), ("KILL", 1)])
def test_the_command_keeps_each_answer_as_it_comes(cut, jobs, small_corpus, tmp_path):
    (tmp_path / "paid.py").write_text(PLUGIN)
    options = f"--plugin paid.py --model paid --output run --jobs {jobs} --format json --corpus"
    command = [sys.executable, "-m", "stsfinegrain", "evaluate", *options.split(), small_corpus]

    def run(*more, **environment):
        options = {"cwd": tmp_path, "env": os.environ | environment, "text": True}
        return subprocess.run([*command, *more], capture_output=True, **options)

    first = run(**{cut: load_corpus(small_corpus).texts[27][0]})
    assert first.returncode != 0
    assert cut == "KILL" or "Pairs left for paid" in first.stderr
    second = run("--seed", "1", "--seed", "2")
    assert "of 40 answers" in second.stderr
    assert json.loads(second.stdout)["results"][0]["undefined"] is None
    assert (calls := Path(tmp_path, "calls").stat().st_size) <= 40 + CHECKS + jobs - 1
    if jobs == 1:
        assert "Reusing" not in run("--discard-answers").stderr
        assert Path(tmp_path, "calls").stat().st_size == calls + 40
