import bz2
import re
from pathlib import Path

import pytest

from stsfinegrain.errors import ResourceError, StsWarning
from stsfinegrain.senses import Lexicon, SenseClusterer, evaluate_senses, load_benchmark, wiktionary
from stsfinegrain.senses.benchmarks import read_synsets, reference_classes

PAGE = Path(__file__).parents[2] / "docs" / "senses.md"
BASELINES = ["one cluster", "one cluster per word", "random, five clusters"]


def documented(system):
    """Return the F and V of each cell in a row of the manual's Serbian table."""
    section = PAGE.read_text("utf-8").split("### Serbian")[1]
    row = re.search(rf"^\| {system} \|.*", section, re.MULTILINE)[0]
    return [(float(f), float(v)) for f, v in re.findall(r"([\d.]+) / ([\d.]+)", row)]


def entry(word, *senses):
    link = '<xr type="synonymy"><innerlink>\n {}\n</innerlink><innerlink abbreviation="fig."> '
    links = (
        "".join(f"{link.format(w)}</innerlink><ref>Izvor</ref></xr>" for w in s) for s in senses
    )
    body = "".join(f"<sense><def>Opis</def>{sense}</sense>" for sense in links)
    return f'<entry><form type="lemma"><orth>\n {word}\n</orth></form>{body}</entry>'


@pytest.fixture
def made_up(tmp_path, monkeypatch):
    entries = [
        entry("put", ["cesta", "put", "staza (uska)"], ["način", "ovako/onako", "modus operandi"]),
        entry("Пут", ["кожа", "cesta"]),
        entry("drum", ["cesta", "put"]),
        entry("sam"),
    ]
    path = tmp_path / "made-up.xml.bz2"
    path.write_bytes(bz2.compress(f"<entries>{''.join(entries)}</entries>".encode()))
    monkeypatch.setattr(wiktionary, "WIKTIONARY", type("Local", (), {"fetch": lambda: path}))


def test_synonyms_go_both_ways_without_remarks_or_repeats(made_up):
    found = wiktionary.synonyms_of("ПУТ.n")
    assert found == ["cesta", "staza", "način", "modus_operandi", "koža", "drum"]
    assert wiktionary.synonyms_of("cesta") == ["put", "drum"]
    with pytest.warns(StsWarning, match="'cestama' is looked up as 'cesta'"):
        assert wiktionary.synonyms_of("cestama") == ["put", "drum"]


def test_links_join_words_in_whichever_script_they_are_given(made_up):
    with pytest.warns(StsWarning, match=r"no link for 1 of 3 words \(sam\)"):
        lexicon = Lexicon.load(["друм", "Cesta", "sam"], wiktionary=True)
    assert set(lexicon.links_of("друм")) == {"Cesta", "put"}


def test_a_word_that_wiktionary_lacks_is_named(made_up, cli):
    run = cli("senses", "cluster", "--word", "put", "--word", "sam", "--wiktionary")
    assert (run.status, run.out) == (2, "")
    assert "no synonyms for 'sam'" in run.err


def test_a_cache_that_cannot_be_written_only_costs_time(made_up, write, monkeypatch):
    monkeypatch.setenv("STSFINEGRAIN_CACHE", str(write("a file")))
    assert wiktionary.load_synonyms()["koža"] == ["put"]


def test_classes_are_synsets_cut_down_to_the_synonyms(write):
    synsets = {
        "1-n": ["put", "cesta", "drum", "staza", "kolnik"],
        "2-n": ["način", "put", "modus operandi"],
        "3-n": ["put", "tijelo"],
        "4-r": ["put", "prema"],
    }
    rows = (f"{number}\thrv:lemma\t{word}" for number, words in synsets.items() for word in words)
    synonyms = {
        "put": ["cesta", "drum", "staza", "način", "modus_operandi", "prema", "koža"],
        "cesta": ["put", "drum", "staza", "kolnik"],
    }
    assert reference_classes(read_synsets(write("tab", "# title", *rows)), synonyms) == {
        "put.n": [["cesta", "drum", "staza"], ["modus_operandi", "način"]]
    }


def test_the_published_files(data_dir, private_cache, cli, monkeypatch):
    """One test, since parsing the XML takes seconds."""
    benchmark = load_benchmark("wordnet-hr")
    without, linked = documented("agglomerative, the bundled vectors")
    # Both halves choose a link weight of 1, and giving it saves most of the search.
    for link_weight, expected in ((0, without), (1, linked)):
        with pytest.warns(StsWarning, match="no vector for"):
            lexicon = Lexicon.load(benchmark.words, wiktionary=bool(link_weight))
        clusterer = SenseClusterer("agglomerative", link_weight=link_weight)
        result = evaluate_senses(benchmark, [clusterer], lexicon)
        *baselines, ours = ((score.paired_f, score.v_measure) for score in result.scores)
        assert ours == pytest.approx(expected, abs=0.005)
    assert (result.n_targets, result.n_words, result.n_classes) == (326, 2063, 1483)
    for found, row in zip(baselines, BASELINES, strict=True):
        assert found == pytest.approx(documented(row)[0], abs=0.005)

    monkeypatch.delenv("STSFINEGRAIN_DATA")  # so that only the cached list can answer
    run = cli("senses", "cluster", "--word", "zemlja", "--wiktionary")
    assert "matica otadžbina kuća postojbina zavičaj domovina dedovina\n" in run.out

    (cached,) = private_cache.rglob("*.txt")
    cached.write_bytes(cached.read_bytes()[:1000])
    with pytest.raises(ResourceError, match="stsfinegrain fetch"):
        wiktionary.load_synonyms()
