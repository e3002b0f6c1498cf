"""Faults that only show once a well-formed file is evaluated."""

import pytest


def corpus(scores):
    return "".join(f"{score}→Pada kiša→Pada sneg broj {i}\n" for i, score in enumerate(scores))


@pytest.mark.parametrize(
    ("scores", "words"),
    [
        ([1.5, 2.5, 3.5], ["3 pairs", "10 folds", "--protocol full"]),
        ([3.0] * 40, ["gold score", "3"]),
    ],
    ids=["too few pairs", "equal scores"],
)
def test_a_corpus_that_gives_no_correlation_is_refused(cli, write, scores, words):
    run = cli("evaluate", "--corpus", write(corpus(scores)), "--model", "word-overlap")
    assert run.status == 2
    assert [word for word in words if word not in run.err] == []


@pytest.mark.parametrize(
    ("tags", "message"),
    [
        ("Vm Nc→Vm Nc Nc Mdc\n" * 39, "tags, line 39"),
        ("Vm Nc→Vm Nc Nc Mdc\n" * 41, "tags, line 41"),
        ("Vm Nc→Vm Nc Nc Mdc\n" * 39 + "Vm→Vm Nc Nc Mdc\n", "tags, line 40"),
    ],
    ids=["too short", "too long", "a tag too few"],
)
def test_tags_that_do_not_fit_name_the_line(cli, write, tags, message):
    files = "--corpus", write(corpus([1.5, 2.5] * 20)), "--tags", write(tags, "tags")
    run = cli("evaluate", *files, "--model", "post-stss")
    assert run.status == 2
    assert message in run.err
