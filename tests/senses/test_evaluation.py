import pytest

from stsfinegrain.errors import InputError, ResourceError, StsWarning
from stsfinegrain.senses import Benchmark, Lexicon, SenseClusterer, evaluate_senses, load_benchmark
from stsfinegrain.senses.evaluation import measure_grid


@pytest.mark.parametrize(
    ("name", "sizes", "one", "each", "random"),
    [
        ("wordnet+", (201, 4320, 1449), (0.2967, 0.0028), (0.1483, 0.6897), (0.212, 0.367)),
        ("crowdclusters", (78, 1979, 320), (0.4782, 0.0062), (0.0476, 0.5536), (0.201, 0.275)),
    ],
)
def test_the_baselines_on_the_real_benchmarks(name, sizes, one, each, random, data_dir):
    result = evaluate_senses(load_benchmark(name))
    assert (result.n_targets, result.n_words, result.n_classes) == sizes
    assert {score.system: (score.paired_f, score.v_measure) for score in result.scores} == {
        "one cluster": pytest.approx(one, abs=2e-4),
        "one per word": pytest.approx(each, abs=2e-4),
        "random": pytest.approx(random, abs=0.015),
    }


def test_both_methods_beat_chance_on_real_targets_with_real_links(data_dir):
    whole = load_benchmark("crowdclusters")
    benchmark = Benchmark("part", dict(list(whole.sets.items())[:12]), whole.reference)
    with pytest.warns(StsWarning, match="no link for"):
        lexicon = Lexicon.load(
            benchmark.words, language="en", links=data_dir / "senses/ppdb-xl.txt"
        )
    clusterers = [SenseClusterer("hgfc"), SenseClusterer("spectral")]
    *_, random, hgfc, spectral = evaluate_senses(benchmark, clusterers, lexicon).scores
    for score in (hgfc, spectral):
        assert score.paired_f > random.paired_f
        assert score.v_measure > random.v_measure


def test_targets_weigh_as_much_as_the_classes_left_to_them(write):
    sets = write("sets", "x.n :: x a b c d e z", "y.n :: a b")
    gold = write("gold", "x.n :: a b c x", "x.n :: d e", "x.n :: q", "y.n :: a b")
    one_cluster = evaluate_senses(Benchmark.load(sets, gold)).scores[0]
    assert (one_cluster.paired_f, one_cluster.v_measure) == pytest.approx(
        ((2 * 4 / 7 + 1) / 3, 1 / 3)
    )


def test_a_grid_that_shares_work_equals_separate_runs(write):
    senses = ["novine časopis magazin", "drvo cvet grana", "papir stranica"]
    sets = write("sets", f"list.n :: {' '.join(senses)}")
    benchmark = Benchmark.load(sets, write("gold", *(f"list.n :: {sense}" for sense in senses)))
    links = write("links", *senses, "papir novine drvo", "grana stranica")
    lexicon = Lexicon.load(benchmark.words, links=links)
    cells = measure_grid(SenseClusterer("hgfc", tries=2), lexicon)

    together = evaluate_senses(benchmark, cells, lexicon).scores[3:]
    assert len(together) == 4 * 2 * 4
    assert len({score.paired_f for score in together}) > 1
    assert together[::3] == [evaluate_senses(benchmark, [c], lexicon).scores[3] for c in cells[::3]]


def test_targets_that_cannot_be_scored_are_named(write):
    sets = write("sets", "x.n :: a", "y.n :: b")
    with pytest.warns(StsWarning, match="'y.n'"):
        Benchmark.load(sets, write("gold", "x.n :: a"))
    with pytest.raises(InputError, match="share no paraphrase"):
        Benchmark.load(sets, write("gold", "z.n :: a"))


def test_a_benchmark_that_cannot_be_had_says_how_to_get_it(monkeypatch):
    monkeypatch.delenv("STSFINEGRAIN_DATA", raising=False)
    with pytest.raises(ResourceError, match="stsfinegrain fetch"):
        load_benchmark("wordnet+")
