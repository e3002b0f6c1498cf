import errno
import json
import os
import shutil
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from stsfinegrain.senses.crowd import server
from stsfinegrain.senses.crowd.files import load_job, save_job
from stsfinegrain.senses.crowd.job import Job
from stsfinegrain.web.server import page_link, personal_secrets

GOOD = {"worker": "", "target": "t.n", "round": 1, "new": [["a", "b"]], "trash": ["x"]}
CARELESS = GOOD | {"new": [["a", "b", "x"]], "trash": []}


@pytest.fixture
def state(tmp_path):
    return tmp_path / "job.json"


@pytest.fixture
def reports():
    return []


@pytest.fixture
def start(state, reports):
    def start(workers=2, targets=("t.n",), secrets=None):
        job = Job(["x"], workers=workers, id="j")
        job.add_targets({target: ["a", "b"] for target in targets})
        save_job(job, state)
        return client_of(server.create_app(state, secrets or {"": "shared"}, reports.append))

    return start


def client_of(app):
    client = app.test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = "Bearer shared"
    return client


def task_of(client, worker, **query):
    return client.get("/api/task", query_string={"worker": worker, **query}).json["task"]


def send(client, worker, answer=GOOD, **options):
    return client.post("/api/answer", query_string={"worker": worker}, json=answer, **options)


def test_a_worker_is_told_nothing_of_the_bogus_word_or_of_failing_it(start, state, reports):
    def replies(answer):
        client = start()
        first = client.get("/api/task?worker=ana").json
        return first, send(client, "ana", answer).json, client.get("/api/task?worker=ana").json

    careful, careless = replies(GOOD), replies(CARELESS)
    assert reports == [
        "ana: t.n, round 1: accepted. Waiting for 1 more answer.",
        "ana: t.n, round 1: ignored. Waiting for 2 more answers.",
    ]
    assert len(load_job(state).targets["t.n"].ignored) == 1
    assert careful == careless

    first = careful[0]
    assert sorted(first["task"].pop("words")) == ["a", "b", "x"]
    task = {"target": "t.n", "round": 1, "phase": "sort", "clusters": {}}
    assert first == {
        "job": "j",
        "worker": "ana",
        "task": task,
        "done": 0,
        "total": 1,
        "waiting": [],
    }
    assert careless[2]["waiting"] == [{"target": "t.n", "round": 1, "missing": 1}]


def test_the_organizer_is_told_who_is_due_and_when_a_round_cannot_close(start, reports):
    client = start(secrets={"Ana": "first", "Bora": "second"})
    send(client, "", headers={"Authorization": "Bearer first"})
    send(client, "", CARELESS, headers={"Authorization": "Bearer second"})
    assert reports[0].endswith("Waiting for 1 more answer, from Bora.")
    assert reports[1].endswith("which the invited cannot give. Invite 1 more.")


def test_the_page_and_answer_files_leave_the_same_state(start, state, cli, write):
    given = [("eva", CARELESS), ("ana", GOOD), ("ana", GOOD), ("bora", GOOD), ("dara", GOOD)]
    client = start()
    in_time = [send(client, *each).json["in_time"] for each in given]
    assert in_time == [True, True, True, True, False]
    by_page = state.read_bytes()

    start()
    lines = (json.dumps(answer | {"worker": worker}) for worker, answer in given)
    assert cli("senses", "crowd", state, "--answers", write("answers", *lines)).status == 0
    assert state.read_bytes() == by_page


def test_answers_sent_at_once_all_arrive(start, state):
    app = start(workers=20).application
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda n: send(client_of(app), f"w{n}"), range(16)))
    assert [reply.status_code for reply in replies] == [200] * 16
    assert len(load_job(state).targets["t.n"].accepted) == 16


def test_the_command_line_can_use_a_job_that_is_being_served(start, state, cli, write):
    client = start()
    task_of(client, "ana")
    cli("senses", "crowd", state, "--answers", write("w", json.dumps(GOOD | {"worker": "bora"})))
    send(client, "ana")
    assert load_job(state).targets["t.n"].clusters == [["a", "b"]]


def test_a_name_typed_another_way_gets_no_second_vote(start, state):
    client = start()
    send(client, "Ana Ilić")
    assert task_of(client, " ana  ilic\u0301") is None
    assert "another answer" in send(client, "ANA ILIĆ", CARELESS).json["error"]
    assert list(load_job(state).records) == ["Ana Ilić"]


def test_workers_are_spread_over_the_rounds_that_have_room(start, monkeypatch):
    client = start(targets=["t.n", "u.n"])
    targets = [task_of(client, worker)["target"] for worker in "abcde"]
    assert targets == ["t.n", "t.n", "u.n", "u.n", "t.n"]
    assert task_of(client, "d", begun="u.n")["target"] == "u.n"

    client = start(workers=1, targets=["t.n", "u.n"])
    task_of(client, "gone")
    monkeypatch.setattr(server, "_ABSENT_AFTER_SECONDS", -1)
    assert task_of(client, "ana")["target"] == "t.n"


@pytest.mark.parametrize(
    ("worker", "answer"),
    [
        ("", GOOD),
        ("a" * 61, GOOD),
        ("ana\x1b[2J", GOOD),
        ("ana", []),
        ("ana", GOOD | {"trash": []}),
        ("ana", GOOD | {"round": 2}),
        ("ana", GOOD | {"new": "ab"}),
    ],
)
def test_a_bad_answer_gets_its_reason_and_writes_nothing(start, state, worker, answer):
    client = start()
    before = state.read_bytes()
    reply = send(client, worker, answer)
    assert (reply.status_code, list(reply.json)) == (400, ["error"])
    assert state.read_bytes() == before


def test_an_answer_that_could_not_be_written_counts_once_when_sent_again(start, state, monkeypatch):
    def fail(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    client = start()
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail)
        assert send(client, "ana").status_code == 503
    assert task_of(client, "ana")
    assert send(client, "ana").json == {"in_time": True}
    assert load_job(state).records["ana"].passed == 1


def test_a_damaged_state_is_explained_once_and_only_to_the_organizer(start, state, reports):
    client = start()
    state.write_text("{")
    replies = [send(client, "ana") for _ in range(2)]
    assert [reply.status_code for reply in replies] == [503, 503]
    assert "job.json" not in replies[0].text
    assert len(reports) == 1
    assert "job.json" in reports[0]


def test_without_invitations_the_printed_secret_is_still_needed(start, state):
    stranger = start().application.test_client()
    assert stranger.get("/api/task?worker=ana").status_code == 403
    assert send(stranger, "ana").status_code == 403
    assert load_job(state).records == {}


def test_with_links_only_a_secret_admits_and_it_names_the_worker(start, state):
    client = start(secrets={"Ana": "first", "Bora": "second"})
    for wrong in ["", "Bearer ", "Bearer third", "Bearer firs", "Bearer š".encode().decode("l1")]:
        headers = {"Authorization": wrong}
        assert client.get("/api/task?worker=Ana", headers=headers).status_code == 403
        assert send(client, "Ana", headers=headers).status_code == 403

    remote = {"Host": "lab.test:8766"}
    with client.get("/", headers=remote | {"Sec-Fetch-Site": "cross-site"}) as from_an_email:
        assert from_an_email.status_code == 200
    send(
        client, "Ana", GOOD | {"worker": "Ana"}, headers=remote | {"Authorization": "Bearer second"}
    )
    assert list(load_job(state).records) == ["Bora"]


def test_links_are_private_and_outlive_a_restart(tmp_path):
    first = personal_secrets(["Ana", "Bora"], path := tmp_path / "job.links.json")
    assert first["Ana"] != first["Bora"]
    assert personal_secrets(["bora"], path) == {"Bora": first["Bora"]}
    assert personal_secrets(["Ana", "Bora"], path) == first
    assert sys.platform == "win32" or path.stat().st_mode & 0o077 == 0


def test_links_of_version_1_still_work(formats, tmp_path):
    path = shutil.copy(formats / "crowd-links-v1.json", tmp_path / "job.links.json")
    assert personal_secrets(["Ana"], path) == {"Ana": "a-sample-and-no-real-secret"}


def test_a_link_to_every_interface_has_the_machines_name():
    assert page_link("0.0.0.0", 8766, "s") == f"http://{socket.gethostname()}:8766/#s"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [("--serve --host 127.0.0.1", "Give --invite"), ("--invite Ana", "goes with --serve")],
)
def test_serving_options_are_checked_first(cli, state, arguments, message):
    run = cli("senses", "crowd", state, *arguments.split())
    assert run.status == 2
    assert message in run.err
