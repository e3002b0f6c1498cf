from fractions import Fraction
from itertools import combinations

import networkx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from stsfinegrain.errors import InputError
from stsfinegrain.senses.crowd.job import Job
from stsfinegrain.senses.crowd.votes import Answer, Record, blocks, merged_clusters, new_clusters

BOGUS = "?"


def start(words, clusters=(), **rules):
    job = Job([BOGUS], **rules)
    job.add_targets({"target.n": list(words)})
    sorting = job.targets["target.n"]
    sorting.clusters = [list(cluster) for cluster in clusters]
    return job, sorting


def send(job, worker, new="", trash=BOGUS, existing=None, merge=()):
    """Give an answer to the open round, in which letters are words."""
    existing = {number: list(words) for number, words in (existing or {}).items()}
    bins, round = [list(words) for words in new.split()], job.targets["target.n"].round
    return job.receive(Answer(worker, "target.n", round, existing, bins, list(trash), list(merge)))


def test_new_clusters_match_the_oracle():
    # The votes are ab 4, ac 3, bc 3, cd 3 and ad 2.
    job, sorting = start("abcd", workers=5, agreement="0.6")
    for worker, bins in enumerate(["abc cd", "abc cd", "abc ad", "ab cd", "ad b c"]):
        send(job, str(worker), bins)
    assert sorting.clusters == [["a", "b", "c"], ["c", "d"]]
    assert sorting.phase == "done"


@given(st.sets(st.sampled_from(list(combinations("abcdefg", 2)))))
def test_blocks_equal_networkxs_biconnected_components(edges):
    graph = networkx.Graph(list(edges))
    expected = networkx.biconnected_components(graph)
    assert sorted(map(sorted, blocks(set(graph), edges))) == sorted(map(sorted, expected))


def test_agreement_has_no_rounding_error():
    assert 25 * 0.28 > 7
    assert Job([BOGUS], workers=25, agreement="0.28").quorum == 7


def test_a_worker_votes_once_for_a_pair():
    assert new_clusters([[{"a", "b"}, {"a", "b", "c"}], []], Fraction(2)) == []


def test_a_round_waits_for_six_answers_and_four_decide():
    job, sorting = start("abcd", ["x", "y"])
    for worker in "123":
        send(job, worker, "c", trash="bd?", existing={"1": "a", "2": "a"})
    send(job, "4", "c d", trash="b?", existing={"1": "a", "2": "a"})
    send(job, "5", "abcd")
    assert (sorting.round, sorting.clusters) == (1, [["x"], ["y"]])

    send(job, "6", "abcd")
    assert sorting.clusters == [["x", "a"], ["y", "a"], ["c"]]
    assert (sorting.round, sorting.discarded, sorting.queue) == (2, ["b"], ["d"])


@pytest.mark.parametrize(
    ("answer", "fate"),
    [
        ({"new": "ab"}, "accepted"),
        ({"new": "ab ?", "trash": ""}, "accepted"),
        ({"new": "ab?", "trash": ""}, "ignored"),
        ({"new": "ab", "trash": "", "existing": {"1": "?"}}, "ignored"),
    ],
)
def test_the_bogus_word_must_be_set_apart(answer, fate):
    job, _ = start("ab", ["x"])
    assert send(job, "ana", **answer) == fate


def test_a_trusted_workers_slip_counts_but_the_bogus_word_joins_nothing():
    job, sorting = start("ab", ["x"], workers=1)
    job.records["ana"] = Record(passed=1)
    send(job, "ana", "ab?", trash="", existing={"1": "?"})
    assert sorting.clusters == [["x"], ["a", "b"]]
    assert job.records["ana"] == Record(passed=1, failed=1)


@pytest.mark.parametrize(
    ("passed", "failed", "by_paper", "by_authors"),
    [
        (0, 2, False, True),
        (0, 3, False, False),
        (1, 3, False, True),
        (1, 2, True, True),
        (10, 10, True, False),
    ],
)
def test_who_is_trusted(passed, failed, by_paper, by_authors):
    record = Record(passed, failed)
    assert record.is_trusted(authors_rule=False) == by_paper
    assert record.is_trusted(authors_rule=True) == by_authors


def test_after_five_undecided_rounds_a_word_stands_alone():
    job, sorting = start("a", workers=2, agreement="1")
    for _ in range(5):
        assert sorting.queue == ["a"]
        send(job, "ana", "a")
        send(job, "bora", trash="a?")
    assert (sorting.phase, sorting.clusters) == ("done", [["a"]])


def test_batches_hold_ten_words_and_a_merge_round_follows_the_third():
    job, sorting = start("abcdefghijklmnopqrstuvwxyzABCDE", workers=1)
    for batch in ("abcdefghij", "klmnopqrst", "uvwxyzABCD"):
        assert sorted(sorting.task()["words"]) == sorted(batch + BOGUS)
        send(job, "ana", batch)
    assert sorting.phase == "merge"

    send(job, "ana", trash="", merge=[[1, 3]])
    assert sorting.phase == "sort"
    assert list(map("".join, sorting.clusters)) == ["ABCDabcdefghijuvwxyz", "klmnopqrst"]


def test_merging_follows_chains_of_agreed_pairs():
    marks = [[[1, 2], [2, 3]], [[1, 2], [2, 3, 4]]]
    answers = [Answer("", "", 1, merge=groups) for groups in marks]
    merged = merged_clusters([["a"], ["b"], ["c"], ["d"]], answers, Fraction(2))
    assert merged == [["a", "b", "c"], ["d"]]


@pytest.mark.parametrize(
    ("answer", "message"),
    [
        ({"new": "a"}, "'b' is not sorted"),
        ({"new": "abz"}, "'z' is not in the batch"),
        ({"new": "ab", "trash": "a?"}, "both in the trash"),
        ({"new": "a", "existing": {"2": "b"}}, "no cluster 2"),
        ({"new": "ab", "merge": [[1]]}, "is a sort round"),
    ],
)
def test_an_answer_must_fit_its_task(answer, message):
    job, _ = start("ab", ["x"])
    with pytest.raises(InputError, match=message):
        send(job, "ana", **answer)


@pytest.mark.parametrize(
    ("words", "given", "shown"),
    [
        ("новине часопис PDF", "viljuška", "виљушка"),
        ("новине часопис", "Džep_njiva", "Џеп_њива"),
        ("novine časopis", "виљушка", "viljuška"),
    ],
)
def test_the_bogus_word_is_in_the_script_of_its_batch(words, given, shown):
    job = Job([given])
    job.add_targets({"list.n": words.split()})
    assert set(job.targets["list.n"].task()["words"]) == {*words.split(), shown}


def test_a_paraphrase_in_the_other_script_is_no_bogus_word():
    with pytest.raises(InputError, match="No bogus word"):
        Job(["jastuk"]).add_targets({"uzglavlje.n": ["јастук"]})


@pytest.mark.parametrize("seed", range(8))
def test_the_bogus_word_is_never_the_only_new_word_nor_the_only_old_one(seed):
    job = Job(["x", "y", "z"], workers=2, agreement="1", seed=seed)
    job.add_targets({"target.n": list("abcdefghijklmnopqrst")})
    sorting, shown = job.targets["target.n"], []
    for _ in range(3):  # the workers agree on nothing, so the first batch comes back
        shown.append(set(sorting.task()["words"]))
        send(job, "ana", " ".join(shown[-1]), trash="")
        send(job, "bora", trash=shown[-1])
    assert not shown[0] & shown[1]
    assert shown[2] <= shown[0] | shown[1]


def test_a_batch_that_is_shown_again_is_the_same():
    job = Job(list("uvwxyz"), workers=2, agreement="1")
    job.add_targets({"target.n": list("abc")})
    first = job.targets["target.n"].task()["words"]
    for _ in range(4):
        send(job, "ana", " ".join(first), trash="")
        send(job, "bora", trash=first)
        assert job.targets["target.n"].task()["words"] == first


def test_a_worker_cannot_answer_twice():
    job, sorting = start("ab")
    assert [send(job, "ana", "ab"), send(job, "ana", "ab")] == ["accepted", "repeated"]
    with pytest.raises(InputError, match="another answer"):
        send(job, "ana", "a b")
    assert len(sorting.accepted) == 1


@pytest.mark.parametrize("again", ["ana ilić", " Ana  Ilić ", "Ana Ilic\u0301"])
def test_another_typing_of_a_name_gets_no_second_vote(again):
    job, sorting = start("ab", workers=2)
    assert [send(job, "Ana Ilić", "ab"), send(job, again, "ab")] == ["accepted", "repeated"]
    assert (sorting.round, list(job.records)) == (1, ["Ana Ilić"])
