import pickle
from itertools import combinations

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stsfinegrain import Index, InputError, Scorer, SimilarityModel, StsWarning, dedupe, load_corpus

WORDS = ["kiša", "Kiša", "sneg", "vetar", "magla", "oluja", "ne", "7", "8", "!"]
TEXTS = st.lists(st.lists(st.sampled_from(WORDS), max_size=5).map(" ".join), max_size=14)
CHAIN = ["a b c d e f", "b c d e f g", "c d e f g h", "d e f g h i"]  # neighbours score 3.57


def orders(count):
    return [f"Vaša narudžbina broj {n} je danas poslata na kućnu adresu" for n in range(count)]


def plain_pairs(texts, others, scorer, threshold):
    links = [
        (a, b) for a in range(len(texts)) for b in range(len(others)) if texts[a] and others[b]
    ]
    scores = scorer.score([(texts[a], others[b]) for a, b in links])
    return [(*link, score) for link, score in zip(links, scores, strict=True) if score >= threshold]


@given(texts=TEXTS)
def test_pairs_are_those_of_a_plain_loop_and_every_removal_is_safe(stand_in, texts):
    found = dedupe(texts, 3, scorer=stand_in())
    close = [pair for pair in plain_pairs(texts, texts, stand_in(), 3) if pair[0] < pair[1]]
    assert found.pairs == close
    assert found.n_pairs == len(close)
    assert sorted(found.kept + [row.position for row in found.removed]) == list(range(len(texts)))
    for position, match, score, _ in found.removed:
        assert match in found.kept
        assert (match, position, score) in close
        numbers = [{"7", "8"} & set(texts[at].split()) for at in (position, match)]
        assert numbers not in ([{"7"}, {"8"}], [{"8"}, {"7"}])


@given(texts=TEXTS)
def test_no_two_rows_that_are_kept_match_unless_they_conflict(stand_in, texts):
    found = dedupe(texts, 3, scorer=stand_in(), ignore_conflicts=True)
    assert not [pair for pair in found.pairs if {pair.a, pair.b} <= set(found.kept)]
    assert found.conflicting == []


@given(texts=TEXTS, others=TEXTS)
def test_against_gives_the_pairs_of_a_plain_loop(stand_in, texts, others):
    found = dedupe(texts, 3, against=others, scorer=stand_in(), ignore_conflicts=True)
    close = plain_pairs(texts, others, stand_in(), 3)
    assert (found.pairs, found.n_pairs) == (close, len(close))
    assert {row.position for row in found.removed} == {a for a, _, _ in close}
    for position, match, score, _ in found.removed:
        assert (position, match, score) in close
        assert score == max(s for a, _, s in close if a == position)


@pytest.mark.parametrize("name", ["general", "ensemble"])
def test_it_finds_what_scoring_every_pair_finds(name, news):
    texts, scorer = [text for pair in news.texts[:55] for text in pair], Scorer.bundled(name)
    links = list(combinations(range(len(texts)), 2))
    scores = scorer.score((texts[a], texts[b]) for a, b in links)
    expected = {link for link, score in zip(links, scores, strict=True) if score >= 3}
    found = {pair[:2] for pair in dedupe(texts, 3, scorer=scorer).pairs}
    assert found <= expected
    assert len(found) >= 0.95 * len(expected) > 10


def test_vectors_find_duplicates_that_share_no_word(stand_in, filler):
    texts = ["lekar oboleo", *filler, "doktor bolestan"]
    assert dedupe(texts, 4, scorer=stand_in()).groups == []
    assert dedupe(texts, 4, scorer=stand_in(True)).groups == [[0, 301]]
    index = Index(texts[1:], scorer=stand_in(True))
    found = dedupe(texts[:40], 4, against=index)
    assert found.pairs == [(0, 300, 5), *((n + 1, n, 5) for n in range(39))]
    with pytest.raises(InputError, match="another scorer"):
        dedupe(texts, against=index, scorer=stand_in())


def test_a_chain_is_one_group_that_shows_its_weakest_pair_and_keeps_its_ends(stand_in):
    found = dedupe(CHAIN, 3.5, scorer=stand_in())
    assert found.groups == [[0, 1, 2, 3]]
    assert found.weakest == [(0, 3, pytest.approx(5 / 3))]
    assert [row[:2] for row in found.removed] == [(1, 0), (3, 2)]


@pytest.mark.parametrize(
    ("first", "second", "kind"),
    [
        ("Vaš paket je tu u sredu do 9 h tamo", "Vaš paket je tu u sredu do 8 h tamo", "number"),
        ("Paket stiže na vašu adresu danas", "Paket ne stiže na vašu adresu danas", "negation"),
    ],
)  # fmt: skip
def test_a_row_that_conflicts_is_kept_unless_the_user_says_otherwise(stand_in, first, second, kind):
    texts, scorer = [first, second, second], stand_in()
    found = dedupe(texts, 4, scorer=scorer)
    assert (found.groups, found.kept) == ([[0, 1, 2]], [0, 1])
    assert [(row.position, row.match, row.conflicts) for row in found.conflicting] == [
        (1, 0, (kind,))
    ]
    assert found.removed == [(2, 1, 5, ())]
    assert dedupe(texts, 4, scorer=scorer, ignore_conflicts=True).kept == [0]
    assert dedupe(texts[1:], 4, against=texts[:1], scorer=scorer).kept == [0, 1]
    assert dedupe(texts[1:], 4, against=texts[:1], scorer=scorer, ignore_conflicts=True).kept == []


def test_a_copy_that_is_typed_another_way_has_to_reach_the_threshold_itself(stand_in):
    class MindsCapitals(SimilarityModel):
        def predict(self, pairs):
            return [3 if pair.a.text.isupper() or pair.b.text.isupper() else 4.5 for pair in pairs]

    texts = ["Pao dinar", "Dinar oslabio", "DINAR OSLABIO", "DINAR OSLABIO!", "dinar oslabio"]
    found = dedupe(texts, 4, scorer=stand_in(predictor=MindsCapitals()))
    assert [row[:3] for row in found.removed] == [(1, 0, 4.5), (3, 2, 5), (4, 0, 4.5)]


def test_a_large_family_is_not_cut_to_the_nearest_few(stand_in):
    others = [a for a, _ in load_corpus("sample").texts[:80]]
    found = dedupe(orders(60) + others, 4, scorer=stand_in())
    assert len([pair for pair in found.pairs if pair.b < 60]) == 60 * 59 // 2
    assert found.complete


@pytest.mark.parametrize("embeds", [False, True])
def test_a_huge_family_is_joined_and_removed_by_a_few_pairs_a_text(stand_in, embeds):
    scorer = stand_in(embeds)
    with pytest.warns(StsWarning, match="only their nearest are paired"):
        found = dedupe(orders(800), 4, scorer=scorer, ignore_conflicts=True)
    assert (found.groups, found.kept, found.complete) == ([list(range(800))], [0], False)
    assert scorer.predictor.n_scored < 800 * 5


def test_a_long_chain_is_not_taken_for_a_huge_family(stand_in, filler):
    words = sorted({word for text in filler for word in text.split()})
    words += [word[::-1] for word in words]
    found = dedupe([" ".join(words[n : n + 12]) for n in range(750)], 3, scorer=stand_in())
    assert (found.n_pairs, found.complete) == (749 + 748 + 747, True)


def test_with_groups_only_a_family_is_joined_cheaply(stand_in):
    found = dedupe(orders(120), 4, scorer=stand_in(), groups_only=True)
    assert found.groups == [list(range(120))]
    assert len(found.pairs) < 120 * 32


def test_copies_are_not_scored_and_too_many_pairs_are_refused(stand_in):
    scorer = stand_in()
    found = dedupe(["Pao dinar"] * 3000, scorer=scorer)
    assert (found.groups, found.kept, scorer.predictor.n_scored) == ([list(range(3000))], [0], 0)
    with pytest.raises(InputError, match="4,498,500 pairs"):
        _ = found.pairs


def test_mappings_frames_and_dict_rows_are_read_by_their_values():
    texts = {"r1": "Lift ne radi.", "r2": "Kupili smo jabuke.", "r3": "Lift ne radi."}
    rows = [{"id": key, "opis": text} for key, text in texts.items()]
    frame = pd.DataFrame(rows).set_index("id")
    for data in (texts, frame, frame["opis"]):
        found = dedupe(data)
        assert (found.groups, found.labels) == ([[0, 2]], list(texts))
    assert dedupe(rows, column="opis").groups == [[0, 2]]
    assert dedupe(rows[:2], column="opis", against=rows[2:]).kept == [1]
    assert dedupe(rows, column="opis", against=["Kupili smo jabuke"]).kept == [0, 2]


def test_a_result_can_be_sent_to_another_process(stand_in):
    found = dedupe(CHAIN, 3.5, scorer=stand_in())
    copy = pickle.loads(pickle.dumps(found))
    assert (copy, copy.kept) == (found, [0, 2])


def test_no_text_gives_no_duplicates():
    assert dedupe([]).pairs == dedupe(["", " ", None, "Kiša"]).groups == []
    assert dedupe([], against=["Kiša"]).kept == dedupe(["Kiša"], against=[]).pairs == []


def test_progress_ends_at_its_total(stand_in, filler):
    seen = []
    dedupe(filler, scorer=stand_in(), progress=lambda *counts: seen.append(counts))
    assert seen == sorted(seen)
    assert seen[-1][0] == seen[-1][1] >= len(filler)


def test_the_threshold_must_be_on_the_scale():
    with pytest.raises(InputError, match="up to 5"):
        dedupe(["a"], 80)
