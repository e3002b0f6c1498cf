import json
import subprocess
import sys

import pytest

from stsfinegrain.cli import senses as command
from stsfinegrain.senses import benchmarks, clustering, measures

LEAF = "list.n :: novine časopis drvo cvet"


@pytest.fixture
def senses(cli):
    def run(*arguments):
        run = cli("senses", *arguments, "--format", "json")
        assert run.status == 0, run.err
        return json.loads(run.out)

    return run


@pytest.mark.parametrize("method", ["hgfc", "spectral", "agglomerative"])
def test_serbian_needs_no_option_in_either_script(method, senses, write):
    path = write("sets", LEAF, "лист.n :: лист новине часопис дрво цвет", "sam.a :: sam")
    assert senses("cluster", path, "--method", method) == {
        "list.n": [["novine", "časopis"], ["drvo", "cvet"]],
        "лист.n": [["новине", "часопис"], ["дрво", "цвет"]],
        "sam.a": [],
    }


def test_the_table_has_a_row_for_each_sense(cli, write):
    run = cli("senses", "cluster", write("sets", LEAF), "--format", "csv")
    assert run.out == "target,sense,paraphrases\nlist.n,1,novine časopis\nlist.n,2,drvo cvet\n"


def test_a_word_alone_takes_its_neighbours(senses):
    clusters = senses("cluster", "--word", "zemlja", "--neighbours", 12)["zemlja"]
    assert len(clusters) > 1
    assert sum(map(len, clusters)) == 12


@pytest.mark.parametrize(
    ("options", "method"),
    [("", "agglomerative"), ("--authors-spectral", "spectral"), ("--margin 0.2", "hgfc")],
)
def test_an_option_of_one_method_selects_it(options, method, cli):
    assert cli("senses", "cluster", "--word", "igra", *options.split()).out.startswith(method)


def test_neighbours_come_from_the_users_vectors(senses, write):
    vectors = write(
        "vectors", "bug 1 1", "moth 1 0", "ant 9 1", "flaw 0 1", "error 1 9", "sky -1 0"
    )
    clusters = senses("cluster", "--word", "bug", "--vectors", vectors, "--language", "en")["bug"]
    assert sorted(map(sorted, clusters)) == [["ant", "moth"], ["error", "flaw"]]


def test_a_word_picks_its_target_from_a_file(senses, write):
    assert list(senses("cluster", write("sets", LEAF, "x.n :: pas"), "--word", "list")) == [
        "list.n"
    ]


def test_own_reference_clusters_are_scored_beside_the_baselines(senses, write):
    gold = write("gold", "list.n :: novine časopis", "list.n :: drvo cvet")
    (result,) = senses("evaluate", "--sets", write("sets", LEAF), "--reference", gold)["results"]
    scores = {score["system"]: score["paired_f"] for score in result["scores"]}
    baselines = {"one cluster": 0.5, "one per word": 0, "random": 0}
    assert scores == baselines | {"hgfc": 1, "spectral": 1, "agglomerative": 1}


def test_the_grid_covers_the_resources_given(senses, write):
    words = ["moth", "ant", "flaw", "error"]
    (result,) = senses(
        *("evaluate", "--grid", "--language", "en", "--method", "spectral"),
        *("--sets", write("sets", f"bug.n :: {' '.join(words)}")),
        *("--reference", write("gold", "bug.n :: moth ant", "bug.n :: flaw error")),
        *("--vectors", write("vectors", "moth 1 0", "ant 1 0", "flaw 0 1", "error 0 1")),
        *("--links", write("links", "moth ant", "flaw error")),
        *("--translations", write("table", *(f"{w}\t{n // 2}\t1" for n, w in enumerate(words)))),
    )["results"]
    cells = result["scores"][3:]
    assert len({json.dumps(cell["clusterer"]) for cell in cells}) == 5 * 2 * 5
    assert {cell["paired_f"] for cell in cells} == {1}


def test_without_resources_only_the_baselines_are_scored(cli, data_dir):
    run = cli("senses", "evaluate", "--benchmark", "crowdclusters", "--format", "csv")
    assert run.out.splitlines()[1].startswith("crowdclusters,one cluster,,,,0.4782")
    assert len(run.out.splitlines()) == 4
    assert "give --vectors" in run.err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("cluster", "Give a FILE"),
        ("cluster missing", "no such file"),
        ("cluster --word xqzw", "has no synonyms"),
        ("cluster --word bug --language en", "Give --vectors"),
        ("cluster sets --word pas", "no target in the file"),
        ("cluster sets --neighbours 5", "Leave out --neighbours"),
        ("cluster sets --similarity direct", "Give --ppdb or --links"),
        ("cluster sets --distance translation", "Give --translations"),
        ("cluster sets --entailment", "needs links"),
        ("cluster sets --margin 2", "--margin 2.0 is not valid"),
        ("cluster sets --ppdb sets --links sets", "Choose one"),
        ("cluster sets --threshold nan", "--threshold nan is not valid"),
        ("cluster sets --link-weight 1", "needs links"),
        ("cluster sets --frame-weight 1", "Give --encoder and --language en"),
        ("cluster sets --method hgfc --threshold 0.3", "--threshold has no effect on hgfc"),
        ("cluster sets --method agglomerative --tries 2", "--tries has no effect"),
        ("cluster sets --method agglomerative --language en", "Give --vectors or --encoder"),
        ("cluster sets --wiktionary --language en", "Serbian links"),
        ("cluster --word pas --wiktionary --neighbours 5", "Leave out --neighbours"),
        ("cluster --word bug --language en --encoder any", "Give --vectors"),
        ("evaluate --benchmark wordnet+ --benchmark wordnet-hr", "a run each"),
        ("evaluate --sets sets", "both --sets and --reference"),
        ("evaluate --sets sets --reference sets --language en --grid", "Give --vectors"),
    ],
)
def test_a_mistake_says_what_to_do(arguments, message, cli, write, monkeypatch):
    monkeypatch.chdir(write("sets", LEAF).parent)
    run = cli("senses", *arguments.split())
    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_the_commands_choices_are_the_librarys():
    assert list(command._BENCHMARKS) == list(benchmarks.DOWNLOADS)
    assert set(command._METHODS) == set(clustering.METHODS)
    assert list(command._MEASURES) == list(measures.MEASURES)


def test_help_and_the_list_of_downloads_import_nothing_heavy():
    code = (
        "import sys, stsfinegrain.cli.senses, stsfinegrain.senses.benchmarks; print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "scipy", "sklearn", "nltk", "breame"}.intersection(loaded)
