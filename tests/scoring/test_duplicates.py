from itertools import combinations

import pytest

from stsfinegrain import InputError, dedupe, load_corpus
from stsfinegrain.scoring.scorer import Scorer


def test_three_typings_make_three_pairs_and_one_group(cli, tmp_path):
    (tmp_path / "t").write_text(
        "Pao dinar\nPao dinar\n\nПао динар\nSneg u Nišu\n\n", encoding="utf-8"
    )
    found = cli("dedupe", tmp_path / "t", "--format", "json").json
    assert [tuple(pair.values()) for pair in found["pairs"]] == [(1, 2, 5), (1, 4, 5), (2, 4, 5)]
    assert found["groups"] == [[1, 2, 4]]


def test_it_finds_what_scoring_every_pair_finds(news):
    texts = [text for pair in news.texts[:65] for text in pair]
    links = list(combinations(range(len(texts)), 2))
    scores = Scorer.default().score((texts[a], texts[b]) for a, b in links)
    expected = {link for link, score in zip(links, scores, strict=True) if score >= 3}
    found = {pair[:2] for pair in dedupe(texts, 3).pairs}
    assert found <= expected
    assert len(found) >= 0.95 * len(expected) > 10


def test_a_large_family_is_not_cut_to_the_nearest_few():
    others = [a for a, _ in load_corpus("sample").texts[:80]]
    sentence = "Vlada Srbije usvojila je danas na sednici predlog zakona o zaštiti životne sredine"
    family = [f"{sentence} ({number})" for number in range(60)]
    assert len([pair for pair in dedupe(family + others).pairs if pair.b < 60]) == 60 * 59 // 2


def test_a_huge_family_is_refused_early_and_its_group_found_cheaply(monkeypatch):
    monkeypatch.setattr("stsfinegrain.scoring.candidates._MOST_LINKS", 1000)
    family = [f"Vaša narudžbina broj {n} je danas poslata na kućnu adresu" for n in range(120)]
    with pytest.raises(InputError, match="--groups-only"):
        dedupe(family)
    found = dedupe(family, groups_only=True)
    assert found.groups == [list(range(120))]
    assert len(found.pairs) < 120 * 32


def test_too_many_pairs_are_refused_and_the_groups_still_given():
    found = dedupe(["Pao dinar"] * 3000)
    assert found.groups == [list(range(3000))]
    with pytest.raises(InputError, match="4,498,500 pairs"):
        _ = found.pairs


def test_no_text_gives_no_duplicates():
    assert dedupe([]).pairs == dedupe(["", " ", "Kiša"]).groups == []


def test_the_threshold_must_be_on_the_scale():
    with pytest.raises(InputError, match="up to 5"):
        dedupe(["a"], 80)
