import json
import shutil
import socket
from pathlib import Path

import pytest

from stsfinegrain.senses.crowd.files import locked
from stsfinegrain.senses.wordsets import read_reference_clusters

SAMPLES = Path(__file__).parents[1] / "formats"
SENSES = [[f"{letter}{number}" for number in range(12)] for letter in "abc"]


@pytest.fixture
def crowd(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return lambda *arguments: cli("senses", "crowd", "job.json", *arguments)


@pytest.fixture
def task(crowd, write):
    crowd("--start", write("sets", "t.n :: a1 a2 b1"), "--workers", 2)
    return batch()[0]


def batch():
    return [json.loads(line) for line in Path("job.batch.jsonl").read_text("utf-8").splitlines()]


def careful(task, worker):
    """Sort by the first letter, though always into new bins, which leaves work for merging."""
    if task["phase"] == "merge":
        clusters = task["clusters"].items()
        groups = [[int(n) for n, words in clusters if words[0] in sense] for sense in SENSES]
        return json.dumps(task | {"worker": worker, "merge": groups})
    bins = [[word for word in task["words"] if word in sense] for sense in SENSES]
    trash = list(set(task["words"]).difference(*SENSES))
    return json.dumps(task | {"worker": worker, "new": bins, "trash": trash})


def careless(task, worker):
    return json.dumps(task | {"worker": worker, "new": [task["words"]] if "words" in task else []})


def test_a_job_runs_from_sets_to_reference_clusters(crowd, write):
    words = [word for trio in zip(*SENSES, strict=True) for word in trio]
    crowd("--start", write("sets", f"t.n :: t {' '.join(words)}"), "--workers", 2)
    for phase in ("sort", "sort", "sort", "merge", "sort"):
        (task,) = batch()
        assert task["phase"] == phase
        answers = write(
            "answers", careless(task, "eva"), careful(task, "ana"), careful(task, "bora")
        )
        run = crowd("--answers", answers, "--output", "gold", "--format", "json")
        assert "2 accepted, 1 ignored" in run.err

    expected = [sense[:10] for sense in SENSES] + [sense[10:] for sense in SENSES]
    assert read_reference_clusters("gold") == {"t.n": expected}
    assert json.loads(run.out)["targets"]["t.n"]["phase"] == "done"
    assert json.loads(run.out)["workers"]["eva"] == {"passed": 0, "failed": 4, "trusted": False}
    assert batch() == []


def test_giving_a_file_again_changes_nothing(crowd, task, write):
    for worker, fate in (("ana", "1 repeated"), ("bora", "1 late")):
        answers = write("answers", careful(task, worker), json.dumps(task))
        crowd("--answers", answers)
        state = Path("job.json").read_bytes()
        assert f"1 blank, {fate}" in crowd("--answers", answers).err
        assert Path("job.json").read_bytes() == state


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"worker": ""}, "has no name"),
        ({"round": 2}, "no round 2"),
        ({"target": "u.n"}, "no target of this job"),
        ({"new": ["a1"]}, "Expected `array`, got `str` - at `$.new[0]`. Write an answer as in"),
        ({"thrash": []}, "unknown field `thrash`"),
        ({"round": "1"}, "Expected `int`, got `str` - at `$.round`"),
        ({"version": 2}, "Upgrade"),
    ],
)
def test_a_bad_answer_names_its_line_and_nothing_is_taken(change, message, crowd, task, write):
    state = Path("job.json").read_bytes()
    bad = json.dumps(json.loads(careful(task, "bora")) | change)
    run = crowd("--answers", write("answers", careful(task, "ana"), bad))
    assert run.status == 2
    assert "line 2" in run.err
    assert message in run.err
    assert Path("job.json").read_bytes() == state


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--start sets", "exists"),
        ("--workers 3", "goes with --start"),
        ("--answers job.batch.jsonl", "written over"),
        ("--output job.json", "written over"),
    ],
)
def test_a_running_job_is_not_spoilt_by_mistake(arguments, message, crowd, task):
    run = crowd(*arguments.split())
    assert run.status == 2
    assert message in run.err


def test_every_file_of_a_job_is_as_private_as_its_sets(crowd, write):
    (sets := write("sets", "t.n :: a1 a2")).chmod(0o600)
    crowd("--start", sets)
    crowd("--output", "gold", "--batch", "next")
    modes = {
        Path(name).stat().st_mode & 0o077
        for name in ("job.json", "job.batch.jsonl", "gold", "next")
    }
    assert modes == {0}


def test_a_start_that_fails_leaves_no_job_behind(crowd, write):
    start = ["--start", write("sets", "t.n :: a1 a2"), "--workers", 1]
    with socket.create_server(("127.0.0.1", 0)) as busy:
        serve = ["--serve", "--port", busy.getsockname()[1]]
        for mistake in (serve, [*serve, "--invite", "Ana"], ["--output", "."], ["--batch", "."]):
            assert crowd(*start, *mistake).status == 2
            assert list(Path().glob("job*")) == []
    assert crowd(*start).status == 0


def test_a_second_run_is_refused(crowd, task):
    with locked("job.json"):
        assert "Another run" in crowd().err


@pytest.mark.parametrize(
    "text",
    [
        '{"format": "stsfinegrain-crowd", "version": 1, "job"',
        '{"format": "stsfinegrain-crowd", "job": {"bogus_words": [], "workers": 0}}',
        '{"format": "stsfinegrain-crowd", "job": {"bogus_words": [], "worker": 2}}',
        pytest.param('{"job": ' + "[" * 50_000, id="deep"),
        "[]",
        "{}",
    ],
)
def test_a_damaged_state_is_an_error(text, crowd, write):
    write("job.json", text)
    run = crowd()
    assert (run.status, run.err[:16]) == (2, "Error: job.json:")


@pytest.mark.parametrize("version", [1, 2])
def test_stored_jobs_open_whole_and_go_on(crowd, version):
    sample = shutil.copy(SAMPLES / f"crowd-state-v{version}.json", "job.json")
    stored = json.loads(Path(sample).read_bytes())["job"]
    crowd()
    opened = json.loads(Path(sample).read_bytes())["job"]
    assert opened == {"id": opened["id"]} | stored
    run = crowd("--answers", SAMPLES / "crowd-answers-v1.jsonl", "--format", "json")
    clusters = json.loads(run.out)["targets"]["list.n"]["clusters"]
    assert clusters == [["cvet", "drvo"], ["novine", "časopis"]]
    assert json.loads(Path(sample).read_bytes())["job"]["id"] == opened["id"]


def test_the_command_says_what_each_round_is_waiting_for(crowd, task, write):
    assert "2 more answers" in crowd().out
    run = crowd("--answers", write("w", careful(task, "ana")), "--format", "json")
    assert run.json["targets"]["t.n"]["missing"] == 1


def test_too_few_invitations_for_a_round_are_refused(crowd, write):
    serve = ["--serve", "--port", 0, "--invite", "Ana", "--invite", "ana", "--invite", "Bora"]
    start = ["--start", write("sets", "t.n :: a1 a2")]
    assert "needs 3 answers" in crowd(*start, "--workers", 3, *serve).err
    assert list(Path().glob("job*")) == []

    crowd(*start)
    run = crowd(*serve)
    assert run.status == 2
    assert "Invite 6 workers, or start a job with --workers 2" in run.err
