"""`stsfinegrain annotate` as a real process, which is killed, interrupted and short of room."""

import os
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from http.client import HTTPException
from pathlib import Path
from urllib.parse import unquote, urlsplit

import pytest


def give(server, number, mark):
    document = server.call("GET", "marks")[1]["document"]
    return server.call(
        "PUT", f"marks/{number}", {"document": document, "previous": "", "mark": mark}
    )


def test_kill_9_leaves_a_whole_file_with_every_confirmed_score(serve, pairs_file):
    path = pairs_file(count=3000)
    lines = path.read_bytes().splitlines(keepends=True)
    confirmed = 0
    for delay in [0, 0.004, 0.011, 0.05]:
        server = serve(path)  # which also shows that the dead one's lock is gone
        change = {
            "document": server.call("GET", "marks")[1]["document"],
            "previous": "",
            "mark": "3",
        }
        killer = threading.Timer(delay, server.process.kill)
        with suppress(OSError, HTTPException, ValueError):
            while server.call("PUT", f"marks/{confirmed + 1}", change)[0] == 200:
                confirmed += 1
                if killer.ident is None:
                    killer.start()
        server.process.communicate(timeout=30)

        assert path.read_bytes() in [
            b"".join([*(b"3\t" + line for line in lines[:scored]), *lines[scored:]])
            for scored in (confirmed, confirmed + 1)  # the last answer may have been lost
        ]
    assert confirmed >= 4


@pytest.mark.parametrize(
    ("step", "marks"), [("fsync", "....."), ("chmod", "....."), ("close", "4....")]
)
def test_dying_inside_a_save_leaves_the_old_file_or_the_new(pairs_file, marks_in, step, marks):
    path = pairs_file()
    script = f"""
import os, pathlib, sys
from stsfinegrain.annotation.session import open_session
with open_session(sys.argv[1], range(6)) as session:
    close = os.close
    def die(*_, **__): os.kill(os.getpid(), 9)
    if {step!r} == "close":  # of the folder, after the rename
        os.close = lambda fd: die() if os.path.isdir(fd) else close(fd)
    else:
        os.{step} = pathlib.Path.{step} = die
    session.set_mark(session.snapshot().document, 1, "", "4")
"""
    assert subprocess.run([sys.executable, "-c", script, path]).returncode == -signal.SIGKILL
    assert marks_in(path) == marks


def test_a_second_process_on_the_file_is_refused(serve, pairs_file, cli):
    server = serve(path := pairs_file())
    run = cli("annotate", path, "--no-browser", "--port", 0)

    assert run.status == 2
    assert "open in another" in run.err
    assert give(server, 1, "4")[0] == 200


def test_each_file_has_its_own_secret_which_outlives_a_restart(serve, pairs_file, private_cache):
    ana, bora = serve(path := pairs_file()), serve(pairs_file("bora.txt"))
    assert give(ana, 1, "4")[0] == 200
    assert len(ana.secret) >= 20
    bora.secret = ana.secret
    assert bora.call("GET", "file")[0] == 403

    ana.kill()
    assert serve(path).secret == ana.secret
    kept = [file for file in private_cache.rglob("*.json") if ana.secret in file.read_text()]
    assert [file.stat().st_mode & 0o077 for file in kept] == [0]


def test_the_browser_is_opened_without_the_secret_on_its_command_line(pairs_file, tmp_path):
    (browser := tmp_path / "browser").write_text('#!/bin/sh\necho "$1"\n')
    browser.chmod(0o700)
    command = [sys.executable, "-m", "stsfinegrain", "annotate", pairs_file(), "--port=0"]
    environment = os.environ | {"BROWSER": str(browser)}
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=environment) as server:
        try:
            link, opened = (server.stdout.readline().strip() for _ in range(2))
            page = Path(unquote(urlsplit(opened).path))
            assert urlsplit(link).fragment not in opened
            assert f"url={link}" in page.read_text()
            assert page.parent.stat().st_mode & 0o077 == 0
        finally:
            server.terminate()
    assert not page.parent.exists()


def test_a_busy_port_is_named_with_the_option_that_changes_it(serve, pairs_file, cli):
    server = serve(pairs_file())
    run = cli("annotate", pairs_file("bora.txt"), "--no-browser", "--port", server.port)
    assert run.status == 2
    assert f"127.0.0.1, port {server.port}" in run.err
    assert "--port 0" in run.err


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_ctrl_c_ends_cleanly(serve, pairs_file, marks_in, stop):
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)  # ignored in a job
    server = serve(path := pairs_file())
    signal.signal(signal.SIGINT, inherited)
    give(server, 2, "4")
    server.process.send_signal(stop)
    _, errors = server.process.communicate(timeout=30)

    assert server.process.returncode == 0
    assert errors.splitlines()[1:] == ["Stopped."]
    assert marks_in(path) == ".4..."
    assert {file.name for file in path.parent.iterdir()} <= {"ana.txt", ".ana.txt.lock"}


@pytest.mark.skipif(sys.platform != "linux", reason="limits another process's file size")
def test_a_write_that_is_cut_short_is_reported_and_can_be_repeated(serve, pairs_file, marks_in):
    import resource

    server = serve(path := pairs_file())
    soft, hard = resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE)
    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (40, hard))
    status, body = give(server, 1, "4")
    assert (status, marks_in(path)) == (503, ".....")
    assert "Cannot write" in body["error"]

    resource.prlimit(server.process.pid, resource.RLIMIT_FSIZE, (soft, hard))
    assert (give(server, 1, "4")[0], marks_in(path)) == (200, "4....")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["missing.txt"], "missing.txt: no such file"),
        (["ana.txt", "--scale", "0-100"], "one digit each"),
        (["ana.txt", "--guidelines", "missing.txt"], "missing.txt: no such file"),
    ],
)
def test_a_mistake_gives_status_2_and_its_cause(cli, pairs_file, monkeypatch, arguments, message):
    monkeypatch.chdir(pairs_file().parent)
    run = cli("annotate", *arguments, "--no-browser", "--port", 0)

    assert (run.status, run.out) == (2, "")
    assert message in run.err


def test_the_other_commands_do_not_import_the_web_framework():
    script = (
        "import sys, stsfinegrain.cli.pages, stsfinegrain.annotation.ratings;"
        "sys.exit('flask' in sys.modules or 'filelock' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
